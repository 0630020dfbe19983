/* The tokamak benchmark on OpenSHMEM: each term is put into every process's table. */
#include "tests/bench/control.h"

#include <shmem.h>

/* Two tables take turns, so that one barrier a sweep is enough. */
static double (*tables)[CELLS * WIDTH];
static size_t sweeps;

static void sweep_with_puts(nn_sweeper *sweeper, const nn_sweep *sweep, double *total)
{
    driver *self = (driver *)sweeper;
    double *table = tables[sweeps++ % 2], *terms[CELLS];
    for (size_t cell = 0; cell < CELLS; cell++)
        terms[cell] = table + cell * sweep->width;

    size_t count;
    const size_t *cells = arch_balancer_tasks(self->balancer, self->own, &count);
    for (size_t i = 0; i < count; i++) {
        double *term = terms[cells[i]];
        nn_sweep_cell(self->controller, sweep, cells[i], term);
        for (int other = 1; other < self->count; other++)
            shmem_double_put_nbi(term, term, sweep->width, (self->own + other) % self->count);
    }
    shmem_barrier_all();
    conclude_sweep(self, sweep, terms, total);
}

int main(void)
{
    shmem_init();
    tables = shmem_malloc(2 * sizeof *tables);
    if (!tables)
        arch_abort(ARCH_ENOMEM, "no symmetric memory for the terms");
    drive(&(driver){.base.sweep = sweep_with_puts, .own = shmem_my_pe(), .count = shmem_n_pes()});
    shmem_free(tables);
    shmem_finalize();
    return 0;
}
