#include "arch/barrier/team_impl.h"

enum { TEAM_KEYS = 2 };

typedef struct {
    const arch_machine *machine;
    const int *members;
    int size;
} roster_plan;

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
                  3 * sizeof(int);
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

    arch_island *island = NULL;
    for (int i = 0; i < plan->size; i++) {
        int id = roster->members[i] = plan->members[i];
        if (!island || !arch_shares(plan->machine, plan->members[i - 1], id)) {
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
        roster->islands_here += island->crew_count == 0;
        if (!island->crew_count || island->crews[island->crew_count - 1].worker != node->worker)
            island->crews[island->crew_count++] =
                (arch_crew){.release.handle = wake_crew, .worker = node->worker};
        roster->crew_of[i] = island->crew_count - 1;
        island->crews[roster->crew_of[i]].size++;
    }
}

int arch_team_index_of(const arch_team *team, int node)
{
    const int *members = team->roster->members;
    if (node < team->size && members[node] == node)
        return node;
    int index = 0;
    while (members[index] != node)
        index++;
    return index;
}

arch_team *arch_team_create(arch_node *node, uint64_t id, const char *title, const int *members,
                            int size)
{
    roster_plan plan = {node->machine, members, size};
    arch_team *team = arch_alloc(node, 1, sizeof *team);
    if (!team)
        return NULL;
    *team = (arch_team){.node = node, .size = size, .id = id, .title = title};
    team->roster = arch_shared_acquire(node->machine, id, roster_bytes(size), init_roster, &plan);
    if (!team->roster) {
        arch_free(team);
        return NULL;
    }
    team->index = arch_team_index_of(team, node->id);
    team->island = &team->roster->islands[team->roster->island_of[team->index]];
    team->crew = &team->island->crews[team->roster->crew_of[team->index]];
    return team;
}

static bool belongs(const arch_node *node, arch_standing_team kind, int other)
{
    int columns = node->machine->options.columns;
    switch (kind) {
    case ARCH_ROW:
        return other / columns == node->id / columns;
    case ARCH_COLUMN:
        return other % columns == node->id % columns;
    case ARCH_LOCAL:
        return arch_shares(node->machine, node->id, other);
    default:
        return true;
    }
}

static arch_team *create_standing(arch_node *node, arch_standing_team kind)
{
    static const char *const titles[] = {"all nodes", "a grid row", "a grid column",
                                         "a local team"};
    int *members = arch_alloc_or_abort(node, (size_t)node->machine->node_count, sizeof(int));
    int size = 0;
    for (int other = 0; other < node->machine->node_count; other++)
        if (belongs(node, kind, other))
            members[size++] = other;
    uint64_t id = arch_mix(arch_mix(TEAM_KEYS, kind), (uint64_t)members[0]);
    arch_team *team = arch_team_create(node, id, titles[kind], members, size);
    arch_free(members);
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
    arch_shared_release(team->node->machine, team->roster);
    arch_free(team->workspace.memory);
    arch_free(team->offsets.memory);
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
