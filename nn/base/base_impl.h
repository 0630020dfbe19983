/* What every part of nn/ may use: collective helpers, shuffling, rows of blocks, conjugate
 * gradients and stores of bytes. */
#ifndef NN_BASE_BASE_IMPL_H
#define NN_BASE_BASE_IMPL_H

#include "arch/base/try_impl.h"
#include "blas/element_impl.h"
#include "blas/random_impl.h"
#include "blas/spread.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline size_t nn_least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* NaN stays NaN. */
static inline double nn_clamp(double value, double least, double most)
{
    value = value < least ? least : value;
    return value > most ? most : value;
}

/* Mixes a text, with its end, into a hash. */
static inline uint64_t nn_hash_text(uint64_t hash, const char *text)
{
    do
        hash = spread_random_key(hash, (unsigned char)*text);
    while (*text++);
    return hash;
}

/* How many pieces of this size hold count. */
static inline size_t nn_pieces(size_t count, size_t size)
{
    return (count + size - 1) / size;
}

/* ---- SPMD helpers ---- */

static inline arch_team *nn_world(void)
{
    return arch_world(arch_self());
}

/* Whether this is node 0, which reads and writes files. */
static inline bool nn_is_root(void)
{
    return arch_node_id(arch_self()) == 0;
}

/* Node 0 alone takes the step, and every node gets its status. Collective. */
#define NN_ON_ROOT(step) arch_agree(nn_world(), nn_is_root() ? (step) : ARCH_OK)

/* As arch_alloc, but collective: if it fails on any node, all get NULL and its ARCH_ENOMEM. The
 * nodes may ask for different counts. */
static inline void *nn_alloc_everywhere(size_t count, size_t size)
{
    void *memory = arch_alloc(arch_self(), count, size);
    if (arch_agree(nn_world(), memory ? ARCH_OK : ARCH_ENOMEM) == ARCH_OK)
        return memory;
    arch_free(memory);
    return NULL;
}

/* Memory with one copy for each group of nodes that share an address space. The first node of a
 * group holds its copy. */
typedef struct {
    arch_segment *segment;
    void *data; /* this node's copy */
    int holder; /* of that copy */
    int count;  /* of copies */
} nn_copies;

/* Makes copies of zeros. Collective; fails on every node with ARCH_ENOMEM. */
arch_status nn_copies_create(nn_copies *copies, size_t bytes);

/* Sends some bytes of this node's copy to the others, which have them after the next barrier. */
void nn_copies_publish(const nn_copies *copies, const void *first, size_t bytes);

/* ---- Shuffling ---- */

/* The number at a place in the permutation of 0, ..., count - 1 that key picks. It takes no memory,
 * so every node can ask for any part of it. A Feistel network permutes the numbers below the next
 * power of two, and is applied again until it gives one in range. */
static inline size_t nn_shuffle(uint64_t key, size_t count, size_t place)
{
    int bits = 64 - __builtin_clzll((count - 1) | 15), low_bits = bits / 2;
    uint64_t low_mask = (UINT64_C(1) << low_bits) - 1;
    uint64_t high_mask = (UINT64_C(1) << (bits - low_bits)) - 1;
    uint64_t x = place;
    do {
        uint64_t low = x & low_mask, high = x >> low_bits;
        for (uint64_t round = 0; round < 6; round += 2) {
            high = (high + spread_random_bits(key, low << 3 | round)) & high_mask;
            low = (low + spread_random_bits(key, high << 3 | (round + 1))) & low_mask;
        }
        x = high << low_bits | low;
    } while (x >= count);
    return (size_t)x;
}

/* ---- Rows of blocks of either precision, for code off the hot path ---- */

static inline void *nn_block_row(arch_type type, spread_block block, size_t row)
{
    return (char *)block.data + row * block.stride * arch_type_size(type);
}

