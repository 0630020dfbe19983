/* The NETtalk dictionary, and a list of its words. */
#ifndef NETTALK_CORPUS_H
#define NETTALK_CORPUS_H

#include <arch/arch.h>

#include <stdbool.h>

/* Three strings of one length. */
typedef struct {
    const char *letters, *phonemes, *stresses;
    bool common; /* it is in the list */
} entry;

typedef struct {
    char *text;
    entry *entries; /* by spelling, with only the first pronunciation of each */
    size_t count;
    size_t incomplete; /* rows that were left out for lack of stresses */
    size_t common;
} corpus;

/* Reads a file such as nettalk.data. Release must follow, even after a failure. */
arch_status corpus_read(corpus *dictionary, const char *path);
void corpus_release(corpus *dictionary);

/* Marks as common the words in a file, all of which must be in the dictionary. */
arch_status corpus_mark_common(corpus *dictionary, const char *path);

/* NULL if there is no such word. */
entry *corpus_find(const corpus *dictionary, const char *letters);

/* Turns a word to lower case, and returns whether it is all of the letters a to z. */
bool fold_letters(char *word);

#endif
