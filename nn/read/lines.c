#include "nn/read/read_impl.h"

#include <stdlib.h>
#include <string.h>

enum {
    CHUNK = 1 << 16,
    MOST_IDLE_LINES = 1 << 21, /* twice a spreadsheet's empty rows */
    DOS_END = 0x1A
};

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
    size_t size;
    ARCH_TRY(nn_decoder_read(&lines->decoder, lines->last_number + 1, chunk, CHUNK, &size));
    lines->drained = size == 0;
    lines->filled += unify_line_ends(lines, chunk, size);
    if (lines->drained && nn_source_met_pause(lines->source))
        lines->filled = lines->next; /* the rest of this line has yet to come */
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
        searched = lines->drained ? 0 : left;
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
    ARCH_TRY(nn_decoder_rewind(&lines->decoder));
    for (size_t i = 0; i < lines->skip && (i == 0 || lines->text); i++)
        ARCH_TRY(nn_lines_next(lines));
    return ARCH_OK;
}

arch_status nn_lines_init(nn_lines *lines, nn_source *source, const nn_reader_options *options)
{
    *lines = (nn_lines){.source = source, .skip = options->skip};
    ARCH_TRY(nn_decoder_init(&lines->decoder, source, options->encoding));
    return nn_lines_rewind(lines);
}

void nn_lines_release(nn_lines *lines)
{
    nn_decoder_release(&lines->decoder);
    free(lines->buffer);
}
