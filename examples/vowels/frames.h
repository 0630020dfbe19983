/* Deterding's vowels, cut down to the size of Mak and Egecioglu's task. */
#ifndef VOWELS_FRAMES_H
#define VOWELS_FRAMES_H

#include <arch/arch.h>

enum { SPEAKERS = 5, VOWELS = 9, FRAMES = 5, PATTERNS = SPEAKERS * FRAMES * VOWELS, INPUTS = 10 };

/* By speaker, then frame, then vowel, as in the file. */
typedef struct {
    double inputs[PATTERNS][INPUTS], targets[PATTERNS][VOWELS];
} frames;

/* Takes the first frames of the first speakers and vowels from a table with the columns split,
 * speaker, sex, ten features and vowel. */
arch_status frames_read(const char *path, frames *out);

#endif
