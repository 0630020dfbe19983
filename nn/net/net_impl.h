/* Inside a net. */
#ifndef NN_NET_NET_IMPL_H
#define NN_NET_NET_IMPL_H

#include "nn/layout/layout_impl.h"
#include "nn/model/model_impl.h"
#include "nn/net/net.h"

#include <limits.h>

/* The independent streams of random numbers that one seed gives. */
enum { NN_STREAM_WEIGHTS, NN_STREAM_SPLIT, NN_STREAM_ORDER, NN_STREAM_DROPOUT };

struct nn_net {
    nn_design design;
    nn_layout *layout;
    uint64_t seed;
    char *schema;               /* as JSON, on node 0 alone; from malloc */
    uint64_t encoding;          /* nn_encoding_hash of that, on every node */
    struct nn_history *history; /* of its last training, or NULL; from arch_alloc */
};

static inline nn_plane nn_net_weights(nn_net *net)
{
    return nn_layout_plane(net->layout, NN_PLANE_WEIGHTS);
}

/* Gives node 0 a model of a net that has a schema, and leaves *model alone on the others.
 * Collective; fails on every node with ARCH_ENOMEM. The caller destroys the model also after a
 * failure, since the run may end while it is being filled. */
arch_status nn_net_model(nn_net *net, nn_model **model);

/* Fails with ARCH_EINVAL unless data has the sizes and precision of design. If the design is that
 * of a file, path names it, and other sizes are ARCH_EFORMAT. Local. */
arch_status nn_design_match(const nn_design *design, const char *path, const nn_dataset *data);

/* The same for a net's design, and also unless data is encoded as the net's own was. Local. */
arch_status nn_net_match(const nn_net *net, const nn_dataset *data);

/* Completes a design from the data and the options. It starts as zeros or as the design in
 * options->init. Local. */
arch_status nn_design_choose(nn_design *design, const nn_dataset *data,
                             const nn_net_options *options);

static inline nn_patterns nn_patterns_of(const nn_dataset *data)
{
    return (nn_patterns){data->inputs, data->targets, data->rows, data->weights,
                         .compact = data->inputs ? NULL : &data->compact};
}

/* Scores a net on patterns with this schema, without weights or smoothing. Collective; fails on
 * every node with ARCH_ENOMEM. */
arch_status nn_net_score(nn_net *net, const nn_schema *schema, nn_patterns patterns,
                         nn_score *score);

/* The same for always answering `guess`, a row of encoded outputs, in place of the net. */
arch_status nn_guess_score(const nn_net *net, const nn_schema *schema, const double *guess,
                           const spread_matrix *targets, nn_score *score);

/* ---- Files. Only node 0 touches them. These are collective, and fail alike on every node. ---- */

/* A vector of doubles that every node has. With a count of 0 it is not in the file. */
typedef struct {
    const char *name;
    double *values;
    size_t count;
} nn_named_vector;

/* A plane, whose tensors have the names of the weights' behind a prefix. */
typedef struct {
    char prefix[48];
    nn_plane plane;
} nn_named_plane;

enum { NN_EXTRA_VECTORS = 3 };

/* What a checkpoint has beside the model. */
typedef struct {
    char *json; /* on node 0, for writing; from malloc */
    nn_named_vector vectors[NN_EXTRA_VECTORS];
    size_t plane_count;
    nn_named_plane planes[];
} nn_extras;

/* Writes a model file, which extras that are not zero make a checkpoint. */
arch_status nn_net_write(nn_net *net, const char *path, const nn_extras *extras);

/* An open model file that a net starts from, or that a training resumes. */
typedef struct {
    nn_design design;
    nn_layout_kind layout; /* this and the grid are zero for a file without our metadata */
    int rows, columns;
    bool checkpoint;
    const char *path;
    nn_model_file *file;  /* on node 0 */
    nn_model_file *owned; /* the same, unless the caller keeps it */
} nn_start_file;

/* Gives NULL for a NULL path; arch_free closes it. Unless kept is NULL, the file that node 0 opens
 * is left there for the caller to close, and a later run finds it there. */
arch_status nn_start_file_open(const char *path, const char *layer_order, nn_model_file **kept,
                               nn_start_file **out);

/* The net, or the planes, must have the file's widths. */
arch_status nn_start_file_read_weights(const nn_start_file *start, nn_net *net);
arch_status nn_start_file_read_extras(const nn_start_file *start, const nn_extras *extras);

/* Makes a net of a complete design. The weights come from the start file or, if that is NULL, from
 * the seed. schema may be NULL too. */
arch_status nn_net_build(const nn_design *design, nn_layout_kind layout, const nn_demand *demand,
                         uint64_t seed, const nn_start_file *start, const nn_schema *schema,
                         nn_net **out);

/* As nn_net_create, for a design that has been chosen, and from a start file that is open, or NULL.
 * It refuses at once a net that cannot meet the demand. */
arch_status nn_net_create_from(const nn_dataset *data, const nn_design *design,
                               const nn_net_options *options, const nn_start_file *start,
                               const nn_demand *demand, nn_net **out);

typedef struct {
    char text[PATH_MAX];
} nn_path;

/* A file for work that would otherwise be lost. Its name is that of the file `near`, the ending,
 * and a number if that is taken. */
typedef struct {
    const char *near, *ending;
    arch_status (*write)(const char *path, void *arg); /* collective */
    void *arg;
} nn_spare_file;

/* Tries the folder of `near`, the working folder and the temporary one, and sets *path. */
arch_status nn_spare_file_write(const nn_spare_file *file, nn_path *path);

/* Whether path is such a file in one of those folders, and not a copy elsewhere. Local. */
bool nn_spare_file_is(const char *path, const char *near, const char *ending);

#endif
