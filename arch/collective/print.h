/* Printing from many nodes without mixing their lines. */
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

ARCH_END_API

#define arch_print(...) (ARCH_HERE, arch_print(__VA_ARGS__))
#define arch_print_ordered(...) (ARCH_HERE, arch_print_ordered(__VA_ARGS__))

#endif
