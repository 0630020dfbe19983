/* The list of schemes, their defaults, and what they refuse. */
#include "nn/train/scheme/scheme_impl.h"

const char *const nn_scheme_names[] = {"none", "psbp", "pssd", "ppbp",
                                       "ppsd", "pabp", "pasd", NULL};
const char *const nn_combination_names[] = {"default", "sum", "mean", NULL};

const nn_scheme_rules nn_schemes[] = {
    [NN_PSBP] = {&nn_standard_rule, &nn_backpropagation_rule},
    [NN_PSSD] = {&nn_standard_rule, &nn_descent_rule},
    [NN_PPBP] = {&nn_pipelining_rule, &nn_backpropagation_rule},
    [NN_PPSD] = {&nn_pipelining_rule, &nn_descent_rule},
    [NN_PABP] = {&nn_averaging_rule, &nn_backpropagation_rule},
    [NN_PASD] = {&nn_averaging_rule, &nn_descent_rule},
};

static bool is_scheme(nn_scheme_kind kind)
{
    return kind != NN_SCHEME_NONE && (size_t)kind < sizeof nn_schemes / sizeof nn_schemes[0];
}

static arch_status check_kind(nn_scheme_kind kind)
{
    return is_scheme(kind) ? ARCH_OK : ARCH_FAIL(ARCH_EINVAL, "there is no scheme %d", (int)kind);
}

static size_t batch_of(nn_scheme_kind kind)
{
    return nn_schemes[kind].local->online ? 1 : NN_BATCH_ALL;
}

/* On-line steps correct one another only on one node. Changes that are added up, or applied late,
 * overshoot as one step for all their patterns would. */
static double default_rate(const nn_train_options *s, size_t patterns)
{
    const double for_a_pattern = 0.01, for_an_epoch = 0.1;
    bool added = s->combine == NN_COMBINE_SUM && arch_node_count(arch_self()) > 1;
    if (nn_schemes[s->scheme].local->online && !nn_schemes[s->scheme].exchange->managed && !added)
        return for_a_pattern;
    return fmin(for_a_pattern, for_an_epoch / (double)patterns);
}

arch_status nn_scheme_complete(nn_train_options *s, size_t patterns)
{
    ARCH_TRY(check_kind(s->scheme));
    if (!s->batch)
        s->batch = batch_of(s->scheme);
    if (!s->combine)
        s->combine = NN_COMBINE_SUM;
    if (!s->pipelining && nn_schemes[s->scheme].exchange->managed)
        s->pipelining = 1;
    if (s->rate == 0)
        s->rate = default_rate(s, patterns);
    return ARCH_OK;
}

static arch_status check_unused(const nn_train_options *s)
{
    const char *idle = s->pipelining ? "a pipelining factor"
                       : s->combine  ? "a way to combine changes"
                       : s->shuffle  ? "shuffle"
                                     : NULL;
    return idle ? ARCH_FAIL(ARCH_EINVAL, "%s needs a scheme", idle) : ARCH_OK;
}

arch_status nn_scheme_check(const nn_train_options *s, size_t patterns)
{
    if (s->scheme == NN_SCHEME_NONE)
        return check_unused(s);
    ARCH_TRY(check_kind(s->scheme));

    const char *name = nn_scheme_names[s->scheme];
    bool managed = nn_schemes[s->scheme].exchange->managed;
    if (s->optimizer)
        return ARCH_FAIL(ARCH_EINVAL, "%s has its own rule for a step, and takes no optimizer",
                         name);
    if (s->batch != batch_of(s->scheme))
        return ARCH_FAIL(ARCH_EINVAL, "%s takes a step for %s, and no other batch", name,
                         batch_of(s->scheme) == 1 ? "each pattern" : "all of a node's patterns");
    if (s->combine != NN_COMBINE_SUM && s->combine != NN_COMBINE_MEAN)
        return ARCH_FAIL(ARCH_EINVAL, "there is no combination %d", (int)s->combine);
    if (!managed && s->pipelining)
        return ARCH_FAIL(ARCH_EINVAL, "%s has no pipelining factor; ppbp and ppsd do", name);
    if (managed && (s->pipelining < 1 || s->pipelining > patterns))
        return ARCH_FAIL(ARCH_EINVAL,
                         "the pipelining factor must be from 1 to the %zu patterns, not %zu",
                         patterns, s->pipelining);
    return ARCH_OK;
}

/* ---- Machines ---- */

arch_status nn_scheme_check_nodes(nn_scheme_kind kind, int nodes)
{
    int cube = 1 << nn_cube_dimension(nodes);
    if (nn_schemes[kind].exchange->managed && nodes < 2)
        return ARCH_FAIL(ARCH_EINVAL, "%s needs at least 2 nodes, a manager and a worker, not 1",
                         nn_scheme_names[kind]);
    if (!nn_schemes[kind].exchange->managed && nodes != cube)
        return ARCH_FAIL(ARCH_EINVAL,
                         "%s runs on a hypercube, so it needs a power of two of nodes, such as %d "
                         "or %d, not %d",
                         nn_scheme_names[kind], cube, 2 * cube, nodes);
    return ARCH_OK;
}

int nn_scheme_nodes(nn_scheme_kind kind, int cores)
{
    if (!is_scheme(kind))
        return cores;
    bool managed = nn_schemes[kind].exchange->managed;
    int nodes = managed ? cores : 1 << nn_cube_dimension(cores);
    while (nodes < 1 + managed || nodes < arch_rank_count())
        nodes *= 2;
    return nodes;
}
