/* Making a model, and loading one. */
#include "nn/model/model_impl.h"

void nn_model_destroy(nn_model *model)
{
    if (!model)
        return;
    nn_schema_destroy(model->info.schema);
    arch_free(model->weights);
    arch_free(model->rounded);
    arch_free(model);
}

const nn_design *nn_model_design(const nn_model *model)
{
    return &model->info.design;
}

const nn_schema *nn_model_schema(const nn_model *model)
{
    return model->info.schema;
}

static arch_status make_plane(nn_model *model)
{
    const nn_design *design = &model->info.design;
    const spread_kernels *kernels;
    ARCH_TRY(spread_kernels_for(NULL, design->type, &kernels));
    ARCH_TRY(spread_kernels_for(NULL, ARCH_DOUBLE, &model->double_kernels));
    ARCH_TRY(nn_packing_init(&model->packing, design, kernels));
    size_t count = model->packing.count;
    model->nets.count = nn_design_nets(design);
    model->weights = arch_alloc(NULL, model->nets.count * count, kernels->element_size);
    for (size_t k = 0; model->weights && k < model->nets.count; k++)
        model->nets.weights[k].plane = nn_packing_at(&model->packing, model->weights, k * count);
    return model->weights ? ARCH_OK : ARCH_ENOMEM;
}

arch_status nn_model_create(const nn_model_info *info, nn_model **out)
{
    *out = NULL;
    nn_model *model = arch_alloc(NULL, 1, sizeof *model);
    if (!model) {
        nn_schema_destroy(info->schema);
        return ARCH_ENOMEM;
    }
    model->info = *info;
    arch_status status = make_plane(model);
    if (status == ARCH_OK)
        *out = model;
    else
        nn_model_destroy(model);
    return status;
}

/* Each part is unpacked for the handler or, if filling, packed after it. */
static arch_status transfer(const nn_model *model, bool filling, nn_part_handler *handle, void *arg)
{
    const nn_design *design = &model->info.design;
    void *values = arch_alloc(NULL, nn_design_largest_part(design), arch_type_size(design->type));
    arch_status status = values ? ARCH_OK : ARCH_ENOMEM;
    for (nn_part part = {0}; status == ARCH_OK && nn_design_next_part(design, &part);) {
        if (!filling)
            nn_unpack(&model->packing, &part, model->weights, values);
        status = handle(&part, values, arg);
        if (filling)
            nn_pack(&model->packing, &part, values, model->weights);
    }
    arch_free(values);
    return status;
}

arch_status nn_model_drain(const nn_model *model, nn_part_handler *take, void *arg)
{
    return transfer(model, false, take, arg);
}

static arch_status take_activation(nn_activation *stored, nn_activation given, const char *path,
                                   const char *units)
{
    if (given < NN_ACTIVATION_DEFAULT || given > NN_EXPONENTIAL)
        return ARCH_FAIL(ARCH_EINVAL, "there is no activation number %d", (int)given);
    if (*stored && given && *stored != given)
        return ARCH_FAIL(ARCH_EINVAL, "%s has %s %s, not %s", path, nn_activation_names[*stored],
                         units, nn_activation_names[given]);
    if (given)
        *stored = given;
    return ARCH_OK;
}

/* Fills what a file without our metadata leaves open. A guessed activation would give wrong
 * predictions in silence, so there is no default. */
static arch_status complete_design(nn_design *design, const nn_model_options *options,
                                   const char *path)
{
    ARCH_TRY(take_activation(&design->activation, options->activation, path, "hidden units"));
    ARCH_TRY(
        take_activation(&design->output_activation, options->output_activation, path, "outputs"));
    if (design->activation > NN_LINEAR)
        return ARCH_FAIL(ARCH_EINVAL, "hidden units cannot be %s",
                         nn_activation_names[design->activation]);
    if (!design->activation && design->layers > 1)
        return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_ACTIVATION),
                       "%s does not name its hidden units", path);
    if (!design->activation)
        design->activation = NN_LINEAR;
    if (!design->output_activation)
        design->output_activation = NN_LINEAR;
    if (!design->loss)
        design->loss = nn_loss_for_output(design->output_activation, false);
    return nn_design_check(design);
}

static arch_status plain_schema(const nn_design *design, nn_schema **schema)
{
    nn_task task = design->output_activation == NN_SOFTMAX ? NN_TASK_CLASSIFY : NN_TASK_REGRESS;
    return nn_schema_create(design->widths[0], nn_design_outputs(design), task, schema);
}

