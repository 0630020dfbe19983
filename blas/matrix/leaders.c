#include "blas/matrix/matrix_impl.h"

static arch_team *split(arch_team *parent, int color)
{
    arch_team *team;
    arch_status status = arch_team_split(parent, color, 0, &team);
    if (status != ARCH_OK)
        arch_abort(status, "%s", arch_error_message());
    return team;
}

/* Whether the node is the first of those that share its core and its memory. */
static bool leads(arch_node *node)
{
    arch_team *of_core = split(arch_local_team(node), arch_node_core(node));
    bool first = arch_team_index(of_core) == 0;
    arch_team_destroy(of_core);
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
        kept->team = split(arch_world(node), leads(node) ? 0 : -1);
        kept->known = true;
    }
    return kept->team;
}
