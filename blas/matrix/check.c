#include <string.h>

#include "blas/matrix/matrix_impl.h"

void spread_check(const char *call, const spread_matrix *a)
{
    if (!a)
        arch_abort_null(call, "a matrix");
    if (a->shape == a->storage->shape)
        return;
    if (a->is_view)
        ARCH_MISUSE("%s: the matrix under this view has been destroyed or reshaped", call);
    ARCH_MISUSE("%s: the matrix is off; give it a shape with spread_matrix_on", call);
}

void spread_check_same(const char *call, spread_arguments arguments)
{
    enum { OPERANDS = sizeof arguments.operands / sizeof *arguments.operands };
    const spread_matrix *first = arguments.operands[0];
    if (!first)
        arch_abort_null(call, "a matrix");
    if (first->storage->lent) /* ScaLAPACK's rules hold for these */
        return;
    uint64_t words[OPERANDS * 5 + sizeof arguments.values / sizeof(uint64_t) + 1];
    size_t count = sizeof arguments.values / sizeof *words;
    memcpy(words, arguments.values, sizeof arguments.values);
    uint64_t name = 0;
    for (const char *letter = call; *letter; letter++)
        name = name * 31 + (unsigned char)*letter;
    words[count++] = name;
    for (size_t i = 0; i < OPERANDS; i++) {
        const spread_matrix *a = arguments.operands[i];
        if (!a)
            continue;
        words[count++] = a->storage->serial;
        for (const spread_axis *axis = a->axis; axis < a->axis + 2; axis++) {
            words[count++] = axis->offset;
            words[count++] = axis->extent;
        }
    }
    arch_require_same(first->node, call, words, count * sizeof *words);
}

void spread_check_pair(const char *call, const spread_matrix *a, const spread_matrix *b)
{
    spread_check(call, a);
    spread_check(call, b);
    if (a->type != b->type)
        ARCH_MISUSE("%s: one operand holds %s and another %s", call, arch_type_name(a->type),
                    arch_type_name(b->type));
}

void spread_check_shapes(const char *call, const spread_matrix *a, const spread_matrix *b)
{
    spread_check_pair(call, a, b);
    if (spread_rows(a) != spread_rows(b) || spread_columns(a) != spread_columns(b))
        ARCH_MISUSE("%s: the shapes %zu x %zu and %zu x %zu differ", call, SPREAD_SHAPE(a),
                    SPREAD_SHAPE(b));
}

void spread_check_patch(const char *call, const spread_matrix *a, size_t row, size_t column,
                        size_t rows, size_t columns)
{
    spread_check(call, a);
    if (rows <= spread_rows(a) && row <= spread_rows(a) - rows && columns <= spread_columns(a) &&
        column <= spread_columns(a) - columns)
        return;
    if (rows == 1 && columns == 1)
        ARCH_MISUSE("%s: (%zu, %zu) lies outside the %zu x %zu matrix", call, row, column,
                    SPREAD_SHAPE(a));
    ARCH_MISUSE("%s: %zu x %zu elements from (%zu, %zu) do not fit in the %zu x %zu matrix", call,
                rows, columns, row, column, SPREAD_SHAPE(a));
}

size_t spread_check_vector(const char *call, const spread_vector *x)
{
    spread_check(call, x);
    if (spread_rows(x) != 1 && spread_columns(x) != 1)
        ARCH_MISUSE("%s: a %zu x %zu matrix is not a vector", call, SPREAD_SHAPE(x));
    return spread_rows(x) * spread_columns(x);
}

void spread_check_list(const char *call, const spread_matrix *a, const size_t *list,
                       spread_span entries)
{
    spread_check(call, a);
    if (!list && entries.count > 0)
        arch_abort_null(call, "the list");
    for (size_t i = 0; i < entries.count; i++) {
        size_t entry = entries.axis ? spread_span_index(entries, i) : entries.first + i;
        if (list[entry] >= spread_rows(a))
            ARCH_MISUSE("%s: entry %zu of the list is row %zu, outside the %zu x %zu matrix", call,
                        entry, list[entry], SPREAD_SHAPE(a));
    }
}

bool spread_is_second(const char *call, int value, const char *first, const char *second)
{
    if (value != 0 && value != 1)
        ARCH_MISUSE("%s: %d is neither %s nor %s", call, value, first, second);
    return value == 1;
}
