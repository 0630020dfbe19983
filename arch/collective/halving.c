/* A long all-reduce between many islands, by recursive halving and doubling (Rabenseifner's
 * algorithm). Up and down a tree the first island would carry all the data twice for each level;
 * here every island carries it twice in all. Partners are 1, 2, 4... apart, and the lower one's
 * terms stay on the left, so each element has the bits of the fixed tree. */
#include "arch/collective/collective_impl.h"

#include <stdlib.h>

enum { LEAST_ISLANDS = 4, LEAST_BYTES = 64 << 10 };

/* Elements of the data. */
typedef struct {
    size_t first, count;
} share;

/* Each island must be one subtree of the fixed tree, and of the same height. */
bool arch_halving_applies(const arch_team *team, size_t bytes)
{
    const arch_roster *roster = team->roster;
    if (roster->island_count < LEAST_ISLANDS || bytes < LEAST_BYTES || !arch_is_cube(team))
        return false;
    for (int i = 0; i < roster->island_count; i++)
        if ((roster->islands[i].end - roster->islands[i].first) * roster->island_count !=
            team->size)
            return false;
    return true;
}

static share half_of(share whole, bool upper)
{
    size_t lower = whole.count / 2;
    return upper ? (share){whole.first + lower, whole.count - lower} : (share){whole.first, lower};
}

static void absorb(arch_team *team, int partner, bool is_upper, char *own, size_t bytes)
{
    arch_packet *packet = arch_team_take(team, partner);
    char *theirs = arch_packet_data(packet);
    arch_combine(team, is_upper ? theirs : own, is_upper ? own : theirs, bytes);
    if (is_upper)
        arch_copy(own, theirs, bytes);
    free(packet);
}

/* Completes a share, which both this island and the one `distance` away have summed over their own
 * groups of that many. */
static void halve(arch_team *team, char *data, share whole, int distance)
{
    const arch_roster *roster = team->roster;
    if (distance == roster->island_count)
        return;
    int own = (int)(team->island - roster->islands),
        partner = roster->islands[own ^ distance].first;
    bool is_upper = own & distance;
    share mine = half_of(whole, is_upper), theirs = half_of(whole, !is_upper);
    size_t size = team->call->op->size;

    arch_team_send(team, partner, data + theirs.first * size, theirs.count * size);
    absorb(team, partner, is_upper, data + mine.first * size, mine.count * size);
    halve(team, data, mine, 2 * distance);
    arch_team_send(team, partner, data + mine.first * size, mine.count * size);
    arch_team_receive(team, partner, data + theirs.first * size, theirs.count * size);
}

void arch_halving_allreduce(arch_team *team, char *data, size_t bytes)
{
    halve(team, data, (share){0, bytes / team->call->op->size}, 1);
}
