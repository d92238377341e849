/* Node types from a CSV price list. */
#ifndef SCALEPLAN_SIM_PRICES_H
#define SCALEPLAN_SIM_PRICES_H

#include "io/reader.h"

extern const io_reader sim_price_reader;

#endif
