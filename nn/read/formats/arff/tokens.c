/* The words of a line of ARFF, with their quotes and escapes. */
#include "nn/read/formats/arff/arff_impl.h"

arch_status nn_arff_fail(const arff *self, const char *subject, const char *fault)
{
    return ARCH_FAIL(ARCH_EFORMAT, "%s, line %zu: %s%s%s%s", nn_reader_file(&self->base, 0),
                     self->base.lines.number, subject ? "'" : "",
                     subject ? nn_excerpt_of(subject).text : "", subject ? "' " : "", fault);
}

arch_status nn_arff_next_line(arff *self)
{
    nn_lines *lines = &self->base.lines;
    ARCH_TRY(nn_next_past_comments(lines));
    if (!lines->text)
        return ARCH_OK;
    if (memchr(lines->text, '\0', lines->size))
        return nn_arff_fail(self, NULL, "the text holds a zero byte");
    /* Each token is kept as it stands and, at up to three times the size, tidied. */
    size_t needed = 6 * (lines->size + 2);
    if (needed > self->scratch_capacity) {
        free(self->scratch);
        self->scratch = malloc(needed);
        self->scratch_capacity = self->scratch ? needed : 0;
    }
    self->at = lines->text;
    self->free_space = self->scratch;
    return self->scratch ? ARCH_OK : NN_OUT_OF_MEMORY();
}

static char unescape(char c)
{
    return c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c;
}

static inline bool ends_token(char c)
{
    return c > ',' ? c == '{' || c == '}' : c == ',' || c == '%' || c == '\0' || nn_is_blank(c);
}

arch_status nn_arff_take_token(arff *self, token *taken)
{
    char quote = peek(self), *to = self->free_space;
    const char *at = self->at;
    *taken = (token){to, quote == '\'' || quote == '"'};
    if (taken->quoted) {
        for (at++; *at && *at != quote; at++)
            *to++ = *at == '\\' && at[1] ? unescape(*++at) : *at;
        if (*at++ != quote)
            return nn_arff_fail(self, NULL, "a quote opens here and does not close");
    } else {
        while (!ends_token(*at))
            *to++ = *at++;
    }
    *to = '\0';
    self->free_space = to + 1;
    self->at = at;
    return ARCH_OK;
}

const char *nn_arff_tidy(arff *self, const char *text)
{
    char *tidied = self->free_space;
    self->free_space = nn_unicode_tidy(text, strlen(text), tidied) + 1;
    return tidied;
}
