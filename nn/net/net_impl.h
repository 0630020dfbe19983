/* Inside a net. */
#ifndef NN_NET_NET_IMPL_H
#define NN_NET_NET_IMPL_H

#include "nn/data/dataset.h"
#include "nn/layout/layout_impl.h"
#include "nn/net/train.h"

/* The independent streams of random numbers that one seed gives. */
enum { NN_STREAM_WEIGHTS, NN_STREAM_SPLIT, NN_STREAM_ORDER, NN_STREAM_DROPOUT };

struct nn_net {
    nn_design design;
    nn_layout *layout;
    uint64_t seed;
    char *schema; /* as JSON, on node 0 alone; from malloc */

    bool trained;
    nn_train_report report;
    double *curves; /* holds the report's two histories, */
    size_t room;    /* each with room for this many epochs */
};

/* Makes a net of a complete design, with random weights and no schema. Collective. */
arch_status nn_net_build(const nn_design *design, nn_layout_kind layout, size_t patterns,
                         uint64_t seed, nn_net **out);

/* Fails with ARCH_EINVAL unless data has the sizes and precision of design. If the design is that
 * of a file, path names it, and other sizes are ARCH_EFORMAT. Local. */
arch_status nn_design_match(const nn_design *design, const char *path, const nn_dataset *data);

/* Sets the layers and widths that options ask for between so many inputs and outputs. Local. */
arch_status nn_design_choose_widths(nn_design *design, size_t inputs, size_t outputs,
                                    const nn_net_options *options);

/* Completes a design from the data and the options. It starts as zeros or as the design in
 * options->init. Local. */
arch_status nn_design_choose(nn_design *design, const nn_dataset *data,
                             const nn_net_options *options);

/* The rule behind NN_LAYOUT_AUTO. Collective. */
nn_layout_kind nn_layout_choose(const nn_design *design, size_t patterns);

static inline nn_patterns nn_patterns_of(const nn_dataset *data)
{
    return (nn_patterns){nn_dataset_inputs(data), nn_dataset_targets(data), nn_dataset_rows(data)};
}

#endif