/* The class that a row of outputs or targets stands for: the column of its first largest value. */
static inline size_t nn_block_class(arch_type type, spread_block block, size_t row)
{
    const void *values = nn_block_row(type, block, row);
    size_t best = 0;
    for (size_t j = 1; j < block.columns; j++)
        if (spread_load(type, values, j) > spread_load(type, values, best))
            best = j;
    return best;
}

/* ---- Conjugate gradients ---- */

/* Polak-Ribiere conjugate gradients, with a line search that doubles or halves its step.
 *
 * The method sees only scalars. The vectors belong to a search space, whose methods are collective
 * and give every node the same answers, so all nodes take the same decisions and share the work of
 * each trial. A space keeps the weights w, their gradient g, the gradient before it p, the
 * direction d, and the origin o of the line; p and d start as zeros. */

typedef struct {
    double gg, gp, gd;
} nn_gradient_products;

typedef struct nn_search_space nn_search_space;
struct nn_search_space {
    /* Returns g.g, g.p and g.d. */
    nn_gradient_products (*compare)(nn_search_space *space);
    /* Sets d = beta d - g, p = g and o = w, and returns d.d. */
    double (*turn)(nn_search_space *space, double beta);
    /* Sets w = o + t d. */
    void (*move)(nn_search_space *space, double t);
    /* Returns the error at w. */
    double (*error)(nn_search_space *space);
};

/* Steps are distances between weights. */
typedef struct {
    double first_step, longest_step;
    int halvings;     /* before a search gives up */
    bool interpolate; /* also try the vertex of the parabola through the best three trials */
} nn_line_search;

/* All that the method remembers. It starts as {first_step, 0}. */
typedef struct {
    double step; /* the last one taken */
    double pp;   /* p.p, or 0 to start afresh along -g */
} nn_conjugate;

typedef enum {
    NN_SEARCH_MOVED,
    NN_SEARCH_FAILED,  /* w is as it was; the next search goes along -g */
    NN_SEARCH_STALLED, /* the same, though this one went along -g with a fresh step */
    NN_SEARCH_BROKEN   /* the error or the gradient is not finite */
} nn_search_result;

/* Does one iteration from w, where the space has just found this error and g. */
nn_search_result nn_conjugate_iterate(nn_conjugate *method, const nn_line_search *search,
                                      nn_search_space *space, double error);

/* ---- Stores of bytes ---- */

/* A store holds bytes that can be read at any offset: those of a file or of a block of memory, or
 * those of a feed such as a pipe, which it keeps as they are asked for. */

typedef struct nn_store nn_store;

/* Yields the next size bytes, or fewer at the end. */
typedef arch_status nn_feed(void *self, void *bytes, size_t size, size_t *got);

/* A NULL path is standard input. A short pipe is read at once, so that its size is known, except by
 * the second of these. */
arch_status nn_store_open(const char *path, nn_store **store);
arch_status nn_store_open_unread(const char *path, nn_store **store);
arch_status nn_store_open_memory(const void *bytes, size_t size, nn_store **store);
/* Keeps the first in_memory bytes in memory, and the others in a nameless file in TMPDIR. */
arch_status nn_store_open_feed(const char *name, nn_feed *feed, void *self, size_t in_memory,
                               nn_store **store);
void nn_store_close(nn_store *store);

/* What messages call it. */
const char *nn_store_name(const nn_store *store);

/* UINT64_MAX for a feed that has not ended yet. */
uint64_t nn_store_size(const nn_store *store);

/* Reads size bytes, or fewer at the end. */
arch_status nn_store_read(nn_store *store, uint64_t offset, void *bytes, size_t size, size_t *got);

/* How many bytes can be read at an offset without waiting for a pipe's writer; SIZE_MAX if no read
 * will wait. Waits so long for the first, or if the time is negative for as long as it takes. */
size_t nn_store_ready(const nn_store *store, uint64_t offset, int milliseconds);

/* Has a feed yield its first size bytes now, so that nn_store_size tells if there are fewer. */
arch_status nn_store_reach(nn_store *store, uint64_t size);

/* Promises to read in order from now on, so that a feed's further bytes need not be kept. */
void nn_store_read_once(nn_store *store);

#endif
