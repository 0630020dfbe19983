/* Numbers as text, whatever locale the caller has set. Works inside and outside a run. */
#ifndef BLAS_IO_LOCALE_IMPL_H
#define BLAS_IO_LOCALE_IMPL_H

#include <locale.h>

#include "arch/arch.h"

/* Puts the calling pthread in the "C" locale, so that strtod and printf use a decimal point, and
 * returns what spread_locale_leave needs to undo that. Nodes share pthreads: do not wait between
 * the two calls. */
locale_t spread_locale_enter(void);
void spread_locale_leave(locale_t previous);

#endif
