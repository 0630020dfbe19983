#include "nn/read/source_impl.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum {
    CHUNK = 1 << 16,
    PIPE_HEAD = 1 << 20,      /* the start of a pipe stays in memory, for recognising it */
    DEFLATE_MOST = 1032,      /* deflate cannot pack tighter than this */
    BOMB_RATIO = 500,         /* sparse real data stays below; a run of one byte reaches 1,000 */
    BOMB_ALLOWANCE = 32 << 20 /* so little is harmless at any ratio */
};

struct nn_source {
    char *name;

    /* The stored bytes: the first head_size are in memory, and the rest, if any, behind fd. */
    const unsigned char *head;
    unsigned char *owned_head;
    size_t head_size;
    int fd;
    bool is_pipe, once;
    uint64_t origin; /* where they start in a file: standard input may have been read from */
    uint64_t size, offset;

    unsigned char *packed; /* input of the inflater; NULL for plain bytes */
    z_stream inflater;
    bool in_member;
    uint64_t unpacked;
};

static arch_status fail_memory(void)
{
    return ARCH_FAIL(ARCH_ENOMEM, "out of memory for reading a file");
}

static arch_status fail_read(const nn_source *source)
{
    return ARCH_FAIL(ARCH_EIO, "cannot read %s: %s", source->name, strerror(errno));
}

static arch_status read_descriptor(nn_source *source, unsigned char *bytes, size_t size,
                                   size_t *got)
{
    for (*got = 0; *got < size;) {
        off_t at = (off_t)(source->origin + source->offset + *got);
        ssize_t count = source->is_pipe ? read(source->fd, bytes + *got, size - *got)
                                        : pread(source->fd, bytes + *got, size - *got, at);
        if (count == 0)
            break;
        if (count > 0)
            *got += (size_t)count;
        else if (errno != EINTR)
            return fail_read(source);
    }
    return ARCH_OK;
}

/* Reads the bytes as they are stored. */
static arch_status read_stored(nn_source *source, void *bytes, size_t size, size_t *got)
{
    size_t from_head = 0, from_file = 0;
    if (source->offset < source->head_size) {
        from_head = source->head_size - source->offset;
        from_head = from_head < size ? from_head : size;
        memcpy(bytes, source->head + source->offset, from_head);
        source->offset += from_head;
    }
    arch_status status = ARCH_OK;
    if (source->fd >= 0)
        status = read_descriptor(source, (unsigned char *)bytes + from_head, size - from_head,
                                 &from_file);
    source->offset += from_file;
    *got = from_head + from_file;
    return status;
}

static bool write_all(int fd, const unsigned char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t count = write(fd, bytes, size);
        if (count < 0 && errno != EINTR)
            return false;
        if (count > 0) {
            bytes += count;
            size -= (size_t)count;
        }
    }
    return true;
}

typedef arch_status reading(nn_source *source, void *bytes, size_t size, size_t *got);

/* Copies all that `next` yields to a nameless file, which becomes the stored bytes. */
static arch_status spool(nn_source *source, reading *next)
{
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/nn-XXXXXX", folder);
    int fd = mkstemp(path);
    bool written = fd >= 0 && unlink(path) == 0;

    arch_status status = ARCH_OK;
    unsigned char chunk[CHUNK / 4];
    uint64_t size = 0;
    for (size_t got = 1; written && got > 0 && status == ARCH_OK; size += got) {
        status = next(source, chunk, sizeof chunk, &got);
        written = status != ARCH_OK || write_all(fd, chunk, got);
    }
    if (!written)
        status = ARCH_FAIL(ARCH_EIO, "cannot keep a copy of %s in %s (TMPDIR): %s", source->name,
                           folder, strerror(errno));
    int unused = status == ARCH_OK ? source->fd : fd;
    if (unused >= 0)
        close(unused);
    if (status != ARCH_OK)
        return status;
    source->fd = fd;
    source->is_pipe = false;
    source->head_size = 0;
    source->origin = 0;
    source->size = size;
    return ARCH_OK;
}

/* As read_stored, but never consumes what a pipe could not give again. */
static arch_status read_repeatably(nn_source *source, void *bytes, size_t size, size_t *got)
{
    *got = 0;
    if (source->is_pipe && !source->once && source->offset + size > source->head_size) {
        uint64_t offset = source->offset;
        source->offset = 0;
        arch_status status = spool(source, read_stored);
        if (status != ARCH_OK)
            return status;
        source->offset = offset;
    }
    return read_stored(source, bytes, size, got);
}

static arch_status inflate_some(nn_source *source)
{
    z_stream *z = &source->inflater;
    if (!source->in_member) {
        if (*z->next_in == 0) { /* padding after a member, as tapes leave */
            z->next_in++;
            z->avail_in--;
            return ARCH_OK;
        }
        inflateReset(z);
    }
    uInt room = z->avail_out;
    int result = inflate(z, Z_NO_FLUSH);
    source->in_member = result != Z_STREAM_END;
    source->unpacked += room - z->avail_out;
    if (result == Z_MEM_ERROR)
        return fail_memory();
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
        return ARCH_FAIL(ARCH_EFORMAT, "%s: the gzip data is damaged (%s)", source->name,
                         z->msg ? z->msg : "no cause given");
    if (result == Z_BUF_ERROR)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is cut off: the gzip data ends early", source->name);
    if (source->unpacked > BOMB_ALLOWANCE &&
        source->unpacked / BOMB_RATIO > source->offset - z->avail_in)
        return ARCH_FAIL(ARCH_EFORMAT,
                         "%s unpacks to over %d times its size, like a gzip bomb; "
                         "if it is real data, unpack it first",
                         source->name, BOMB_RATIO);
    return ARCH_OK;
}

