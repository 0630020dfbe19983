/* Reads the value of --class-weights. */
#include "nn/nnsim/network/train_impl.h"

/* Steps over "LABEL=". Labels may hold commas and equals signs, so the longest match counts. */
static bool read_label(const char **text, const nn_schema *schema, size_t *index)
{
    size_t longest = 0;
    for (size_t i = 0; i < nn_schema_outputs(schema); i++) {
        const char *label = nn_schema_label(schema, i);
        size_t length = strlen(label);
        if (length >= longest && strncmp(*text, label, length) == 0 && (*text)[length] == '=') {
            longest = length + 1;
            *index = i;
        }
    }
    *text += longest;
    return longest > 0;
}

arch_status cli_class_weights_parse(const char *text, const nn_schema *schema, double *weights)
{
    if (nn_schema_task(schema) != NN_TASK_CLASSIFY)
        return ARCH_FAIL(ARCH_EINVAL, "--class-weights needs classes, but the targets are numbers");
    size_t classes = nn_schema_outputs(schema);
    for (size_t i = 0; i < classes; i++)
        weights[i] = 1;

    bool by_label = strchr(text, '=') != NULL;
    size_t count = 0;
    for (bool more = true; more; count++) {
        size_t index = count;
        if (by_label && !read_label(&text, schema, &index))
            return ARCH_FAIL(ARCH_EINVAL, "--class-weights names '%.*s', which is not a class",
                             (int)strcspn(text, "="), text);
        char *end;
        double weight = strtod(text, &end);
        if (end == text || (*end && *end != ',') || !isfinite(weight) || weight < 0)
            return ARCH_FAIL(ARCH_EINVAL,
                             "--class-weights needs 'balanced' or numbers from 0, not '%s'", text);
        if (index < classes)
            weights[index] = weight;
        more = *end == ',';
        text = end + more;
    }
    if (!by_label && count != classes)
        return ARCH_FAIL(ARCH_EINVAL, "--class-weights gives %zu weights for %zu classes", count,
                         classes);
    return ARCH_OK;
}
