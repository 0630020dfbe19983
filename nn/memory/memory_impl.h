/* Inside the associative memories. */
#ifndef NN_MEMORY_MEMORY_IMPL_H
#define NN_MEMORY_MEMORY_IMPL_H

#include "blas/kernels/bits_impl.h"
#include "nn/memory/memory.h"
#include "nn/read/read_impl.h"

/* ---- The class ---- */

/* Either kind is a matrix of counters with a column for each bit of a pattern, of
 * which every node holds a band of rows, and a rule for choosing rows. */

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "patterns are also addressed by bytes");

/* The patterns that methods get have nothing after their last bit. */
typedef struct {
    size_t size;       /* of the subclass */
    size_t grain;      /* bands start at multiples of so many rows */
    size_t least_band; /* fewer nodes get a band, evenly spaced, if bands would have fewer rows */

    /* Checks the kind's own options, fills in its defaults, and gives the number of rows. */
    arch_status (*plan)(nn_memory_info *info, size_t *rows);
    /* Sets up the subclass, taking memory with nn_memory_alloc. Does not wait. */
    void (*init)(nn_memory *memory);
    /* Optional and collective: take what the nodes share, and give it back, even if it is none. */
    arch_status (*join)(nn_memory *memory);
    void (*leave)(nn_memory *memory);
    /* Adds a pattern, given as steps of +-1, to the rows that the address picks in this node's
     * band, and returns their number. Does not wait. */
    size_t (*store)(nn_memory *memory, const uint64_t *address, const int16_t *steps);
    /* Takes step number recall->steps, from 0, and gives every node the result. in is the cue or
     * the result of the step before. What it leaves after the last bit of out does not matter. */
    void (*step)(nn_memory *memory, const uint64_t *in, const nn_recall_options *options,
                 nn_recall *recall, uint64_t *out);
} nn_memory_ops;

typedef struct {
    size_t first, count;
} nn_band;

enum { NN_MEMORY_BLOCKS = 16 };

struct nn_memory {
    const nn_memory_ops *ops;
    arch_node *node;
    const spread_bit_kernels *kernels;
    nn_memory_info info;

    size_t rows;       /* of the whole matrix */
    size_t holders;    /* the nodes that have any */
    nn_band band;      /* this node's */
    size_t stride;     /* of a row, which is padded with zeros */
    int16_t *counters; /* band.count by stride */
    bool saturated;    /* on this node; info says whether on any */

    uint32_t *chosen;    /* room to list every row of the band */
    int16_t *steps;      /* the pattern being stored */
    uint64_t *states[3]; /* of a recall */

    void *blocks[NN_MEMORY_BLOCKS];
    size_t block_count;
    bool out_of_memory;
};

extern const nn_memory_ops nn_hopfield_ops, nn_sdm_ops;

/* Checks a design without communicating, and gives its number of rows. Fails with ARCH_EINVAL. */
arch_status nn_memory_plan(const nn_memory_design *design, nn_memory_info *info, size_t *rows);

/* Zeroed memory that is freed with the object. Once one call has failed, all give NULL. */
void *nn_memory_alloc(nn_memory *memory, size_t count, size_t size);

/* The rows that a node holds. */
nn_band nn_memory_band(const nn_memory *memory, int node);

/* Adds steps to a row of the band. */
void nn_memory_count(nn_memory *memory, size_t row, const int16_t *steps);

/* Adds the first count rows in memory->chosen to sums, or subtracts them. */
void nn_memory_sum(nn_memory *memory, size_t count, bool subtract, int32_t *sums);

/* Accounts for operations on counters or on 32 bits of an address. */
static inline void nn_memory_charge(const nn_memory *memory, size_t operations)
{
    arch_charge(memory->node, &(arch_work){.scalar_flops = (double)operations});
}

/* Clears what follows the last bit. */
static inline void nn_bits_trim(uint64_t *pattern, size_t bits)
{
    if (bits % 64)
        pattern[bits / 64] &= (UINT64_C(1) << bits % 64) - 1;
}

/* ---- The formats that only patterns come in. Their readers append to the list. ---- */

/* The digit of the Netpbm format that text starts with, such as '4', or 0. */
char nn_pbm_format(const char *text);

/* Reads images: plain ones from the lines or, if that is NULL, raw ones from the source. */
arch_status nn_pbm_read(nn_source *source, nn_lines *lines, nn_bit_list *patterns);

#define NN_STRING_ALONE "a string of bits must be alone on its line; a remark may follow a #"

/* Whether a line is a pattern written as a string, as 0110 or 0110 1001. */
bool nn_strings_match(const char *line);

/* Reads a pattern from each line, below any titles. */
arch_status nn_strings_read(nn_lines *lines, nn_bit_list *patterns);

#endif
