/* A scheme is a method that pairs an exchange rule, which says how nodes share what they have
 * learned, with a local rule, which says how a node learns.
 *
 * It works on copies of its own. The net's weights are read at the start, and written only when
 * they are to be published, so that an epoch sends what the paper's does. */
#ifndef NN_TRAIN_SCHEME_SCHEME_IMPL_H
#define NN_TRAIN_SCHEME_SCHEME_IMPL_H

#include "nn/layout/replicated/replicated_impl.h"
#include "nn/train/method_impl.h"

typedef struct nn_scheme nn_scheme;

typedef struct {
    bool online; /* a step for each pattern */
    /* Learns some rows of the node's patterns, starting from scheme->weights, and leaves the total
     * change in scheme->change. Returns the sum of the losses. Local. */
    double (*learn)(nn_scheme *scheme, size_t first, size_t count);
} nn_local_rule;

typedef struct {
    bool managed;   /* node 0 has no patterns, and its change outlasts an epoch. Needs no cube */
    bool divergent; /* the nodes' weights differ between epochs, and they hear their neighbours' */
    arch_algorithm algorithms[2]; /* for the scheme's team, beside the default */

    /* Collective. Returns this node's sum of losses. */
    double (*epoch)(nn_scheme *scheme);
    /* Collective. Leaves what has been learned so far in node 0's vector `result`, and disturbs
     * no later epoch. */
    void (*conclude)(nn_scheme *scheme, void *result);
} nn_exchange_rule;

extern const nn_local_rule nn_backpropagation_rule, nn_descent_rule;
extern const nn_exchange_rule nn_standard_rule, nn_pipelining_rule, nn_averaging_rule;

typedef struct {
    const nn_exchange_rule *exchange;
    const nn_local_rule *local;
} nn_scheme_rules;

extern const nn_scheme_rules nn_schemes[]; /* by kind, but for NN_SCHEME_NONE */

struct nn_scheme {
    nn_method base;
    const nn_exchange_rule *exchange;
    const nn_local_rule *local;
    nn_replicated *layout;
    const spread_kernels *kernels;
    arch_team *team; /* all nodes, with the exchange rule's algorithms */

    nn_patterns all;
    spread_matrix *inputs, *targets; /* a block on each node, which begins with its patterns */
    size_t first, count;             /* their places among all */
    size_t *rows;                    /* and their numbers */

    /* Vectors hold the parameters in the order of a file, without a plane's padding, which depends
     * on the kernels and would make messages longer. */
    size_t length, bytes;
    void *weights, *change; /* change follows weights, so that one message can carry both */
    void *spare;
    void *heard; /* both vectors of each neighbour */

    /* Planes, and the epoch in hand, for the local rule. */
    nn_pass *pass;
    void *work, *velocity, *gradient;
    nn_batch batch;
    spread_update rule;
};

/* The class's publish and own_state. */
void nn_scheme_publish(nn_method *method);
bool nn_scheme_state(nn_method *method, size_t k, nn_plane *plane);

/* z = alpha x + beta y for vectors, charged to the machine model. */
void nn_scheme_combine(const nn_scheme *scheme, double alpha, const void *x, double beta,
                       const void *y, void *z);

/* Where part k begins when count things are cut as evenly as possible, the larger parts first. */
static inline size_t nn_even_start(size_t count, size_t parts, size_t k)
{
    return k * (count / parts) + nn_least(k, count % parts);
}

/* The dimension of the largest cube that so many nodes can fill. */
static inline size_t nn_cube_dimension(int nodes)
{
    return (size_t)(31 - __builtin_clz((unsigned)nodes));
}

/* ---- The settings and the machines that suit a scheme. Failures are ARCH_EINVAL. ---- */

/* Fills in those of the batch, the rate and the scheme's own settings that are zero. s names
 * a scheme. Inside a run; local. */
arch_status nn_scheme_complete(nn_train_options *s, size_t patterns);

/* Checks what s says of schemes, whether or not it names one. Local. */
arch_status nn_scheme_check(const nn_train_options *s, size_t patterns);

arch_status nn_scheme_check_nodes(nn_scheme_kind kind, int nodes);

/* The number of nodes nearest to so many cores that the scheme, if there is one, can use. */
int nn_scheme_nodes(nn_scheme_kind kind, int cores);

#endif
