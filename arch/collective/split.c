/* Making teams from a team. The members in a process write their choices into one ballot, and the
 * first of them, its clerk, sorts it for all: a list for each would grow as the square of the grid.
 */
#include "arch/collective/collective_impl.h"

#include <stdlib.h>

enum { BALLOT = -1, CLERKS = -2 }; /* keys, beside the colours */

typedef struct {
    int32_t color, key, index;
} choice;

/* Writes the clerk of each rank that has members, and returns how many those are. */
static int list_clerks(const arch_team *team, int *clerks)
{
    const arch_machine *machine = team->node->machine;
    bool *has_clerk = arch_alloc_or_abort(team->node, (size_t)machine->ranks, sizeof(bool));
    int count = 0;
    for (const int *id = team->roster->members; id < team->roster->members + team->size; id++) {
        if (!has_clerk[machine->homes[*id].rank])
            clerks[count++] = *id;
        has_clerk[machine->homes[*id].rank] = true;
    }
    arch_free(has_clerk);
    return count;
}

void arch_merge_between_ranks(arch_team *team, void *table, size_t bytes)
{
    arch_node *node = team->node;
    if (team->roster->islands_here == team->roster->island_count)
        return;
    int *members = arch_alloc_or_abort(node, (size_t)node->machine->ranks, sizeof(int));
    uint64_t id = arch_mix(arch_mix(team->id, team->sequence), (uint64_t)CLERKS);
    arch_team *clerks =
        arch_team_create(node, id, team->title, members, list_clerks(team, members));
    if (!clerks)
        arch_abort(ARCH_ENOMEM, "%s", arch_error_message());
    arch_allreduce(clerks, table, table, bytes / sizeof(int32_t), arch_sum(ARCH_INT32));
    arch_team_destroy(clerks);
    arch_free(members);
}

/* A ballot is the members' choices, and after them the nodes that made those. */
static int *nodes_of(const arch_team *parent, choice *ballot)
{
    return (int *)(ballot + parent->size);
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

static void sort_ballot(arch_team *parent, choice *ballot)
{
    arch_merge_between_ranks(parent, ballot, (size_t)parent->size * sizeof *ballot);
    qsort(ballot, (size_t)parent->size, sizeof *ballot, by_color_and_key);
    for (int i = 0; i < parent->size; i++)
        nodes_of(parent, ballot)[i] = parent->roster->members[ballot[i].index];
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

static arch_team *create_of_color(const arch_team *parent, choice *ballot, uint64_t id, int color)
{
    arch_node *node = parent->node;
    int first = count_up_to(ballot, parent->size, color - 1);
    int size = count_up_to(ballot, parent->size, color) - first;
    /* On a modelled machine, each member would have to fetch its list. */
    arch_timing fetch = arch_account_transfer(node, ARCH_TRANSFER_READ, parent->roster->clerk,
                                              (size_t)size * sizeof(int));
    arch_account_completion(node, fetch.arrival);
    return arch_team_create(node, arch_mix(id, (uint64_t)color), "a split team",
                            nodes_of(parent, ballot) + first, size);
}

arch_status(arch_team_split)(arch_team *parent, int color, int key, arch_team **team)
{
    ARCH_REQUIRE(parent);
    ARCH_REQUIRE(team);
    arch_node *node = parent->node;
    arch_enter(node);
    uint64_t id = arch_mix(parent->id, parent->sequence);
    choice *ballot =
        arch_shared_acquire(node->machine, arch_mix(id, (uint64_t)BALLOT),
                            (size_t)parent->size * (sizeof *ballot + sizeof(int)), NULL, NULL);
    if (!ballot)
        arch_abort(ARCH_ENOMEM, "%s", arch_error_message());
    ballot[parent->index] = (choice){color, key, parent->index};
    arch_barrier_as(__func__, parent, 0);
    if (node->id == parent->roster->clerk)
        sort_ballot(parent, ballot);
    arch_barrier_as(__func__, parent, 0);
    *team = color < 0 ? NULL : create_of_color(parent, ballot, id, color);
    arch_shared_release(node->machine, ballot);

    arch_status status =
        arch_agree_as(__func__, parent, 0, *team || color < 0 ? ARCH_OK : ARCH_ENOMEM);
    if (status != ARCH_OK) {
        arch_team_destroy(*team);
        *team = NULL;
    }
    return status;
}
