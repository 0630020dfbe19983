/* The table of layouts, the choice among them, and the check of memory. */
#include "nn/layout/layout_impl.h"

extern const nn_layout_class nn_replicated_layout, nn_ensemble_layout, nn_spread_layout;

/* NN_LAYOUT_AUTO takes the first that supports the demand and is preferred, or else the last that
 * supports it. */
static const struct {
    nn_layout_kind kind;
    const nn_layout_class *class;
} layouts[] = {
    {NN_LAYOUT_REPLICATED, &nn_replicated_layout},
    {NN_LAYOUT_REPLICATED, &nn_ensemble_layout},
    {NN_LAYOUT_SPREAD, &nn_spread_layout},
};

enum { LAYOUTS = sizeof layouts / sizeof *layouts };

static bool holds(const nn_layout_class *class, const nn_design *design)
{
    return class->ensembles == (design->members > 0);
}

static const nn_layout_class *class_of(nn_layout_kind kind, const nn_design *design)
{
    for (size_t i = 0; i < LAYOUTS; i++)
        if (layouts[i].kind == kind && holds(layouts[i].class, design))
            return layouts[i].class;
    return NULL;
}

static nn_layout_kind automatic(const nn_design *design, const spread_kernels *kernels,
                                const nn_demand *demand)
{
    double memory = (double)arch_memory_limit();
    arch_allreduce(nn_world(), &memory, &memory, 1, arch_min(ARCH_DOUBLE));
    nn_layout_kind kind = layouts[0].kind;
    for (size_t i = 0; i < LAYOUTS; i++) {
        const nn_layout_class *class = layouts[i].class;
        if (!holds(class, design) ||
            (class->supports && class->supports(design, demand) != ARCH_OK))
            continue;
        kind = layouts[i].kind;
        if (class->preferred && class->preferred(design, kernels, demand->patterns, memory))
            break;
    }
    return kind;
}

static arch_status check_memory(const nn_design *design, const spread_kernels *kernels,
                                const nn_demand *demand, nn_layout_kind kind)
{
    double net = class_of(kind, design)->bytes(design, kernels, demand, arch_rank_count());
    size_t inputs = design->members ? 0 : design->widths[0]; /* compact ones have been checked */
    double data = ((double)demand->patterns + (double)demand->copied_patterns) *
                  (double)(inputs + nn_design_outputs(design)) * (double)kernels->element_size;
    double needed = (net + data) / arch_rank_count(), limit = (double)arch_memory_share();
    if (needed <= limit)
        return ARCH_OK;

    char work[128];
    if (demand->node_planes)
        snprintf(work, sizeof work, "%s on %d nodes", demand->method, arch_node_count(arch_self()));
    else
        snprintf(work, sizeof work, "training on %zu patterns in the %s layout", demand->patterns,
                 nn_layout_names[kind]);
    return ARCH_FAIL(ARCH_ENOMEM,
                     "the %s is too large for memory: %s needs over %.3g GB in each process, and "
                     "there are %.3g GB",
                     net >= data ? "net" : "data", work, needed / 1e9, limit / 1e9);
}

static arch_status choose(const nn_design *design, const nn_demand *demand, nn_layout_kind *kind,
                          const spread_kernels **kernels)
{
    const char *name = arch_node_options(arch_self())->kernel;
    ARCH_TRY(arch_agree(nn_world(), spread_kernels_for(name, design->type, kernels)));
    if (demand->fixed16 && !(*kernels)->fixed_product)
        return ARCH_FAIL(ARCH_EINVAL, "fixed16 needs a net in float, not in %s",
                         arch_type_name(design->type));
    if (demand->fixed16 && arch_node_model(arch_self()))
        return ARCH_FAIL(ARCH_EINVAL, "a machine model has no costs for fixed16");
    /* Only an optimizer's training has a batch. A net without one may yet be given to a scheme. */
    if (*kind == NN_LAYOUT_AUTO && nn_models_a_paper() && demand->batch > 0 && !design->members)
        *kind = NN_LAYOUT_SPREAD;
    if (*kind == NN_LAYOUT_AUTO)
        *kind = automatic(design, *kernels, demand);
    const nn_layout_class *class = class_of(*kind, design);
    if (!class && design->members)
        return ARCH_FAIL(ARCH_EINVAL, "an ensemble needs the replicated layout");
    if (!class)
        return ARCH_FAIL(ARCH_EINVAL, "there is no layout %d", (int)*kind);
    if (class->supports)
        ARCH_TRY(arch_agree(nn_world(), class->supports(design, demand)));
    return arch_agree(nn_world(), check_memory(design, *kernels, demand, *kind));
}

arch_status nn_layout_choose(const nn_design *design, const nn_demand *demand, nn_layout_kind *kind)
{
    const spread_kernels *kernels;
    return choose(design, demand, kind, &kernels);
}

arch_status nn_layout_create(const nn_design *design, const nn_demand *demand, nn_layout_kind kind,
                             nn_layout **out)
{
    const spread_kernels *kernels;
    *out = NULL;
    ARCH_TRY(choose(design, demand, &kind, &kernels));
    ARCH_TRY(class_of(kind, design)->create(design, kernels, out));
    (*out)->kind = kind;
    return ARCH_OK;
}
