#include "nn/base/text_impl.h"

#include "blas/file/file_impl.h"

#include <errno.h>
#include <stdlib.h>

/* json_dumps would leave out a key when its own buffer cannot grow, so the buffer is ours. */
char *nn_json_dump(const json_t *value, size_t flags)
{
    locale_t locale = spread_locale_enter();
    size_t size = value ? json_dumpb(value, NULL, 0, flags) : 0;
    char *text = size > 0 ? calloc(size + 1, 1) : NULL;
    if (text && json_dumpb(value, text, size, flags) != size) {
        free(text);
        text = NULL;
    }
    spread_locale_leave(locale);
    return text;
}

arch_status nn_json_parse(const char *text, size_t length, size_t flags, json_t **value)
{
    json_error_t error = {0};
    locale_t locale = spread_locale_enter();
    errno = 0;
    *value = json_loadb(text, length, flags | JSON_DECODE_ANY, &error);
    bool lacked_memory = errno == ENOMEM; /* Jansson's own error does not always say so */
    spread_locale_leave(locale);
    if (*value)
        return ARCH_OK;
    if (lacked_memory)
        return ARCH_FAIL(ARCH_ENOMEM, "out of memory for %zu bytes of JSON", length);
    bool cut_off = json_error_code(&error) == json_error_premature_end_of_input;
    return ARCH_FAIL(ARCH_EFORMAT, "%s", cut_off ? "it ends too soon" : error.text);
}
