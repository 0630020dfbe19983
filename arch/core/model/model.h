/* Machine models. Under one, each node keeps a virtual clock, which its transfers and its charged
 * work advance, and shares memory only with the nodes of its modelled host. Nodes run in order of
 * virtual time, on one worker of one process, so every run gives the same result. Sleeps and
 * timeouts are virtual too. */
#ifndef ARCH_CORE_MODEL_MODEL_H
#define ARCH_CORE_MODEL_MODEL_H

#include "arch/base/error.h"

ARCH_BEGIN_API

/* How many hops lie between two physical places. */
typedef enum {
    ARCH_CROSSBAR,  /* one */
    ARCH_HYPERCUBE, /* the bits in which they differ */
    ARCH_RING,      /* the shorter way round */
    ARCH_MESH,      /* the rows and columns between them on the grid */
    ARCH_FAT_TREE   /* up to their common ancestor in a tree of degree four, and down again */
} arch_topology;

/* The costs of a message of L bytes over H hops, in seconds. It arrives after latency +
 * H * hop_latency + L * byte_time, and keeps each end busy for occupancy + L * byte_time. */
typedef struct {
    double latency, hop_latency, occupancy;
} arch_message_costs;

/* Where a node's vector units find their operands. */
typedef enum {
    ARCH_MEMORY_SPLIT,  /* in a parallel space of their own, which the network does not reach */
    ARCH_MEMORY_UNIFIED /* anywhere */
} arch_memory_design;

/* How the machine's BLAS multiplies. */
typedef enum {
    ARCH_PRODUCTS_PLANNED, /* as on a real machine, by the plan that moves least */
    ARCH_PRODUCTS_BLOCKS   /* as Adamo's library did: each node makes its own block of the result */
} arch_product_design;

/* Work on at most so many bytes reads and writes them at this rate, in bytes a second. */
typedef struct {
    double bytes, rate;
} arch_cache_costs;

/* A machine. Times are in seconds, and none may be negative. Zero makes a thing free, unless said
 * otherwise. */
typedef struct arch_model {
    char name[32];

    double vector_rate;        /* flops a second; 0 leaves that work to the scalar processor */
    double vector_half_length; /* of a vector that reaches half that rate; see float_rate */
    double operation_time;     /* to set up an operation on the vector units */
    double scalar_rate;        /* flops a second */
    double function_time;      /* of one tanh or the like */
    double move_time;          /* of a byte between sequential and parallel memory */
    double product_time;       /* to set up a call of the library's matrix product */

    arch_topology topology;
    double byte_time;
    arch_message_costs message;
    double short_bytes; /* messages up to this size have the next costs; 0 if none has */
    arch_message_costs short_message;
    double barrier_time; /* on a network of its own; 0 makes barriers out of messages */
    double poll_time;    /* of a yield or a poll, which cannot be free; 0 means a microsecond */

    arch_memory_design memory;
    arch_product_design products;
    /* In single precision; 0 if it is no quicker. With a rate, half lengths are twice as long too.
     */
    double float_rate, float_function_time;

    /* Nodes are dealt to hosts as a run deals them to ranks, and to a host's cores as to workers.
     * With 0 cores, every node is a processor with its own memory, and hosts is only the size of an
     * automatic grid. The costs of messages above are those between hosts. */
    int hosts; /* 0 means 1, or without cores 32 */
    int cores;
    double crowding;     /* the extra share of time that arithmetic takes if all cores work */
    double jitter;       /* likewise on several hosts, which serve and await each other */
    double switch_time;  /* for a core to go from one node to another */
    double core_latency; /* for news to reach another core of the host */
    double access_time;  /* to start a get, a put or a message, within a host or not */
    double serving_time; /* the longest that a busy host leaves a get or a put unanswered */

    arch_cache_costs cache, shared_cache; /* of a core, and of a host */
    double memory_rate, host_memory_rate; /* bytes a second, for one core and for all together */
} arch_model;

/* Fills model with "cm5", "ipsc2", "transputer" or the file at that path. A file has lines of
 * "key = value", with the keys that arch_model_format writes; it may start with "base = cm5", and #
 * begins a comment. Needs no run. Fails with ARCH_EINVAL if there is no such machine, ARCH_EFORMAT,
 * ARCH_ENOMEM or, for a newer format, ARCH_EUNSUPPORTED. */
arch_status arch_model_load(const char *name, arch_model *model);

/* Writes model as such a file, which loads to the same values. Returns the length as snprintf does;
 * ARCH_MODEL_TEXT bytes are always enough. */
enum { ARCH_MODEL_TEXT = 4096 };
size_t arch_model_format(const arch_model *model, char *text, size_t size);

/* The machine that this run models, or NULL. */
const arch_model *arch_node_model(const arch_node *node);

/* The node's virtual clock in seconds, from 0 at the start of the run; without a model, the same as
 * arch_time. */
double arch_clock(const arch_node *node);

ARCH_END_API

#endif
