#include "blas/matrix/matrix_impl.h"

/* Whether the node is the first of those that share its core and its memory. A team for each core
 * would tell too, but splitting one off costs every member a list of all nodes. */
static bool leads(arch_node *node)
{
    arch_team *local = arch_local_team(node);
    int64_t core = arch_node_core(node), last;
    arch_allreduce(local, &core, &last, 1, arch_max(ARCH_INT64));
    size_t cores = (size_t)last + 1;
    int64_t *firsts = spread_alloc(node, cores * sizeof *firsts);
    for (int64_t i = 0; i <= last; i++)
        firsts[i] = i == core ? arch_node_id(node) : ARCH_MAX_NODES;
    arch_allreduce(local, firsts, firsts, cores, arch_min(ARCH_INT64));
    bool first = firsts[core] == arch_node_id(node);
    arch_free(firsts);
    return first;
}

arch_team *spread_leaders(arch_node *node)
{
    static const char key = 0;
    struct {
        bool known;
        arch_team *team;
    } *kept = arch_local(node, &key, sizeof *kept);
    if (!kept->known) {
        arch_status status =
            arch_team_split(arch_world(node), leads(node) ? 0 : -1, 0, &kept->team);
        if (status != ARCH_OK)
            arch_abort(status, "%s", arch_error_message());
        kept->known = true;
    }
    return kept->team;
}
