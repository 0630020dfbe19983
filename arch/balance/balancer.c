#include "arch/balance/balancer.h"

#include "arch/collective/collective.h"
#include "arch/core/machine/memory.h"
#include "arch/core/machine/node.h"
#include "arch/core/model/account.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_WINDOW = 5 };

const char *const arch_balance_names[] = {"predictive", "block", "cyclic", NULL};

/* A task with its expected cost, or a member with its load. */
typedef struct {
    double weight;
    size_t number;
} entry;

struct arch_balancer {
    arch_balance_kind scheme;
    size_t tasks, members, window, rounds;
    double busiest_total, total; /* of the loads, over the rounds */

    int *owners;
    size_t *order;  /* the tasks, member by member */
    size_t *starts; /* of each member in order, and its end */
    double *costs;  /* window x tasks: round r is in row r % window */

    /* Workspace. */
    entry *queue, *bins;
    double *gathered;
    size_t *sizes;
};

/* ---- The schemes ---- */

static void deal_blocks(arch_balancer *self)
{
    for (size_t t = 0; t < self->tasks; t++)
        self->owners[t] = (int)((uint64_t)t * self->members / self->tasks);
}

static void deal_cyclically(arch_balancer *self)
{
    for (size_t t = 0; t < self->tasks; t++)
        self->owners[t] = (int)(t % self->members);
}

static int dearest_first(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static bool is_lighter(entry a, entry b)
{
    return a.weight < b.weight || (a.weight == b.weight && a.number < b.number);
}

/* Restores a heap, lightest on top, whose top has grown. */
static void sink(entry *heap, size_t count)
{
    entry top = heap[0];
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && is_lighter(heap[child + 1], heap[child]);
        if (!is_lighter(heap[child], top))
            break;
        heap[at] = heap[child];
    }
    heap[at] = top;
}

/* Sums over the window stand for the means: they pack alike, and whole costs tie exactly. */
static void pack_bins(arch_balancer *self)
{
    assert(self->members > 0);
    for (size_t t = 0; t < self->tasks; t++) {
        self->queue[t] = (entry){0, t};
        for (size_t r = 0; r < self->window; r++)
            self->queue[t].weight += self->costs[r * self->tasks + t];
    }
    qsort(self->queue, self->tasks, sizeof *self->queue, dearest_first);

    for (size_t m = 0; m < self->members; m++)
        self->bins[m] = (entry){0, m};
    for (size_t i = 0; i < self->tasks; i++) {
        /* Tasks that weigh nothing would all land in one bin, and may yet cost something. */
        size_t member = self->queue[i].weight > 0 ? self->bins[0].number : i % self->members;
        self->owners[self->queue[i].number] = (int)member;
        self->bins[0].weight += self->queue[i].weight;
        sink(self->bins, self->members);
    }

    double tasks = (double)self->tasks, comparisons = log2((tasks + 1) * (double)self->members);
    arch_work work = {.scalar_flops = tasks * ((double)self->window + 2 * comparisons)};
    if (arch_self())
        arch_charge(arch_self(), &work);
}

/* Derives order and starts from the owners, by a counting sort. */
static void list_tasks(arch_balancer *self)
{
    memset(self->starts, 0, (self->members + 1) * sizeof *self->starts);
    for (size_t t = 0; t < self->tasks; t++)
        self->starts[self->owners[t]]++;
    for (size_t m = 1; m <= self->members; m++)
        self->starts[m] += self->starts[m - 1];
    for (size_t t = self->tasks; t-- > 0;)
        self->order[--self->starts[self->owners[t]]] = t;
}

/* ---- The class ---- */

static bool allocate(arch_balancer *self)
{
    arch_node *node = arch_self();
    return (self->owners = arch_alloc(node, self->tasks, sizeof *self->owners)) &&
           (self->order = arch_alloc(node, self->tasks, sizeof *self->order)) &&
           (self->starts = arch_alloc(node, self->members + 1, sizeof *self->starts)) &&
           (self->queue = arch_alloc(node, self->tasks, sizeof *self->queue)) &&
           (self->bins = arch_alloc(node, self->members, sizeof *self->bins)) &&
           (self->gathered = arch_alloc(node, self->tasks, sizeof *self->gathered)) &&
           (self->sizes = arch_alloc(node, self->members, sizeof *self->sizes)) &&
           (self->costs = arch_alloc(node, self->window, self->tasks * sizeof *self->costs));
}

