/* The file that a net starts from. */
#include "nn/net/net_impl.h"

static void close_file(void *start)
{
    nn_model_file_close(((nn_start_file *)start)->owned);
}

/* On node 0. */
static arch_status open_file(nn_start_file *start, const char *layer_order, nn_model_file **place)
{
    if (!*place)
        ARCH_TRY(nn_model_file_open(start->path, layer_order, place));
    nn_model_file *file = start->file = *place;
    start->design = file->design;
    start->layout = file->layout;
    start->rows = file->grid_rows;
    start->columns = file->grid_columns;
    start->checkpoint = file->checkpoint != NULL;
    return ARCH_OK;
}

arch_status nn_start_file_open(const char *path, const char *layer_order, nn_model_file **kept,
                               nn_start_file **out)
{
    *out = NULL;
    if (!path)
        return ARCH_OK;
    nn_start_file *start = nn_alloc_everywhere(1, sizeof *start);
    if (!start)
        return ARCH_ENOMEM;
    arch_on_free(start, close_file);
    start->path = path;
    arch_status status = NN_ON_ROOT(open_file(start, layer_order, kept ? kept : &start->owned));
    if (status != ARCH_OK) {
        arch_free(start);
        return status;
    }
    arch_broadcast(nn_world(), start, offsetof(nn_start_file, path), 0);
    *out = start;
    return ARCH_OK;
}

static arch_status read_weights(const nn_part *part, void *values, void *file)
{
    return nn_model_file_read(file, part, values);
}

arch_status nn_start_file_read_weights(const nn_start_file *start, nn_net *net)
{
    return nn_plane_fill(nn_net_weights(net), read_weights, start->file);
}

static arch_status find_tensor(const nn_model_file *file, const char *name, size_t elements,
                               const nn_tensor **tensor)
{
    *tensor = nn_tensor_file_find(file->tensors, name);
    if (*tensor && nn_tensor_elements(*tensor) == elements)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EFORMAT, "%s is damaged: it has no tensor %s of %zu elements",
                     nn_tensor_file_path(file->tensors), name, elements);
}

typedef struct {
    const nn_model_file *file;
    const char *prefix;
} plane_in_file;

static arch_status read_part(const nn_part *part, void *values, void *arg)
{
    const plane_in_file *from = arg;
    nn_tensor_name name = nn_design_tensor_name(&part->tensor, from->prefix);
    const nn_tensor *tensor;
    ARCH_TRY(find_tensor(from->file, name.text, part->tensor.count, &tensor));
    return nn_tensor_file_read(from->file->tensors, tensor, part->offset, part->count,
                               part->tensor.type, values);
}

static arch_status read_vector(const nn_model_file *file, const nn_named_vector *vector)
{
    const nn_tensor *tensor;
    ARCH_TRY(find_tensor(file, vector->name, vector->count, &tensor));
    return nn_tensor_file_read(file->tensors, tensor, 0, vector->count, ARCH_DOUBLE,
                               vector->values);
}

arch_status nn_start_file_read_extras(const nn_start_file *start, const nn_extras *extras)
{
    for (size_t i = 0; i < NN_EXTRA_VECTORS; i++) {
        const nn_named_vector *vector = &extras->vectors[i];
        if (!vector->count)
            continue;
        ARCH_TRY(NN_ON_ROOT(read_vector(start->file, vector)));
        arch_broadcast(nn_world(), vector->values, vector->count * sizeof(double), 0);
    }
    for (size_t i = 0; i < extras->plane_count; i++)
        ARCH_TRY(nn_plane_fill(extras->planes[i].plane, read_part,
                               &(plane_in_file){start->file, extras->planes[i].prefix}));
    return ARCH_OK;
}
