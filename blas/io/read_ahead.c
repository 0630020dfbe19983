#include "blas/io/io_impl.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    FILE *rest;
    size_t size, given;
    char bytes[];
} replay;

static ssize_t replay_read(void *cookie, char *bytes, size_t size)
{
    replay *self = cookie;
    size_t left = self->size - self->given;
    if (left == 0) {
        size = fread(bytes, 1, size, self->rest);
        return ferror(self->rest) ? -1 : (ssize_t)size;
    }
    size = size < left ? size : left;
    memcpy(bytes, self->bytes + self->given, size);
    self->given += size;
    return (ssize_t)size;
}

static int replay_close(void *cookie)
{
    replay *self = cookie;
    int result = fclose(self->rest);
    free(self);
    return result;
}

FILE *spread_read_ahead(FILE *stream, size_t size, size_t *got)
{
    cookie_io_functions_t methods = {.read = replay_read, .close = replay_close};
    replay *self = malloc(sizeof *self + size);
    FILE *joined = self ? fopencookie(self, "r", methods) : NULL;
    if (!joined) {
        free(self);
        return NULL;
    }
    self->rest = stream;
    self->given = 0;
    *got = self->size = fread(self->bytes, 1, size, stream);
    return joined;
}
