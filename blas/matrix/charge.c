/* What the operators tell a machine model. */
#include "blas/matrix/matrix_impl.h"

static bool is_parallel(const spread_matrix *a)
{
    return a->storage->space == SPREAD_PARALLEL_SPACE;
}

static bool is_vectorised(const spread_matrix *a)
{
    const arch_model *model = arch_node_model(a->node);
    return is_parallel(a) || (model && model->memory == ARCH_MEMORY_UNIFIED);
}

static double out_and_back(const spread_matrix *a, size_t elements)
{
    return is_parallel(a) ? 2 * (double)elements * (double)a->element_size : 0;
}

void spread_charge(const spread_matrix *a, double flops, size_t length, double elements)
{
    arch_work work = {.vector_length = length,
                      .bytes = elements * (double)a->element_size,
                      .footprint = (double)a->storage->capacity,
                      .is_float = a->type == ARCH_FLOAT};
    *(is_vectorised(a) ? &work.vector_flops : &work.scalar_flops) = flops;
    arch_charge(a->node, &work);
}

void spread_charge_scalar(const spread_matrix *a, arch_work work, size_t elements)
{
    work.bytes_moved = out_and_back(a, elements);
    work.is_float = a->type == ARCH_FLOAT;
    arch_charge(a->node, &work);
}

void spread_charge_crossing(const spread_matrix *a, size_t elements)
{
    if (is_parallel(a))
        arch_charge(a->node, &(arch_work){.bytes_moved = out_and_back(a, elements)});
}

void spread_charge_multiplying(const spread_matrix *c, size_t m, size_t n, size_t k)
{
    double rows = (double)m, columns = (double)n, terms = (double)k;
    spread_charge(c, 2 * rows * columns * terms, n > 1 ? n : m,
                  (rows + columns) * terms + rows * columns);
}

void spread_charge_product(const spread_matrix *c)
{
    if (is_vectorised(c))
        arch_charge(c->node, &(arch_work){.products = 1});
}

bool spread_multiplies_by_blocks(const arch_node *node)
{
    const arch_model *model = arch_node_model(node);
    return model && model->products == ARCH_PRODUCTS_BLOCKS;
}
