#include "nn/nnsim/cli/cli_impl.h"

json_t *cli_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *cli_json_numbers(const double *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        cli_json_append(&array, cli_json_number(values[i]));
    return array;
}

json_t *cli_json_size(size_t value)
{
    return json_integer((json_int_t)value);
}

json_t *cli_json_sizes(const size_t *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        cli_json_append(&array, cli_json_size(values[i]));
    return array;
}

json_t *cli_json_text(const char *text)
{
    errno = 0;
    json_t *string = json_string(text);
    return string || errno == ENOMEM ? string : json_null();
}

static void drop_unless(bool added, json_t **container)
{
    if (!added) {
        json_decref(*container);
        *container = NULL;
    }
}

void cli_json_set(json_t **container, const char *key, json_t *value)
{
    drop_unless(json_object_set_new(*container, key, value) == 0, container);
}

void cli_json_append(json_t **container, json_t *value)
{
    drop_unless(json_array_append_new(*container, value) == 0, container);
}

arch_status cli_json_print(json_t *object)
{
    /* Unlike json_dumps, json_dumpb has no buffer whose failure could cut the text short. */
    size_t size = object ? json_dumpb(object, NULL, 0, JSON_ENSURE_ASCII) : 0;
    char *text = size ? calloc(size + 1, 1) : NULL;
    bool made = text && json_dumpb(object, text, size, JSON_ENSURE_ASCII) == size;
    json_decref(object);
    arch_status status = !made ? ARCH_FAIL(ARCH_ENOMEM, "no memory for the results as JSON")
                         : puts(text) == EOF ? arch_error_of_write("the results", errno)
                                             : ARCH_OK;
    free(text);
    return status;
}
