/* One pass of libarchive over a store. */
#include "nn/read/unpack/unpack_impl.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const nn_container containers[] = {
    {"gzip", "\x1F\x8B", ARCHIVE_FILTER_GZIP, archive_read_support_filter_gzip, 1032},
    {"xz", "\xFD\x37zXZ", ARCHIVE_FILTER_XZ, archive_read_support_filter_xz, 0},
    {"zstd", "\x28\xB5\x2F\xFD", ARCHIVE_FILTER_ZSTD, archive_read_support_filter_zstd, 0},
    {"zstd", "\x50\x2A\x4D\x18", ARCHIVE_FILTER_ZSTD, archive_read_support_filter_zstd, 0},
    {"bzip2", "BZh?1AY&SY", ARCHIVE_FILTER_BZIP2, archive_read_support_filter_bzip2, 0},
    {"bzip2", "BZh?\x17rE8P", ARCHIVE_FILTER_BZIP2, archive_read_support_filter_bzip2, 0},
    {"zip", "PK\3\4", ARCHIVE_FILTER_NONE, archive_read_support_format_zip_seekable, 0},
    {"zip", "PK\5\6", ARCHIVE_FILTER_NONE, archive_read_support_format_zip_seekable, 0},
};

/* In a magic, ? stands for any byte. */
const nn_container *nn_container_by_magic(const unsigned char *head, size_t size)
{
    for (size_t i = 0; i < sizeof containers / sizeof *containers; i++) {
        const unsigned char *magic = (const unsigned char *)containers[i].magic;
        size_t same = 0;
        while (same < size && magic[same] && (magic[same] == '?' || magic[same] == head[same]))
            same++;
        if (!magic[same])
            return &containers[i];
    }
    return NULL;
}

static bool is_zip(const nn_archive *archive)
{
    return archive->container->filter == ARCHIVE_FILTER_NONE;
}

static arch_status fail_damaged(const nn_archive *archive, const char *cause)
{
    return ARCH_FAIL(ARCH_EFORMAT, "%s: the %s data is damaged (%s)", nn_store_name(archive->store),
                     archive->container->name, nn_excerpt_of(cause).text);
}

/* For a call of libarchive that has failed, before which errno was 0. That also shows a failed
 * allocation inside a decompressor, which libarchive would report as damage. */
static arch_status fail(const nn_archive *archive)
{
    const char *name = nn_store_name(archive->store);
    const char *cause = archive_error_string(archive->handle);
    if (archive->failure != ARCH_OK)
        return archive->failure;
    if (errno == ENOMEM || archive_errno(archive->handle) == ENOMEM)
        return NN_OUT_OF_MEMORY();
    if (is_zip(archive) && archive_file_count(archive->handle) == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is cut off or damaged: the zip has no list of files",
                         name);
    if (archive->ran_out && !is_zip(archive))
        return ARCH_FAIL(ARCH_EFORMAT, "%s is cut off: the %s data ends early", name,
                         archive->container->name);
    return fail_damaged(archive, cause ? cause : "no cause given");
}

static la_ssize_t fetch(struct archive *handle, void *self, const void **bytes)
{
    (void)handle;
    nn_archive *archive = self;
    size_t got = 0;
    if (archive->failure == ARCH_OK)
        archive->failure =
            nn_store_read(archive->store, archive->fetched, archive->chunk, NN_ARCHIVE_CHUNK, &got);
    archive->fetched += got;
    archive->ran_out |= got == 0;
    *bytes = archive->chunk;
    return archive->failure == ARCH_OK ? (la_ssize_t)got : ARCHIVE_FATAL;
}

static la_int64_t seek(struct archive *handle, void *self, la_int64_t offset, int whence)
{
    (void)handle;
    nn_archive *archive = self;
    uint64_t size = nn_store_size(archive->store);
    uint64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? archive->fetched : size;
    if (from + (uint64_t)offset > size)
        return ARCHIVE_FATAL;
    archive->fetched = from + (uint64_t)offset;
    return (la_int64_t)archive->fetched;
}

/* Only the one filter is set, so that libarchive does not go on to unpack what that yields. */
static bool configure(nn_archive *archive)
{
    struct archive *handle = archive->handle;
    if (is_zip(archive))
        return archive_read_set_seek_callback(handle, seek) == ARCHIVE_OK;
    return archive_read_append_filter(handle, archive->container->filter) == ARCHIVE_OK &&
           archive_read_support_format_raw(handle) == ARCHIVE_OK &&
           archive_read_support_format_empty(handle) == ARCHIVE_OK;
}

