/* The layout class: where a net's parameters live, and how a batch is taken through it.
 *
 * A layout owns the weights, the gradient and the optimizer's state, in whatever order and with
 * whatever zero padding suits it. Each parameter has one owning node, which updates it.
 * Every method is collective over all nodes and gets the same arguments on each; results are
 * the same on each. A method that returns a status has agreed on it. */
#ifndef NN_LAYOUT_LAYOUT_IMPL_H
#define NN_LAYOUT_LAYOUT_IMPL_H

#include "nn/engine/engine_impl.h"

/* A plane is one value for each parameter: the weights, or one of the state planes, which
 * start as zeros. */
enum { NN_MAX_STATES = 4, NN_MAX_SUMS = 4 };
enum { NN_PLANE_WEIGHTS = 0, NN_PLANE_STATE = 1 /* + k for state k */ };

/* A run of parameters that the calling node owns, weights and biases alike. Padding has a zero
 * weight and gradient, and every update leaves that weight zero. */
typedef struct {
    const spread_kernels *kernels;
    size_t count;
    void *weights;
    const void *gradient; /* summed over the nodes: dE/dw for the last batch */
    void *state[NN_MAX_STATES];
} nn_slice;

/* An element-wise update. A layout hands each parameter to apply once, in slices of any length
 * but in a fixed order, and then adds up the nodes' sums. */
typedef struct {
    void (*apply)(const nn_slice *slice, const void *arg, double *sums);
    const void *arg;
    size_t sum_count;   /* at most NN_MAX_SUMS; apply adds to them */
    bool keeps_weights; /* apply changes no weight, so there is nothing to pass on */
} nn_update;

/* The training that a layout is to get ready for. */
typedef struct {
    nn_patterns patterns;
    size_t batch;  /* the most rows in a batch */
    bool shuffled; /* batches list their rows; otherwise each is all patterns */
    bool dropout;
    bool fixed16;  /* as in nn_train_options */
    size_t states; /* state planes */
    /* Every step is a sweep by the momentum rule without shrink, as in plain SGD. */
    bool momentum_rule;
    /* For tests. Unless they are zero, a layout with a choice takes the step strategy of this name
     * and divides a batch among so many nodes, whether or not that is fastest. */
    const char *forced_strategy;
    size_t forced_learners;
} nn_plan;

typedef struct nn_layout nn_layout;

typedef struct {
    /* Allocates all that gradient, update and sweep need, with zeroed states, and keeps the
     * weights. Called once before each training. */
    arch_status (*prepare)(nn_layout *layout, const nn_plan *plan);

    /* Returns E for the batch and, if E < limit, leaves its gradient for update. Otherwise the
     * backward pass may be skipped, and update then sees an unspecified gradient. *complete
     * says whether the backward pass was done. */
    double (*gradient)(nn_layout *layout, const nn_batch *batch, double limit, bool *complete);

    /* Applies update. sums receives update->sum_count totals. May be called any number of
     * times after one gradient, or before the first. */
    void (*update)(nn_layout *layout, const nn_update *update, double *sums);

    /* Cuts run into batches of size rows, the last perhaps fewer, and for each takes
     * the gradient and applies rule to states 0 and 1. The steps of run and rule are those of
     * the first batch, and count up. Returns the sum over the batches of E times their rows. */
    double (*sweep)(nn_layout *layout, const nn_batch *run, size_t size, const spread_update *rule);

    /* Frees what prepare allocated, even if that failed or was not called. */
    void (*finish)(nn_layout *layout);

    /* The forward pass alone, without dropout, over any patterns at any time. Sets *error to E
     * if the patterns have targets (class_weights as in a batch), and fills outputs unless it is
     * NULL. That matrix is spread as the inputs are. */
    arch_status (*forward)(nn_layout *layout, const nn_patterns *patterns,
                           const double *class_weights, spread_matrix *outputs, double *error);

    /* Copies a part of a plane from values, if writing, or to them. They are in the net's
     * precision, and only node 0 has them (NULL elsewhere). */
    arch_status (*transfer)(nn_layout *layout, int plane, const nn_part *part, void *values,
                            bool writing);

    void (*destroy)(nn_layout *layout);
} nn_layout_ops;

struct nn_layout {
    const nn_layout_ops *ops;
    const nn_design *design; /* outlives the layout */
    const spread_kernels *kernels;
    nn_layout_kind kind; /* set from the table of layouts */
    /* Set by prepare, and kept after finish: */
    const char *strategy; /* the name of the way in which it takes a step */
    bool resting;         /* this node reads no batch's list of rows */
};

