/* Making operands fit for an operator. */
#include "blas/operators/operators_impl.h"

void spread_check_direction(const char *call, const spread_matrix *a, spread_direction direction,
                            const spread_vector *x)
{
    spread_check_pair(call, a, x);
    bool vertical = direction == SPREAD_VERTICAL;
    if (!vertical && direction != SPREAD_HORIZONTAL)
        ARCH_MISUSE("%s: %d is not a direction", call, (int)direction);
    if (spread_check_vector(call, x) != (vertical ? spread_columns(a) : spread_rows(a)))
        ARCH_MISUSE(
            "%s: the vector is %zu x %zu, but needs an element for each %s of the %zu x %zu matrix",
            call, SPREAD_SHAPE(x), vertical ? "column" : "row", SPREAD_SHAPE(a));
}

spread_matrix *spread_separate(const spread_matrix **a, const spread_matrix *c)
{
    const spread_matrix *original = *a;
    spread_matrix *copy = NULL;
    if (!spread_matrix_overlap(original, c))
        return NULL;
    arch_status status =
        spread_matrix_create_like(c, SPREAD_SHAPE(original), &c->storage->options, &copy);
    if (status != ARCH_OK)
        arch_abort(status, "cannot copy an operand that overlaps the result: %s",
                   arch_error_message());
    copy->storage->space = original->storage->space;
    spread_copy(copy, original);
    *a = copy;
    return copy;
}
