/* Dates and times as text. Both calls accept NULL, and leave *seconds alone unless they return
 * true. */
#ifndef SCALEPLAN_TEXT_DATE_H
#define SCALEPLAN_TEXT_DATE_H

#include <stdbool.h>

/* An ISO 8601 date, with or without a time and a zone, as seconds since 1970. No zone means UTC. */
bool txt_parse_date(const char *text, double *seconds);
/* H:MM:SS, as spreadsheets show a duration. */
bool txt_parse_clock(const char *text, double *seconds);

#endif
