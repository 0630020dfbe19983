/* Making a net, and its parameters. */
#include "nn/net/net_impl.h"

#include "blas/element_impl.h"
#include "nn/file/net_file_impl.h"
#include "nn/layout/parts_impl.h"
#include "nn/net/room_impl.h"
#include "nn/net/settings_impl.h"
#include "nn/net/together_impl.h"

#include <math.h>
#include <stdlib.h>

static arch_status draw_glorot(const nn_parcel *parcel, void *arg)
{
    const size_t *widths = &parcel->design->widths[parcel->part.layer];
    uint64_t key = spread_random_key(*(const uint64_t *)arg, NN_STREAM_WEIGHTS);
    double range = sqrt(6 / ((double)widths[0] + (double)widths[1]));
    for (size_t i = 0; i < parcel->count; i++) {
        double weight = range * (2 * spread_random_uniform(key, parcel->index + i) - 1);
        spread_store(parcel->design->type, parcel->values, i, parcel->part.biases ? 0 : weight);
    }
    return ARCH_OK;
}

static void free_schema(void *net)
{
    free(((nn_net *)net)->schema);
}

static arch_status create_layout(nn_net *net, nn_layout_kind kind, size_t patterns,
                                 const nn_train_options *settings)
{
    const spread_kernels *kernels;
    arch_status status =
        spread_kernels_for(arch_node_options(arch_self())->kernel, net->design.type, &kernels);
    status = arch_agree(nn_world(), status);
    if (status != ARCH_OK)
        return status;

    if (kind == NN_LAYOUT_AUTO)
        kind = nn_layout_choose(&net->design, patterns);
    if (kind != NN_LAYOUT_SPREAD && kind != NN_LAYOUT_REPLICATED)
        return ARCH_FAIL(ARCH_EINVAL, "there is no layout %d", (int)kind);
    status = nn_room_check(&net->design, kind, patterns, settings);
    if (status != ARCH_OK)
        return status;
    return kind == NN_LAYOUT_SPREAD
               ? nn_spread_layout_create(&net->design, kernels, &net->layout)
               : nn_replicated_layout_create(&net->design, kernels, &net->layout);
}

/* The weights come from origin, or with NULL from the seed. settings may be NULL. */
static arch_status build(const nn_design *design, nn_layout_kind layout, size_t patterns,
                         const nn_train_options *settings, uint64_t seed, nn_origin *origin,
                         nn_net **out)
{
    *out = NULL;
    nn_net *net = nn_alloc_everywhere(1, sizeof *net);
    if (!net)
        return ARCH_ENOMEM;
    arch_on_free(net, free_schema);
    net->design = *design;
    net->seed = seed;

    arch_status status = create_layout(net, layout, patterns, settings);
    if (status == ARCH_OK)
        status = origin ? nn_origin_read_plane(origin, net->layout, NN_PLANE_WEIGHTS)
                        : nn_plane_fill(net->layout, NN_PLANE_WEIGHTS, draw_glorot, &seed);
    if (status == ARCH_OK)
        *out = net;
    else
        nn_net_destroy(net);
    return status;
}

arch_status nn_net_build(const nn_design *design, nn_layout_kind layout, size_t patterns,
                         uint64_t seed, nn_net **out)
{
    return build(design, layout, patterns, NULL, seed, NULL, out);
}

arch_status nn_net_create_for(const nn_dataset *data, const nn_net_options *options,
                              const nn_train_options *training, nn_net **out)
{
    /* A checkpoint has settings of its own, and bad ones are for the training to report. */
    nn_train_options settings;
    bool settled =
        training && !training->resume && nn_settings_choose(training, data, &settings) == ARCH_OK;

    *out = NULL;
    const nn_net_options *o = options ? options : &(const nn_net_options){0};
    nn_origin *origin = NULL;
    nn_net *net = NULL;

    arch_status status = o->init ? nn_origin_open(o->init, &origin) : ARCH_OK;
    nn_design design = origin ? origin->design : (nn_design){0};
    nn_layout_kind layout = !o->layout && origin && origin->checkpoint ? origin->layout : o->layout;
    if (status == ARCH_OK)
        status = nn_design_choose(&design, data, o);
    if (status == ARCH_OK)
        status = build(&design, layout, nn_dataset_rows(data), settled ? &settings : NULL, o->seed,
                       origin, &net);
    nn_origin_close(origin);
    if (status != ARCH_OK)
        return status;

    if (nn_is_root())
        status = nn_schema_to_json(nn_dataset_schema(data), &net->schema);
    status = arch_agree(nn_world(), status);
    if (status == ARCH_OK)
        *out = net;
    else
        nn_net_destroy(net);
    return status;
}

arch_status(nn_net_create)(const nn_dataset *data, const nn_net_options *options, nn_net **out)
{
    ARCH_REQUIRE(data);
    return nn_net_create_for(data, options, NULL, out);
}

void(nn_net_destroy)(nn_net *net)
{
    if (!net)
        return;
    if (net->layout)
        net->layout->ops->destroy(net->layout);
    arch_free(net->curves);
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
    return net->layout->ops->kind;
}

const nn_train_report *nn_net_report(const nn_net *net)
{
    ARCH_REQUIRE(net);
    return net->trained ? &net->report : NULL;
}

static arch_status from_array(const nn_parcel *parcel, void *array)
{
    for (size_t i = 0; i < parcel->count; i++)
        spread_store(parcel->design->type, parcel->values, i,
                     ((const double *)array)[parcel->index + i]);
    return ARCH_OK;
}

static arch_status to_array(const nn_parcel *parcel, void *array)
{
    for (size_t i = 0; i < parcel->count; i++)
        ((double *)array)[parcel->index + i] = spread_load(parcel->design->type, parcel->values, i);
    return ARCH_OK;
}

arch_status(nn_net_set_parameters)(nn_net *net, const double *parameters)
{
    ARCH_REQUIRE(net);
    if (nn_is_root())
        ARCH_REQUIRE(parameters);
    return nn_plane_fill(net->layout, NN_PLANE_WEIGHTS, from_array, (void *)parameters);
}

arch_status(nn_net_get_parameters)(nn_net *net, double *parameters)
{
    ARCH_REQUIRE(net);
    if (nn_is_root())
        ARCH_REQUIRE(parameters);
    return nn_plane_drain(net->layout, NN_PLANE_WEIGHTS, to_array, parameters);
}

arch_status(nn_net_save)(nn_net *net, const char *path)
{
    ARCH_REQUIRE(net);
    ARCH_REQUIRE(path);
    return nn_net_write(net, path, &(const nn_attachment){0});
}
