/* Turns the bytes of a source into UTF-8, with iconv. */
#include "nn/read/read_impl.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum {
    HEAD = 512, /* enough to tell a file that is no text */
    RAW_CHUNK = 1 << 14
};

static const char UTF_8[] = "UTF-8";

static const struct {
    const char *bytes;
    unsigned size;
    const char *name, *iconv_name;
} marks[] = {
    {"\xFF\xFE\0\0", 4, "UTF-32", "UTF-32LE"}, {"\0\0\xFE\xFF", 4, "UTF-32", "UTF-32BE"},
    {"\xFF\xFE", 2, "UTF-16", "UTF-16LE"},     {"\xFE\xFF", 2, "UTF-16", "UTF-16BE"},
    {"\xEF\xBB\xBF", 3, UTF_8, UTF_8},
};

static arch_status open_converter(nn_decoder *decoder, const char *from)
{
    errno = 0;
    decoder->converter = iconv_open(UTF_8, from);
    decoder->has_converter = decoder->converter != (iconv_t)-1; // NOLINT(performance-no-int-to-ptr)
    if (decoder->has_converter)
        return ARCH_OK;
    if (errno == ENOMEM)
        return NN_OUT_OF_MEMORY();
    return ARCH_FAIL(ARCH_EINVAL, "there is no encoding '%s' here; 'iconv -l' lists the names",
                     nn_excerpt_of(from).text);
}

/* ---- UTF-8, which is only checked: iconv would take longer than all of the parsing ---- */

static bool is_ascii(const char *bytes, size_t words)
{
    uint64_t all = 0, word;
#pragma GCC unroll 16
    for (size_t i = 0; i < words; i++) {
        memcpy(&word, bytes + i * sizeof word, sizeof word);
        all |= word;
    }
    return (all & 0x8080808080808080) == 0;
}

static char *skip_ascii(char *at, const char *end)
{
    while (end - at >= 128 && is_ascii(at, 16))
        at += 128;
    while (end - at >= 8 && is_ascii(at, 1))
        at += 8;
    while (at < end && !(*at & 0x80))
        at++;
    return at;
}

/* Whether the last bytes that have come could be the start of a character. */
static bool may_go_on(const char *at, const char *end)
{
    if (end - at >= 4)
        return false;
    while (at < end && *at & 0x80)
        at++;
    return at == end;
}

/* Returns the first character that is invalid or incomplete, or the end. */
static char *skip_utf8(char *at, const char *end)
{
    while ((at = skip_ascii(at, end)) < end) {
        utf8proc_int32_t code;
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)at, end - at, &code);
        if (size < 0)
            break;
        at += size;
    }
    return at;
}

static arch_status read_utf8(nn_decoder *decoder, char *text, size_t room, size_t *size)
{
    size_t got;
    memcpy(text, decoder->raw, decoder->waiting);
    ARCH_TRY(
        nn_source_read(decoder->source, text + decoder->waiting, room - decoder->waiting, &got));
    decoder->ended = got == 0;
    const char *end = text + decoder->waiting + got, *at = skip_utf8(text, end);
    *size = (size_t)(at - text);
    decoder->misfit = !may_go_on(at, end);
    decoder->waiting = decoder->misfit ? 1 : (size_t)(end - at);
    memcpy(decoder->raw, at, decoder->waiting);
    return ARCH_OK;
}

/* ---- Other encodings ---- */

static arch_status read_other(nn_decoder *decoder, char *text, size_t room, size_t *size)
{
    size_t got = 0;
    if (!decoder->was_full) {
        ARCH_TRY(nn_source_read(decoder->source, decoder->raw + decoder->waiting,
                                RAW_CHUNK - decoder->waiting, &got));
        decoder->ended = got == 0;
    }
    decoder->waiting += got;
    char *from = decoder->raw, *to = text;
    /* Without input, iconv gives up the letter that it holds in case an accent follows. */
    char **input = decoder->ended ? NULL : &from;
    bool stopped = iconv(decoder->converter, input, &decoder->waiting, &to, &room) == (size_t)-1;
    decoder->was_full = stopped && errno == E2BIG;
    decoder->misfit = stopped && errno == EILSEQ;
    memmove(decoder->raw, from, decoder->waiting);
    *size = (size_t)(to - text);
    return ARCH_OK;
}

