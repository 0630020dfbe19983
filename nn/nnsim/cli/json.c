#include "nn/nnsim/cli/cli_impl.h"

#include "nn/base/text_impl.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    char *text = nn_json_dump(object, JSON_ENSURE_ASCII);
    json_decref(object);
    if (!text)
        return ARCH_FAIL(ARCH_ENOMEM, "no memory for the results as JSON");
    arch_status status = ARCH_OK;
    if (puts(text) == EOF)
        status = arch_error_of_write("the results", errno);
    free(text);
    return status;
}