arch_status nn_archive_open(nn_archive *archive)
{
    if (is_zip(archive)) /* its list of files is at its end */
        ARCH_TRY(nn_store_reach(archive->store, UINT64_MAX));
    archive->chunk = malloc(NN_ARCHIVE_CHUNK);
    archive->handle = archive_read_new();
    if (!archive->chunk || !archive->handle)
        return NN_OUT_OF_MEMORY();
    errno = 0;
    int support = archive->container->support(archive->handle);
    if (support == ARCHIVE_WARN) /* it would start a program in place of a library that it lacks */
        return ARCH_FAIL(ARCH_EFORMAT, "%s is packed with %s, which this libarchive cannot unpack",
                         nn_store_name(archive->store), archive->container->name);
    if (support != ARCHIVE_OK || !configure(archive) ||
        archive_read_open(archive->handle, archive, NULL, fetch, NULL) != ARCHIVE_OK)
        return fail(archive);
    return ARCH_OK;
}

/* A warning is about the entry's name or attributes. An end with an error is that of a filter which
 * has failed before its first byte. */
arch_status nn_archive_next_entry(nn_archive *archive, struct archive_entry **entry)
{
    bool has_failed = archive_error_string(archive->handle) && !is_zip(archive);
    int result = has_failed ? ARCHIVE_FATAL : archive_read_next_header(archive->handle, entry);
    if (result == ARCHIVE_EOF)
        *entry = NULL;
    return result >= ARCHIVE_WARN && archive->failure == ARCH_OK ? ARCH_OK : fail(archive);
}

/* libarchive stops without a word where no further member starts. Only zeros may follow. */
static arch_status check_rest(nn_archive *archive)
{
    size_t got = NN_ARCHIVE_CHUNK;
    for (uint64_t at = nn_archive_packed(archive); got == NN_ARCHIVE_CHUNK; at += got) {
        ARCH_TRY(nn_store_read(archive->store, at, archive->chunk, NN_ARCHIVE_CHUNK, &got));
        for (size_t i = 0; i < got; i++)
            if (archive->chunk[i] != 0)
                return fail_damaged(archive, "it is cut off, or other bytes follow it");
    }
    return ARCH_OK;
}

static arch_status finish(nn_archive *archive)
{
    bool whole = true;
    if (!is_zip(archive))
        ARCH_TRY(check_rest(archive));
    if (archive->checks)
        ARCH_TRY(
            nn_gzip_check_end(&archive->check, archive->store, nn_archive_packed(archive), &whole));
    archive->ended = whole;
    return whole ? ARCH_OK : fail_damaged(archive, "it is cut off, or its checksum is wrong");
}

static arch_status start(nn_archive *archive)
{
    ARCH_TRY(nn_archive_open(archive));
    for (size_t i = 0; i <= archive->entry; i++) {
        struct archive_entry *entry;
        ARCH_TRY(nn_archive_next_entry(archive, &entry));
        if (!entry)
            return finish(archive);
    }
    return ARCH_OK;
}

arch_status nn_archive_read(nn_archive *archive, const void **bytes, size_t *size)
{
    *size = 0;
    if (!archive->handle)
        ARCH_TRY(start(archive));
    while (*size == 0 && !archive->ended) {
        la_int64_t offset;
        errno = 0;
        int result = archive_read_data_block(archive->handle, bytes, size, &offset);
        if (result != ARCHIVE_OK) {
            *size = 0;
            return result == ARCHIVE_EOF ? finish(archive) : fail(archive);
        }
    }
    archive->unpacked += *size;
    if (!archive->checks || *size == 0)
        return ARCH_OK;
    return nn_gzip_check_add(&archive->check, archive->store, nn_archive_packed(archive), *bytes,
                             *size);
}

uint64_t nn_archive_packed(const nn_archive *archive)
{
    return archive->handle ? (uint64_t)archive_filter_bytes(archive->handle, -1) : 0;
}

void nn_archive_close(nn_archive *archive)
{
    archive_read_free(archive->handle);
    free(archive->chunk);
    *archive = (nn_archive){.store = archive->store,
                            .container = archive->container,
                            .entry = archive->entry,
                            .checks = archive->checks};
}
