/* The terms travel to whoever adds them, because partial sums would fix an order. Few terms go to
 * member 0. Many are cut into slices of columns, one for each member, so that no member has to
 * receive, hold or add them all. */
#include "arch/balance/ordered_sum.h"

#include "arch/collective/collective.h"
#include "arch/core/machine/memory.h"
#include "arch/core/model/account.h"

#include <string.h>

/* Slicing spares member 0 the bytes of all terms, but has each member send a message to each. A
 * message costs about as much as this many bytes. */
enum { WORTH_A_MESSAGE = 2048 };

/* A node keeps its workspace between calls: fresh pages would cost more than the sum. */
typedef struct {
    void *memory;
    size_t bytes;
} workspace;

typedef struct {
    arch_team *team;
    size_t members, own; /* the team's size, and the caller's number in it */
    size_t tasks, width;
    const int *owners;
    size_t *counts, *in_sizes, *out_sizes; /* one of each for each member */
} summation;

/* Takes the workspace away from the node, whose other threads may be summing over other teams. */
static workspace borrow(workspace *kept, arch_node *node, size_t bytes)
{
    workspace taken = *kept;
    *kept = (workspace){0};
    if (taken.bytes >= bytes)
        return taken;
    arch_free(taken.memory);
    taken = (workspace){arch_alloc(node, bytes, 1), bytes};
    if (!taken.memory)
        arch_abort(ARCH_ENOMEM, "%s", arch_error_message());
    return taken;
}

static void give_back(workspace *kept, workspace taken)
{
    arch_free(kept->memory);
    *kept = taken;
}

static void count_tasks(const summation *s)
{
    memset(s->counts, 0, s->members * sizeof *s->counts);
    for (size_t t = 0; t < s->tasks; t++) {
        if (s->owners[t] < 0 || (size_t)s->owners[t] >= s->members)
            ARCH_MISUSE("the owner of task %zu is %d, but the members are 0 to %zu", t,
                        s->owners[t], s->members - 1);
        s->counts[s->owners[t]]++;
    }
}

/* Adds up rows of so many columns that lie member by member. Uses up the counts. */
static void add_in_order(const summation *s, const double *restrict rows, size_t columns,
                         double *restrict sum)
{
    size_t *next = s->counts;
    for (size_t m = 0, first = 0; m < s->members; m++) {
        size_t count = next[m];
        next[m] = first;
        first += count;
    }
    memset(sum, 0, columns * sizeof *sum);
    for (size_t t = 0; t < s->tasks; t++) {
        const double *row = rows + next[s->owners[t]]++ * columns;
        for (size_t j = 0; j < columns; j++)
            sum[j] += row[j];
    }
    arch_charge(arch_team_node(s->team), &(arch_work){.vector_flops = (double)(s->tasks * columns),
                                                      .vector_length = columns});
}

static void sum_on_one(const summation *s, const double *terms, double *buffer, double *sum)
{
    for (size_t m = 0; m < s->members; m++)
        s->out_sizes[m] = s->counts[m] * s->width * sizeof *terms;
    arch_gather_varying(s->team, terms, buffer, s->out_sizes, 0);
    if (s->own == 0)
        add_in_order(s, buffer, s->width, sum);
    arch_broadcast(s->team, sum, s->width * sizeof *sum, 0);
}

static size_t slice_start(const summation *s, size_t member)
{
    size_t rest = s->width % s->members;
    return s->width / s->members * member + (member < rest ? member : rest);
}

static size_t slice_width(const summation *s, size_t member)
{
    return slice_start(s, member + 1) - slice_start(s, member);
}

static void sum_in_slices(const summation *s, const double *terms, double *buffer, double *sum)
{
    size_t held = s->counts[s->own], columns = slice_width(s, s->own);
    double *end = buffer;
    for (size_t m = 0; m < s->members; m++) {
        size_t first = slice_start(s, m), count = slice_width(s, m);
        for (size_t i = 0; i < held; i++, end += count)
            memcpy(end, terms + i * s->width + first, count * sizeof *terms);
        s->in_sizes[m] = held * count * sizeof *terms;
        s->out_sizes[m] = s->counts[m] * columns * sizeof *terms;
    }
    arch_alltoall_varying(s->team, buffer, s->in_sizes, end, s->out_sizes);

    double *slice = sum + slice_start(s, s->own);
    add_in_order(s, end, columns, slice);
    for (size_t m = 0; m < s->members; m++)
        s->out_sizes[m] = slice_width(s, m) * sizeof *sum;
    arch_allgather_varying(s->team, slice, sum, s->out_sizes);
}

static bool is_worth_slicing(const summation *s)
{
    return s->width >= s->members &&
           s->tasks * s->width * sizeof(double) / s->members >= WORTH_A_MESSAGE;
}

/* The doubles that the caller sends and receives. */
static size_t buffer_length(const summation *s)
{
    if (s->members == 1)
        return 0;
    if (!is_worth_slicing(s))
        return s->own == 0 ? s->tasks * s->width : 0;
    size_t held = 0;
    for (size_t t = 0; t < s->tasks; t++)
        held += (size_t)s->owners[t] == s->own;
    return held * s->width + s->tasks * slice_width(s, s->own);
}

void(arch_ordered_sum)(arch_team *team, size_t tasks, const int *owners, const double *terms,
                       size_t width, double *sum)
{
    static const char key = 0;
    ARCH_REQUIRE(team);
    ARCH_REQUIRE(sum);
    if (tasks)
        ARCH_REQUIRE(owners);
    if (width > PTRDIFF_MAX / (4 * sizeof(double)) / (tasks ? tasks : 1))
        ARCH_MISUSE("%zu terms of %zu numbers are more than memory can hold", tasks, width);

    arch_node *node = arch_team_node(team);
    summation s = {.team = team,
                   .members = (size_t)arch_team_size(team),
                   .own = (size_t)arch_team_index(team),
                   .tasks = tasks,
                   .width = width,
                   .owners = owners};
    size_t length = buffer_length(&s);
    workspace *kept = arch_local(node, &key, sizeof *kept);
    workspace taken = borrow(kept, node, length * sizeof *sum + 3 * s.members * sizeof(size_t));
    double *buffer = taken.memory;
    s.counts = (size_t *)(buffer + length);
    s.in_sizes = s.counts + s.members;
    s.out_sizes = s.in_sizes + s.members;

    count_tasks(&s);
    if (s.counts[s.own])
        ARCH_REQUIRE(terms);
    if (s.members == 1)
        add_in_order(&s, terms, width, sum);
    else if (is_worth_slicing(&s))
        sum_in_slices(&s, terms, buffer, sum);
    else
        sum_on_one(&s, terms, buffer, sum);
    give_back(kept, taken);
}
