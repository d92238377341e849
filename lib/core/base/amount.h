/* Exact amounts and prices. */
#ifndef SCALEPLAN_BASE_AMOUNT_H
#define SCALEPLAN_BASE_AMOUNT_H

#include <scaleplan/scaleplan.h>

__extension__ typedef __int128 sp_wide;

/* Amounts count 1/SP_UNIT. Twice the most that a node offers fits 64 bits; totals need sp_wide. */
#define SP_UNIT 10000
/* Prices count 1/SP_PRICE_UNIT. */
#define SP_PRICE_UNIT 1000000000

#define SP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SP_MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1. */
#define SP_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* For 0 <= number <= 1e30. Drops digits past the unit, but keeps a positive number positive. */
sp_wide sp_amount_from_number(double number);
double sp_amount_to_number(sp_wide amount);
/* Returns NULL, or what is wrong and what to do. Amounts past 1e30 come back as 1e30. */
const char *sp_amount_parse(const char *text, sp_wide *amount);
/* Exact, without trailing zeros. Returns `buffer`. */
char *sp_amount_format(sp_wide amount, char buffer[SCALEPLAN_QUANTITY_SIZE]);

sp_wide sp_price_from_number(double price);
double sp_price_to_number(sp_wide price);

#endif
