/* Text built piece by piece in a buffer of fixed size, and cut off when that is full. */
#ifndef ARCH_MACHINE_TEXT_IMPL_H
#define ARCH_MACHINE_TEXT_IMPL_H

#include "arch/machine/api.h"

#include <stdarg.h>

typedef struct {
    char *start;
    size_t size, length;
} arch_text;

arch_text arch_text_in(char *buffer, size_t size);
void arch_text_add(arch_text *text, const char *format, ...) ARCH_PRINTF(2);
void arch_text_add_list(arch_text *text, const char *format, va_list arguments);

/* Adds "node 3" or "nodes 0-2, 5" for an ascending list. */
void arch_text_add_nodes(arch_text *text, const int *nodes, int count);

#endif
