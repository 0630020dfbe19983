/* What a net is like where the caller has not said. */
#include "nn/net/net_impl.h"

arch_status nn_design_match(const nn_design *design, const char *path, const nn_dataset *data)
{
    const nn_schema *schema = nn_dataset_schema(data);
    size_t inputs = design->widths[0], outputs = nn_design_outputs(design);
    arch_type type = spread_matrix_type(data->targets);
    const char *name = path ? path : "the net";
    arch_status misfit = path ? ARCH_EFORMAT : ARCH_EINVAL;
    if (inputs != nn_schema_inputs(schema))
        return ARCH_FAIL(misfit, "%s has %zu inputs, but the data has %zu", name, inputs,
                         nn_schema_inputs(schema));
    if (outputs != nn_schema_outputs(schema))
        return ARCH_FAIL(misfit, "%s has %zu outputs, but the data has %zu", name, outputs,
                         nn_schema_outputs(schema));
    if (design->type != type)
        return ARCH_FAIL(ARCH_EINVAL, "%s is in %s precision, but the data is in %s", name,
                         arch_type_name(design->type), arch_type_name(type));
    return ARCH_OK;
}

/* The geometric mean of inputs and outputs, rounded up to a power of two from 32 to 256. */
static size_t default_width(size_t inputs, size_t outputs)
{
    size_t width = 32;
    while (width < 256 && width * width < inputs * outputs)
        width *= 2;
    return width;
}

static arch_status choose_widths(nn_design *design, size_t inputs, size_t outputs,
                                 const nn_net_options *options)
{
    size_t count = options->hidden ? options->hidden_count : 1;
    if (count >= NN_MAX_LAYERS)
        return ARCH_FAIL(ARCH_EINVAL, "%zu hidden layers are too many; the limit is %d", count,
                         NN_MAX_LAYERS - 1);
    design->layers = count + 1;
    design->widths[0] = inputs;
    for (size_t l = 0; l < count; l++)
        design->widths[l + 1] =
            options->hidden ? options->hidden[l] : default_width(inputs, outputs);
    design->widths[count + 1] = outputs;
    return ARCH_OK;
}

static arch_status match_hidden(const nn_design *design, const nn_net_options *options)
{
    if (options->hidden_count != design->layers - 1)
        return ARCH_FAIL(ARCH_EINVAL, "%s has %zu hidden layers, but %zu were asked for",
                         options->init, design->layers - 1, options->hidden_count);
    for (size_t l = 0; l < options->hidden_count; l++)
        if (options->hidden[l] != design->widths[l + 1])
            return ARCH_FAIL(ARCH_EINVAL,
                             "hidden layer %zu of %s has %zu units, but %zu were asked for", l + 1,
                             options->init, design->widths[l + 1], options->hidden[l]);
    return ARCH_OK;
}

static void choose_units(nn_design *design, const nn_schema *schema, const nn_net_options *options)
{
    nn_activation *output = &design->output_activation;
    if (options->activation || !design->activation)
        design->activation = options->activation ? options->activation : NN_TANH;

    /* A file's outputs and loss belong together: to change one reopens the other. */
    if ((options->output_activation && options->output_activation != *output) ||
        (options->loss && options->loss != design->loss)) {
        *output = options->output_activation;
        design->loss = options->loss;
    }
    nn_task task = nn_schema_task(schema);
    if (!design->loss && nn_schema_quantiles(schema)->count)
        design->loss = NN_QUANTILE;
    if (!*output && task == NN_TASK_MULTILABEL)
        *output = NN_LOGISTIC;
    if (!*output)
        *output = nn_loss_default_output(design->loss, task == NN_TASK_CLASSIFY);
    if (!design->loss)
        design->loss = nn_loss_for_output(*output, task != NN_TASK_REGRESS);
}

arch_status nn_design_choose(nn_design *design, const nn_dataset *data,
                             const nn_net_options *options)
{
    const nn_schema *schema = nn_dataset_schema(data);
    design->type = spread_matrix_type(data->targets);
    if (options->init)
        ARCH_TRY(nn_design_match(design, options->init, data));
    else
        ARCH_TRY(
            choose_widths(design, nn_schema_inputs(schema), nn_schema_outputs(schema), options));
    if (options->init && options->hidden)
        ARCH_TRY(match_hidden(design, options));
    choose_units(design, schema, options);
    const nn_column *target = nn_schema_target_column(schema, 0);
    if (design->output_activation == NN_SOFTMAX && nn_design_outputs(design) > 1 &&
        (target->mean != 0 || target->scale != 1))
        return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_SCALE),
                       "softmax outputs cannot reach standardised targets");
    ARCH_TRY(nn_design_check(design));
    return nn_design_follow_targets(design, schema);
}
