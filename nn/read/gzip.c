#include "nn/read/read_impl.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* Sparse data packs almost as tightly as a bomb, so the ratio alone proves nothing. Where a stretch
 * is tight, what follows is unpacked ahead without parsing, which is many times faster, and only
 * a great amount of it is refused. doc/limits.md states these numbers. */
enum {
    CHUNK = 1 << 16,
    STRETCH = 1 << 20, /* of unpacked bytes */
    TIGHT = 128,
    VERY_TIGHT = 500,
    TIGHTEST = 1032,      /* that deflate can pack */
    HARMLESS = 256 << 20, /* at any ratio */
    LOOK_AHEAD = HARMLESS / TIGHT
};
static const uint64_t VAST = UINT64_C(4) << 30;

typedef struct {
    z_stream z;
    bool in_member;
} inflater;

struct nn_gzip {
    nn_store *store;
    inflater in;
    unsigned char *packed;
    size_t capacity;
    uint64_t loaded, unpacked; /* bytes so far, from the store and to the caller */

    uint64_t stretch_packed, stretch_unpacked; /* where the current stretch began */
    uint64_t trusted;                          /* unpacked bytes known to be no bomb */
    bool is_bomb;
};

/* Returns zlib's result. */
static int inflate_some(inflater *in)
{
    for (; !in->in_member && in->z.avail_in > 0 && *in->z.next_in == 0; in->z.avail_in--)
        in->z.next_in++; /* padding after a member, as tapes leave */
    if (!in->in_member && in->z.avail_in == 0)
        return Z_STREAM_END;
    if (!in->in_member)
        inflateReset(&in->z);
    int result = inflate(&in->z, Z_NO_FLUSH);
    in->in_member = result != Z_STREAM_END;
    return result;
}

/* Has size packed bytes ready, or as many as there are. */
static arch_status load(nn_gzip *gzip, size_t size)
{
    z_stream *z = &gzip->in.z;
    size_t got, ready = z->avail_in;
    size = size < gzip->capacity ? size : gzip->capacity;
    z->next_in = memmove(gzip->packed, z->next_in, ready);
    arch_status status =
        nn_store_read(gzip->store, gzip->loaded, gzip->packed + ready, size - ready, &got);
    gzip->loaded += got;
    z->avail_in += (uInt)got;
    return status;
}

/* Unpacks the loaded bytes on a copy of the stream and drops the result, until that passes HARMLESS
 * bytes. It stops quietly at damage, which the real reading will report. */
static arch_status unpack_ahead(nn_gzip *gzip, uint64_t *packed, uint64_t *unpacked)
{
    inflater ahead = {.in_member = gzip->in.in_member};
    unsigned char *scratch = malloc(STRETCH);
    if (!scratch || inflateCopy(&ahead.z, &gzip->in.z) != Z_OK) {
        free(scratch);
        return NN_OUT_OF_MEMORY();
    }
    inflateValidate(&ahead.z, false);
    *unpacked = 0;
    for (int result = Z_OK; (result == Z_OK || result == Z_STREAM_END) && ahead.z.avail_in > 0 &&
                            *unpacked <= HARMLESS;) {
        ahead.z.next_out = scratch;
        ahead.z.avail_out = STRETCH;
        result = inflate_some(&ahead);
        *unpacked += STRETCH - ahead.z.avail_out;
    }
    *packed = gzip->in.z.avail_in - ahead.z.avail_in;
    inflateEnd(&ahead.z);
    free(scratch);
    return ARCH_OK;
}

static arch_status look_for_bomb(nn_gzip *gzip)
{
    uint64_t packed, unpacked;
    ARCH_TRY(load(gzip, LOOK_AHEAD));
    ARCH_TRY(unpack_ahead(gzip, &packed, &unpacked));
    gzip->trusted = gzip->unpacked + unpacked;
    if (unpacked <= HARMLESS)
        return ARCH_OK;
    uint64_t ratio = unpacked / packed;
    if (ratio <= VERY_TIGHT)
        ARCH_TRY(nn_store_reach(gzip->store, VAST / ratio));
    gzip->is_bomb = ratio > VERY_TIGHT || nn_store_size(gzip->store) >= VAST / ratio;
    return ARCH_OK;
}

