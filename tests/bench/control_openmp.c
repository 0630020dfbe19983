/* The tokamak benchmark on OpenMP: a parallel region for each sweep, as in the paper. With the
 * argument "dynamic", threads take cells from a queue instead of the balancer. */
#include "tests/bench/control.h"

#include <omp.h>

static bool dynamic;
static _Alignas(64) double table[CELLS][(WIDTH + 7) / 8 * 8]; /* no two rows share a cache line */

/* A controller holds a trajectory's workspace, so each thread needs one. */
static nn_controller *follower_of(const driver *self)
{
    static _Thread_local nn_controller *follower;
    if (!follower)
        follower = new_controller();
    memcpy(follower->net->weights, self->controller->net->weights, sizeof(double[WEIGHTS]));
    return follower;
}

static void sweep_in_threads(nn_sweeper *sweeper, const nn_sweep *sweep, double *total)
{
    driver *self = (driver *)sweeper;
#pragma omp parallel num_threads(self->count)
    {
        nn_controller *follower = follower_of(self);
        if (dynamic) {
#pragma omp for schedule(dynamic) nowait
            for (size_t cell = 0; cell < CELLS; cell++)
                nn_sweep_cell(follower, sweep, cell, table[cell]);
        } else {
            size_t count;
            const size_t *cells = arch_balancer_tasks(self->balancer, omp_get_thread_num(), &count);
            for (size_t i = 0; i < count; i++)
                nn_sweep_cell(follower, sweep, cells[i], table[cells[i]]);
        }
    }
    double *terms[CELLS];
    for (size_t cell = 0; cell < CELLS; cell++)
        terms[cell] = table[cell];
    conclude_sweep(self, sweep, terms, total);
}

int main(int argc, char **argv)
{
    dynamic = argc > 1 && strcmp(argv[1], "dynamic") == 0;
    drive(&(driver){.base.sweep = sweep_in_threads, .count = omp_get_max_threads()});
    return 0;
}
