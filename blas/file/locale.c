#include "blas/file/file_impl.h"

/* C libraries hand out the "C" locale without allocating. Should one fail to, the null locale
 * makes both calls change nothing. */
locale_t spread_locale_enter(void)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : plain;
}

void spread_locale_leave(locale_t previous)
{
    if (previous)
        freelocale(uselocale(previous));
}