/* ---- Either ---- */

arch_status nn_decoder_read(nn_decoder *decoder, size_t line, char *text, size_t room, size_t *size)
{
    const char *file = nn_source_name(decoder->source);
    for (*size = 0; *size == 0 && !decoder->misfit && !decoder->ended;)
        ARCH_TRY((decoder->is_utf8 ? read_utf8 : read_other)(decoder, text, room, size));
    bool is_paused = !decoder->misfit && nn_source_met_pause(decoder->source);
    if (*size > 0 || decoder->waiting == 0 || is_paused)
        return ARCH_OK;
    /* A byte-order mark outranks the option. */
    nn_remedy remedy = decoder->mark_size ? NN_NO_REMEDY : NN_REMEDY(NN_REMEDY_ENCODING);
    if (!decoder->misfit)
        return NN_FAIL(ARCH_EFORMAT, remedy, "%s, line %zu: the text ends inside a %s character",
                       file, line, decoder->name.text);
    return NN_FAIL(ARCH_EFORMAT, remedy, "%s, line %zu: the byte 0x%02X is not %s here%s", file,
                   line, (unsigned char)*decoder->raw, decoder->name.text,
                   decoder->mark_size ? ", which the file's byte-order mark declares" : "");
}

arch_status nn_decoder_rewind(nn_decoder *decoder)
{
    decoder->waiting = 0;
    decoder->misfit = decoder->ended = decoder->was_full = false;
    if (decoder->has_converter)
        iconv(decoder->converter, NULL, NULL, NULL, NULL);
    size_t got;
    nn_source_rewind(decoder->source);
    return nn_source_read(decoder->source, decoder->raw, decoder->mark_size, &got);
}

/* Control characters are valid UTF-8, and so are the zeros of UTF-16 without its mark. */
static arch_status require_text(const char *file, const unsigned char *head, size_t size)
{
    size_t zeros = 0, runs = 0, controls = 0;
    for (size_t i = 0; i < size; i++) {
        zeros += head[i] == 0;
        runs += head[i] == 0 && (i == 0 || head[i - 1] != 0);
        controls += head[i] > 0 && head[i] < 0x1A && (head[i] < '\t' || head[i] > '\r');
    }
    if (controls <= size / 32 && runs <= 1 + size / 16 && zeros <= size - size / 4)
        return ARCH_OK;
    return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_ENCODING),
                   "%s is neither text nor an IDX or .npy file: as UTF-8, it is full of control "
                   "characters from line 1 on",
                   file);
}

arch_status nn_decoder_init(nn_decoder *decoder, nn_source *source, const char *encoding)
{
    *decoder = (nn_decoder){.source = source, .raw = malloc(RAW_CHUNK)};
    if (!decoder->raw)
        return NN_OUT_OF_MEMORY();
    /* To iconv, no name is the locale's encoding, and a slash starts a way to pass over faults. */
    if (encoding && (!*encoding || strchr(encoding, '/')))
        return ARCH_FAIL(ARCH_EINVAL, "'%s' is not the name of an encoding",
                         nn_excerpt_of(encoding).text);
    size_t size;
    nn_source_rewind(source);
    ARCH_TRY(nn_source_read(source, decoder->raw, HEAD, &size));
    const char *name = encoding ? encoding : UTF_8, *iconv_name = name;
    for (size_t i = 0; i < sizeof marks / sizeof *marks && !decoder->mark_size; i++) {
        if (size >= marks[i].size && memcmp(decoder->raw, marks[i].bytes, marks[i].size) == 0) {
            decoder->mark_size = marks[i].size;
            name = marks[i].name;
            iconv_name = marks[i].iconv_name;
        }
    }
    decoder->name = nn_excerpt_of(name);
    decoder->is_utf8 = nn_equal_ignoring_case(name, UTF_8) || nn_equal_ignoring_case(name, "UTF8");
    if (!decoder->is_utf8)
        return open_converter(decoder, iconv_name);
    return decoder->mark_size ? ARCH_OK
                              : require_text(nn_source_name(source), (void *)decoder->raw, size);
}

void nn_decoder_release(nn_decoder *decoder)
{
    if (decoder->has_converter)
        iconv_close(decoder->converter);
    free(decoder->raw);
}
