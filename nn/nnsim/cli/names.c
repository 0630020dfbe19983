#include "nn/nnsim/cli/cli_impl.h"

const char *cli_target_name(const nn_schema *schema, size_t index, cli_name *spare)
{
    const char *name = nn_schema_target_column(schema, index)->name;
    bool single = nn_schema_target_columns(schema) == 1;
    if (nn_schema_task(schema) == NN_TASK_CLASSIFY)
        return single && name ? name : "class";
    if (name || single)
        return name ? name : "output";
    snprintf(spare->text, sizeof spare->text, "output%zu", index + 1);
    return spare->text;
}

const char *cli_label_or_name(const nn_schema *schema, size_t index, cli_name *spare)
{
    const char *label = nn_schema_label(schema, index);
    return label ? label : cli_target_name(schema, index, spare);
}

static json_t *output_name(const nn_schema *schema, size_t output)
{
    const nn_quantiles *quantiles = nn_schema_quantiles(schema);
    cli_name spare;
    if (quantiles->count)
        return json_sprintf("q%.15g(%s)", quantiles->levels[output % quantiles->count],
                            cli_target_name(schema, output / quantiles->count, &spare));
    return json_string(cli_label_or_name(schema, output, &spare));
}

json_t *cli_output_names(const nn_schema *schema)
{
    json_t *names = json_array();
    for (size_t i = 0; i < nn_schema_outputs(schema); i++)
        cli_json_append(&names, output_name(schema, i));
    return names;
}
