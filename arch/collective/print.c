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
    arch_progress_end();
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

/* Every member sends the length of its line, and then the line. */
static void write_in_order(arch_team *team)
{
    size_t *lengths = arch_alloc_or_abort(team->node, (size_t)team->size, sizeof *lengths);
    size_t total = 0;
    for (int i = 0; i < team->size; total += lengths[i++])
        arch_team_receive(team, i, &lengths[i], sizeof *lengths);
    char *all = arch_alloc_or_abort(team->node, total, 1);
    char *end = all;
    for (int i = 0; i < team->size; end += lengths[i++])
        arch_team_receive(team, i, end, lengths[i]);
    if (total)
        write_whole(all, total);
    arch_free(all);
    arch_free(lengths);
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
    int writer = team->roster->by_node[0] % ARCH_MAX_NODES;
    arch_call call = {.name = __func__, .root = ARCH_NONE};
    arch_call_begin(team, &call);
    arch_meet(team, arch_islands_confirm);
    arch_team_send(team, writer, &length, sizeof length);
    arch_team_send(team, writer, line, length);
    if (team->index == writer)
        write_in_order(team);
    arch_call_end(team);
    arch_barrier_as(__func__, team, 0);
    arch_free(line);
}
