/* Inside the unpacker: one pass of libarchive over a store, and the checks that it leaves out. */
#ifndef NN_READ_UNPACK_UNPACK_IMPL_H
#define NN_READ_UNPACK_UNPACK_IMPL_H

#include "nn/read/read_impl.h"

#include <archive.h>

/* ---- Containers ---- */

typedef struct {
    const char *name, *magic;
    int filter; /* libarchive's code for it; ARCHIVE_FILTER_NONE for zip, which is a format */
    int (*support)(struct archive *handle);
    unsigned tightest; /* the highest ratio that it can reach; 0 if there is none to speak of */
} nn_container;

/* The container that these first bytes show, or NULL. */
const nn_container *nn_container_by_magic(const unsigned char *head, size_t size);

/* ---- The checksums of gzip ---- */

/* Starts as all zeros. */
typedef struct {
    uint32_t crc, length; /* of the current member so far; the length wraps, as in its trailer */
    uint64_t searched;    /* the packed bytes in which members have been looked for */
} nn_gzip_check;

/* Takes in the next unpacked bytes, for which the store was read up to the offset `packed`. */
arch_status nn_gzip_check_add(nn_gzip_check *check, nn_store *store, uint64_t packed,
                              const unsigned char *bytes, size_t size);

/* Whether all members were whole, once the last has ended at that offset. */
arch_status nn_gzip_check_end(nn_gzip_check *check, nn_store *store, uint64_t packed, bool *whole);

/* ---- Archives ---- */

enum { NN_ARCHIVE_CHUNK = 1 << 16 };

/* One pass from the start. The caller sets the first four members, and zeroes the others. */
typedef struct {
    nn_store *store;
    const nn_container *container;
    size_t entry; /* of a zip, the number of the one to read */
    bool checks;  /* verify the checksums of gzip */

    uint64_t unpacked; /* bytes so far */
    bool ended;

    struct archive *handle;
    unsigned char *chunk;
    uint64_t fetched;    /* the offset of the next chunk */
    bool ran_out;        /* libarchive has asked for more than there is */
    arch_status failure; /* of the store, while libarchive was reading it */
    nn_gzip_check check;
} nn_archive;

/* Stops before the first entry. nn_archive_close follows, also after a failure. */
arch_status nn_archive_open(nn_archive *archive);

/* Moves on to the next entry, which is NULL after the last. */
arch_status nn_archive_next_entry(nn_archive *archive, struct archive_entry **entry);

/* Points at the next unpacked bytes, of which there are none at the end. Opens the archive and
 * finds its entry if need be. */
arch_status nn_archive_read(nn_archive *archive, const void **bytes, size_t *size);

/* How far into the store the unpacking has come. */
uint64_t nn_archive_packed(const nn_archive *archive);

/* Ends the pass, so that the next read starts another. */
void nn_archive_close(nn_archive *archive);

/* Sets the entry of a closed zip to its one file, and refuses one with none or several. *size is
 * what the zip declares for that file, or UINT64_MAX. */
arch_status nn_zip_choose(nn_archive *archive, uint64_t *size);

#endif
