/* The estimates count elements over all ranks, and err on the low side. */
#include "nn/net/room_impl.h"

#include "nn/net/settings_impl.h"
#include "nn/net/together_impl.h"

#include <math.h>

enum { MEMBER_ROWS = 16, TILE_ROWS = 96 };

typedef struct {
    const nn_design *design;
    double states; /* planes beside the weights and the gradient */
    double batch;
    double units; /* in all layers but the inputs */
} demand;

static double spread_elements(const demand *d)
{
    return (d->states + 2) * (double)nn_design_parameters(d->design) + 2 * d->units * d->batch;
}

/* The replicated layout pads each layer to whole panels, which counts where a layer is narrow. */
static double packed_elements(const nn_design *design)
{
    const spread_kernels *kernels;
    double panel = 1, elements = 0;
    if (spread_kernels_for(arch_node_options(arch_self())->kernel, design->type, &kernels) ==
        ARCH_OK)
        panel = (double)kernels->panel;
    for (size_t l = 0; l < design->layers; l++)
        elements +=
            ((double)design->widths[l] + 1) * ceil((double)design->widths[l + 1] / panel) * panel;
    return elements;
}

/* Each node that gets rows keeps a gradient and a tile of units, unless the batch is so small that
 * one record of all its units serves instead. */
static double replicated_elements(const demand *d)
{
    double plane = packed_elements(d->design);
    double members = fmax(1, fmin(arch_node_count(arch_self()), floor(d->batch / MEMBER_ROWS)));
    double tile = 2 * d->units * fmin(d->batch / members, TILE_ROWS);
    double work = fmin(members * (plane + tile), plane + 2 * d->units * d->batch);
    return (arch_rank_count() + d->states) * plane + work;
}

arch_status nn_room_check(const nn_design *design, nn_layout_kind layout, size_t patterns,
                          const nn_train_options *settings)
{
    demand d = {.design = design, .states = 1, .batch = 1};
    d.units = (double)(nn_design_parameters(design) - nn_design_weights(design));
    double rows = (double)patterns;
    if (settings) {
        d.states = (double)nn_settings_class(settings)->states + (settings->validation > 0);
        if (!settings->scheme) /* which checks what its own copies take */
            d.batch = fmin((double)settings->batch, floor(rows * (1 - settings->validation)));
        rows *= settings->validation > 0 ? 2 : 1; /* a split is a copy */
    }
    double net = layout == NN_LAYOUT_SPREAD ? spread_elements(&d) : replicated_elements(&d);
    double data = rows * ((double)design->widths[0] + (double)design->widths[design->layers]);
    double gigabytes = (double)arch_type_size(design->type) / arch_rank_count() / 1e9;
    double needed = (net + data) * gigabytes, limit = (double)arch_memory_share() / 1e9;

    arch_status status = ARCH_OK;
    if (needed > limit)
        status = ARCH_FAIL(ARCH_ENOMEM,
                           "the %s too large for memory: training on %zu patterns in the %s layout "
                           "needs over %.3g GB in each process, and there are %.3g GB",
                           net >= data ? "net is" : "data is", patterns, nn_layout_names[layout],
                           needed, limit);
    return arch_agree(nn_world(), status);
}
