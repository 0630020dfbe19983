#include "arch/collective/print.h"

#include "arch/collective/collective_impl.h"

#include <stdio.h>

/* The formatted text with its newline; not ended by a zero byte. */
static char *format_line(arch_node *node, size_t *length, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int wanted = vsnprintf(NULL, 0, format, again);
    va_end(again);
    *length = wanted > 0 ? (size_t)wanted : 0;
    char *line = arch_alloc_or_abort(node, *length + 1, 1);
    (void)vsnprintf(line, *length + 1, format, arguments);
    if (*length && line[*length - 1] != '\n')
        line[(*length)++] = '\n';
    return line;
}

/* Failures show in ferror(stdout), as with printf. */
static void write_whole(const char *text, size_t length)
{
    flockfile(stdout);
    (void)fwrite(text, 1, length, stdout);
    (void)fflush(stdout);
    funlockfile(stdout);
}

void(arch_print)(arch_node *node, const char *format, ...)
{
    arch_enter(node);
    size_t length;
    va_list arguments;
    va_start(arguments, format);
    char *line = format_line(node, &length, format, arguments);
    va_end(arguments);
    write_whole(line, length);
    arch_free(line);
}

void(arch_print_ordered)(arch_team *team, const char *format, ...)
{
    ARCH_REQUIRE(team);
    size_t length;
    va_list arguments;
    va_start(arguments, format);
    char *line = format_line(team->node, &length, format, arguments);
    va_end(arguments);

    /* A launcher would not keep the order of several ranks' output. So the lowest node writes it
     * all, which also keeps in order the calls of all the teams that have node 0. */
    int writer = 0;
    for (int i = 1; i < team->size; i++)
        if (team->roster->members[i] < team->roster->members[writer])
            writer = i;
    size_t *lengths = arch_alloc_or_abort(team->node, (size_t)team->size, sizeof *lengths);
    arch_allgather_as(__func__, team, &length, lengths, sizeof length);
    size_t total = 0;
    for (int i = 0; team->index == writer && i < team->size; i++)
        total += lengths[i];
    char *all = arch_alloc_or_abort(team->node, total, 1);
    arch_gather_varying(team, line, all, lengths, writer);
    if (total)
        write_whole(all, total);
    arch_barrier_as(__func__, team, 0);
    arch_free(all);
    arch_free(lengths);
    arch_free(line);
}
