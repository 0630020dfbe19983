#include "nn/net/net_impl.h"

#include "nn/base/base_impl.h"
#include "nn/file/file_impl.h"
#include "nn/layout/layout_impl.h"
#include "nn/train/scheme/scheme_impl.h"

#include <sys/stat.h>

/* What the names of a plane's tensors start with. */
static nn_tensor_name plane_prefix(int plane)
{
    nn_tensor_name prefix = {""};
    if (plane != NN_PLANE_WEIGHTS)
        snprintf(prefix.text, sizeof prefix.text, NN_CHECKPOINT_PREFIX "state%d.",
                 plane - NN_PLANE_STATE);
    return prefix;
}

/* Writes all that precedes the planes. The vectors come first, where they are aligned. */
static arch_status begin_file(spread_outfile *file, const char *path, const nn_net *net,
                              const nn_attachment *attachment)
{
    arch_status status = spread_outfile_open(file, path);
    if (status != ARCH_OK)
        return status;

    const nn_kept_vector *vectors = attachment->vectors;
    nn_model_info info = nn_net_info(net);
    nn_tensor_header *header = nn_model_header_create(&info, net->schema);
    if (attachment->json)
        nn_tensor_header_add_metadata(header, NN_KEY_CHECKPOINT, attachment->json);
    for (size_t i = 0; i < attachment->vector_count; i++)
        if (vectors[i].count)
            nn_tensor_header_add_tensor(header, vectors[i].name, NN_F64, vectors[i].count, 0);
    size_t staged = attachment->scheme ? nn_scheme_planes(attachment->scheme) : 0;
    for (int plane = 0; plane <= (int)(attachment->states + staged); plane++)
        nn_model_header_add_plane(header, &net->design, plane_prefix(plane).text);

    status = nn_tensor_header_write(header, file);
    for (size_t i = 0; i < attachment->vector_count && status == ARCH_OK; i++)
        if (vectors[i].count)
            status =
                spread_outfile_write(file, vectors[i].values, vectors[i].count * sizeof(double));
    return status;
}

static arch_status write_scheme(nn_scheme *scheme, spread_outfile *file)
{
    arch_status status = ARCH_OK;
    for (size_t k = 0; k < nn_scheme_planes(scheme) && status == ARCH_OK; k++) {
        nn_scheme_stage(scheme, k);
        status = nn_plane_drain(&scheme->layout->base, NN_PLANE_WEIGHTS, nn_model_write_part, file);
    }
    nn_scheme_expose(scheme);
    return status;
}

static void discard_file(void *file)
{
    spread_outfile_discard(file);
}

arch_status nn_net_write(nn_net *net, const char *path, const nn_attachment *attachment)
{
    spread_outfile *file = nn_alloc_everywhere(1, sizeof *file);
    if (!file)
        return ARCH_ENOMEM;
    arch_on_free(file, discard_file);

    arch_status status = nn_is_root() ? begin_file(file, path, net, attachment) : ARCH_OK;
    status = arch_agree(nn_world(), status);
    for (int plane = 0; plane <= (int)attachment->states && status == ARCH_OK; plane++)
        status = nn_plane_drain(net->layout, plane, nn_model_write_part, file);
    if (status == ARCH_OK && attachment->scheme)
        status = write_scheme(attachment->scheme, file);
    if (status == ARCH_OK)
        status = arch_agree(nn_world(), nn_is_root() ? spread_outfile_commit(file) : ARCH_OK);
    arch_free(file);
    return status;
}

arch_status nn_path_probe(const char *path)
{
    /* Opening and closing a pipe would end its reader. */
    struct stat info;
    if (!path || (stat(path, &info) == 0 && S_ISFIFO(info.st_mode)))
        return ARCH_OK;
    spread_outfile file;
    arch_status status = spread_outfile_open(&file, path);
    spread_outfile_discard(&file);
    return status;
}

arch_status nn_path_check(const char *path)
{
    return arch_agree(nn_world(), nn_is_root() ? nn_path_probe(path) : ARCH_OK);
}

static void close_file(void *origin)
{
    nn_model_file_close(((nn_origin *)origin)->file);
}

arch_status nn_origin_open(const char *path, nn_origin **out)
{
    *out = NULL;
    nn_origin *origin = nn_alloc_everywhere(1, sizeof *origin);
    if (!origin)
        return ARCH_ENOMEM;
    arch_on_free(origin, close_file);

    arch_status status = nn_is_root() ? nn_model_file_open(path, &origin->file) : ARCH_OK;
    const nn_model_file *file = origin->file;
    if (file)
        *origin = (nn_origin){file->design, file->layout, file->checkpoint != NULL, origin->file};
    status = arch_agree(nn_world(), status);
    if (status != ARCH_OK) {
        nn_origin_close(origin);
        return status;
    }
    arch_broadcast(nn_world(), origin, offsetof(nn_origin, file), 0);
    *out = origin;
    return ARCH_OK;
}

void nn_origin_close(nn_origin *origin)
{
    arch_free(origin);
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
    nn_model_file *file;
    int plane;
} reading;

static arch_status read_part(const nn_part *part, void *values, void *arg)
{
    const reading *from = arg;
    if (from->plane == NN_PLANE_WEIGHTS)
        return nn_model_file_read(from->file, part, values);
    nn_tensor_name name = nn_design_tensor_name(&part->tensor, plane_prefix(from->plane).text);
    const nn_tensor *tensor;
    ARCH_TRY(find_tensor(from->file, name.text, part->tensor.count, &tensor));
    return nn_tensor_file_read(from->file->tensors, tensor, part->offset, part->count,
                               part->tensor.type, values);
}

arch_status nn_origin_read_plane(nn_origin *origin, nn_layout *layout, int plane)
{
    return nn_plane_fill(layout, plane, read_part, &(reading){origin->file, plane});
}

arch_status nn_origin_read_scheme(nn_origin *origin, nn_scheme *scheme, size_t states)
{
    arch_status status = ARCH_OK;
    for (size_t k = 0; k < nn_scheme_planes(scheme) && status == ARCH_OK; k++) {
        reading from = {origin->file, NN_PLANE_STATE + (int)(states + k)};
        status = nn_plane_fill(&scheme->layout->base, NN_PLANE_WEIGHTS, read_part, &from);
        nn_scheme_unstage(scheme, k);
    }
    return status;
}

arch_status nn_origin_read_vector(nn_origin *origin, const nn_kept_vector *vector)
{
    if (vector->count == 0)
        return ARCH_OK;
    const nn_tensor *tensor = NULL;
    arch_status status = ARCH_OK;
    if (origin->file)
        status = find_tensor(origin->file, vector->name, vector->count, &tensor);
    if (origin->file && status == ARCH_OK)
        status = nn_tensor_file_read(origin->file->tensors, tensor, 0, vector->count, ARCH_DOUBLE,
                                     vector->values);
    status = arch_agree(nn_world(), status);
    if (status == ARCH_OK)
        arch_broadcast(nn_world(), vector->values, vector->count * sizeof(double), 0);
    return status;
}
