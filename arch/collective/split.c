/* Making teams from a team. The members in a process write their choices into one ballot, and the
 * first of them, its clerk, sorts it for all: a list for each would grow as the square of the grid.
 */
#include "arch/collective/collective_impl.h"

#include <stdlib.h>

enum { BALLOT = -1, CLERKS = -2 }; /* keys, beside the colours */

typedef struct {
    int32_t color, key, index;
} choice;

typedef struct {
    int *clerks; /* of all ranks that have members, as nodes */
    int clerk_count, own_clerk;
    int *nodes; /* that made the choices, once those are sorted */
    choice choices[];
} ballot;

/* Beside the choices, room for the nodes, the clerks and a flag for each rank. */
static size_t ballot_bytes(const arch_team *parent)
{
    return sizeof(ballot) + (size_t)parent->size * (sizeof(choice) + sizeof(int)) +
           (size_t)parent->node->machine->ranks * (sizeof(int) + sizeof(bool));
}

static void init_ballot(void *object, const void *arg)
{
    const arch_team *parent = arg;
    const arch_machine *machine = parent->node->machine;
    ballot *all = object;
    all->nodes = (int *)(all->choices + parent->size);
    all->clerks = all->nodes + parent->size;
    bool *has_clerk = (bool *)(all->clerks + machine->ranks);
    for (int i = 0; i < parent->size; i++) {
        int id = parent->roster->members[i];
        int rank = machine->homes[id].rank;
        if (has_clerk[rank])
            continue;
        has_clerk[rank] = true;
        all->clerks[all->clerk_count++] = id;
        if (rank == machine->rank)
            all->own_clerk = id;
    }
}

static int compare(int32_t a, int32_t b)
{
    return (a > b) - (a < b);
}

static int by_color_and_key(const void *left, const void *right)
{
    const choice *a = left;
    const choice *b = right;
    if (a->color != b->color)
        return compare(a->color, b->color);
    return a->key != b->key ? compare(a->key, b->key) : compare(a->index, b->index);
}

/* The choices of the other ranks are zero here, so a sum brings them together. */
static void count_ballot(const arch_team *parent, ballot *all, uint64_t id)
{
    if (all->clerk_count > 1) {
        arch_team *clerks = arch_team_create(parent->node, arch_mix(id, (uint64_t)CLERKS),
                                             parent->title, all->clerks, all->clerk_count);
        if (!clerks)
            arch_abort(ARCH_ENOMEM, "%s", arch_error_message());
        arch_allreduce(clerks, all->choices, all->choices, 3 * (size_t)parent->size,
                       arch_sum(ARCH_INT32));
        arch_team_destroy(clerks);
    }
    qsort(all->choices, (size_t)parent->size, sizeof(choice), by_color_and_key);
    for (int i = 0; i < parent->size; i++)
        all->nodes[i] = parent->roster->members[all->choices[i].index];
}

/* How many of the sorted choices have a colour up to this one. */
static int count_up_to(const choice *choices, int count, int color)
{
    int low = 0;
    while (low < count) {
        int middle = (low + count) / 2;
        if (choices[middle].color <= color)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static arch_team *create_of_color(const arch_team *parent, const ballot *all, uint64_t id,
                                  int color)
{
    arch_node *node = parent->node;
    int first = count_up_to(all->choices, parent->size, color - 1);
    int size = count_up_to(all->choices, parent->size, color) - first;
    /* On a modelled machine, each member would have to fetch its list. */
    arch_timing fetch =
        arch_account_transfer(node, ARCH_TRANSFER_READ, all->own_clerk, (size_t)size * sizeof(int));
    arch_account_completion(node, fetch.arrival);
    return arch_team_create(node, arch_mix(id, (uint64_t)color), "a split team", all->nodes + first,
                            size);
}

arch_status(arch_team_split)(arch_team *parent, int color, int key, arch_team **team)
{
    ARCH_REQUIRE(parent);
    ARCH_REQUIRE(team);
    arch_node *node = parent->node;
    arch_enter(node);
    uint64_t id = arch_mix(parent->id, parent->sequence);
    ballot *all = arch_shared_acquire(node->machine, arch_mix(id, (uint64_t)BALLOT),
                                      ballot_bytes(parent), init_ballot, parent);
    if (!all)
        arch_abort(ARCH_ENOMEM, "%s", arch_error_message());
    all->choices[parent->index] = (choice){color, key, parent->index};
    arch_barrier_as(__func__, parent, 0);
    if (node->id == all->own_clerk)
        count_ballot(parent, all, id);
    arch_barrier_as(__func__, parent, 0);
    *team = color < 0 ? NULL : create_of_color(parent, all, id, color);
    arch_shared_release(node->machine, all);

    arch_status status =
        arch_agree_as(__func__, parent, 0, *team || color < 0 ? ARCH_OK : ARCH_ENOMEM);
    if (status != ARCH_OK) {
        arch_team_destroy(*team);
        *team = NULL;
    }
    return status;
}
