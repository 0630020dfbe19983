#include "nn/base/text_impl.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static bool reserve(nn_log *log, size_t more)
{
    if (log->capacity - log->size > more)
        return true;
    size_t capacity = 2 * (log->size + more + 1);
    char *text = realloc(log->text, capacity);
    if (!text)
        return false;
    log->text = text;
    log->capacity = capacity;
    return true;
}

void nn_log_add(nn_log *log, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (size < 0 || !reserve(log, (size_t)size)) {
        log->failed = true;
        return;
    }
    va_start(arguments, format);
    vsnprintf(log->text + log->size, log->capacity - log->size, format, arguments);
    va_end(arguments);
    log->size += (size_t)size;
}

void nn_log_append(nn_log *log, const nn_log *other)
{
    nn_log_add(log, "%s", nn_log_text(other));
    log->failed |= other->failed;
}

void nn_log_release(nn_log *log)
{
    free(log->text);
    *log = (nn_log){0};
}

arch_status nn_log_status(const nn_log *log)
{
    return log->failed ? NN_OUT_OF_MEMORY() : ARCH_OK;
}
