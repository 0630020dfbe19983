#include "nn/net/net_impl.h"

#include "nn/base/base_impl.h"
#include "nn/file/file_impl.h"
#include "nn/layout/layout_impl.h"
#include "nn/train/scheme/scheme_impl.h"

#include <sys/stat.h>

typedef struct {
    char text[64];
} label;

/* In a PyTorch Sequential, activations take the odd places. */
static label tensor_name(int plane, size_t layer, bool biases)
{
    label name;
    const char *kind = biases ? "bias" : "weight";
    if (plane == NN_PLANE_WEIGHTS)
        snprintf(name.text, sizeof name.text, "%zu.%s", 2 * layer, kind);
    else
        snprintf(name.text, sizeof name.text, NN_CHECKPOINT_PREFIX "state%d.%zu.%s",
                 plane - NN_PLANE_STATE, 2 * layer, kind);
    return name;
}

static void describe_net(nn_tensor_header *header, const nn_net *net)
{
    const nn_design *design = &net->design;
    label grid;
    snprintf(grid.text, sizeof grid.text, "%dx%d", arch_grid_rows(arch_self()),
             arch_grid_columns(arch_self()));
    const char *const entries[][2] = {
        {"format", "pt"},
        {NN_KEY_ACTIVATION, nn_activation_names[design->activation]},
        {NN_KEY_OUTPUT_ACTIVATION, nn_activation_names[design->output_activation]},
        {NN_KEY_LOSS, nn_loss_names[design->loss]},
        {NN_KEY_LAYOUT, nn_layout_names[nn_net_layout(net)]},
        {NN_KEY_GRID, grid.text},
        {NN_KEY_SCHEMA, net->schema},
    };
    nn_version_add(header, NN_FORMAT_MODEL);
    for (size_t i = 0; i < sizeof entries / sizeof entries[0]; i++)
        nn_tensor_header_add_metadata(header, entries[i][0], entries[i][1]);
}

static void describe_plane(nn_tensor_header *header, const nn_design *design, int plane)
{
    nn_dtype dtype = design->type == ARCH_FLOAT ? NN_F32 : NN_F64;
    for (size_t l = 0; l < design->layers; l++) {
        size_t units = design->widths[l + 1];
        label weights = tensor_name(plane, l, false), biases = tensor_name(plane, l, true);
        nn_tensor_header_add_tensor(header, weights.text, dtype, units, design->widths[l]);
        nn_tensor_header_add_tensor(header, biases.text, dtype, units, 0);
    }
}

/* Writes all that precedes the planes. The vectors come first, where they are aligned. */
static arch_status begin_file(spread_outfile *file, const char *path, const nn_net *net,
                              const nn_attachment *attachment)
{
    arch_status status = spread_outfile_open(file, path);
    if (status != ARCH_OK)
        return status;

    const nn_kept_vector *vectors = attachment->vectors;
    nn_tensor_header *header = nn_tensor_header_create();
    describe_net(header, net);
    if (attachment->json)
        nn_tensor_header_add_metadata(header, NN_KEY_CHECKPOINT, attachment->json);
    for (size_t i = 0; i < attachment->vector_count; i++)
        if (vectors[i].count)
            nn_tensor_header_add_tensor(header, vectors[i].name, NN_F64, vectors[i].count, 0);
    size_t staged = attachment->scheme ? nn_scheme_planes(attachment->scheme) : 0;
    for (int plane = 0; plane <= (int)(attachment->states + staged); plane++)
        describe_plane(header, &net->design, plane);

    status = nn_tensor_header_write(header, file);
    for (size_t i = 0; i < attachment->vector_count && status == ARCH_OK; i++)
        if (vectors[i].count)
            status =
                spread_outfile_write(file, vectors[i].values, vectors[i].count * sizeof(double));
    return status;
}

static arch_status write_parcel(const nn_parcel *parcel, void *file)
{
    return spread_outfile_write(file, parcel->values,
                                parcel->count * arch_type_size(parcel->design->type));
}

static arch_status write_scheme(nn_scheme *scheme, spread_outfile *file)
{
    arch_status status = ARCH_OK;
    for (size_t k = 0; k < nn_scheme_planes(scheme) && status == ARCH_OK; k++) {
        nn_scheme_stage(scheme, k);
        status = nn_plane_drain(&scheme->layout->base, NN_PLANE_WEIGHTS, write_parcel, file);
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
        status = nn_plane_drain(net->layout, plane, write_parcel, file);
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

static arch_status read_parcel(const nn_parcel *parcel, void *arg)
{
    const reading *from = arg;
    const nn_part *part = &parcel->part;
    arch_type type = parcel->design->type;
    const nn_tensor *tensor =
        (part->biases ? from->file->biases : from->file->weights)[part->layer];
    if (from->plane == NN_PLANE_WEIGHTS)
        return nn_model_file_read_tensor(from->file, tensor, parcel->offset, parcel->count, type,
                                         parcel->values);

    const size_t *widths = &parcel->design->widths[part->layer];
    label name = tensor_name(from->plane, part->layer, part->biases);
    arch_status status =
        find_tensor(from->file, name.text, widths[1] * (part->biases ? 1 : widths[0]), &tensor);
    if (status != ARCH_OK)
        return status;
    return nn_tensor_file_read(from->file->tensors, tensor, parcel->offset, parcel->count, type,
                               parcel->values);
}

arch_status nn_origin_read_plane(nn_origin *origin, nn_layout *layout, int plane)
{
    return nn_plane_fill(layout, plane, read_parcel, &(reading){origin->file, plane});
}

arch_status nn_origin_read_scheme(nn_origin *origin, nn_scheme *scheme, size_t states)
{
    arch_status status = ARCH_OK;
    for (size_t k = 0; k < nn_scheme_planes(scheme) && status == ARCH_OK; k++) {
        reading from = {origin->file, NN_PLANE_STATE + (int)(states + k)};
        status = nn_plane_fill(&scheme->layout->base, NN_PLANE_WEIGHTS, read_parcel, &from);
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
