/* Making teams from a team. */
#include "arch/collective/collective_impl.h"

#include <stdlib.h>

typedef struct {
    int color, key, index;
} choice;

static int by_key(const void *left, const void *right)
{
    const choice *a = left;
    const choice *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->index - b->index;
}

/* Reorders choices. */
static arch_team *create_of_color(arch_team *parent, choice *choices, int color)
{
    int *members = arch_alloc(parent->node, (size_t)parent->size, sizeof(int));
    if (!members)
        return NULL;
    int size = 0;
    for (int i = 0; i < parent->size; i++)
        if (choices[i].color == color)
            choices[size++] = choices[i];
    qsort(choices, (size_t)size, sizeof *choices, by_key);
    for (int i = 0; i < size; i++)
        members[i] = parent->roster->members[choices[i].index];
    uint64_t id = arch_mix(arch_mix(parent->id, parent->sequence), (uint64_t)color);
    arch_team *team = arch_team_create(parent->node, id, "a split team", members, size);
    arch_free(members);
    return team;
}

arch_status(arch_team_split)(arch_team *parent, int color, int key, arch_team **team)
{
    ARCH_REQUIRE(parent);
    ARCH_REQUIRE(team);
    choice own = {color, key, parent->index};
    /* A list for every node would grow as the square of the grid. */
    choice *choices = NULL;
    if (color >= 0 || parent->index == parent->island->first)
        choices = arch_alloc_or_abort(parent->node, (size_t)parent->size, sizeof own);
    arch_allgather_as(__func__, parent, &own, choices, sizeof own);
    *team = color < 0 ? NULL : create_of_color(parent, choices, color);
    arch_free(choices);
    arch_status status =
        arch_agree_as(__func__, parent, 0, *team || color < 0 ? ARCH_OK : ARCH_ENOMEM);
    if (status != ARCH_OK) {
        arch_team_destroy(*team);
        *team = NULL;
    }
    return status;
}
