/* Node types from a CSV price list. */
#ifndef SCALEPLAN_SHEET_PRICES_H
#define SCALEPLAN_SHEET_PRICES_H

#include "io/reader.h"

extern const io_reader sheet_price_reader;

#endif