arch_status arch_balancer_create(size_t tasks, int members, const arch_balancer_options *options,
                                 arch_balancer **balancer)
{
    ARCH_REQUIRE(balancer);
    *balancer = NULL;
    arch_balancer_options given = options ? *options : (arch_balancer_options){0};
    if (members < 1)
        return ARCH_FAIL(ARCH_EINVAL, "tasks cannot be dealt to %d members", members);
    if ((unsigned)given.scheme > ARCH_BALANCE_CYCLIC)
        return ARCH_FAIL(ARCH_EINVAL, "there is no balancing scheme %d", (int)given.scheme);

    arch_balancer *self = arch_alloc(arch_self(), 1, sizeof *self);
    if (!self)
        return ARCH_ENOMEM;
    *self = (arch_balancer){.scheme = given.scheme,
                            .tasks = tasks,
                            .members = (size_t)members,
                            .window = given.window ? given.window : DEFAULT_WINDOW};
    if (!allocate(self)) {
        arch_balancer_destroy(self);
        return ARCH_ENOMEM;
    }
    (self->scheme == ARCH_BALANCE_BLOCK ? deal_blocks : deal_cyclically)(self);
    list_tasks(self);
    *balancer = self;
    return ARCH_OK;
}

void arch_balancer_destroy(arch_balancer *balancer)
{
    if (!balancer)
        return;
    arch_free(balancer->owners);
    arch_free(balancer->order);
    arch_free(balancer->starts);
    arch_free(balancer->costs);
    arch_free(balancer->queue);
    arch_free(balancer->bins);
    arch_free(balancer->gathered);
    arch_free(balancer->sizes);
    arch_free(balancer);
}

const int *arch_balancer_owners(const arch_balancer *balancer)
{
    ARCH_REQUIRE(balancer);
    return balancer->owners;
}

const size_t *arch_balancer_tasks(const arch_balancer *balancer, int member, size_t *count)
{
    ARCH_REQUIRE(balancer);
    ARCH_REQUIRE(count);
    if (member < 0 || (size_t)member >= balancer->members)
        ARCH_MISUSE("the balancer has members 0 to %zu, not %d", balancer->members - 1, member);
    *count = balancer->starts[member + 1] - balancer->starts[member];
    return balancer->order + balancer->starts[member];
}

/* Where the costs of the present round go. */
static double *present_costs(const arch_balancer *self)
{
    return self->costs + self->rounds % self->window * self->tasks;
}

static void end_round(arch_balancer *self)
{
    const double *costs = present_costs(self);
    for (size_t t = 0; t < self->tasks; t++)
        if (!(costs[t] >= 0) || isinf(costs[t]))
            ARCH_MISUSE("task %zu cannot cost %g", t, costs[t]);

    double busiest = 0;
    for (size_t m = 0; m < self->members; m++) {
        double load = 0;
        for (size_t i = self->starts[m]; i < self->starts[m + 1]; i++)
            load += costs[self->order[i]];
        busiest = fmax(busiest, load);
        self->total += load;
    }
    self->busiest_total += busiest;
    self->rounds++;

    if (self->scheme == ARCH_BALANCE_PREDICTIVE) {
        pack_bins(self);
        list_tasks(self);
    }
}

void arch_balancer_record(arch_balancer *balancer, const double *costs)
{
    ARCH_REQUIRE(balancer);
    if (balancer->tasks) {
        ARCH_REQUIRE(costs);
        memcpy(present_costs(balancer), costs, balancer->tasks * sizeof *costs);
    }
    end_round(balancer);
}

void(arch_balancer_share)(arch_balancer *balancer, arch_team *team, const double *own_costs)
{
    ARCH_REQUIRE(balancer);
    ARCH_REQUIRE(team);
    if ((size_t)arch_team_size(team) != balancer->members)
        ARCH_MISUSE("the balancer has %zu members, but the team has %d", balancer->members,
                    arch_team_size(team));
    for (size_t m = 0; m < balancer->members; m++)
        balancer->sizes[m] = (balancer->starts[m + 1] - balancer->starts[m]) * sizeof(double);
    arch_allgather_varying(team, own_costs, balancer->gathered, balancer->sizes);

    double *costs = present_costs(balancer);
    for (size_t i = 0; i < balancer->tasks; i++)
        costs[balancer->order[i]] = balancer->gathered[i];
    end_round(balancer);
}

double arch_balancer_imbalance(const arch_balancer *balancer)
{
    ARCH_REQUIRE(balancer);
    double mean = balancer->total / (double)balancer->members;
    return mean > 0 ? balancer->busiest_total / mean : 1;
}
