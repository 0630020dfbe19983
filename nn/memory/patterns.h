/* Patterns of bits, and their files. Needs no run.
 *
 * A pattern is packed into nn_bits_words(bits) words, lowest bit first, and a list of patterns lies
 * one after another. An image goes by rows from the top, with a one for black. What follows the
 * last bit of a pattern is ignored in arguments and zero in results. */
#ifndef NN_MEMORY_PATTERNS_H
#define NN_MEMORY_PATTERNS_H

#include "nn/read/reader.h"

ARCH_BEGIN_API

enum { NN_MAX_BITS = 1 << 30 };

/* The words that hold a pattern. */
static inline size_t nn_bits_words(size_t bits)
{
    return (bits + 63) / 64;
}

/* Reads one bit, which must be in the pattern. */
static inline bool nn_bits_get(const uint64_t *pattern, size_t index)
{
    return (pattern[index / 64] >> index % 64 & 1) != 0;
}

/* Flips one bit, which must be in the pattern. */
static inline void nn_bits_flip(uint64_t *pattern, size_t index)
{
    pattern[index / 64] ^= UINT64_C(1) << index % 64;
}

/* The number of bits in which two patterns differ. */
size_t nn_bits_distance(const uint64_t *a, const uint64_t *b, size_t bits);

/* Makes pattern number index of the stream that SplitMix64 gives from the state seed. */
void nn_bits_random(uint64_t *pattern, size_t bits, uint64_t seed, size_t index);

/* Flips count different bits, or all if there are fewer. The seed picks them. */
void nn_bits_corrupt(uint64_t *pattern, size_t bits, size_t count, uint64_t seed);

/* A list of patterns of one length. Start it as {0}, or with the bits and width that it is to have.
 * Inside a run, its words belong to the node. */
typedef struct {
    size_t count, bits;
    size_t width; /* of images, and otherwise 0 */
    uint64_t *words;
    size_t capacity; /* in patterns */
} nn_bit_list;

/* One pattern of the list; index must be below its count. */
static inline uint64_t *nn_bit_list_at(const nn_bit_list *patterns, size_t index)
{
    return patterns->words + index * nn_bits_words(patterns->bits);
}

/* Appends count patterns of zeros. The words may move. Fails with ARCH_ENOMEM. */
arch_status nn_bit_list_grow(nn_bit_list *patterns, size_t count);

/* As nn_bits_corrupt for every pattern of the list, with other bits in each. */
void nn_bit_list_corrupt(nn_bit_list *patterns, size_t count, uint64_t seed);

/* Appends the patterns of a file, or of standard input for "-": PBM images, or rows of text or of
 * a .npy or IDX array whose values are 1, and 0 or -1. A single column is one pattern, unless the
 * list's have one bit. They must have the list's length and width, as far as it has any. options
 * may be NULL. Fails with ARCH_EIO, ARCH_EFORMAT, ARCH_EINVAL or ARCH_ENOMEM, and the list is then
 * as it was. */
arch_status nn_bit_list_read(nn_bit_list *patterns, const char *path,
                             const nn_reader_options *options);

typedef enum {
    NN_BITS_TEXT, /* a line of 0s and 1s for each */
    NN_BITS_CSV,  /* the same with commas */
    NN_BITS_NPY,  /* a row of floats for each */
    NN_BITS_PBM,  /* an image for each; one row high if the list has no width */
    NN_BITS_PLAIN_PBM
} nn_bit_list_format;

/* Replaces the file at path once all is written, or writes to standard output for "-".
 * Fails with ARCH_EINVAL, ARCH_EIO or ARCH_ENOMEM. */
arch_status nn_bit_list_save(const nn_bit_list *patterns, const char *path,
                             nn_bit_list_format format);

/* Frees the words and makes the list {0}. */
void nn_bit_list_release(nn_bit_list *patterns);

ARCH_END_API

#endif
