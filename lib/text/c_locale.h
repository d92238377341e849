/* Puts this thread alone in the C locale for a while, so that a decimal point is a point. */
#ifndef SCALEPLAN_TEXT_C_LOCALE_H
#define SCALEPLAN_TEXT_C_LOCALE_H

#include <locale.h>

/* Returns what txt_leave_c_locale takes. */
locale_t txt_enter_c_locale(void);
void txt_leave_c_locale(locale_t former);

#endif
