/* The steps that come before and after the nodes run. */
#ifndef ARCH_RUN_RUN_IMPL_H
#define ARCH_RUN_RUN_IMPL_H

#include "arch/core/model/model_impl.h"
#include "arch/run/run.h"

/* ---- settings.c ---- */

/* Fills in options from the environment and the defaults, all but the number of workers and an
 * automatic grid. Fails with ARCH_EINVAL. */
arch_status arch_settings_resolve(arch_options *options);

/* Only whether to use MPI. */
arch_status arch_settings_resolve_mpi(arch_options *options);

/* ---- build.c ---- */

/* Lays out the nodes and workers of this rank and creates the nodes' first threads. */
arch_status arch_machine_build(arch_machine *machine, arch_body *body, void *arg);

/* Frees whatever was built. */
void arch_machine_dismantle(arch_machine *machine);

/* ---- deadlock.c ---- */

/* Writes who waits for what into machine->failure. All ranks call it, after their workers stop. */
void arch_deadlock_explain(arch_machine *machine);

/* ---- stats.c ---- */

/* Prints what ARCH_STATS asks for. All ranks call it, after their workers have stopped. */
void arch_stats_report(arch_machine *machine, double seconds);

/* ---- lines.c ---- */

/* Adds the table of time by line to that report. All ranks call it. */
void arch_lines_report(arch_machine *machine, arch_text *text);

/* ---- trace.c; these do nothing without ARCH_TRACE ---- */

/* Before the nodes run, so that a bad name costs no time. Close it even if it fails. */
arch_status arch_trace_open(arch_machine *machine);
void arch_trace_close(arch_machine *machine);

/* All ranks call it, once they agree on any failure. Only rank 0 learns of ARCH_EIO. */
arch_status arch_trace_write(arch_machine *machine);

#endif
