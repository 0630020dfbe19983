/* How letters and sounds become the inputs and outputs of a net, after Sejnowski and Rosenberg. */
#ifndef NETTALK_CODE_H
#define NETTALK_CODE_H

#include <stdbool.h>
#include <stddef.h>

enum {
    WINDOW = 7,    /* letters that the net sees; it sounds the middle one */
    FEATURES = 21, /* outputs for the phoneme, before those for the stress */
    OUTPUTS = 26
};

/* What stands between words, as a letter, a phoneme and a stress. */
enum { GAP_LETTER = ' ', GAP_PHONEME = '_', GAP_STRESS = '-' };

/* Sets WINDOW groups of `units` inputs, 27 or more each, for a place in a text of lower-case
 * letters and gaps. There are gaps beyond both ends. */
void encode_window(const char *text, size_t length, size_t place, size_t units, float *inputs);

/* Whether the dictionary may use this character. */
bool is_phoneme(char symbol);
bool is_stress(char symbol);

void encode_sound(char phoneme, char stress, float outputs[OUTPUTS]);

/* The symbol whose code makes the smallest angle with the outputs. */
char nearest_phoneme(const float outputs[OUTPUTS]);
char nearest_stress(const float outputs[OUTPUTS]);

#endif
