/* Verifies gzip, whose checksums libarchive passes over.
 *
 * A gzip file is a series of members, each of which ends in the CRC and the length of its content.
 * libarchive joins them without telling where. So any eight bytes before a member's magic are tried
 * as a trailer, and count as one if they agree with the content. Damage leaves a member that no
 * trailer agrees with, not even the last. */
#include "nn/read/unpack/unpack_impl.h"

#include <string.h>
#include <zlib.h>

enum { TRAILER = 8, MAGIC = 3, WINDOW = 1 << 14 };

typedef struct {
    const unsigned char *bytes;
    size_t size;
} content;

static uint32_t little_endian(const unsigned char *bytes)
{
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* If the trailer ends the current member within the content, moves on to the next member. */
static void try_trailer(nn_gzip_check *check, const unsigned char *trailer, content *rest)
{
    uint32_t lacking = little_endian(trailer + 4) - check->length;
    if (lacking > rest->size || crc32(check->crc, rest->bytes, lacking) != little_endian(trailer))
        return;
    check->crc = check->length = 0;
    *rest = (content){rest->bytes + lacking, rest->size - lacking};
}

arch_status nn_gzip_check_add(nn_gzip_check *check, nn_store *store, uint64_t packed,
                              const unsigned char *bytes, size_t size)
{
    content rest = {bytes, size};
    unsigned char window[WINDOW + TRAILER + MAGIC];
    while (check->searched + TRAILER <= packed) {
        uint64_t left = packed - TRAILER - check->searched + 1;
        size_t got, trailers = left < WINDOW ? (size_t)left : WINDOW;
        ARCH_TRY(
            nn_store_read(store, check->searched, window, trailers - 1 + TRAILER + MAGIC, &got));
        for (size_t at = TRAILER; at + MAGIC <= got; at++) {
            const unsigned char *magic = memchr(window + at, 0x1F, got - MAGIC + 1 - at);
            if (!magic)
                break;
            if (magic[1] == 0x8B && magic[2] == 8)
                try_trailer(check, magic - TRAILER, &rest);
            at = (size_t)(magic - window);
        }
        check->searched += trailers;
    }
    check->crc = (uint32_t)crc32_z(check->crc, rest.bytes, rest.size);
    check->length += (uint32_t)rest.size;
    return ARCH_OK;
}

arch_status nn_gzip_check_end(nn_gzip_check *check, nn_store *store, uint64_t packed, bool *whole)
{
    unsigned char trailer[TRAILER] = {0};
    size_t got = 0;
    ARCH_TRY(nn_gzip_check_add(check, store, packed, trailer, 0));
    if (packed >= 20) /* the smallest member */
        ARCH_TRY(nn_store_read(store, packed - TRAILER, trailer, TRAILER, &got));
    *whole = got == TRAILER && little_endian(trailer) == check->crc &&
             little_endian(trailer + 4) == check->length;
    return ARCH_OK;
}
