#include "nn/read/read_impl.h"

#include <stdlib.h>
#include <string.h>

enum {
    UNPACKED_IN_MEMORY = 64 << 20, /* an array up to this size is unpacked only once */
    /* Finding out how a text is written reads its start a dozen times. To start anew costs a block
     * of up to 900 kB in bzip2, so that much is unpacked only once. */
    START = 1 << 18,
    /* A live source is shown as far as it has come after so many milliseconds. If that is so many
     * bytes, nobody is waiting for the first answer. */
    PATIENCE = 100,
    PLENTY = 1 << 20
};

struct nn_source {
    nn_store *stored;
    nn_unpacker *unpacker; /* NULL for plain bytes */
    nn_store *unpacked;    /* what that yields, if it is kept */
    unsigned char *start;  /* if not, its first START bytes */
    uint64_t offset, yielded;
    unsigned sharers; /* holders other than the first */

    uint64_t pause; /* where a live source seems to end; 0 for nowhere */
    bool met_pause;
    nn_wait_hook *hook;
    void *hook_arg;
};

/* NULL while bytes come straight from the unpacker. */
static nn_store *plain_store(const nn_source *source)
{
    return source->unpacker ? source->unpacked : source->stored;
}

static arch_status find_container(nn_source *source)
{
    unsigned char head[NN_HEAD_SIZE];
    size_t size;
    ARCH_TRY(nn_source_read(source, head, sizeof head, &size));
    source->offset = 0;
    ARCH_TRY(nn_unpacker_open(source->stored, head, size, &source->unpacker));
    if (!source->unpacker)
        return ARCH_OK;
    nn_source_follow(source, NULL, NULL);
    source->start = malloc(START);
    return source->start ? ARCH_OK : NN_OUT_OF_MEMORY();
}

/* Moves the pause on, over at least one byte. */
static arch_status gather(nn_source *source)
{
    nn_store *store = source->stored;
    size_t ready = nn_store_ready(store, source->pause, -1);
    for (double deadline = 1000 * arch_time() + PATIENCE; ready > 0;) {
        source->pause += ready < PLENTY ? ready : PLENTY;
        ARCH_TRY(nn_store_reach(store, source->pause));
        if (source->pause >= PLENTY || nn_store_size(store) != UINT64_MAX) {
            source->pause = 0;
            break;
        }
        double left = ceil(deadline - 1000 * arch_time());
        ready = nn_store_ready(store, source->pause, left > 0 ? (int)left : 0);
    }
    return ARCH_OK;
}

/* The first bytes tell the container and the format. Fewer will do if they end a line. */
static arch_status gather_head(nn_source *source)
{
    for (;;) {
        ARCH_TRY(gather(source));
        if (source->pause == 0 || source->pause >= NN_HEAD_SIZE)
            return ARCH_OK;
        char head[NN_HEAD_SIZE];
        size_t size;
        ARCH_TRY(nn_store_read(source->stored, 0, head, (size_t)source->pause, &size));
        if (memchr(head, '\n', size) || memchr(head, '\r', size))
            return ARCH_OK;
    }
}

/* Takes over the store. */
static arch_status create(nn_store *stored, bool live, nn_source **out)
{
    nn_source *source = *out = calloc(1, sizeof *source);
    if (!source) {
        nn_store_close(stored);
        return NN_OUT_OF_MEMORY();
    }
    source->stored = stored;
    arch_status status = live ? gather_head(source) : ARCH_OK;
    if (status == ARCH_OK)
        status = find_container(source);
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
    return create(stored, false, source);
}

arch_status nn_source_open_live(const char *path, nn_source **source)
{
    nn_store *stored;
    ARCH_TRY(nn_store_open_unread(strcmp(path, "-") == 0 ? NULL : path, &stored));
    return create(stored, true, source);
}

arch_status nn_source_open_memory(const void *bytes, size_t size, nn_source **source)
{
    nn_store *stored;
    ARCH_TRY(nn_store_open_memory(bytes, size, &stored));
    return create(stored, false, source);
}

nn_source *nn_source_share(nn_source *source)
{
    source->sharers++;
    return source;
}

