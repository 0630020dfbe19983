#include "nn/base/base_impl.h"

#include "nn/base/text_impl.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_HEAD = 1 << 20, COPY_CHUNK = 1 << 15 };

struct nn_store {
    uint64_t size;

    /* The first `kept` bytes: up to head_size of them in memory, and the others in a file. */
    uint64_t kept;
    const unsigned char *head;
    unsigned char *owned_head;
    size_t head_size;
    int file;
    uint64_t origin; /* where they start in the file: standard input may have been read from */

    nn_feed *feed;
    void *feeder;
    uint64_t fed; /* more than is kept once the store has passed bytes straight on */
    bool once;
    int pipe;

    char name[];
};

/* A negative offset reads on from where the descriptor stands. */
static arch_status read_fully(const nn_store *store, int fd, off_t offset, unsigned char *bytes,
                              size_t size, size_t *got)
{
    for (*got = 0; *got < size;) {
        ssize_t count = offset < 0 ? read(fd, bytes + *got, size - *got)
                                   : pread(fd, bytes + *got, size - *got, offset + (off_t)*got);
        if (count == 0)
            break;
        if (count > 0)
            *got += (size_t)count;
        else if (errno != EINTR)
            return ARCH_FAIL(ARCH_EIO, "cannot read %s: %s", store->name, strerror(errno));
    }
    return ARCH_OK;
}

static bool write_fully(int fd, const unsigned char *bytes, size_t size)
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

static arch_status take_from_feed(nn_store *store, void *bytes, size_t size, size_t *got)
{
    arch_status status = store->feed(store->feeder, bytes, size, got);
    store->fed += *got;
    if (status == ARCH_OK && *got < size)
        store->size = store->fed;
    return status;
}

static arch_status keep_in_memory(nn_store *store, uint64_t wanted)
{
    size_t got, size = nn_least(wanted, store->head_size - store->kept);
    arch_status status = take_from_feed(store, store->owned_head + store->kept, size, &got);
    store->kept += got;
    return status;
}

static arch_status keep_in_file(nn_store *store, uint64_t wanted)
{
    unsigned char chunk[COPY_CHUNK];
    size_t got;
    ARCH_TRY(take_from_feed(store, chunk, nn_least(wanted, sizeof chunk), &got));
    if (got == 0)
        return ARCH_OK;
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    if (store->file < 0) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/nn-XXXXXX", folder);
        if ((store->file = mkostemp(path, O_CLOEXEC)) >= 0)
            unlink(path);
    }
    if (store->file < 0 || !write_fully(store->file, chunk, got))
        return ARCH_FAIL(ARCH_EIO, "cannot keep a copy of %s in %s (TMPDIR): %s", store->name,
                         folder, strerror(errno));
    store->kept += got;
    return ARCH_OK;
}

static bool has_more_to_feed(const nn_store *store)
{
    return store->size == UINT64_MAX;
}

arch_status nn_store_reach(nn_store *store, uint64_t size)
{
    while (has_more_to_feed(store) && store->fed == store->kept && store->kept < size)
        ARCH_TRY(store->kept < store->head_size ? keep_in_memory(store, size - store->kept)
                                                : keep_in_file(store, size - store->kept));
    return ARCH_OK;
}

static arch_status read_kept(const nn_store *store, uint64_t offset, unsigned char *bytes,
                             size_t size, size_t *got)
{
    size = offset < store->kept ? nn_least(store->kept - offset, size) : 0;
    size_t from_head = offset < store->head_size ? nn_least(store->head_size - offset, size) : 0;
    if (from_head > 0)
        memcpy(bytes, store->head + offset, from_head);
    off_t in_file = (off_t)(store->origin + offset + from_head - store->head_size);
    arch_status status =
        read_fully(store, store->file, in_file, bytes + from_head, size - from_head, got);
    *got += from_head;
    return status;
}

arch_status nn_store_read(nn_store *store, uint64_t offset, void *bytes, size_t size, size_t *got)
{
    *got = 0;
    if (store->fed > store->kept && offset != store->fed)
        return ARCH_FAIL(ARCH_EIO, "cannot read %s a second time", store->name);
    if (!store->once)
        ARCH_TRY(nn_store_reach(store, offset + size));
    ARCH_TRY(read_kept(store, offset, bytes, size, got));
    size_t passed_on = 0;
    if (*got < size && has_more_to_feed(store))
        ARCH_TRY(take_from_feed(store, (unsigned char *)bytes + *got, size - *got, &passed_on));
    *got += passed_on;
    return ARCH_OK;
}

