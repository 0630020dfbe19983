/* From a file to lines of text. Bytes come from a source, which may unpack them, and a decoder
 * turns them into UTF-8. */
#ifndef NN_READ_LINES_IMPL_H
#define NN_READ_LINES_IMPL_H

#include "nn/base/base_impl.h"
#include "nn/base/text_impl.h"
#include "nn/read/reader.h"

#include <iconv.h>

/* ---- Source ---- */

/* A source is the bytes of a file, a pipe or a block of memory, unpacked if they are packed. */

typedef struct nn_source nn_source;

/* The path "-" is standard input. */
arch_status nn_source_open(const char *path, nn_source **source);
arch_status nn_source_open_memory(const void *bytes, size_t size, nn_source **source);
void nn_source_close(nn_source *source);

/* What messages call it. */
const char *nn_source_name(const nn_source *source);

/* What it is packed with, such as "gzip"; NULL for plain bytes. */
const char *nn_source_container(const nn_source *source);

/* The most bytes that it can yield: exact for a plain file, UINT64_MAX for a long pipe. */
uint64_t nn_source_bound(const nn_source *source);

/* Whether it is a file, or a pipe that has ended. */
bool nn_source_is_finite(const nn_source *source);

/* Reads size bytes, or fewer at the end. A live source may yield fewer before that. */
arch_status nn_source_read(nn_source *source, void *bytes, size_t size, size_t *got);

/* Goes back to the start. For that a long pipe is copied to a temporary file, unless
 * nn_source_read_once has promised that there will be no going back. */
void nn_source_rewind(nn_source *source);
void nn_source_read_once(nn_source *source);

/* Tells the size that a header declares, and goes back to the start. With any_order, so many bytes
 * are fetched now, which makes the bound exact if there are fewer and allows nn_source_seek. */
arch_status nn_source_expect(nn_source *source, uint64_t size, bool any_order);
void nn_source_seek(nn_source *source, uint64_t offset);

/* A live source is a pipe whose writer may wait for an answer before it goes on. While a reader is
 * opened on it, it seems to end where the writer has paused; afterwards, reads yield what has come.
 * A file, a packed or binary source, or a pipe that does not pause is read as usual. */

typedef arch_status nn_wait_hook(void *arg);

arch_status nn_source_open_live(const char *path, nn_source **source);

/* Adds a holder, who will close it too. */
nn_source *nn_source_share(nn_source *source);

/* Waits for more bytes than it has shown so far, and goes back to the start. */
arch_status nn_source_await(nn_source *source);

/* Whether the last reads have met a pause, and not the real end. */
bool nn_source_met_pause(const nn_source *source);

/* Lets reads go past the pause. With a hook, they yield what has come, and call it before they wait
 * for more. Without one, the source is live no longer. */
void nn_source_follow(nn_source *source, nn_wait_hook *hook, void *arg);

/* ---- Unpacking ---- */

/* Unpacking gzip, bzip2, xz, zstd or a zip of one file, with a watch for bombs. */

typedef struct nn_unpacker nn_unpacker;

/* The name of the container that these first bytes show, or NULL. */
const char *nn_container_name(const unsigned char *head, size_t size);

/* Leaves NULL if the first bytes of the store, which must outlive it, show no container.
 * nn_unpacker_close follows, also after a failure. */
arch_status nn_unpacker_open(nn_store *store, const unsigned char *head, size_t size,
                             nn_unpacker **out);
void nn_unpacker_close(nn_unpacker *self);

const char *nn_unpacker_container(const nn_unpacker *self);

/* The most bytes that it can yield; UINT64_MAX if nothing tells. */
uint64_t nn_unpacker_bound(const nn_unpacker *self);

/* Says that the first size bytes are no bomb, however tightly they are packed. */
void nn_unpacker_trust(nn_unpacker *self, uint64_t size);

/* Takes an nn_unpacker. */
nn_feed nn_unpacker_read;

void nn_unpacker_rewind(nn_unpacker *self);

/* ---- Decoding ---- */

/* The bytes of a source as UTF-8. */
typedef struct {
    nn_excerpt name; /* of their encoding */
    bool is_utf8;

    nn_source *source;
    unsigned mark_size; /* of the byte-order mark */
    iconv_t converter;
    char *raw;
    size_t waiting; /* bytes there that have been read, but are not yet text */
    bool has_converter, ended, was_full;
    bool misfit; /* the first of the waiting bytes is not of the encoding */
} nn_decoder;

/* The encoding is the one that a byte-order mark declares, or else the one named, or else UTF-8.
 * Refuses a source that does not hold text. nn_decoder_release follows, also after a failure. */
arch_status nn_decoder_init(nn_decoder *decoder, nn_source *source, const char *encoding);
void nn_decoder_release(nn_decoder *decoder);

/* Goes to the start of the text, as the first read needs. */
arch_status nn_decoder_rewind(nn_decoder *decoder);

/* Yields some text, or none at the end. All that precedes a fault is yielded before a call fails,
 * so that the caller can tell which line it is in. */
arch_status nn_decoder_read(nn_decoder *decoder, size_t line, char *text, size_t room,
                            size_t *size);

/* ---- Lines ---- */

/* The lines of a source in UTF-8, whatever their ends. */

typedef struct {
    /* The current line, which ends in a NUL and which the caller may overwrite; NULL at the end. */
    char *text;
    size_t size;
    size_t number; /* from 1 */

    nn_source *source;
    nn_decoder decoder;
    size_t skip;
    char *buffer;
    size_t capacity, next, filled;
    size_t last_number; /* of the lines that nn_lines_extend has joined */
    bool after_cr, drained;
} nn_lines;

/* Prepares to read the source in the options' encoding, below the lines that they skip. Refuses one
 * that does not hold text. nn_lines_release follows, also after a failure. */
arch_status nn_lines_init(nn_lines *lines, nn_source *source, const nn_reader_options *options);
void nn_lines_release(nn_lines *lines);

arch_status nn_lines_rewind(nn_lines *lines);
arch_status nn_lines_next(nn_lines *lines);

/* The same when no line after number `used` has held data. Refuses an absurd run of those. */
arch_status nn_lines_next_since(nn_lines *lines, size_t used);

/* Appends a line feed and the next line to the current one, which may move. The text is NULL at the
 * end, or once absurdly many lines have been joined. */
arch_status nn_lines_extend(nn_lines *lines);

/* As nn_lines_next, past blank lines and comments that start with '#'. */
arch_status nn_lines_next_with_content(nn_lines *lines);

static inline bool nn_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline char *nn_skip_blanks(char *text)
{
    while (nn_is_blank(*text))
        text++;
    return text;
}

#endif
