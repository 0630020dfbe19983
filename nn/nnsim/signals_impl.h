/* What SIGINT, SIGTERM and SIGHUP do. One that was ignored when nnsim started stays ignored. */
#ifndef NN_NNSIM_SIGNALS_IMPL_H
#define NN_NNSIM_SIGNALS_IMPL_H

#include <signal.h>

/* From now on a signal only sets the flag that this returns. Another, a second or more later, ends
 * the process. */
const volatile sig_atomic_t *cli_signals_defer(void);

/* Has a signal remove the file at path, if that is not NULL, before it ends the process. */
void cli_signals_remove(const char *path);

#endif
