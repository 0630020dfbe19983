/* Packing bytes, for the fuzz targets and the tests of the readers. */
#include "tests/fuzz/fuzz.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>
#include <string.h>

const char *const fuzz_containers[] = {"gzip", "bzip2", "xz", "zstd", "zip", NULL};

unsigned char *fuzz_pack(const char *container, const void *bytes, size_t size, size_t *packed_size)
{
    size_t room = 2 * size + 1024;
    unsigned char *packed = malloc(room);
    struct archive *out = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    FUZZ_CHECK(packed && out && entry);
    if (strcmp(container, "zip") == 0) {
        FUZZ_CHECK(archive_write_set_format_zip(out) == ARCHIVE_OK);
    } else {
        FUZZ_CHECK(archive_write_set_format_raw(out) == ARCHIVE_OK);
        FUZZ_CHECK(archive_write_add_filter_by_name(out, container) == ARCHIVE_OK);
        FUZZ_CHECK(archive_write_set_filter_option(out, NULL, "compression-level", "1") == 0);
    }
    archive_entry_set_pathname(entry, "data");
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, (la_int64_t)size);
    FUZZ_CHECK(archive_write_open_memory(out, packed, room, packed_size) == ARCHIVE_OK);
    FUZZ_CHECK(archive_write_header(out, entry) == ARCHIVE_OK);
    FUZZ_CHECK(size == 0 || archive_write_data(out, bytes, size) == (la_ssize_t)size);
    FUZZ_CHECK(archive_write_free(out) == ARCHIVE_OK);
    archive_entry_free(entry);
    return packed;
}
