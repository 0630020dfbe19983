/* Training, apart from how the cells of a sweep are shared out. The library shares them over a
 * team; the benchmarks drive this same code with OpenMP, MPI and OpenSHMEM. */
#ifndef NN_CONTROL_SWEEP_IMPL_H
#define NN_CONTROL_SWEEP_IMPL_H

#include "nn/control/controller_impl.h"

/* What one cell adds to a sweep: these figures, then the gradient if that is wanted. */
enum { NN_TERM_ERROR, NN_TERM_SETTLED, NN_TERM_STEPS, NN_TERM_GRADIENT };

typedef struct {
    uint64_t key; /* of the starts */
    bool gradient;
    bool first;   /* of its iteration: the steps of its cells are the costs to balance by */
    size_t width; /* of a term */
} nn_sweep;

/* Fills the term of one cell. Local. */
void nn_sweep_cell(nn_controller *controller, const nn_sweep *sweep, size_t cell, double *term);

typedef struct nn_sweeper nn_sweeper;
struct nn_sweeper {
    /* Sets total to the sum of all cells' terms, in the order of the cells. */
    void (*sweep)(nn_sweeper *sweeper, const nn_sweep *sweep, double *total);
    /* Optional. Whether to go on after the first sweep of an iteration. */
    bool (*goes_on)(nn_sweeper *sweeper, nn_control_report *report);
    double *vectors; /* zeroed room for NN_SWEEPER_VECTORS terms with a gradient */
};

enum { NN_SWEEPER_VECTORS = 4 };

/* The work of nn_controller_train and nn_controller_assess, all but the report's imbalance. */
arch_status nn_sweeper_train(nn_sweeper *sweeper, nn_controller *controller, uint64_t seed,
                             size_t iterations, nn_control_report *report);
arch_status nn_sweeper_assess(nn_sweeper *sweeper, nn_controller *controller, uint64_t seed,
                              size_t iterations, nn_control_report *report);

#endif
