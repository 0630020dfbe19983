/* An ensemble's forward pass. The rows are cut into chunks of a fixed size, which are dealt to the
 * nodes in turn. */
#include "nn/layout/ensemble/ensemble_impl.h"

enum { CHUNK_ROWS = 96 };

double nn_ensemble_total(double *terms, size_t count)
{
    arch_allreduce(nn_world(), terms, terms, count, arch_sum(ARCH_DOUBLE));
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += terms[i];
    return total;
}

typedef struct {
    const nn_ensemble *ensemble;
    const nn_patterns *patterns;
    const double *class_weights;
    spread_matrix *outputs;

    nn_pass *pass;
    void *spare;    /* a chunk's rows of sums or outputs */
    double *losses; /* of each chunk */
    size_t chunks;  /* so far */
} forwarding;

/* Takes the patterns from first on, and returns the sum of their losses. */
static double forward_chunk(const forwarding *self, const nn_nets *nets, size_t first, size_t count)
{
    const nn_packing *packing = &self->ensemble->packing;
    const nn_folds *folds = self->patterns->folds;
    size_t rows[CHUNK_ROWS], width = nn_design_outputs(packing->design);
    for (size_t i = 0; i < count; i++)
        rows[i] = folds ? folds->order[first + i] : first + i;
    nn_batch batch = {rows, count, .class_weights = self->class_weights};
    nn_tile tile = nn_pass_load(self->pass, &batch, 0, count);
    nn_forward_nets(packing, nets, &tile, self->pass->outputs, self->spare);
    double loss =
        nn_pass_score(self->pass, &tile, (nn_rows){self->outputs ? self->spare : NULL, width});
    if (self->outputs)
        spread_matrix_put_patch(self->outputs, first, 0, count, width, self->spare, width);
    nn_pass_charge(self->pass, count * nets->count, false);
    return loss;
}

static void forward_folds(forwarding *self)
{
    const nn_folds *folds = self->patterns->folds;
    size_t count = folds ? folds->count : 1, nodes = (size_t)arch_node_count(arch_self());
    for (size_t f = 0; f < count; f++) {
        nn_nets nets = {.count = 0};
        for (size_t m = f; m < self->ensemble->base.design->members; m += count)
            nets.weights[nets.count++].plane = nn_member_weights(self->ensemble, m);
        size_t end = folds ? folds->starts[f + 1] : self->patterns->count;
        for (size_t first = folds ? folds->starts[f] : 0; first < end; first += CHUNK_ROWS) {
            if (self->chunks % nodes == (size_t)arch_node_id(arch_self()))
                self->losses[self->chunks] =
                    forward_chunk(self, &nets, first, nn_least(CHUNK_ROWS, end - first));
            self->chunks++;
        }
    }
}

arch_status nn_ensemble_forward(nn_layout *layout, const nn_patterns *patterns,
                                const double *class_weights, spread_matrix *outputs, double *error)
{
    const nn_ensemble *ensemble = (const nn_ensemble *)layout;
    const nn_packing *packing = &ensemble->packing;
    forwarding self = {ensemble, patterns, class_weights, .outputs = outputs};
    self.pass = nn_pass_create(&(nn_pass_plan){packing, NULL, *patterns, .rows = CHUNK_ROWS});
    self.spare =
        arch_alloc(arch_self(), CHUNK_ROWS * packing->widest, layout->kernels->element_size);
    self.losses =
        arch_alloc(arch_self(), patterns->count / CHUNK_ROWS + NN_MAX_MEMBERS, sizeof(double));
    arch_status status =
        arch_agree(nn_world(), self.pass && self.spare && self.losses ? ARCH_OK : ARCH_ENOMEM);
    if (status == ARCH_OK) {
        forward_folds(&self);
        *error = nn_ensemble_total(self.losses, self.chunks) /
                 nn_loss_divisor(layout->design, patterns->count);
    }
    arch_free(self.losses);
    arch_free(self.spare);
    arch_free(self.pass);
    return status;
}
