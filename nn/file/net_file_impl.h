/* Between a net in a run and its file, which only node 0 touches. Every function is collective,
 * and fails alike on every node. */
#ifndef NN_FILE_NET_FILE_IMPL_H
#define NN_FILE_NET_FILE_IMPL_H

#include "nn/file/model_file_impl.h"
#include "nn/net/net_impl.h"
#include "nn/optimizer/optimizer_impl.h"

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