size_t nn_store_ready(const nn_store *store, uint64_t offset, int milliseconds)
{
    if (store->pipe < 0 || !has_more_to_feed(store))
        return SIZE_MAX;
    if (offset < store->kept)
        return nn_least(store->kept - offset, SIZE_MAX);
    struct pollfd pipe = {.fd = store->pipe, .events = POLLIN};
    int events, count = 0;
    do
        events = poll(&pipe, 1, milliseconds);
    while (events < 0 && errno == EINTR);
    if (events == 0)
        return 0;
    /* An event without bytes is the end, or an error that the read will report. */
    return ioctl(store->pipe, FIONREAD, &count) == 0 && count > 0 ? (size_t)count : SIZE_MAX;
}

static arch_status create(const char *name, nn_store **out)
{
    size_t size = strlen(name) + 1;
    *out = malloc(sizeof **out + size);
    if (!*out)
        return NN_OUT_OF_MEMORY();
    **out = (nn_store){.file = -1, .pipe = -1};
    memcpy((*out)->name, name, size);
    return ARCH_OK;
}

static arch_status close_on_failure(arch_status status, nn_store **store)
{
    if (status != ARCH_OK) {
        nn_store_close(*store);
        *store = NULL;
    }
    return status;
}

static arch_status attach_feed(nn_store *store, nn_feed *feed, void *self, size_t in_memory)
{
    store->feed = feed;
    store->feeder = self;
    store->size = UINT64_MAX;
    store->head_size = in_memory;
    store->head = store->owned_head = malloc(in_memory + 1);
    return store->head ? ARCH_OK : NN_OUT_OF_MEMORY();
}

static arch_status read_pipe(void *self, void *bytes, size_t size, size_t *got)
{
    const nn_store *store = self;
    return read_fully(store, store->pipe, -1, bytes, size, got);
}

/* A file that tells no size, such as one in /proc, is read as a pipe. */
static arch_status attach_file(nn_store *store, const char *path)
{
    store->file = path ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat about;
    if (store->file < 0 || fstat(store->file, &about) != 0)
        return ARCH_FAIL(ARCH_EIO, "cannot open %s: %s", store->name, strerror(errno));
    off_t origin = S_ISREG(about.st_mode) ? lseek(store->file, 0, SEEK_CUR) : -1;
    if (origin >= 0 && origin < about.st_size) {
        store->origin = (uint64_t)origin;
        store->kept = store->size = (uint64_t)(about.st_size - origin);
        return ARCH_OK;
    }
    store->pipe = store->file;
    store->file = -1;
    return attach_feed(store, read_pipe, store, PIPE_HEAD);
}

arch_status nn_store_open_unread(const char *path, nn_store **store)
{
    ARCH_TRY(create(path ? path : "standard input", store));
    return close_on_failure(attach_file(*store, path), store);
}

arch_status nn_store_open(const char *path, nn_store **store)
{
    ARCH_TRY(nn_store_open_unread(path, store));
    return close_on_failure(nn_store_reach(*store, PIPE_HEAD), store);
}

arch_status nn_store_open_memory(const void *bytes, size_t size, nn_store **store)
{
    ARCH_TRY(create("the data", store));
    (*store)->head = bytes;
    (*store)->size = (*store)->kept = (*store)->head_size = size;
    return ARCH_OK;
}

arch_status nn_store_open_feed(const char *name, nn_feed *feed, void *self, size_t in_memory,
                               nn_store **store)
{
    ARCH_TRY(create(name, store));
    return close_on_failure(attach_feed(*store, feed, self, in_memory), store);
}

void nn_store_close(nn_store *store)
{
    if (!store)
        return;
    if (store->file >= 0)
        close(store->file);
    if (store->pipe >= 0)
        close(store->pipe);
    free(store->owned_head);
    free(store);
}

const char *nn_store_name(const nn_store *store)
{
    return store->name;
}

uint64_t nn_store_size(const nn_store *store)
{
    return store->size;
}

void nn_store_read_once(nn_store *store)
{
    store->once = true;
}