void nn_source_close(nn_source *source)
{
    if (!source || source->sharers-- > 0)
        return;
    free(source->start);
    nn_store_close(source->unpacked);
    nn_unpacker_close(source->unpacker);
    nn_store_close(source->stored);
    free(source);
}

const char *nn_source_name(const nn_source *source)
{
    return nn_store_name(source->stored);
}

const char *nn_source_container(const nn_source *source)
{
    return source->unpacker ? nn_unpacker_container(source->unpacker) : NULL;
}

uint64_t nn_source_bound(const nn_source *source)
{
    nn_store *store = plain_store(source);
    return store ? nn_store_size(store) : nn_unpacker_bound(source->unpacker);
}

bool nn_source_is_finite(const nn_source *source)
{
    return nn_store_size(source->stored) != UINT64_MAX;
}

static arch_status read_unpacking(nn_source *source, unsigned char *bytes, size_t size, size_t *got)
{
    size_t again = (size_t)(source->yielded - source->offset), fresh;
    again = again < size ? again : size;
    if (again > 0)
        memcpy(bytes, source->start + source->offset, again);
    arch_status status = nn_unpacker_read(source->unpacker, bytes + again, size - again, &fresh);
    if (source->yielded + fresh <= START)
        memcpy(source->start + source->yielded, bytes + again, fresh);
    source->yielded += fresh;
    *got = again + fresh;
    return status;
}

/* Cuts *size down to what a live source has to give. */
static arch_status limit_to_arrived(nn_source *source, size_t *size)
{
    size_t ready = (size_t)(source->pause - source->offset);
    if (source->pause > 0) {
        source->met_pause |= ready == 0;
    } else if ((ready = nn_store_ready(source->stored, source->offset, 0)) == 0) {
        ARCH_TRY(source->hook(source->hook_arg));
        ready = nn_store_ready(source->stored, source->offset, -1);
    }
    *size = ready < *size ? ready : *size;
    return ARCH_OK;
}

arch_status nn_source_read(nn_source *source, void *bytes, size_t size, size_t *got)
{
    *got = 0;
    if (size > 0 && (source->pause > 0 || source->hook))
        ARCH_TRY(limit_to_arrived(source, &size));
    arch_status status = source->start && !source->unpacked
                             ? read_unpacking(source, bytes, size, got)
                             : nn_store_read(plain_store(source), source->offset, bytes, size, got);
    source->offset += *got;
    return status;
}

static void unpack_anew(nn_source *source)
{
    nn_unpacker_rewind(source->unpacker);
    source->yielded = 0;
}

void nn_source_rewind(nn_source *source)
{
    source->offset = 0;
    if (!plain_store(source) && source->yielded > START)
        unpack_anew(source);
}

/* Packed bytes are kept all the same, since the checks for bombs and damage read them again. */
void nn_source_read_once(nn_source *source)
{
    if (plain_store(source))
        nn_store_read_once(plain_store(source));
}

static arch_status keep_unpacked(nn_source *source, uint64_t size)
{
    unpack_anew(source);
    return nn_store_open_feed(nn_source_name(source), nn_unpacker_read, source->unpacker,
                              size <= UNPACKED_IN_MEMORY ? (size_t)size : 0, &source->unpacked);
}

arch_status nn_source_expect(nn_source *source, uint64_t size, bool any_order)
{
    nn_source_rewind(source);
    if (source->unpacker && size > UNPACKED_IN_MEMORY && size <= arch_memory_limit())
        nn_unpacker_trust(source->unpacker, size);
    if (source->unpacker && (any_order || size <= UNPACKED_IN_MEMORY))
        ARCH_TRY(keep_unpacked(source, size));
    /* Asking for one byte more has the checksum verified. */
    return any_order ? nn_store_reach(plain_store(source), size + 1) : ARCH_OK;
}

arch_status nn_source_await(nn_source *source)
{
    source->offset = 0;
    source->met_pause = false;
    return gather(source);
}

bool nn_source_met_pause(const nn_source *source)
{
    return source->met_pause;
}

void nn_source_follow(nn_source *source, nn_wait_hook *hook, void *arg)
{
    source->pause = 0;
    source->met_pause = false;
    source->hook = source->unpacker ? NULL : hook;
    source->hook_arg = arg;
}

void nn_source_seek(nn_source *source, uint64_t offset)
{
    source->offset = offset;
}
