/* What the drivers of the tokamak benchmark share. Each runs the library's training loop over the
 * same trajectory code, and differs only in how it shares out the cells and adds up their terms. */
#ifndef TESTS_BENCH_CONTROL_H
#define TESTS_BENCH_CONTROL_H

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "examples/tokamak/burn.h"
#include "nn/control/control_impl.h"

enum { CELLS = 108, WEIGHTS = 246, WIDTH = NN_TERM_GRADIENT + WEIGHTS };
enum { SEED = 1, WARM_UP = 2, ITERATIONS = 30 }; /* the paper times 30 too */

static inline void insist(arch_status status)
{
    if (status != ARCH_OK)
        arch_abort(status, "%s", arch_error_message());
}

static inline nn_controller *new_controller(void)
{
    nn_controller *controller;
    insist(nn_controller_create(&burn_plant, &(nn_controller_options){.seed = SEED}, &controller));
    return controller;
}

/* The digest shows that all drivers arrive at the same bits. */
static inline void print_result(nn_controller *controller, double seconds)
{
    uint64_t digest = 0, bits[WEIGHTS];
    memcpy(bits, nn_rbf_weights(nn_controller_net(controller)), sizeof bits);
    for (size_t i = 0; i < WEIGHTS; i++)
        digest = (digest ^ bits[i]) * UINT64_C(0x100000001b3);
    printf("%.6f %016" PRIx64 "\n", seconds, digest);
}

/* ---- For the native drivers ---- */

typedef struct {
    nn_sweeper base;
    int own, count; /* threads or processes */
    nn_controller *controller;
    arch_balancer *balancer;
} driver;

/* Adds up the terms in the order of the cells, and tells the balancer their steps. */
static inline void conclude_sweep(driver *self, const nn_sweep *sweep, double *const terms[CELLS],
                                  double *restrict total)
{
    double costs[CELLS];
    memset(total, 0, sweep->width * sizeof *total);
    for (size_t cell = 0; cell < CELLS; cell++) {
        for (size_t j = 0; j < sweep->width; j++)
            total[j] += terms[cell][j];
        costs[cell] = terms[cell][NN_TERM_STEPS];
    }
    if (sweep->first)
        arch_balancer_record(self->balancer, costs);
}

/* Warms up, then times a training from the start. */
static inline void drive(driver *self)
{
    for (int timed = 0; timed < 2; timed++) {
        double vectors[NN_SWEEPER_VECTORS * WIDTH] = {0};
        nn_control_report report;
        self->base.vectors = vectors;
        self->controller = new_controller();
        insist(arch_balancer_create(CELLS, self->count, NULL, &self->balancer));

        double start = arch_time();
        insist(nn_sweeper_train(&self->base, self->controller, SEED, timed ? ITERATIONS : WARM_UP,
                                &report));
        if (timed && self->own == 0)
            print_result(self->controller, arch_time() - start);
        arch_balancer_destroy(self->balancer);
        nn_controller_destroy(self->controller);
    }
}

#endif
