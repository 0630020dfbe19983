/* Printing from many nodes without mixing their lines, and showing progress. */
#ifndef ARCH_COLLECTIVE_PRINT_H
#define ARCH_COLLECTIVE_PRINT_H

#include "arch/base/api.h"

ARCH_BEGIN_API

/* Writes the text to stdout in one piece and flushes it. Adds a newline if it lacks one; empty text
 * prints nothing. */
void arch_print(arch_node *node, const char *format, ...) ARCH_PRINTF(2);

/* The same, with the members' texts in the team's order. Collective; blocks. The team's lowest
 * node writes them; a launcher may interleave that with what other ranks write. */
void arch_print_ordered(arch_team *team, const char *format, ...) ARCH_PRINTF(2);

/* Says on stderr what a long task is doing, once it has lasted a second. On a terminal this is one
 * line, which each call replaces and which counts the seconds until the next. Elsewhere a call
 * writes a line now and then. Text that is too wide loses its last fields, which two spaces set
 * apart, or else its last words. Does not wait. Inside a run, only node 0's calls have any effect.
 */
void arch_progress(const char *format, ...) ARCH_PRINTF(1);

/* Ends that task and erases its line, as arch_print and arch_print_ordered do too. Call it before
 * printing in any other way. It works outside a run, and does nothing if there is no such task. */
void arch_progress_end(void);

ARCH_END_API

#define arch_print(...) (ARCH_HERE, arch_print(__VA_ARGS__))
#define arch_print_ordered(...) (ARCH_HERE, arch_print_ordered(__VA_ARGS__))

#endif
