#include "nn/read/read_impl.h"

#include <stdlib.h>
#include <string.h>

enum {
    CHUNK = 1 << 16,
    WIDE_CHUNK = 1 << 14,      /* of UTF-16, which grows by half at most */
    HEAD = 512,                /* enough to tell the encoding */
    MOST_IDLE_LINES = 1 << 21, /* twice a spreadsheet's empty rows */
    DOS_END = 0x1A
};

static const struct {
    const char *name, *bom;
    unsigned bom_size, unit;
    bool big_endian;
} encodings[] = {
    {"UTF-32", "\xFF\xFE\0\0", 4, 4, false}, {"UTF-32", "\0\0\xFE\xFF", 4, 4, true},
    {"UTF-16", "\xFF\xFE", 2, 2, false},     {"UTF-16", "\xFE\xFF", 2, 2, true},
    {NULL, "\xEF\xBB\xBF", 3, 1, false},
};

static arch_status recognise_encoding(nn_lines *lines, const unsigned char *head, size_t size)
{
    for (size_t i = 0; i < sizeof encodings / sizeof *encodings; i++) {
        if (size < encodings[i].bom_size ||
            memcmp(head, encodings[i].bom, encodings[i].bom_size) != 0)
            continue;
        lines->encoding = encodings[i].name;
        lines->bom = encodings[i].bom_size;
        lines->unit = encodings[i].unit;
        lines->big_endian = encodings[i].big_endian;
        return ARCH_OK;
    }
    size_t zeros[2] = {0}, controls = 0;
    for (size_t i = 0; i < size; i++) {
        zeros[i % 2] += head[i] == 0;
        controls += head[i] > 0 && head[i] < DOS_END && (head[i] < '\t' || head[i] > '\r');
    }
    /* Digits and separators have a zero byte in UTF-16, always on the same side. */
    bool big_endian = zeros[0] > zeros[1];
    if (zeros[!big_endian] > size / 4 && zeros[big_endian] <= size / 32) {
        lines->encoding = "UTF-16";
        lines->unit = 2;
        lines->big_endian = big_endian;
    } else if (controls > size / 32 || zeros[0] + zeros[1] > size - size / 4) {
        return ARCH_FAIL(ARCH_EFORMAT, "%s is neither text nor an IDX or .npy file",
                         nn_source_name(lines->source));
    }
    return ARCH_OK;
}

static arch_status read_wide(nn_lines *lines, char *out, size_t *size)
{
    unsigned char wide[WIDE_CHUNK];
    size_t got;
    ARCH_TRY(nn_source_read(lines->source, wide, sizeof wide, &got));
    if (got % lines->unit != 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is cut off inside a %s character",
                         nn_source_name(lines->source), lines->encoding);
    lines->drained = got < sizeof wide;
    for (size_t at = 0; at < got; at += lines->unit) {
        uint32_t code = 0, high = lines->high_surrogate;
        for (unsigned i = 0; i < lines->unit; i++)
            code = code << 8 | wide[at + (lines->big_endian ? i : lines->unit - 1 - i)];
        lines->high_surrogate = code >= 0xD800 && code < 0xDC00 ? code : 0;
        if (code >= 0xDC00 && code < 0xE000)
            code = high ? 0x10000 + ((high & 0x3FF) << 10 | (code & 0x3FF)) : UINT32_MAX;
        if (!lines->high_surrogate)
            *size += nn_utf8_put(out + *size, code > 0x10FFFF ? NN_REPLACEMENT_CHARACTER : code);
    }
    return ARCH_OK;
}

/* Turns CR and CR LF into LF, in place, and returns the new size. */
static size_t unify_line_ends(nn_lines *lines, char *text, size_t size)
{
    const char *from = text, *end = text + size;
    char *to = text;
    while (from < end) {
        from += lines->after_cr && *from == '\n';
        const char *cr = memchr(from, '\r', (size_t)(end - from));
        size_t run = (size_t)((cr ? cr : end) - from);
        if (to != from)
            memmove(to, from, run);
        to += run;
        from += run;
        lines->after_cr = cr != NULL;
        if (cr) {
            *to++ = '\n';
            from++;
        }
    }
    return (size_t)(to - text);
}

static arch_status fail_long(const nn_lines *lines)
{
    return ARCH_FAIL(ARCH_EFORMAT, "%s, line %zu: the row is longer than the limit of %d bytes",
                     nn_source_name(lines->source), lines->number, NN_MAX_LINE);
}

