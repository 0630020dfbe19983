/* What follows from a design: its precision, its parameter tensors and its loss. All is local. */
#ifndef NN_DESIGN_DESIGN_IMPL_H
#define NN_DESIGN_DESIGN_IMPL_H

#include "blas/element_impl.h"
#include "blas/kernels/kernels_impl.h"
#include "nn/design/design.h"
#include "nn/file/file_impl.h"

/* Fails with ARCH_EINVAL unless design is complete and makes sense, and with ARCH_ENOMEM if no
 * machine could hold it. */
arch_status nn_design_check(const nn_design *design);

static inline size_t nn_design_outputs(const nn_design *design)
{
    return design->widths[design->layers];
}

/* How many nets it has. */
static inline size_t nn_design_nets(const nn_design *design)
{
    return design->members ? design->members : 1;
}

/* The number of units in one net, inputs not counted. */
size_t nn_design_units(const nn_design *design);

/* The activation of layer l, and the kernels' name for it. */
nn_activation nn_design_activation(const nn_design *design, size_t l);
spread_unit nn_design_unit(const nn_design *design, size_t l);

/* ---- Precisions ---- */

/* An element type that a net can have. Its size, name and kernels are looked up by `type`. */
typedef struct {
    arch_type type;
    nn_dtype dtype;       /* in a file */
    int digits;           /* decimal ones that tell any two values apart */
    double largest;       /* finite value */
    const char *c_suffix; /* of a literal */
    const void *one;
    void (*from_doubles)(size_t count, const double *from, void *to);
    void (*to_doubles)(size_t count, const void *from, double *to);
} nn_precision;

/* NULL for a type that no net can have. */
const nn_precision *nn_precision_of(arch_type type);

/* The precision for a file's tensors: their own if a net can have it, and otherwise float. */
const nn_precision *nn_precision_for_dtype(nn_dtype dtype);

/* ---- Parameter tensors ---- */

typedef struct nn_part nn_part;

/* A tensor holds a row of values for each unit of one layer. Files, and arrays of parameters, have
 * the tensors in the order of the list. */
typedef struct {
    size_t index; /* in the list */
    size_t member, layer;
    bool in_ensemble;
    const char *kind; /* the end of its name */
    arch_type type;
    size_t rank;           /* 2, or 1 for a vector, which has one column */
    size_t units, columns; /* its shape */
    size_t first_input;    /* the input that column 0 weighs; the bias's comes after the others */
    size_t offset, count;  /* of its values among all parameters */
    /* Sets the values that a part of it starts with, from the stream of random numbers `key`. */
    void (*initialise)(const nn_part *part, uint64_t key, void *values);
} nn_design_tensor;

enum { NN_MAX_TENSORS = 2 * NN_MAX_LAYERS }; /* of one net */

/* Moves on to the next tensor, or to the first from a zeroed one. Returns false after the last. */
bool nn_design_next_tensor(const nn_design *design, nn_design_tensor *tensor);

typedef struct {
    char text[96];
} nn_tensor_name;

/* The prefix, and then PyTorch's name for the tensor, such as "0.weight" or "members.3.0.weight".
 */
nn_tensor_name nn_design_tensor_name(const nn_design_tensor *tensor, const char *prefix);

/* The rows of some units in a tensor. A part is at most NN_PART_BYTES, or one row. */
struct nn_part {
    nn_design_tensor tensor;
    size_t first, units;
    size_t offset, count; /* of its values in the tensor */
};

enum { NN_PART_BYTES = 1 << 20 };

/* Goes through all parameters part by part, in the same way. */
bool nn_design_next_part(const nn_design *design, nn_part *part);

/* The number of values in the largest. */
size_t nn_design_largest_part(const nn_design *design);

/* Makes or takes the values of a part. */
typedef arch_status nn_part_handler(const nn_part *part, void *values, void *arg);

/* The number of a part's first value among all parameters. */
static inline size_t nn_part_start(const nn_part *part)
{
    return part->tensor.offset + part->offset;
}

/* ---- Losses ---- */

#define NN_OUTPUT(activation) (1U << (activation))

typedef struct {
    /* Chooses the kernel, once for a pass: one of `kernels`, or a function of the loss's own. */
    spread_loss_kernel *(*kernel)(const spread_kernels *kernels);
    bool takes_outputs; /* the kernel heeds `activated`, so a product may apply the output units */
    bool per_output;    /* E is a mean over the outputs too, and not only over the patterns */
    bool halved;        /* the schemes descend half of a pattern's loss, as their paper does */

    unsigned outputs;             /* the activations that it allows, as a sum of NN_OUTPUT */
    nn_activation default_output; /* unless the targets are classes and it allows softmax */

    const char *targets; /* NULL if any will do; otherwise words for this range: */
    double least_target, greatest_target;

    bool counts;         /* the targets are numbers that may be scaled, but not centred */
    nn_quantiles levels; /* if it has an output for each of some quantiles: the default ones */
} nn_loss_class;

/* NULL for the default, and for a loss that does not exist. */
const nn_loss_class *nn_loss_class_of(nn_loss loss);

bool nn_loss_allows(nn_loss loss, nn_activation output);

/* The output units for a loss, which may be the default, and the loss for some output units. */
nn_activation nn_loss_default_output(nn_loss loss, bool classes);
nn_loss nn_loss_for_output(nn_activation output, bool classes);

/* The loss of one output, and its slope, at a sum. */
typedef struct {
    double loss, slope;
} nn_loss_term;

typedef nn_loss_term nn_term_function(const spread_loss *job, size_t column, double sum,
                                      double target);

/* The kernel of a loss that adds up a term for each output. */
static inline double nn_loss_add_terms(const spread_loss *job, nn_term_function *term_of)
{
    double total = 0;
    for (size_t i = 0; i < job->rows; i++) {
        double weight = job->weights ? spread_load(job->type, job->weights, i) : 1;
        for (size_t j = 0; j < job->columns; j++) {
            size_t at = i * job->sums_stride + j;
            nn_loss_term term =
                term_of(job, j, spread_load(job->type, job->sums, at),
                        spread_load(job->type, job->targets, i * job->targets_stride + j));
            total += weight * term.loss;
            spread_store(job->type, job->sums, at, job->scale * weight * term.slope);
        }
    }
    return total;
}

/* Fails with ARCH_EINVAL unless there are none, or they are as nn_quantiles says. */
arch_status nn_quantiles_check(const nn_quantiles *quantiles);

/* What the kernel's sum over so many patterns is divided by to give E. */
double nn_loss_divisor(const nn_design *design, size_t patterns);

/* Fails with ARCH_EINVAL if one of this node's targets is outside the loss's range. */
arch_status nn_loss_check_targets(nn_loss loss, const spread_matrix *targets);

#endif
