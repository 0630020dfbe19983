/* Long collectives between any number of islands, in which no island carries more than its share.
 * The data is cut into a slice for each island. A sum or a broadcast first gives each island its
 * own slice, and then all islands gather all slices. */
#include "arch/collective/collective_impl.h"

/* A shorter slice is not worth a message of its own. */
enum { LEAST_SLICE = 4 << 10 };

/* How data is cut: evenly into whole elements, or with no element at the members' pieces. */
typedef struct {
    const arch_team *team;
    size_t bytes, element;
} cut;

static int own_island(const arch_team *team)
{
    return (int)(team->island - team->roster->islands);
}

static int leader(const arch_team *team, int island)
{
    return team->roster->islands[island].first;
}

/* Where an island's slice begins; for the number of islands, where the last one ends. */
static size_t start_of(const cut *slices, int island)
{
    const arch_team *team = slices->team;
    size_t count = (size_t)team->roster->island_count;
    if (!slices->element)
        return arch_piece_offset(team->call,
                                 (size_t)island < count ? leader(team, island) : team->size);
    return slices->bytes / slices->element * (size_t)island / count * slices->element;
}

static size_t bytes_of(const cut *slices, int first, int end)
{
    return start_of(slices, end) - start_of(slices, first);
}

bool arch_slices_pay(const arch_team *team, size_t bytes)
{
    return bytes > ARCH_SMALL_COLLECTIVE &&
           bytes / (size_t)team->roster->island_count >= LEAST_SLICE;
}

/* ---- Gathering ---- */

/* Lends or receives so many slices, which may wrap round past the last. */
static void pass_run(arch_team *team, const cut *slices, char *data, int first, int length,
                     int partner, bool receives)
{
    int count = team->roster->island_count;
    int end = first + length < count ? first + length : count;
    char *run = arch_offset(data, start_of(slices, first));
    size_t bytes = bytes_of(slices, first, end);
    if (bytes && receives)
        arch_team_receive(team, leader(team, partner), run, bytes);
    else if (bytes)
        arch_team_lend(team, leader(team, partner), run, bytes);
    if (first + length > count)
        pass_run(team, slices, data, 0, first + length - count, partner, receives);
}

/* Bruck's algorithm: an island has the slices from its own on, and each round doubles their number.
 * The island `complete`, which may be ARCH_NONE, has all from the start. */
static void gather_everywhere(arch_team *team, const cut *slices, char *data, int complete)
{
    int count = team->roster->island_count;
    int own = own_island(team);
    for (int held = 1; held < count; held *= 2) {
        int length = held < count - held ? held : count - held;
        int before = (own - held + count) % count;
        int after = (own + held) % count;
        if (before != complete)
            pass_run(team, slices, data, own, length, before, false);
        if (own != complete)
            pass_run(team, slices, data, after, length, after, true);
    }
}

static void gather_at(arch_team *team, const cut *slices, char *data, int target)
{
    int own = own_island(team);
    if (own != target)
        pass_run(team, slices, data, own, 1, target, false);
    for (int from = 0; own == target && from < team->roster->island_count; from++)
        if (from != own)
            pass_run(team, slices, data, from, 1, from, true);
}

void arch_slices_allgather(arch_team *team, char *data)
{
    gather_everywhere(team, &(cut){.team = team}, data, ARCH_NONE);
    arch_team_reclaim(team);
}

void arch_slices_broadcast(arch_team *team, int source, char *data, size_t bytes)
{
    cut slices = {team, bytes, 1};
    int own = own_island(team);
    if (own != source)
        pass_run(team, &slices, data, own, 1, source, true);
    for (int to = 0; own == source && to < team->roster->island_count; to++)
        if (to != own)
            pass_run(team, &slices, data, to, 1, to, false);
    gather_everywhere(team, &slices, data, source);
    arch_team_reclaim(team);
}

/* ---- Summing ----
 *
 * An island gets its slice of every island's parts, and folds them along the fixed tree. */

static void lend_parts(arch_team *team, const cut *slices, char *parts)
{
    int count = team->roster->island_count;
    int own_parts = arch_island_parts(team, team->island);
    for (int step = 1; step < count; step++) {
        int to = (own_island(team) + step) % count;
        for (int part = 0; part < own_parts; part++)
            pass_run(team, slices, parts + (size_t)part * slices->bytes, to, 1, to, false);
    }
}

/* Makes a row of bytes for each part of the team, and the list of those rows. */
static char **reserve_rows(arch_team *team, size_t bytes, int *first_rows)
{
    const arch_roster *roster = team->roster;
    size_t count = 0;
    for (int island = 0; island < roster->island_count; island++) {
        first_rows[island] = (int)count;
        count += (size_t)arch_island_parts(team, &roster->islands[island]);
    }
    first_rows[roster->island_count] = (int)count;
    size_t stride = bytes + -bytes % ARCH_CACHE_LINE;
    char *memory = arch_buffer_reserve(team->node, &team->rows, count * (stride + sizeof(char *)));
    char **rows = (char **)(void *)(memory + count * stride);
    for (size_t row = 0; row < count; row++)
        rows[row] = memory + row * stride;
    return rows;
}

static void sum_own_slice(arch_team *team, const cut *slices, char *parts, char *result)
{
    int count = team->roster->island_count;
    int own = own_island(team);
    size_t start = start_of(slices, own);
    size_t bytes = bytes_of(slices, own, own + 1);
    if (!bytes)
        return;
    int *first_rows = arch_alloc_or_abort(team->node, (size_t)count + 1, sizeof(int));
    char **rows = reserve_rows(team, bytes, first_rows);

    /* The fold spoils its left operands, and the first row ends up as the sum. */
    if (own == 0 || result != parts)
        rows[0] = result + start;
    bool may_stay = result == parts || team->index % 2 == 1;
    for (int row = first_rows[own]; row < first_rows[own + 1]; row++) {
        char *slice = parts + (size_t)(row - first_rows[own]) * slices->bytes + start;
        if (may_stay)
            rows[row] = slice;
        else
            memcpy(rows[row], slice, bytes);
    }
    for (int step = 1; step < count; step++) {
        int from = (own - step + count) % count;
        for (int row = first_rows[from]; row < first_rows[from + 1]; row++)
            arch_team_receive(team, leader(team, from), rows[row], bytes);
    }
    arch_copy(result + start, arch_parts_fold(team, rows, bytes), bytes);
    arch_free(first_rows);
}

void arch_slices_reduce(arch_team *team, const char *parts, char *result, size_t bytes)
{
    cut slices = {team, bytes, team->call->op->size};
    int root = team->call->root;
    lend_parts(team, &slices, (char *)parts);
    sum_own_slice(team, &slices, (char *)parts, result);
    if (root == ARCH_NONE)
        gather_everywhere(team, &slices, result, ARCH_NONE);
    else
        gather_at(team, &slices, result, team->roster->island_of[root]);
    arch_team_reclaim(team);
}
