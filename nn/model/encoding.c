/* Telling whether data is encoded as a net's weights expect. */
#include "nn/model/model_impl.h"

static uint64_t mix_number(uint64_t hash, double value)
{
    uint64_t bits;
    value += 0.0; /* makes a negative zero positive */
    memcpy(&bits, &value, sizeof bits);
    return spread_random_key(hash, bits);
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    do
        hash = spread_random_key(hash, (unsigned char)*text);
    while (*text++);
    return hash;
}

static uint64_t mix_column(uint64_t hash, const nn_column *column)
{
    if (!column->categories && !column->plain)
        hash = mix_number(mix_number(spread_random_key(hash, column->time), column->least),
                          column->most);
    if (!column->categories)
        return mix_number(mix_number(hash, column->mean), column->scale);
    for (size_t i = 0; i < column->category_count; i++)
        hash = mix_text(hash, column->categories[i]);
    return hash;
}

uint64_t nn_encoding_hash(const nn_schema *schema)
{
    uint64_t hash = spread_random_key(nn_schema_inputs(schema), nn_schema_outputs(schema));
    for (size_t i = 0; i < nn_schema_input_columns(schema); i++)
        hash = mix_column(hash, nn_schema_input_column(schema, i));
    for (size_t i = 0; i < nn_schema_outputs(schema); i++) {
        const char *label = nn_schema_label(schema, i);
        hash = label ? mix_text(hash, label) : mix_column(hash, nn_schema_target_column(schema, i));
    }
    return hash;
}
