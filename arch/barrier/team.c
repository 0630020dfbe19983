#include "arch/barrier/team_impl.h"

#include <stdlib.h>

enum { TEAM_KEYS = 2 };

/* Only the node that makes a roster lists its members, or each would pay for the whole team. */
typedef struct roster_plan {
    const arch_machine *machine;
    int size;
    void (*list)(const struct roster_plan *, int *members);
    const int *given;
    int first, step;
} roster_plan;

static int ascending(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void list_given(const roster_plan *plan, int *members)
{
    memcpy(members, plan->given, (size_t)plan->size * sizeof *members);
}

static void list_sorted(const roster_plan *plan, int *members)
{
    list_given(plan, members);
    qsort(members, (size_t)plan->size, sizeof *members, ascending);
}

static void list_in_steps(const roster_plan *plan, int *members)
{
    for (int i = 0; i < plan->size; i++)
        members[i] = plan->first + i * plan->step;
}

static void wake_crew(arch_event *event)
{
    arch_crew *crew = ARCH_OWNER(event, arch_crew, release);
    crew->meetings++;
    arch_wake_all(&crew->waiting);
}

static void wake_leader(arch_event *event)
{
    arch_island *island = ARCH_OWNER(event, arch_island, summons);
    island->summoned = true;
    arch_wake(island->leader);
}

/* A roster and its arrays are one allocation, with room for an island, a board and a crew per
 * member. */
static size_t roster_bytes(int size)
{
    size_t each = sizeof(arch_island) + ARCH_CACHE_LINE + sizeof(arch_crew) + sizeof(arch_call *) +
                  4 * sizeof(int);
    return sizeof(arch_roster) + (size_t)size * each;
}

static void init_roster(void *object, const void *arg)
{
    const roster_plan *plan = arg;
    arch_roster *roster = object;
    roster->islands = (arch_island *)(void *)(roster + 1);
    arch_crew *crews = (arch_crew *)(roster->islands + plan->size);
    char *boards = (char *)(crews + plan->size);
    roster->calls = (const arch_call **)(void *)(boards + (size_t)plan->size * ARCH_CACHE_LINE);
    roster->members = (int *)(roster->calls + plan->size);
    roster->island_of = roster->members + plan->size;
    roster->crew_of = roster->island_of + plan->size;
    roster->by_node = roster->crew_of + plan->size;
    plan->list(plan, roster->members);
    for (int i = 0; i < plan->size; i++)
        roster->by_node[i] = roster->members[i] * ARCH_MAX_NODES + i;
    qsort(roster->by_node, (size_t)plan->size, sizeof(int), ascending);

    arch_island *island = NULL;
    for (int i = 0; i < plan->size; i++) {
        int id = roster->members[i];
        if (!island || !arch_shares(plan->machine, roster->members[i - 1], id)) {
            island = &roster->islands[roster->island_count++];
            island->first = i;
            island->board = (arch_board *)(void *)(boards + (size_t)i * ARCH_CACHE_LINE);
            island->crews = crews + i;
            island->summons.handle = wake_leader;
        }
        island->end = i + 1;
        roster->island_of[i] = roster->island_count - 1;
        const arch_node *node = plan->machine->homes[id].node;
        if (!node)
            continue;
        if (!roster->islands_here)
            roster->clerk = id;
        roster->islands_here += island->crew_count == 0;
        if (!island->crew_count || island->crews[island->crew_count - 1].worker != node->worker)
            island->crews[island->crew_count++] =
                (arch_crew){.release.handle = wake_crew, .worker = node->worker};
        roster->crew_of[i] = island->crew_count - 1;
        island->crews[roster->crew_of[i]].size++;
    }
}

static int has_node(const void *node, const void *pair)
{
    return *(const int *)node - *(const int *)pair / ARCH_MAX_NODES;
}

int arch_team_index_of(const arch_team *team, int node)
{
    if (node < team->size && team->roster->members[node] == node)
        return node;
    const int *pair =
        bsearch(&node, team->roster->by_node, (size_t)team->size, sizeof node, has_node);
    return *pair % ARCH_MAX_NODES;
}

static arch_team *create(arch_node *node, uint64_t id, const char *title, const roster_plan *plan)
{
    arch_team *team = arch_alloc(node, 1, sizeof *team);
    if (!team)
        return NULL;
    *team = (arch_team){.node = node, .size = plan->size, .id = id, .title = title};
    team->roster =
        arch_shared_acquire(node->machine, id, roster_bytes(plan->size), init_roster, plan);
    if (!team->roster) {
        arch_free(team);
        return NULL;
    }
    team->index = arch_team_index_of(team, node->id);
    team->island = &team->roster->islands[team->roster->island_of[team->index]];
    team->crew = &team->island->crews[team->roster->crew_of[team->index]];
    return team;
}

arch_team *arch_team_create(arch_node *node, uint64_t id, const char *title, const int *members,
                            int size)
{
    return create(node, id, title,
                  &(roster_plan){node->machine, size, list_given, .given = members});
}

/* The nodes that share memory have a run of places. Finds its end on the side of place outside. */
static int last_place_shared(const arch_node *node, int outside)
{
    const arch_machine *machine = node->machine;
    int inside = machine->homes[node->id].place;
    while (abs(outside - inside) > 1) {
        int middle = (inside + outside) / 2;
        *(arch_shares(machine, node->id, machine->node_at[middle]) ? &inside : &outside) = middle;
    }
    return inside;
}

static roster_plan plan_standing(const arch_node *node, arch_standing_team kind)
{
    const arch_machine *machine = node->machine;
    int rows = machine->options.rows, columns = machine->options.columns;
    int column = node->id % columns;
    if (kind == ARCH_WORLD)
        return (roster_plan){machine, rows * columns, list_in_steps, .step = 1};
    if (kind == ARCH_ROW)
        return (roster_plan){machine, columns, list_in_steps, .first = node->id - column, 1};
    if (kind == ARCH_COLUMN)
        return (roster_plan){machine, rows, list_in_steps, .first = column, columns};
    int first = last_place_shared(node, -1);
    int size = last_place_shared(node, machine->node_count) - first + 1;
    return (roster_plan){machine, size, list_sorted, machine->node_at + first, .first = first};
}

static arch_team *create_standing(arch_node *node, arch_standing_team kind)
{
    static const char *const titles[] = {"all nodes", "a grid row", "a grid column",
                                         "a local team"};
    roster_plan plan = plan_standing(node, kind);
    uint64_t id = arch_mix(arch_mix(TEAM_KEYS, kind), (uint64_t)plan.first);
    arch_team *team = create(node, id, titles[kind], &plan);
    if (!team)
        arch_abort(ARCH_ENOMEM, "%s", arch_error_message());
    team->standing = true;
    return team;
}

static inline arch_team *standing(arch_node *node, arch_standing_team kind)
{
    ARCH_REQUIRE(node);
    if (!node->teams[kind]) {
        arch_enter(node);
        node->teams[kind] = create_standing(node, kind);
    }
    return node->teams[kind];
}

arch_team *arch_world(arch_node *node)
{
    return standing(node, ARCH_WORLD);
}

arch_team *arch_row_team(arch_node *node)
{
    return standing(node, ARCH_ROW);
}

arch_team *arch_column_team(arch_node *node)
{
    return standing(node, ARCH_COLUMN);
}

arch_team *arch_local_team(arch_node *node)
{
    return standing(node, ARCH_LOCAL);
}

void(arch_team_destroy)(arch_team *team)
{
    if (!team)
        return;
    arch_enter(team->node);
    if (team->standing)
        ARCH_MISUSE("the team of %s lasts for the run, and cannot be destroyed", team->title);
    if (team->call)
        ARCH_MISUSE("a team was destroyed in the middle of %s", team->call->name);
    if (team->backlog)
        ARCH_MISUSE("a team was destroyed in the middle of a split-phase reduction");
    arch_team_destroy(team->twin);
    arch_shared_release(team->node->machine, team->roster);
    arch_free(team->workspace.memory);
    arch_free(team->offsets.memory);
    arch_free(team->rows.memory);
    arch_free(team);
}

int arch_team_size(const arch_team *team)
{
    ARCH_REQUIRE(team);
    return team->size;
}

int arch_team_index(const arch_team *team)
{
    ARCH_REQUIRE(team);
    return team->index;
}

int(arch_team_member)(const arch_team *team, int index)
{
    if (index < 0 || index >= arch_team_size(team))
        ARCH_MISUSE("a team of %d has no member %d", team->size, index);
    return team->roster->members[index];
}

arch_node *arch_team_node(const arch_team *team)
{
    ARCH_REQUIRE(team);
    return team->node;
}

void *arch_buffer_reserve(arch_node *node, arch_buffer *buffer, size_t bytes)
{
    if (!buffer->memory || bytes > buffer->bytes) {
        arch_free(buffer->memory);
        *buffer = (arch_buffer){arch_alloc_or_abort(node, bytes, 1), bytes};
    }
    return buffer->memory;
}
