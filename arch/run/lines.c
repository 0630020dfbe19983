/* The part of the statistics that gives time by line of the program, summed over all nodes. */
#include "arch/run/run_impl.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SHOWN = 12 };

/* A line in a form that can travel. */
typedef struct {
    uint64_t file_digest;
    int number; /* 0 for the time before a thread's first call */
    char file[100];
    arch_time_spent time;
    double weight;
} line_row;

static void add_time(arch_time_spent *sum, const arch_time_spent *more)
{
    for (int activity = 0; activity < ARCH_ACTIVITIES; activity++)
        sum->seconds[activity] += more->seconds[activity];
    sum->idle_seconds += more->idle_seconds;
    sum->calls += more->calls;
}

static int by_place(const void *left, const void *right)
{
    const line_row *a = left;
    const line_row *b = right;
    if (a->file_digest != b->file_digest)
        return a->file_digest > b->file_digest ? 1 : -1;
    return (a->number > b->number) - (a->number < b->number);
}

/* Leaves one row for each line, and returns how many those are. */
static size_t merge_rows(line_row *rows, size_t count)
{
    size_t kept = 0;
    if (count)
        qsort(rows, count, sizeof *rows, by_place);
    for (size_t i = 0; i < count; i++) {
        if (kept && by_place(&rows[kept - 1], &rows[i]) == 0)
            add_time(&rows[kept - 1].time, &rows[i].time);
        else
            rows[kept++] = rows[i];
    }
    return kept;
}

static line_row row_of(const arch_line *line)
{
    const char *file = line->site.file ? line->site.file : "";
    line_row row = {arch_mix_text(0, file), line->site.line, .time = line->time};
    const char *tail = arch_tail_of(file, sizeof row.file - 1);
    for (size_t i = 0; tail[i]; i++)
        row.file[i] = (char)((unsigned char)tail[i] < ' ' || tail[i] == 0x7F ? '?' : tail[i]);
    return row;
}

static line_row *pool_rows(arch_machine *machine, size_t *count)
{
    size_t lines = 0, filled = 0;
    for (int i = 0; i < machine->hosted; i++)
        lines += machine->nodes[i].profile->by_site.keys;
    line_row *own = arch_alloc(NULL, lines, sizeof *own);
    for (int i = 0; own && i < machine->hosted; i++)
        for (const arch_line *line = machine->nodes[i].profile->lines; line; line = line->next)
            own[filled++] = row_of(line);
    size_t bytes = merge_rows(own, filled) * sizeof *own;
    line_row *all = arch_transport_pool(machine->transport, own, bytes, &bytes);
    arch_free(own);
    *count = merge_rows(all, bytes / sizeof *all);
    return all;
}

static int by_weight(const void *left, const void *right)
{
    const line_row *a = left;
    const line_row *b = right;
    return a->weight != b->weight ? (a->weight < b->weight) - (a->weight > b->weight)
                                  : by_place(a, b);
}

static double work_of(const arch_time_spent *time)
{
    return time->seconds[ARCH_COMPUTING] + time->seconds[ARCH_COMMUNICATING];
}

static double waits_of(const arch_time_spent *time)
{
    return time->seconds[ARCH_AWAITING_CORE] + time->seconds[ARCH_AWAITING_NODE];
}

/* Nodes that share a core wait far longer than they work, so the two are weighed apart. */
static void sort_by_share(line_row *rows, size_t count)
{
    arch_time_spent all = {0};
    for (size_t i = 0; i < count; i++)
        add_time(&all, &rows[i].time);
    for (size_t i = 0; i < count; i++)
        rows[i].weight = work_of(&rows[i].time) / fmax(work_of(&all), 1e-300) +
                         waits_of(&rows[i].time) / fmax(waits_of(&all), 1e-300);
    qsort(rows, count, sizeof *rows, by_weight);
}

static void add_figures(arch_text *text, const arch_time_spent *time, bool is_modelled)
{
    arch_text_add(text, "  %21llu %13.6f", (unsigned long long)time->calls,
                  time->seconds[ARCH_COMPUTING]);
    if (is_modelled)
        arch_text_add(text, " %13.6f", time->seconds[ARCH_COMMUNICATING]);
    arch_text_add(text, " %13.6f %13.6f", time->seconds[ARCH_AWAITING_CORE],
                  fmax(0, time->seconds[ARCH_AWAITING_NODE]));
    if (!is_modelled)
        arch_text_add(text, " %13.6f", time->idle_seconds);
}

static void add_table(arch_text *text, line_row *rows, size_t count, bool is_modelled)
{
    sort_by_share(rows, count);
    arch_text_add(text, "  %-13s %7s %13s%s %13s %13s%s  line\n", "by line (s)", "calls", "compute",
                  is_modelled ? " communication" : "", "for the core", "for nodes",
                  is_modelled ? "" : "     core idle");
    size_t shown = count > MOST_SHOWN + 1 ? MOST_SHOWN : count;
    for (const line_row *row = rows; row < rows + shown; row++) {
        add_figures(text, &row->time, is_modelled);
        if (row->number || row->file[0])
            arch_text_add(text, "  %s:%d\n", row->file, row->number);
        else
            arch_text_add(text, "  before the first call\n");
    }
    if (shown == count)
        return;
    arch_time_spent rest = {0};
    for (size_t i = shown; i < count; i++)
        add_time(&rest, &rows[i].time);
    add_figures(text, &rest, is_modelled);
    arch_text_add(text, "  %zu other lines\n", count - shown);
}

void arch_lines_report(arch_machine *machine, arch_text *text)
{
    size_t count = 0;
    line_row *rows = pool_rows(machine, &count);
    if (count > 1) /* or else the body is a library's, whose lines are not noted */
        add_table(text, rows, count, machine->simulation);
    arch_free(rows);
}
