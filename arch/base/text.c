#include "arch/base/base_impl.h"

#include <stdio.h>

arch_text arch_text_in(char *buffer, size_t size)
{
    buffer[0] = '\0';
    return (arch_text){buffer, size, 0};
}

void arch_text_add_list(arch_text *text, const char *format, va_list arguments)
{
    size_t room = text->size - text->length;
    int wanted = vsnprintf(text->start + text->length, room, format, arguments);
    if (wanted > 0)
        text->length += (size_t)wanted < room ? (size_t)wanted : room - 1;
}

void arch_text_add(arch_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    arch_text_add_list(text, format, arguments);
    va_end(arguments);
}

const char *arch_tail_of(const char *name, size_t bytes)
{
    size_t length = strlen(name);
    if (length <= bytes)
        return name;
    const char *tail = name + length - bytes;
    while ((unsigned char)*tail >> 6 == 2)
        tail++;
    return tail;
}

void arch_text_add_nodes(arch_text *text, const int *nodes, int count)
{
    enum { MOST_RUNS = 12 };
    arch_text_add(text, count == 1 ? "node " : "nodes ");
    for (int first = 0, runs = 0; first < count; runs++) {
        if (runs == MOST_RUNS) {
            arch_text_add(text, " and %d more", count - first);
            return;
        }
        int last = first;
        while (last + 1 < count && nodes[last + 1] == nodes[last] + 1)
            last++;
        arch_text_add(text, "%s%d", runs ? ", " : "", nodes[first]);
        if (last > first)
            arch_text_add(text, "-%d", nodes[last]);
        first = last + 1;
    }
}
