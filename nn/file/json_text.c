#include "nn/file/json_text_impl.h"

#include "blas/file/file_impl.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

char *nn_json_dump(const json_t *value, size_t flags)
{
    locale_t locale = spread_locale_enter();
    size_t size = value ? json_dumpb(value, NULL, 0, flags) : 0;
    char *text = size > 0 ? calloc(size + 1, 1) : NULL;
    if (text && json_dumpb(value, text, size, flags) != size) {
        free(text);
        text = NULL;
    }
    spread_locale_leave(locale);
    return text;
}

/* The lexer's buffer grows with the longest token, and only that growth goes unchecked. So the
 * parser is fed ["   ",TEXT] with blanks enough to do all the growing, and is cut off after them if
 * there is no memory for such a buffer. Should a blank get lost, the result is not trusted. */
enum { OPENING, BLANKS, COMMA, TEXT, CLOSING, PIECES };

typedef struct {
    struct {
        const char *bytes; /* NULL for blanks */
        size_t left;
    } pieces[PIECES];
    int at;
    size_t blanks;
} feed;

/* errno alone does not tell: malloc may set it, and then succeed in another way. */
static bool is_starved(const feed *self)
{
    if (errno != ENOMEM)
        return false;
    void *volatile probe = malloc(2 * self->blanks);
    bool refused = !probe;
    free(probe);
    return refused;
}

static size_t next_bytes(void *buffer, size_t room, void *arg)
{
    feed *self = arg;
    while (self->at < PIECES && self->pieces[self->at].left == 0)
        self->at++;
    if (self->at == PIECES || (self->at == COMMA && is_starved(self)))
        return 0;
    const char **bytes = &self->pieces[self->at].bytes;
    size_t *left = &self->pieces[self->at].left, size = *left < room ? *left : room;
    *left -= size;
    if (*bytes) {
        memcpy(buffer, *bytes, size);
        *bytes += size;
    } else {
        memset(buffer, ' ', size);
    }
    return size;
}

/* The buffer doubles as a token reaches a power of two, and then holds one of twice that. */
static size_t blanks_for(size_t length)
{
    size_t blanks = 256;
    while (2 * blanks < length + 2)
        blanks *= 2;
    return blanks + 64; /* or a lost blank would put the last doubling off */
}

arch_status nn_json_parse(const char *text, size_t length, size_t flags, json_t **value)
{
    size_t blanks = blanks_for(length);
    feed source = {.blanks = blanks,
                   .pieces = {[OPENING] = {"[\"", 2},
                              [BLANKS] = {NULL, blanks},
                              [COMMA] = {"\",", 2},
                              [TEXT] = {text, length},
                              [CLOSING] = {"]", 1}}};
    json_error_t error;
    locale_t locale = spread_locale_enter();
    errno = 0;
    json_t *pair = json_load_callback(next_bytes, &source, flags, &error);
    bool parsed = pair != NULL;
    bool starved = parsed ? json_string_length(json_array_get(pair, 0)) != blanks : errno == ENOMEM;
    spread_locale_leave(locale);
    *value = !starved && json_array_size(pair) == 2 ? json_incref(json_array_get(pair, 1)) : NULL;
    json_decref(pair);
    if (*value)
        return ARCH_OK;
    if (starved)
        return ARCH_FAIL(ARCH_ENOMEM, "out of memory for %zu bytes of JSON", length);
    bool cut_off = !parsed && source.at >= CLOSING;
    return ARCH_FAIL(ARCH_EFORMAT, "%s",
                     cut_off  ? "it ends too soon"
                     : parsed ? "it holds several values"
                              : error.text);
}
