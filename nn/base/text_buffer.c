#include "nn/base/text_impl.h"

#include <stdarg.h>
#include <stdlib.h>

static bool reserve(nn_buffer *buffer, size_t more)
{
    if (buffer->capacity - buffer->size > more)
        return true;
    size_t capacity = 2 * (buffer->size + more + 1);
    char *text = realloc(buffer->text, capacity);
    if (!text)
        return false;
    buffer->text = text;
    buffer->capacity = capacity;
    return true;
}

void nn_buffer_add(nn_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (size < 0 || !reserve(buffer, (size_t)size)) {
        buffer->failed = true;
        return;
    }
    va_start(arguments, format);
    vsnprintf(buffer->text + buffer->size, buffer->capacity - buffer->size, format, arguments);
    va_end(arguments);
    buffer->size += (size_t)size;
}

void nn_buffer_append(nn_buffer *buffer, const nn_buffer *other)
{
    nn_buffer_add(buffer, "%s", nn_buffer_text(other));
    buffer->failed |= other->failed;
}

void nn_buffer_release(nn_buffer *buffer)
{
    free(buffer->text);
    *buffer = (nn_buffer){0};
}

arch_status nn_buffer_status(const nn_buffer *buffer)
{
    return buffer->failed ? NN_OUT_OF_MEMORY() : ARCH_OK;
}