static arch_status read_packed(nn_source *source, unsigned char *bytes, size_t size, size_t *got)
{
    z_stream *z = &source->inflater;
    arch_status status = ARCH_OK;
    for (*got = 0; *got < size && status == ARCH_OK;) {
        if (z->avail_in == 0) {
            size_t count;
            status = read_repeatably(source, source->packed, CHUNK, &count);
            if (status != ARCH_OK || (count == 0 && !source->in_member))
                break;
            z->next_in = source->packed;
            z->avail_in = (uInt)count;
        }
        z->next_out = bytes + *got;
        z->avail_out = size - *got < PIPE_HEAD ? (uInt)(size - *got) : PIPE_HEAD;
        status = inflate_some(source);
        *got = (size_t)(z->next_out - bytes);
    }
    return status;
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

static arch_status recognise_gzip(nn_source *source)
{
    unsigned char magic[2] = {0};
    size_t got;
    arch_status status = read_stored(source, magic, sizeof magic, &got);
    source->offset = 0;
    if (status != ARCH_OK || magic[0] != 0x1f || magic[1] != 0x8b)
        return status;
    source->inflater.zalloc = allocate_for_zlib;
    source->inflater.zfree = free_for_zlib;
    source->packed = malloc(CHUNK);
    if (!source->packed || inflateInit2(&source->inflater, MAX_WBITS + 16) != Z_OK)
        return fail_memory();
    return ARCH_OK;
}

static void stop_unpacking(nn_source *source)
{
    if (source->packed)
        inflateEnd(&source->inflater);
    free(source->packed);
    source->packed = NULL;
}

static arch_status read_pipe_head(nn_source *source)
{
    source->is_pipe = true;
    source->head = source->owned_head = malloc(PIPE_HEAD);
    if (!source->head)
        return fail_memory();
    arch_status status = read_descriptor(source, source->owned_head, PIPE_HEAD, &source->head_size);
    source->size = UINT64_MAX;
    if (source->head_size < PIPE_HEAD) {
        close(source->fd);
        source->fd = -1;
        source->is_pipe = false;
        source->size = source->head_size;
    }
    return status;
}

static arch_status attach(nn_source *source, const char *path)
{
    source->fd = path ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat about;
    if (source->fd < 0 || fstat(source->fd, &about) != 0)
        return ARCH_FAIL(ARCH_EIO, "cannot open %s: %s", source->name, strerror(errno));
    off_t origin = S_ISREG(about.st_mode) ? lseek(source->fd, 0, SEEK_CUR) : -1;
    if (origin < 0 || origin >= about.st_size)
        return read_pipe_head(source);
    source->origin = (uint64_t)origin;
    source->size = (uint64_t)(about.st_size - origin);
    return ARCH_OK;
}

static nn_source *create(const char *name)
{
    nn_source *source = calloc(1, sizeof *source);
    if (!source)
        return NULL;
    source->fd = -1;
    source->name = strdup(name);
    if (source->name)
        return source;
    free(source);
    return NULL;
}

static arch_status finish_opening(nn_source **source, arch_status status)
{
    if (status == ARCH_OK)
        status = recognise_gzip(*source);
    if (status != ARCH_OK) {
        nn_source_close(*source);
        *source = NULL;
    }
    return status;
}

arch_status nn_source_open(const char *path, nn_source **source)
{
    bool is_stdin = strcmp(path, "-") == 0;
    *source = create(is_stdin ? "standard input" : path);
    if (!*source)
        return fail_memory();
    return finish_opening(source, attach(*source, is_stdin ? NULL : path));
}

arch_status nn_source_open_memory(const void *bytes, size_t size, nn_source **source)
{
    *source = create("the data");
    if (!*source)
        return fail_memory();
    (*source)->head = bytes;
    (*source)->size = (*source)->head_size = size;
    return finish_opening(source, ARCH_OK);
}

void nn_source_close(nn_source *source)
{
    if (!source)
        return;
    stop_unpacking(source);
    if (source->fd >= 0)
        close(source->fd);
    free(source->owned_head);
    free(source->name);
    free(source);
}

const char *nn_source_name(const nn_source *source)
{
    return source->name;
}

bool nn_source_is_gzip(const nn_source *source)
{
    return source->packed != NULL;
}

uint64_t nn_source_bound(const nn_source *source)
{
    if (!source->packed)
        return source->size;
    return source->size > UINT64_MAX / DEFLATE_MOST ? UINT64_MAX : source->size * DEFLATE_MOST;
}

arch_status nn_source_read(nn_source *source, void *bytes, size_t size, size_t *got)
{
    return source->packed ? read_packed(source, bytes, size, got)
                          : read_repeatably(source, bytes, size, got);
}

arch_status nn_source_rewind(nn_source *source)
{
    if (source->is_pipe && source->offset > source->head_size)
        return ARCH_FAIL(ARCH_EIO, "cannot read %s a second time", source->name);
    source->offset = 0;
    source->unpacked = 0;
    source->in_member = false;
    source->inflater.avail_in = 0;
    return ARCH_OK;
}

void nn_source_read_once(nn_source *source)
{
    source->once = true;
}

arch_status nn_source_seek(nn_source *source, uint64_t offset)
{
    if (source->packed || source->is_pipe) {
        arch_status status = nn_source_rewind(source);
        source->once = true; /* one copy is enough */
        if (status == ARCH_OK)
            status = spool(source, nn_source_read);
        if (status != ARCH_OK)
            return status;
        stop_unpacking(source);
    }
    source->offset = offset;
    return ARCH_OK;
}