/* Drops what precedes buffer[keep] and appends a chunk. */
static arch_status refill(nn_lines *lines, size_t keep)
{
    if (keep > 0)
        memmove(lines->buffer, lines->buffer + keep, lines->filled - keep);
    lines->filled -= keep;
    lines->next -= keep;
    if (lines->filled > NN_MAX_LINE)
        return fail_long(lines);
    if (lines->capacity - lines->filled <= CHUNK) {
        size_t capacity = 2 * (lines->filled + CHUNK);
        char *buffer = realloc(lines->buffer, capacity);
        if (!buffer)
            return ARCH_FAIL(ARCH_ENOMEM, "out of memory for a line of %s",
                             nn_source_name(lines->source));
        lines->buffer = buffer;
        lines->capacity = capacity;
    }
    char *chunk = lines->buffer + lines->filled;
    size_t size = 0;
    if (lines->unit > 1) {
        ARCH_TRY(read_wide(lines, chunk, &size));
    } else {
        ARCH_TRY(nn_source_read(lines->source, chunk, CHUNK, &size));
        lines->drained = size < CHUNK;
    }
    lines->filled += unify_line_ends(lines, chunk, size);
    if (lines->drained && lines->filled > lines->next &&
        lines->buffer[lines->filled - 1] == DOS_END)
        lines->filled--;
    return ARCH_OK;
}

/* Makes the current line run from buffer[start] to the end of the next line. */
static arch_status take(nn_lines *lines, size_t start)
{
    lines->text = NULL;
    size_t searched = 0;
    char *end = NULL;
    for (;;) {
        size_t left = lines->filled - lines->next;
        if (left > searched)
            end = memchr(lines->buffer + lines->next + searched, '\n', left - searched);
        if (end || (lines->drained && left > 0))
            break;
        if (lines->drained)
            return ARCH_OK;
        ARCH_TRY(refill(lines, start));
        searched = left;
        start = 0;
    }
    if (!end)
        end = lines->buffer + lines->filled++;
    *end = '\0';
    lines->text = lines->buffer + start;
    lines->size = (size_t)(end - lines->text);
    lines->next = start + lines->size + 1;
    lines->last_number++;
    return lines->size > NN_MAX_LINE ? fail_long(lines) : ARCH_OK;
}

arch_status nn_lines_next(nn_lines *lines)
{
    lines->number = lines->last_number + 1;
    return take(lines, lines->next);
}

arch_status nn_lines_next_since(nn_lines *lines, size_t used)
{
    if (lines->last_number - used <= MOST_IDLE_LINES)
        return nn_lines_next(lines);
    return ARCH_FAIL(ARCH_EFORMAT, "%s has no data from line %zu on for over the limit of %d lines",
                     nn_source_name(lines->source), used + 1, MOST_IDLE_LINES);
}

arch_status nn_lines_extend(nn_lines *lines)
{
    if (lines->last_number - lines->number >= MOST_IDLE_LINES) {
        lines->text = NULL;
        return ARCH_OK;
    }
    lines->text[lines->size] = '\n';
    return take(lines, (size_t)(lines->text - lines->buffer));
}

arch_status nn_lines_next_with_content(nn_lines *lines)
{
    for (size_t used = lines->last_number;;) {
        ARCH_TRY(nn_lines_next_since(lines, used));
        if (!lines->text)
            return ARCH_OK;
        const char *first = nn_skip_blanks(lines->text);
        if (first < lines->text + lines->size && *first != '#' && strncmp(first, "```", 3) != 0)
            return ARCH_OK;
    }
}

arch_status nn_lines_rewind(nn_lines *lines)
{
    lines->next = lines->filled = lines->last_number = 0;
    lines->after_cr = lines->drained = false;
    lines->high_surrogate = 0;
    char bom[4];
    size_t got;
    nn_source_rewind(lines->source);
    ARCH_TRY(nn_source_read(lines->source, bom, lines->bom, &got));
    for (size_t i = 0; i < lines->skip && (i == 0 || lines->text); i++)
        ARCH_TRY(nn_lines_next(lines));
    return ARCH_OK;
}

arch_status nn_lines_init(nn_lines *lines, nn_source *source, size_t skip)
{
    *lines = (nn_lines){.source = source, .skip = skip, .unit = 1};
    unsigned char head[HEAD];
    size_t size;
    nn_source_rewind(source);
    ARCH_TRY(nn_source_read(source, head, sizeof head, &size));
    ARCH_TRY(recognise_encoding(lines, head, size));
    return nn_lines_rewind(lines);
}

void nn_lines_release(nn_lines *lines)
{
    free(lines->buffer);
}
