#ifndef SCALEPLAN_K8S_RAY_PRICES_H
#define SCALEPLAN_K8S_RAY_PRICES_H

#include "io/reader.h"

/* Reads the file that the scheduler inside Ray takes: a map of each type's name to its price. */
extern const io_reader ray_price_reader;

#endif
