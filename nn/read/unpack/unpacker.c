/* Unpacks a store as a feed, with a watch for bombs. */
#include "nn/read/unpack/unpack_impl.h"

#include <stdlib.h>
#include <string.h>

/* Sparse data packs almost as tightly as a bomb, so the ratio alone proves nothing. Where a stretch
 * is tight, what follows is unpacked ahead without parsing, which is many times faster, and only
 * a great amount of it is refused. doc/limits.md states these numbers. */
enum {
    STRETCH = 1 << 20, /* of unpacked bytes */
    TIGHT = 128,
    VERY_TIGHT = 500,
    HARMLESS = 256 << 20, /* at any ratio */
    LOOK_AHEAD = HARMLESS / TIGHT
};
static const uint64_t VAST = UINT64_C(4) << 30;

struct nn_unpacker {
    nn_archive main;
    const unsigned char *block; /* what it has yielded and the caller has not yet taken */
    size_t left;
    uint64_t declared; /* the size of a zip's file */

    nn_archive scout; /* only goes forward, so that all looking ahead costs one pass at most */
    uint64_t stretch_packed, stretch_unpacked; /* where the current stretch began */
    uint64_t trusted;                          /* unpacked bytes known to be no bomb */
};

/* Unpacks what the next LOOK_AHEAD packed bytes hold, until that passes HARMLESS bytes. */
static arch_status unpack_ahead(nn_unpacker *self, uint64_t *packed, uint64_t *unpacked)
{
    nn_archive *scout = &self->scout;
    uint64_t from = nn_archive_packed(&self->main);
    while (!scout->ended && nn_archive_packed(scout) < from + LOOK_AHEAD &&
           scout->unpacked <= self->main.unpacked + HARMLESS) {
        const void *bytes;
        size_t size;
        ARCH_TRY(nn_archive_read(scout, &bytes, &size));
    }
    *packed = nn_archive_packed(scout) - from;
    *unpacked = scout->unpacked - self->main.unpacked;
    return ARCH_OK;
}

static arch_status look_for_bomb(nn_unpacker *self)
{
    nn_store *store = self->main.store;
    uint64_t packed, unpacked;
    ARCH_TRY(unpack_ahead(self, &packed, &unpacked));
    if (unpacked > HARMLESS) {
        uint64_t ratio = unpacked / (packed + 1) + 1;
        if (ratio <= VERY_TIGHT)
            ARCH_TRY(nn_store_reach(store, VAST / ratio));
        if (ratio > VERY_TIGHT || nn_store_size(store) >= VAST / ratio)
            return ARCH_FAIL(ARCH_EFORMAT,
                             "%s unpacks to hundreds of times its size and to over %d MiB, like "
                             "a%s %s bomb; if it is real data, unpack it first",
                             nn_store_name(store), HARMLESS >> 20,
                             *self->main.container->name == 'x' ? "n" : "",
                             self->main.container->name);
    }
    self->trusted = self->scout.unpacked;
    return ARCH_OK;
}

static arch_status watch(nn_unpacker *self)
{
    uint64_t unpacked = self->main.unpacked;
    if (unpacked - self->stretch_unpacked < STRETCH)
        return ARCH_OK;
    uint64_t packed = nn_archive_packed(&self->main);
    bool is_tight = packed - self->stretch_packed < 2 * STRETCH / TIGHT;
    self->stretch_packed = packed;
    self->stretch_unpacked = unpacked;
    return is_tight && unpacked > self->trusted ? look_for_bomb(self) : ARCH_OK;
}

arch_status nn_unpacker_read(void *unpacker, void *bytes, size_t size, size_t *got)
{
    nn_unpacker *self = unpacker;
    for (*got = 0; *got < size;) {
        if (self->left == 0) {
            const void *block;
            ARCH_TRY(nn_archive_read(&self->main, &block, &self->left));
            if (self->left == 0)
                break;
            self->block = block;
            ARCH_TRY(watch(self));
        }
        size_t part = size - *got < self->left ? size - *got : self->left;
        memcpy((unsigned char *)bytes + *got, self->block, part);
        self->block += part;
        self->left -= part;
        *got += part;
    }
    return ARCH_OK;
}

void nn_unpacker_rewind(nn_unpacker *self)
{
    self->main.checks &= !self->main.ended; /* once is enough */
    nn_archive_close(&self->main);
    self->left = 0;
    self->stretch_packed = self->stretch_unpacked = 0;
}

arch_status nn_unpacker_open(nn_store *store, const unsigned char *head, size_t size,
                             nn_unpacker **out)
{
    *out = NULL;
    const nn_container *container = nn_container_by_magic(head, size);
    if (!container)
        return ARCH_OK;
    nn_unpacker *self = *out = calloc(1, sizeof *self);
    if (!self)
        return NN_OUT_OF_MEMORY();
    self->main = (nn_archive){.store = store, .container = container};
    self->declared = UINT64_MAX;
    if (container->filter == ARCHIVE_FILTER_NONE)
        ARCH_TRY(nn_zip_choose(&self->main, &self->declared));
    self->scout = self->main;
    self->main.checks = container->filter == ARCHIVE_FILTER_GZIP;
    return ARCH_OK;
}

void nn_unpacker_close(nn_unpacker *self)
{
    if (!self)
        return;
    nn_archive_close(&self->main);
    nn_archive_close(&self->scout);
    free(self);
}

const char *nn_unpacker_container(const nn_unpacker *self)
{
    return self->main.container->name;
}

const char *nn_container_name(const unsigned char *head, size_t size)
{
    const nn_container *container = nn_container_by_magic(head, size);
    return container ? container->name : NULL;
}

uint64_t nn_unpacker_bound(const nn_unpacker *self)
{
    uint64_t size = nn_store_size(self->main.store), ratio = self->main.container->tightest;
    return ratio == 0 || size > UINT64_MAX / ratio ? self->declared : size * ratio;
}

void nn_unpacker_trust(nn_unpacker *self, uint64_t size)
{
    self->trusted = size > self->trusted ? size : self->trusted;
}
