/* Associative memories, spread over all nodes: the Hopfield network and Kanerva's sparse
 * distributed memory (SDM). Patterns are packed as nn/memory/patterns.h describes.
 *
 * Calls that say so are collective: all nodes make them with the same arguments, they block, and
 * all get the same results and status. Results never depend on the grid, the ranks or the kernel.
 */
#ifndef NN_MEMORY_MEMORY_H
#define NN_MEMORY_MEMORY_H

#include "nn/memory/patterns.h"

ARCH_BEGIN_API

typedef struct nn_memory nn_memory;

typedef enum { NN_HOPFIELD, NN_SDM } nn_memory_kind;

/* "hopfield" and "sdm", ending in NULL. */
extern const char *const nn_memory_names[];

/* Zero means the default. An option of the other kind is refused. */
typedef struct {
    nn_memory_kind kind;
    size_t bits;  /* in a pattern; required */
    size_t width; /* if patterns are images; only kept, for whoever shows them */

    bool diagonal; /* Hopfield: connect each neuron to itself too */

    size_t address_bits;  /* SDM: store under separate addresses of this length */
    size_t address_width; /* as width */
    size_t locations;     /* SDM: as many as an address has bits */
    size_t radius;        /* SDM: selects up to this Hamming distance; about five locations */
    uint64_t seed;        /* SDM: of the locations' addresses */
} nn_memory_design;

/* Makes an empty memory. Collective. Fails with ARCH_EINVAL or ARCH_ENOMEM. */
arch_status nn_memory_create(arch_node *node, const nn_memory_design *design, nn_memory **out);

/* Frees the memory. Collective. Accepts NULL. */
void nn_memory_destroy(nn_memory *memory);

typedef struct {
    nn_memory_design design; /* with the defaults filled in */
    size_t cue_bits;         /* address_bits if there are separate addresses, and otherwise bits */
    double selection;        /* SDM: the locations that an address selects on average */
    int limit;               /* counters stop at this magnitude, so that no sum wraps */
    size_t stored;           /* patterns so far */
    size_t lost;             /* those that selected no location, and so left no trace */
    bool saturated;          /* whether the limit has ever held a counter back */
} nn_memory_info;

/* Describes the memory. The result follows its changes, and lasts as long as it does. */
const nn_memory_info *nn_memory_describe(const nn_memory *memory);

/* Adds count patterns. addresses has one for each if the memory has separate addresses, and is NULL
 * otherwise; anything else is misuse. Collective. */
void nn_memory_store(nn_memory *memory, const uint64_t *patterns, const uint64_t *addresses,
                     size_t count);

typedef struct {
    size_t steps; /* at most: 100 */
    /* Hopfield: a step updates the neurons one at a time, in an order that the seed and the step
     * pick, instead of all at once. It never cycles. Misuse for an SDM. */
    bool asynchronous;
    uint64_t seed;
} nn_recall_options;

/* That a recall has settled does not prove it right. */
typedef enum {
    NN_RECALL_FIXED_POINT, /* the last step changed nothing */
    NN_RECALL_CYCLE,       /* the last step undid the one before */
    NN_RECALL_UNSETTLED,   /* neither, within the steps allowed */
    NN_RECALL_READ         /* data under a separate address, which is not fed back */
} nn_recall_ending;

/* "fixed point", "cycle", "unsettled" and "read", ending in NULL. */
extern const char *const nn_recall_ending_names[];

typedef struct {
    nn_recall_ending ending;
    size_t steps;
    size_t selected; /* SDM: locations in the last step. With none, the pattern is all ones. */
} nn_recall;

/* Reads at the cue, and feeds the result back until it settles. A sum of zero gives a one.
 * options may be NULL, and pattern may be cue. Collective. */
nn_recall nn_memory_recall(nn_memory *memory, const uint64_t *cue, const nn_recall_options *options,
                           uint64_t *pattern);

/* Has node 0 write a safetensors file, which replaces that at path once it is whole. Its bytes do
 * not depend on the grid. Collective. Fails with ARCH_EIO or ARCH_ENOMEM. */
arch_status nn_memory_save(const nn_memory *memory, const char *path);

/* Has node 0 read such a file, on any grid. Collective. Fails with ARCH_EIO, ARCH_EFORMAT,
 * ARCH_ENOMEM or, for a newer format, ARCH_EUNSUPPORTED. */
arch_status nn_memory_load(arch_node *node, const char *path, nn_memory **out);

ARCH_END_API

#define nn_memory_create(...) (ARCH_HERE, nn_memory_create(__VA_ARGS__))
#define nn_memory_destroy(...) (ARCH_HERE, nn_memory_destroy(__VA_ARGS__))
#define nn_memory_store(...) (ARCH_HERE, nn_memory_store(__VA_ARGS__))
#define nn_memory_recall(...) (ARCH_HERE, nn_memory_recall(__VA_ARGS__))
#define nn_memory_save(...) (ARCH_HERE, nn_memory_save(__VA_ARGS__))
#define nn_memory_load(...) (ARCH_HERE, nn_memory_load(__VA_ARGS__))

#endif
