#include "corpus.h"

#include "code.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char BLANKS[] = " \t", BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

typedef struct {
    const char *path;
    char *text, *rest;
    size_t number; /* of the line last taken */
} lines;

static arch_status lines_open(lines *from, const char *path)
{
    *from = (lines){.path = path};
    FILE *file = fopen(path, "rb");
    if (!file)
        return ARCH_FAIL(ARCH_EIO, "cannot open %s: %s", path, strerror(errno));
    size_t room = 0;
    ssize_t size = getdelim(&from->text, &room, '\0', file);
    arch_status status = ARCH_OK;
    if (size < 0)
        status = feof(file) ? ARCH_FAIL(ARCH_EFORMAT, "%s is empty", path)
                            : ARCH_FAIL(ARCH_EIO, "cannot read %s: %s", path, strerror(errno));
    else if (from->text[size - 1] == '\0')
        status = ARCH_FAIL(ARCH_EFORMAT, "%s is not plain ASCII or UTF-8 text", path);
    else
        from->rest = from->text + (strncmp(from->text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0);
    fclose(file);
    return status;
}

/* Cuts off the next line, however it ends. NULL after the last. */
static char *lines_next(lines *from)
{
    char *line = from->rest, *end = line + strcspn(line, "\r\n");
    if (!*line)
        return NULL;
    from->rest = end + (*end == '\r');
    from->rest += *from->rest == '\n';
    *end = '\0';
    from->number++;
    return line;
}

bool fold_letters(char *word)
{
    for (; *word; word++) {
        if (*word >= 'A' && *word <= 'Z')
            *word += 'a' - 'A';
        if (*word < 'a' || *word > 'z')
            return false;
    }
    return true;
}

static bool spells(const char *symbols, size_t length, bool (*is_symbol)(char))
{
    for (size_t i = 0; symbols && i < length; i++)
        if (!is_symbol(symbols[i]))
            return false;
    return symbols && !symbols[length];
}

/* A row is the letters, a phoneme and a stress for each, and a digit that marks odd words. */
static arch_status add_row(corpus *dictionary, const lines *from, char *line)
{
    char *rest, *letters = strtok_r(line, BLANKS, &rest);
    if (!letters)
        return ARCH_OK;
    const char *phonemes = strtok_r(NULL, BLANKS, &rest), *stresses = strtok_r(NULL, BLANKS, &rest);
    size_t length = strlen(letters);
    const char *fault = NULL;
    if (!fold_letters(letters))
        fault = "a word of the letters a to z";
    else if (!spells(phonemes, length, is_phoneme))
        fault = "a phoneme for each letter";
    else if (spells(stresses, length, is_stress))
        dictionary->entries[dictionary->count++] = (entry){letters, phonemes, stresses, false};
    else if (spells(stresses, 1, is_stress) && !strtok_r(NULL, BLANKS, &rest))
        dictionary->incomplete++; /* that was the last digit */
    else
        fault = "a stress mark for each letter";
    return fault ? ARCH_FAIL(ARCH_EFORMAT, "%s, line %zu: expected %s", from->path, from->number,
                             fault)
                 : ARCH_OK;
}

static int compare_spellings(const void *a, const void *b)
{
    return strcmp(((const entry *)a)->letters, ((const entry *)b)->letters);
}

static int compare_rows(const void *a, const void *b)
{
    const char *one = ((const entry *)a)->letters, *other = ((const entry *)b)->letters;
    int order = strcmp(one, other);
    return order ? order : (one > other) - (one < other);
}

static void keep_first_pronunciations(corpus *dictionary)
{
    entry *entries = dictionary->entries;
    qsort(entries, dictionary->count, sizeof *entries, compare_rows);
    size_t kept = 1;
    for (size_t i = 1; i < dictionary->count; i++)
        if (compare_spellings(&entries[i], &entries[kept - 1]) != 0)
            entries[kept++] = entries[i];
    dictionary->count = kept;
}

arch_status corpus_read(corpus *dictionary, const char *path)
{
    static const char rule[] = "--------------------"; /* ends the copyright notice */
    enum { SHORTEST_ROW = 5 };
    lines from;
    arch_status status = lines_open(&from, path);
    *dictionary = (corpus){.text = from.text};
    if (status != ARCH_OK)
        return status;
    dictionary->entries = arch_alloc(NULL, strlen(from.rest) / SHORTEST_ROW + 1, sizeof(entry));
    if (!dictionary->entries)
        return ARCH_ENOMEM;

    const char *header_end = strstr(from.rest, rule);
    for (char *line; status == ARCH_OK && (line = lines_next(&from));)
        if (!header_end || line > header_end)
            status = add_row(dictionary, &from, line);
    if (status == ARCH_OK && dictionary->count == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s holds no words", path);
    if (status == ARCH_OK)
        keep_first_pronunciations(dictionary);
    return status;
}

void corpus_release(corpus *dictionary)
{
    free(dictionary->text);
    arch_free(dictionary->entries);
}

entry *corpus_find(const corpus *dictionary, const char *letters)
{
    return bsearch(&(entry){.letters = letters}, dictionary->entries, dictionary->count,
                   sizeof(entry), compare_spellings);
}

static arch_status mark_line(corpus *dictionary, const lines *from, char *line)
{
    for (char *word, *rest; (word = strtok_r(line, BLANKS, &rest)); line = NULL) {
        entry *found = fold_letters(word) ? corpus_find(dictionary, word) : NULL;
        if (!found)
            return ARCH_FAIL(ARCH_EFORMAT, "%s, line %zu: the dictionary lacks this word",
                             from->path, from->number);
        dictionary->common += !found->common;
        found->common = true;
    }
    return ARCH_OK;
}

arch_status corpus_mark_common(corpus *dictionary, const char *path)
{
    lines from;
    arch_status status = lines_open(&from, path);
    for (char *line; status == ARCH_OK && (line = lines_next(&from));)
        status = mark_line(dictionary, &from, line);
    free(from.text);
    if (status == ARCH_OK && dictionary->common == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s holds no words", path);
    return status;
}