static arch_status watch(nn_gzip *gzip)
{
    if (gzip->unpacked - gzip->stretch_unpacked < STRETCH)
        return ARCH_OK;
    uint64_t packed = gzip->loaded - gzip->in.z.avail_in;
    bool is_tight = packed - gzip->stretch_packed < 2 * STRETCH / TIGHT;
    gzip->stretch_packed = packed;
    gzip->stretch_unpacked = gzip->unpacked;
    return is_tight && gzip->unpacked > gzip->trusted ? look_for_bomb(gzip) : ARCH_OK;
}

static arch_status status_of(const nn_gzip *gzip, int result)
{
    const char *name = nn_store_name(gzip->store), *cause = gzip->in.z.msg;
    if (result == Z_OK || result == Z_STREAM_END)
        return ARCH_OK;
    if (result == Z_MEM_ERROR)
        return NN_OUT_OF_MEMORY();
    if (result == Z_BUF_ERROR)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is cut off: the gzip data ends early", name);
    return ARCH_FAIL(ARCH_EFORMAT, "%s: the gzip data is damaged (%s)", name,
                     cause ? cause : "no cause given");
}

arch_status nn_gzip_read(void *self, void *bytes, size_t size, size_t *got)
{
    nn_gzip *gzip = self;
    z_stream *z = &gzip->in.z;
    for (*got = 0; *got < size;) {
        if (gzip->is_bomb)
            return ARCH_FAIL(ARCH_EFORMAT,
                             "%s unpacks to hundreds of times its size and to over %d MiB, like a "
                             "gzip bomb; if it is real data, unpack it first",
                             nn_store_name(gzip->store), HARMLESS >> 20);
        if (z->avail_in == 0)
            ARCH_TRY(load(gzip, CHUNK));
        if (z->avail_in == 0 && !gzip->in.in_member)
            break;
        uInt wanted = size - *got < STRETCH ? (uInt)(size - *got) : STRETCH;
        z->next_out = (Bytef *)bytes + *got;
        z->avail_out = wanted;
        int result = inflate_some(&gzip->in);
        *got += wanted - z->avail_out;
        gzip->unpacked += wanted - z->avail_out;
        ARCH_TRY(status_of(gzip, result));
        ARCH_TRY(watch(gzip));
    }
    return ARCH_OK;
}

void nn_gzip_rewind(nn_gzip *gzip)
{
    gzip->loaded = gzip->unpacked = gzip->stretch_packed = gzip->stretch_unpacked = 0;
    gzip->in.in_member = false;
    gzip->in.z.avail_in = 0;
}

static voidpf allocate_for_zlib(voidpf unused, uInt count, uInt size)
{
    (void)unused;
    return calloc(count, size);
}

static void free_for_zlib(voidpf unused, voidpf block)
{
    (void)unused;
    free(block);
}

arch_status nn_gzip_open(nn_store *store, nn_gzip **out)
{
    *out = NULL;
    unsigned char magic[2] = {0};
    size_t got;
    ARCH_TRY(nn_store_read(store, 0, magic, sizeof magic, &got));
    if (magic[0] != 0x1f || magic[1] != 0x8b)
        return ARCH_OK;
    nn_gzip *gzip = *out = calloc(1, sizeof *gzip);
    if (!gzip)
        return NN_OUT_OF_MEMORY();
    gzip->store = store;
    gzip->capacity = nn_store_size(store) < LOOK_AHEAD ? (size_t)nn_store_size(store) : LOOK_AHEAD;
    gzip->packed = malloc(gzip->capacity);
    gzip->in.z =
        (z_stream){.next_in = gzip->packed, .zalloc = allocate_for_zlib, .zfree = free_for_zlib};
    bool ready = gzip->packed && inflateInit2(&gzip->in.z, MAX_WBITS + 16) == Z_OK;
    return ready ? ARCH_OK : NN_OUT_OF_MEMORY();
}

void nn_gzip_close(nn_gzip *gzip)
{
    if (!gzip)
        return;
    inflateEnd(&gzip->in.z);
    free(gzip->packed);
    free(gzip);
}

uint64_t nn_gzip_bound(const nn_gzip *gzip)
{
    uint64_t size = nn_store_size(gzip->store);
    return size > UINT64_MAX / TIGHTEST ? UINT64_MAX : size * TIGHTEST;
}

void nn_gzip_trust(nn_gzip *gzip, uint64_t size)
{
    gzip->trusted = size > gzip->trusted ? size : gzip->trusted;
}