/* The batch for the gradient method of a layout whose tiles go backward before E is known. They do
 * so unless no E can be under the limit. */
static inline nn_batch nn_batch_under(const nn_batch *batch, double limit, bool *complete)
{
    nn_batch run = *batch;
    run.error_only = limit == -INFINITY;
    *complete = !run.error_only;
    return run;
}

/* Applies an update to a slice, and charges for it. */
void nn_update_apply(const nn_update *update, const nn_slice *slice, double *sums);

/* The apply of an update by one of the kernels' rules, a spread_update, with states 0 and 1. */
void nn_apply_rule(const nn_slice *slice, const void *rule, double *sums);

/* The sweep method of a layout that fuses nothing: gradient and update, batch after batch. */
double nn_layout_sweep(nn_layout *layout, const nn_batch *run, size_t size,
                       const spread_update *rule);

/* A plane as a file sees it, whether a layout keeps it or someone else. transfer is as a layout's.
 */
typedef struct nn_plane nn_plane;
struct nn_plane {
    const nn_design *design;
    arch_status (*transfer)(const nn_plane *plane, const nn_part *part, void *values, bool writing);
    void *owner;
    size_t index; /* among the owner's planes */
};

nn_plane nn_layout_plane(nn_layout *layout, int plane);

/* Take a whole plane from or to node 0, part by part. Collective. Fail on every node with
 * ARCH_ENOMEM or with the handler's first failure. */
arch_status nn_plane_fill(nn_plane plane, nn_part_handler *make, void *arg);
arch_status nn_plane_drain(nn_plane plane, nn_part_handler *take, void *arg);

/* Packed planes, of which every address space has the weights, and the states lie with owners. */
typedef struct {
    const nn_layout *layout;
    const nn_packing *packing;
    const nn_copies *weights;
    /* Finds an element of a state, and returns how many lie there in a row. */
    size_t (*locate)(const nn_layout *layout, size_t state, size_t index, arch_address *address);
} nn_packed_planes;

/* The transfer method for those. */
arch_status nn_packed_transfer(const nn_packed_planes *planes, int plane, const nn_part *part,
                               void *values, bool writing);

/* ---- The table of layouts ---- */

/* What a training will ask of a layout and of memory. */
typedef struct {
    size_t patterns;
    size_t copied_patterns; /* those that are held a second time, as a split's are */
    size_t batch;           /* the most rows in one of the layout's steps; 0 counts as 1 */
    size_t states;          /* state planes */
    bool weighted;          /* the patterns have weights */
    bool fixed16;           /* as in nn_train_options */
    /* A method that trains copies of the net keeps, on every node, so many packed planes and so
     * many arrays of parameters. Messages call it by this name. */
    size_t node_planes, node_vectors;
    const char *method;
} nn_demand;

typedef struct {
    bool ensembles; /* it holds those, with compact patterns, and no plain nets */

    /* Fails with ARCH_EINVAL, and says why, if the layout cannot train so. Optional; local. */
    arch_status (*supports)(const nn_design *design, const nn_demand *demand);

    /* The bytes that all processes need between them, patterns aside. It errs low. Local. */
    double (*bytes)(const nn_design *design, const spread_kernels *kernels, const nn_demand *demand,
                    int processes);

    /* Whether NN_LAYOUT_AUTO should take it over the layouts further down the table, if a process
     * has so many bytes. The answer must not depend on the ranks. Optional; local. */
    bool (*preferred)(const nn_design *design, const spread_kernels *kernels, size_t patterns,
                      double memory);

    /* Makes a layout whose weights are zero. Collective; fails on every node. Once *out is set, the
     * caller destroys it, even after a failure. */
    arch_status (*create)(const nn_design *design, const spread_kernels *kernels, nn_layout **out);
} nn_layout_class;

/* Whether the run models a machine like the papers', whose processors share no memory. There
 * NN_LAYOUT_AUTO means the spread layout. */
static inline bool nn_models_a_paper(void)
{
    const arch_model *model = arch_node_model(arch_self());
    return model && model->cores == 0;
}

/* Replaces NN_LAYOUT_AUTO by a layout, and checks that the layout can meet the demand. The system
 * grants more memory than it has and kills the process that touches it, so a certain lack is
 * refused beforehand. Collective; fails on every node with ARCH_EINVAL or ARCH_ENOMEM. */
arch_status nn_layout_choose(const nn_design *design, const nn_demand *demand,
                             nn_layout_kind *kind);

/* Chooses in that way, and calls the class's create with the run's kernels. */
arch_status nn_layout_create(const nn_design *design, const nn_demand *demand, nn_layout_kind kind,
                             nn_layout **out);

#endif
