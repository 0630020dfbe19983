/* Inside a net. */
#ifndef NN_NET_NET_IMPL_H
#define NN_NET_NET_IMPL_H

#include "nn/data/dataset.h"
#include "nn/layout/layout_impl.h"
#include "nn/model/model_impl.h"
#include "nn/train/optimizer/optimizer_impl.h"
#include "nn/train/train.h"

/* ---- Net ---- */

/* The independent streams of random numbers that one seed gives. */
enum { NN_STREAM_WEIGHTS, NN_STREAM_SPLIT, NN_STREAM_ORDER, NN_STREAM_DROPOUT };

struct nn_net {
    nn_design design;
    nn_layout *layout;
    uint64_t seed;
    char *schema;      /* as JSON, on node 0 alone; from malloc */
    uint64_t encoding; /* nn_encoding_hash of that, on every node */

    bool trained;
    nn_train_report report;
    double *curves; /* holds the report's two histories, */
    size_t room;    /* each with room for this many epochs */
};

/* Makes a net of a complete design, with random weights and no schema. Collective. */
arch_status nn_net_build(const nn_design *design, nn_layout_kind layout, const nn_demand *demand,
                         uint64_t seed, nn_net **out);

/* What the net's file would say of it, but for the schema. Local. */
nn_model_info nn_net_info(const nn_net *net);

/* Gives node 0 a model of a net that has a schema, and leaves *model alone on the others.
 * Collective; fails on every node with ARCH_ENOMEM. */
arch_status nn_net_model(nn_net *net, nn_model **model);

/* Fails with ARCH_EINVAL unless data has the sizes and precision of design. If the design is that
 * of a file, path names it, and other sizes are ARCH_EFORMAT. Local. */
arch_status nn_design_match(const nn_design *design, const char *path, const nn_dataset *data);

/* The same for a net's design, and also unless data is encoded as the net's own was. Local. */
arch_status nn_net_match(const nn_net *net, const nn_dataset *data);

/* Sets the layers and widths that options ask for between so many inputs and outputs. Local. */
arch_status nn_design_choose_widths(nn_design *design, size_t inputs, size_t outputs,
                                    const nn_net_options *options);

/* Completes a design from the data and the options. It starts as zeros or as the design in
 * options->init. Local. */
arch_status nn_design_choose(nn_design *design, const nn_dataset *data,
                             const nn_net_options *options);

static inline nn_patterns nn_patterns_of(const nn_dataset *data)
{
    return (nn_patterns){nn_dataset_inputs(data), nn_dataset_targets(data), nn_dataset_rows(data)};
}

/* As nn_net_create, but refuses at once a net that cannot be trained so. training may be NULL. */
arch_status nn_net_create_for(const nn_dataset *data, const nn_net_options *options,
                              const nn_train_options *training, nn_net **out);

/* ---- Net file ---- */

/* Between a net in a run and its file, which only node 0 touches. Every function is collective,
 * and fails alike on every node. */

/* A vector of doubles that every node has. */
typedef struct {
    const char *name;
    double *values;
    size_t count; /* with none, it is not in the file */
} nn_kept_vector;

/* What makes a model file a checkpoint. */
typedef struct {
    const char *json; /* node 0's; NULL for a plain model */
    size_t states;    /* planes of the layout */
    const nn_kept_vector *vectors;
    size_t vector_count;
    nn_scheme *scheme; /* whose planes follow those of the layout; or NULL */
} nn_attachment;

arch_status nn_net_write(nn_net *net, const char *path, const nn_attachment *attachment);

/* Fails as nn_net_write would if path, which may be NULL, cannot be created, and leaves no trace.
 * The probe alone is local, and needs no run. */
arch_status nn_path_check(const char *path);
arch_status nn_path_probe(const char *path);

/* An open model file, for a net to start or resume from. */
typedef struct {
    nn_design design;
    nn_layout_kind layout;
    bool checkpoint;
    nn_model_file *file; /* NULL but on node 0 */
} nn_origin;

arch_status nn_origin_open(const char *path, nn_origin **out);
void nn_origin_close(nn_origin *origin);

/* The layout must have the origin's widths. */
arch_status nn_origin_read_plane(nn_origin *origin, nn_layout *layout, int plane);
/* Reads a scheme's planes, which follow so many states. Spoils the weights of its layout. */
arch_status nn_origin_read_scheme(nn_origin *origin, nn_scheme *scheme, size_t states);
arch_status nn_origin_read_vector(nn_origin *origin, const nn_kept_vector *vector);

#endif