/* Gives a design of ours what only its schema tells. Leaves no schema after a failure. */
static arch_status follow_schema(const nn_model_file *file, nn_model_info *info)
{
    if (!info->schema || nn_design_follow_targets(&info->design, info->schema) == ARCH_OK)
        return ARCH_OK;
    nn_schema_destroy(info->schema);
    info->schema = NULL;
    return ARCH_FAIL(ARCH_EFORMAT, "%s is damaged: its loss and outputs do not suit its targets",
                     nn_tensor_file_path(file->tensors));
}

static nn_model_info info_of(const nn_model_file *file)
{
    return (nn_model_info){file->design, file->version,   file->checkpoint != NULL,
                           file->layout, file->grid_rows, .grid_columns = file->grid_columns};
}

static arch_status read_part(const nn_part *part, void *values, void *file)
{
    return nn_model_file_read(file, part, values);
}

static arch_status round_weights(nn_model *model, const char *path)
{
    const nn_packing *packing = &model->packing;
    if (!packing->kernels->fixed_product)
        return ARCH_FAIL(ARCH_EINVAL, "fixed16 needs a model in float, but %s is in %s", path,
                         arch_type_name(packing->kernels->type));
    size_t bytes = nn_fixed_offset(packing, packing->layers);
    if (bytes == 0)
        return ARCH_OK;
    if (!(model->rounded = arch_alloc(NULL, model->nets.count, bytes)))
        return ARCH_ENOMEM;
    for (size_t k = 0; k < model->nets.count; k++) {
        void *rounded = (char *)model->rounded + k * bytes;
        nn_fixed_round(packing, model->nets.weights[k].plane, rounded);
        model->nets.weights[k].rounded = rounded;
    }
    return ARCH_OK;
}

static arch_status load(nn_model_file *file, const nn_model_options *options, nn_model **out)
{
    nn_model_info info = info_of(file);
    if (!info.version) { /* our files name a layout and a grid, so this gets the plainest */
        info.layout = NN_LAYOUT_REPLICATED;
        info.grid_rows = info.grid_columns = 1;
    }
    ARCH_TRY(complete_design(&info.design, options, nn_tensor_file_path(file->tensors)));
    ARCH_TRY(file->schema ? nn_model_read_schema(file, &info.schema)
                          : plain_schema(&info.design, &info.schema));
    ARCH_TRY(follow_schema(file, &info));
    ARCH_TRY(nn_model_create(&info, out));
    ARCH_TRY(transfer(*out, true, read_part, file));
    return options->fixed16 ? round_weights(*out, nn_tensor_file_path(file->tensors)) : ARCH_OK;
}

static arch_status load_and_close(nn_model_file *file, const nn_model_options *options,
                                  nn_model **out)
{
    arch_status status = load(file, options ? options : &(nn_model_options){0}, out);
    nn_model_file_close(file);
    if (status != ARCH_OK) {
        nn_model_destroy(*out);
        *out = NULL;
    }
    return status;
}

arch_status nn_model_load(const char *path, const nn_model_options *options, nn_model **out)
{
    *out = NULL;
    nn_model_file *file;
    ARCH_TRY(nn_model_file_open(path, options ? options->layer_order : NULL, &file));
    return load_and_close(file, options, out);
}

arch_status nn_model_load_memory(const void *bytes, size_t size, const nn_model_options *options,
                                 nn_model **out)
{
    *out = NULL;
    if (!bytes)
        return ARCH_FAIL(ARCH_EINVAL, "no bytes of a model were given");
    nn_store *store;
    nn_model_file *file;
    ARCH_TRY(nn_store_open_memory(bytes, size, &store));
    ARCH_TRY(nn_model_file_open_store(store, options ? options->layer_order : NULL, &file));
    return load_and_close(file, options, out);
}

arch_status nn_model_describe(const char *path, nn_model_info *info)
{
    return nn_model_describe_with(path, NULL, info);
}

arch_status nn_model_describe_with(const char *path, const nn_model_options *options,
                                   nn_model_info *info)
{
    *info = (nn_model_info){0};
    nn_model_file *file;
    ARCH_TRY(nn_model_file_open(path, options ? options->layer_order : NULL, &file));
    *info = info_of(file);
    arch_status status = file->schema ? nn_model_read_schema(file, &info->schema) : ARCH_OK;
    if (status == ARCH_OK)
        status = follow_schema(file, info);
    nn_model_file_close(file);
    return status;
}
