/* Telling whether data is encoded as a net's weights expect. */
#include "nn/model/model_impl.h"

#include "nn/base/text_impl.h"

static uint64_t mix_number(uint64_t hash, double value)
{
    uint64_t bits;
    value += 0.0; /* makes a negative zero positive */
    memcpy(&bits, &value, sizeof bits);
    return spread_random_key(hash, bits);
}

static uint64_t mix_column(uint64_t hash, const nn_column *column)
{
    if (!column->categories && !column->plain)
        hash = mix_number(mix_number(spread_random_key(hash, column->time), column->least),
                          column->most);
    for (size_t i = 0; column->edges && i <= column->bins; i++)
        hash = mix_number(hash, column->edges[i]);
    for (size_t i = 0; column->category_units && i < column->category_count; i++)
        hash = spread_random_key(hash, column->category_units[i]);
    hash = spread_random_key(hash, column->squashed);
    if (!column->categories)
        return mix_number(mix_number(hash, column->mean), column->scale);
    for (size_t i = 0; i < column->category_count; i++)
        hash = nn_hash_text(hash, column->categories[i]);
    return hash;
}

uint64_t nn_encoding_hash(const nn_schema *schema)
{
    uint64_t hash = spread_random_key(nn_schema_inputs(schema), nn_schema_outputs(schema));
    for (size_t i = 0; i < nn_schema_input_columns(schema); i++)
        hash = mix_column(hash, nn_schema_input_column(schema, i));
    for (size_t i = 0; i < nn_schema_outputs(schema); i++) {
        const char *label = nn_schema_label(schema, i);
        hash = label ? nn_hash_text(hash, label)
                     : mix_column(hash, nn_schema_output_column(schema, i));
    }
    const nn_quantiles *quantiles = nn_schema_quantiles(schema);
    for (size_t i = 0; i < quantiles->count; i++)
        hash = mix_number(hash, quantiles->levels[i]);
    return hash;
}

arch_status nn_design_follow_targets(nn_design *design, const nn_schema *schema)
{
    const nn_loss_class *loss = nn_loss_class_of(design->loss);
    const char *name = nn_loss_names[design->loss];
    nn_task task = nn_schema_task(schema);
    design->quantiles = *nn_schema_quantiles(schema);
    if (design->quantiles.count && !loss->levels.count)
        return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_QUANTILES),
                       "the loss %s cannot train quantiles", name);
    if (!design->quantiles.count && loss->levels.count)
        return ARCH_FAIL(ARCH_EINVAL,
                         "the loss %s needs targets that were read for quantiles, "
                         "which these were not",
                         name);
    for (size_t i = 0; loss->counts && i < nn_schema_target_columns(schema); i++)
        if (task != NN_TASK_REGRESS || nn_schema_target_column(schema, i)->mean != 0)
            return ARCH_FAIL(ARCH_EINVAL,
                             "the loss %s needs targets that were read as counts, "
                             "which these were not",
                             name);
    if (task == NN_TASK_MULTILABEL && design->output_activation == NN_SOFTMAX)
        return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_TASK),
                       "softmax outputs choose one class, but a row may have any of these labels");
    return ARCH_OK;
}
