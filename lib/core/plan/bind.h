/* The former name, which settle.c still includes. */
#include "plan/topology_binding.h"
