/* From a net to its file, or to a model in memory. */
#include "nn/net/net_impl.h"

/* What the net's file says of it, but for the schema. Each member of an ensemble had one node. */
static nn_model_info info_of(const nn_net *net)
{
    return (nn_model_info){net->design, .layout = nn_net_layout(net),
                           .grid_rows = net->design.members ? 1 : arch_grid_rows(arch_self()),
                           .grid_columns =
                               net->design.members ? 1 : arch_grid_columns(arch_self())};
}

/* Writes all that precedes the planes. The vectors come first, where they are aligned. */
static arch_status begin_file(arch_outfile *file, const char *path, const nn_net *net,
                              const nn_extras *extras)
{
    ARCH_TRY(arch_outfile_open(file, path));
    const nn_named_vector *vectors = extras->vectors;
    nn_model_info info = info_of(net);
    nn_tensor_header *header = nn_model_header_create(&info, net->schema);
    if (extras->json)
        nn_tensor_header_add_metadata(header, NN_KEY_CHECKPOINT, extras->json);
    for (size_t i = 0; i < NN_EXTRA_VECTORS; i++)
        if (vectors[i].count)
            nn_tensor_header_add_tensor(header, vectors[i].name, NN_F64, vectors[i].count, 0);
    nn_model_header_add_plane(header, &net->design, "");
    for (size_t i = 0; i < extras->plane_count; i++)
        nn_model_header_add_plane(header, &net->design, extras->planes[i].prefix);

    ARCH_TRY(nn_tensor_header_write(header, file));
    for (size_t i = 0; i < NN_EXTRA_VECTORS; i++)
        if (vectors[i].count)
            ARCH_TRY(
                arch_outfile_write(file, vectors[i].values, vectors[i].count * sizeof(double)));
    return ARCH_OK;
}

static arch_status write_file(arch_outfile *file, const char *path, nn_net *net,
                              const nn_extras *extras)
{
    ARCH_TRY(NN_ON_ROOT(begin_file(file, path, net, extras)));
    ARCH_TRY(nn_plane_drain(nn_net_weights(net), nn_model_write_part, file));
    for (size_t i = 0; i < extras->plane_count; i++)
        ARCH_TRY(nn_plane_drain(extras->planes[i].plane, nn_model_write_part, file));
    return NN_ON_ROOT(arch_outfile_commit(file));
}

static void discard_file(void *file)
{
    arch_outfile_discard(file);
}

arch_status nn_net_write(nn_net *net, const char *path, const nn_extras *extras)
{
    arch_outfile *file = nn_alloc_everywhere(1, sizeof *file);
    if (!file)
        return ARCH_ENOMEM;
    arch_on_free(file, discard_file);
    arch_status status = write_file(file, path, net, extras);
    arch_free(file);
    return status;
}

arch_status(nn_net_save)(nn_net *net, const char *path)
{
    ARCH_REQUIRE(net);
    ARCH_REQUIRE(path);
    return nn_net_write(net, path, &(const nn_extras){0});
}

static arch_status create_model(const nn_net *net, nn_model **model)
{
    nn_model_info info = info_of(net);
    ARCH_TRY(nn_schema_from_json(net->schema, &info.schema));
    return nn_model_create(&info, model);
}

static arch_status pack_part(const nn_part *part, void *values, void *arg)
{
    nn_model *model = *(nn_model **)arg;
    nn_pack(&model->packing, part, values, model->weights);
    return ARCH_OK;
}

arch_status nn_net_model(nn_net *net, nn_model **model)
{
    ARCH_TRY(NN_ON_ROOT(create_model(net, model)));
    return nn_plane_drain(nn_net_weights(net), pack_part, (void *)model);
}
