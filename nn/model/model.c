/* Making a model, from a file or from its parts. */
#include "nn/model/model_impl.h"

#include <string.h>

void nn_model_destroy(nn_model *model)
{
    if (!model)
        return;
    nn_engine_destroy(model->engine);
    nn_schema_destroy(model->schema);
    arch_free(model->parameters);
    arch_free(model);
}

const nn_design *nn_model_design(const nn_model *model)
{
    return &model->design;
}

const nn_schema *nn_model_schema(const nn_model *model)
{
    return model->schema;
}

/* Makes a model with room for its parameters. The caller destroys it, even on failure. */
static arch_status begin(const nn_design *design, nn_model **out)
{
    nn_model *model = *out = arch_alloc(NULL, 1, sizeof *model);
    if (!model)
        return ARCH_ENOMEM;
    model->design = *design;
    model->parameters =
        arch_alloc(NULL, nn_design_parameters(design), arch_type_size(design->type));
    return model->parameters ? ARCH_OK : ARCH_ENOMEM;
}

/* Readies a model that has its schema and parameters, unless status is a failure. */
static arch_status finish(arch_status status, nn_model **out)
{
    nn_model *model = *out;
    if (status == ARCH_OK)
        status = spread_kernels_for(NULL, model->design.type, &model->kernels);
    if (status == ARCH_OK)
        status = spread_kernels_for(NULL, ARCH_DOUBLE, &model->double_kernels);
    if (status == ARCH_OK) {
        nn_design to_sums = model->design;
        to_sums.output_activation = NN_LINEAR;
        status = nn_engine_create(&to_sums, model->parameters, NULL, &model->engine);
    }
    if (status != ARCH_OK) {
        nn_model_destroy(model);
        *out = NULL;
    }
    return status;
}

static arch_status check_fit(const nn_design *design, const nn_schema *schema, const char *name,
                             arch_status failure)
{
    size_t inputs = design->widths[0];
    size_t outputs = design->widths[design->layers];
    if (inputs == nn_schema_inputs(schema) && outputs == nn_schema_outputs(schema))
        return ARCH_OK;
    return ARCH_FAIL(failure, "%s has %zu inputs and %zu outputs, but its columns need %zu and %zu",
                     name, inputs, outputs, nn_schema_inputs(schema), nn_schema_outputs(schema));
}

arch_status nn_model_assemble(const nn_design *design, const nn_schema *schema,
                              const void *parameters, nn_model **out)
{
    *out = NULL;
    arch_status status = check_fit(design, schema, "the network", ARCH_EINVAL);
    if (status == ARCH_OK)
        status = begin(design, out);
    if (status == ARCH_OK) {
        memcpy((*out)->parameters, parameters,
               nn_design_parameters(design) * arch_type_size(design->type));
        status = nn_schema_copy(schema, &(*out)->schema);
    }
    return finish(status, out);
}

arch_status nn_model_read_schema(const nn_model_file *file, nn_schema **schema)
{
    const char *path = nn_tensor_file_path(file->tensors);
    arch_status status = nn_schema_from_json(file->schema, schema);
    if (status != ARCH_OK)
        return ARCH_FAIL(status, "%s: %s", path, arch_error_message());
    status = check_fit(&file->design, *schema, path, ARCH_EFORMAT);
    if (status != ARCH_OK) {
        nn_schema_destroy(*schema);
        *schema = NULL;
    }
    return status;
}

static arch_status take_activation(nn_activation *stored, nn_activation given, const char *path,
                                   const char *units)
{
    if (given < NN_ACTIVATION_DEFAULT || given > NN_SOFTMAX)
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
    arch_status status =
        take_activation(&design->activation, options->activation, path, "hidden units");
    if (status == ARCH_OK)
        status = take_activation(&design->output_activation, options->output_activation, path,
                                 "outputs");
    if (status != ARCH_OK)
        return status;
    if (design->activation == NN_SOFTMAX)
        return ARCH_FAIL(ARCH_EINVAL, "hidden units cannot be softmax");
    if (!design->activation && design->layers > 1)
        return ARCH_FAIL(ARCH_EINVAL, "%s does not name its hidden units; give --activation", path);
    if (!design->activation)
        design->activation = NN_LINEAR;
    if (!design->output_activation)
        design->output_activation = NN_LINEAR;
    if (!design->loss)
        design->loss = design->output_activation == NN_SOFTMAX ? NN_CROSS_ENTROPY : NN_MSE;
    return ARCH_OK;
}

static arch_status plain_schema(const nn_design *design, nn_schema **schema)
{
    nn_task task = design->output_activation == NN_SOFTMAX ? NN_TASK_CLASSIFY : NN_TASK_REGRESS;
    return nn_schema_create(design->widths[0], design->widths[design->layers], task, schema);
}

arch_status nn_model_load(const char *path, const nn_model_options *options, nn_model **out)
{
    *out = NULL;
    nn_model_file *file;
    arch_status status = nn_model_file_open(path, &file);
    if (status != ARCH_OK)
        return status;
    nn_design design = file->design;
    status = complete_design(&design, options ? options : &(nn_model_options){0}, path);
    if (status == ARCH_OK)
        status = begin(&design, out);
    if (status == ARCH_OK)
        status = file->schema ? nn_model_read_schema(file, &(*out)->schema)
                              : plain_schema(&design, &(*out)->schema);
    if (status == ARCH_OK)
        status = nn_model_file_read(file, design.type, (*out)->parameters);
    nn_model_file_close(file);
    return finish(status, out);
}
