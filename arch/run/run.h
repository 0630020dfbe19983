/* Starting a run. */
#ifndef ARCH_RUN_RUN_H
#define ARCH_RUN_RUN_H

#include "arch/core/machine/node.h"

ARCH_BEGIN_API

/* Runs body on every node, and returns when all their threads have ended or at the first failure.
 * Either way it frees all that the runtime owns, and every rank gets the same status and message.
 * options may be NULL. It may be called repeatedly, and from several threads at once (under MPI, on
 * different communicators), but not from inside a run. */
arch_status arch_run(const arch_options *options, arch_body *body, void *arg);

/* For a process that has failed outside a run and is about to exit. Under a launcher, the other
 * ranks' next runs fail with this status and the caller's last message, instead of waiting for it.
 * Waits until each of them starts a run, withdraws or exits. Without a launcher it does nothing. */
void arch_withdraw(arch_status status);

/* Sets options->rows and columns from "RxC" or "auto". Fails with ARCH_EINVAL. */
arch_status arch_grid_parse(const char *text, arch_options *options);

/* Whether this process hosts node 0, and how many processes there are: true and 1 without a
 * launcher. Outside a run they describe a run with default options. */
bool arch_hosts_node_zero(void);
int arch_rank_count(void);

ARCH_END_API

#endif
