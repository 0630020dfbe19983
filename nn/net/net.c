/* Making a net, and its parameters. */
#include "nn/net/net_impl.h"

static arch_status draw_part(const nn_part *part, void *values, void *seed)
{
    const nn_design_tensor *tensor = &part->tensor;
    uint64_t key = spread_random_key(*(const uint64_t *)seed, NN_STREAM_WEIGHTS);
    tensor->initialise(part, key, values);
    return ARCH_OK;
}

static void free_schema(void *net)
{
    free(((nn_net *)net)->schema);
}

static arch_status fill_net(nn_net *net, nn_layout_kind layout, const nn_demand *demand,
                            const nn_start_file *start, const nn_schema *schema)
{
    arch_require_same(arch_self(), "nn_net_create", &net->design, sizeof net->design);
    arch_require_same(arch_self(), "nn_net_create", &layout, sizeof layout);
    ARCH_TRY(nn_layout_create(&net->design, demand, layout, &net->layout));
    ARCH_TRY(start ? nn_start_file_read_weights(start, net)
                   : nn_plane_fill(nn_net_weights(net), draw_part, &net->seed));
    return NN_ON_ROOT(schema ? nn_schema_to_json(schema, &net->schema) : ARCH_OK);
}

arch_status nn_net_build(const nn_design *design, nn_layout_kind layout, const nn_demand *demand,
                         uint64_t seed, const nn_start_file *start, const nn_schema *schema,
                         nn_net **out)
{
    nn_net *net = *out = nn_alloc_everywhere(1, sizeof *net);
    if (!net)
        return ARCH_ENOMEM;
    arch_on_free(net, free_schema);
    net->design = *design;
    net->seed = seed;
    net->encoding = schema ? nn_encoding_hash(schema) : 0;
    arch_status status = fill_net(net, layout, demand, start, schema);
    if (status != ARCH_OK) {
        nn_net_destroy(net);
        *out = NULL;
    }
    return status;
}

arch_status nn_net_create_from(const nn_dataset *data, const nn_design *design,
                               const nn_net_options *options, const nn_start_file *start,
                               const nn_demand *demand, nn_net **out)
{
    nn_layout_kind layout =
        !options->layout && start && start->checkpoint ? start->layout : options->layout;
    return nn_net_build(design, layout, demand, options->seed, start, data->schema, out);
}

static arch_status create_plain(const nn_dataset *data, const nn_net_options *options,
                                const nn_start_file *start, nn_net **out)
{
    nn_design design = start ? start->design : (nn_design){0};
    if (design.members)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is an ensemble, which only nn_fit and its kin train",
                         start->path);
    ARCH_TRY(nn_design_choose(&design, data, options));
    nn_demand least = {.patterns = data->rows, .states = 1, .weighted = data->weights != NULL};
    return nn_net_create_from(data, &design, options, start, &least, out);
}

arch_status(nn_net_create)(const nn_dataset *data, const nn_net_options *options, nn_net **out)
{
    ARCH_REQUIRE(data);
    static const nn_net_options defaults;
    options = options ? options : &defaults;
    *out = NULL;
    nn_start_file *start;
    ARCH_TRY(nn_start_file_open(options->init, options->layer_order, NULL, &start));
    arch_status status = create_plain(data, options, start, out);
    arch_free(start);
    return status;
}

void(nn_net_destroy)(nn_net *net)
{
    if (!net)
        return;
    if (net->layout)
        net->layout->ops->destroy(net->layout);
    arch_free(net->history);
    arch_free(net);
}

const nn_design *nn_net_design(const nn_net *net)
{
    ARCH_REQUIRE(net);
    return &net->design;
}

nn_layout_kind nn_net_layout(const nn_net *net)
{
    ARCH_REQUIRE(net);
    return net->layout->kind;
}

static arch_status from_array(const nn_part *part, void *values, void *array)
{
    const double *first = (const double *)array + nn_part_start(part);
    nn_precision_of(part->tensor.type)->from_doubles(part->count, first, values);
    return ARCH_OK;
}

static arch_status to_array(const nn_part *part, void *values, void *array)
{
    double *first = (double *)array + nn_part_start(part);
    nn_precision_of(part->tensor.type)->to_doubles(part->count, values, first);
    return ARCH_OK;
}

arch_status(nn_net_set_parameters)(nn_net *net, const double *parameters)
{
    ARCH_REQUIRE(net);
    if (nn_is_root())
        ARCH_REQUIRE(parameters);
    return nn_plane_fill(nn_net_weights(net), from_array, (void *)parameters);
}

arch_status(nn_net_get_parameters)(nn_net *net, double *parameters)
{
    ARCH_REQUIRE(net);
    if (nn_is_root())
        ARCH_REQUIRE(parameters);
    return nn_plane_drain(nn_net_weights(net), to_array, parameters);
}
