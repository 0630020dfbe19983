#include "nn/read/read_impl.h"

#include <stdlib.h>
#include <string.h>

enum { UNPACKED_IN_MEMORY = 64 << 20 }; /* an array up to this size is unpacked only once */

struct nn_source {
    nn_store *stored;
    nn_gzip *gzip;      /* NULL for plain bytes */
    nn_store *unpacked; /* what the gzip yields, if that is kept */
    uint64_t offset;
};

/* NULL while bytes come straight from the gzip. */
static nn_store *plain_store(const nn_source *source)
{
    return source->gzip ? source->unpacked : source->stored;
}

/* Takes over the store. */
static arch_status create(nn_store *stored, nn_source **out)
{
    nn_source *source = *out = calloc(1, sizeof *source);
    if (!source) {
        nn_store_close(stored);
        return NN_OUT_OF_MEMORY();
    }
    source->stored = stored;
    arch_status status = nn_gzip_open(stored, &source->gzip);
    if (status != ARCH_OK) {
        nn_source_close(source);
        *out = NULL;
    }
    return status;
}

arch_status nn_source_open(const char *path, nn_source **source)
{
    nn_store *stored;
    ARCH_TRY(nn_store_open(strcmp(path, "-") == 0 ? NULL : path, &stored));
    return create(stored, source);
}

arch_status nn_source_open_memory(const void *bytes, size_t size, nn_source **source)
{
    nn_store *stored;
    ARCH_TRY(nn_store_open_memory(bytes, size, &stored));
    return create(stored, source);
}

void nn_source_close(nn_source *source)
{
    if (!source)
        return;
    nn_store_close(source->unpacked);
    nn_gzip_close(source->gzip);
    nn_store_close(source->stored);
    free(source);
}

const char *nn_source_name(const nn_source *source)
{
    return nn_store_name(source->stored);
}

bool nn_source_is_gzip(const nn_source *source)
{
    return source->gzip != NULL;
}

uint64_t nn_source_bound(const nn_source *source)
{
    return plain_store(source) ? nn_store_size(plain_store(source)) : nn_gzip_bound(source->gzip);
}

arch_status nn_source_read(nn_source *source, void *bytes, size_t size, size_t *got)
{
    nn_store *store = plain_store(source);
    arch_status status = store ? nn_store_read(store, source->offset, bytes, size, got)
                               : nn_gzip_read(source->gzip, bytes, size, got);
    source->offset += *got;
    return status;
}

void nn_source_rewind(nn_source *source)
{
    source->offset = 0;
    if (!plain_store(source))
        nn_gzip_rewind(source->gzip);
}

void nn_source_read_once(nn_source *source)
{
    nn_store_read_once(source->stored);
    if (source->unpacked)
        nn_store_read_once(source->unpacked);
}

static arch_status keep_unpacked(nn_source *source, uint64_t size)
{
    nn_store_read_once(source->stored); /* one copy is enough */
    return nn_store_open_feed(nn_source_name(source), nn_gzip_read, source->gzip,
                              size <= UNPACKED_IN_MEMORY ? (size_t)size : 0, &source->unpacked);
}

arch_status nn_source_expect(nn_source *source, uint64_t size, bool any_order)
{
    nn_source_rewind(source);
    if (source->gzip && size > UNPACKED_IN_MEMORY && size <= arch_memory_limit())
        nn_gzip_trust(source->gzip, size);
    if (source->gzip && (any_order || size <= UNPACKED_IN_MEMORY))
        ARCH_TRY(keep_unpacked(source, size));
    /* Asking for one byte more has gzip verify its checksum. */
    return any_order ? nn_store_reach(plain_store(source), size + 1) : ARCH_OK;
}

void nn_source_seek(nn_source *source, uint64_t offset)
{
    source->offset = offset;
}
