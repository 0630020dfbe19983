/* The different values of a column, each with an index. Numbers are the same if their values are,
 * so that +1, 1 and 1.0 are one label; the first spelling is kept. But fractions that end in
 * different numbers of zeros stay apart, since 3.1 and 3.10 are two versions or sections. */
#ifndef NN_DATA_LEVELS_IMPL_H
#define NN_DATA_LEVELS_IMPL_H

#include "arch/arch.h"

#define NN_NOWHERE SIZE_MAX

typedef struct {
    size_t count, capacity;
    char **texts;
    double *numbers; /* NaN for a word */
    size_t *uses;
    uint32_t *slots; /* a hash table of 1 + index, twice the capacity in size */
} nn_levels;

/* A value is a number, with its text if it has one, or NaN and a word. */

/* Returns the index of a value; failing that, of the first with its number; or NN_NOWHERE. */
size_t nn_levels_find(const nn_levels *levels, double number, const char *text);

/* Counts a use of a value, adding it if it is new. Fails with ARCH_ENOMEM. */
arch_status nn_levels_add(nn_levels *levels, double number, const char *text, size_t *index);

/* Adds the values of `from` to `sorted`: numbers by value, then words by their bytes. */
arch_status nn_levels_sort(const nn_levels *from, nn_levels *sorted);

/* Leaves the levels empty, as they are when zeroed. */
void nn_levels_release(nn_levels *levels);

#endif
