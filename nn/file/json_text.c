#include "nn/file/json_text_impl.h"

#include "blas/io/locale_impl.h"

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
 * an allocation has failed. */
enum { OPENING, BLANKS, COMMA, TEXT, CLOSING, PIECES };

typedef struct {
    struct {
        const char *bytes; /* NULL for blanks */
        size_t left;
    } pieces[PIECES];
    int at;
} feed;

static size_t next_bytes(void *buffer, size_t room, void *arg)
{
    feed *self = arg;
    while (self->at < PIECES && self->pieces[self->at].left == 0)
        self->at++;
    if (self->at == PIECES || (self->at <= TEXT && errno == ENOMEM))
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
    size_t blanks = 16;
    while (2 * blanks < length + 2)
        blanks *= 2;
    return blanks;
}

arch_status nn_json_parse(const char *text, size_t length, size_t flags, json_t **value)
{
    feed source = {.pieces = {[OPENING] = {"[\"", 2},
                              [BLANKS] = {NULL, blanks_for(length)},
                              [COMMA] = {"\",", 2},
                              [TEXT] = {text, length},
                              [CLOSING] = {"]", 1}}};
    json_error_t error;
    locale_t locale = spread_locale_enter();
    errno = 0;
    json_t *pair = json_load_callback(next_bytes, &source, flags, &error);
    bool starved = !pair && errno == ENOMEM, parsed = pair != NULL;
    spread_locale_leave(locale);
    *value = json_array_size(pair) == 2 ? json_incref(json_array_get(pair, 1)) : NULL;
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
