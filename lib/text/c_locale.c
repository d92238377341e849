#include "text/c_locale.h"

/* glibc and musl give the C locale without allocating. */
locale_t txt_enter_c_locale(void) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : (locale_t)0;
}

void txt_leave_c_locale(locale_t former) {
    if (former)
        freelocale(uselocale(former));
}
