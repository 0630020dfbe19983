/* The two entry points, and the checks of their arguments. */
#include "blas/pblas/pblas_impl.h"

/* Error codes are minus the position of an argument, or of a descriptor in hundreds and its entry.
 */
enum { AT_OP_A = 1, AT_OP_B, AT_M, AT_N, AT_K, AT_A = 10, AT_B = 14, AT_C = 19 };
enum { NOT_IN_GRID = -(100 * AT_A + 2) };

static bool is_plain(char op)
{
    return op == 'N' || op == 'n';
}

static bool is_op(char op)
{
    return is_plain(op) || op == 'T' || op == 't' || op == 'C' || op == 'c';
}

/* op(sub(X)), whose rows and columns run along the two given dimensions. */
static pblas_operand operand(char op, const void *data, int row, int column, const int *descriptor,
                             int rows, int columns)
{
    pblas_operand x = {.data = data};
    x.dimension[SPREAD_ROW] = is_plain(op) ? rows : columns;
    x.dimension[SPREAD_COLUMN] = is_plain(op) ? columns : rows;
    PB_CargFtoC(row, column, descriptor, &x.first[SPREAD_ROW], &x.first[SPREAD_COLUMN],
                &x.descriptor);
    return x;
}

static void check_operand(const char *routine, int context, const pblas_product *p, int which,
                          int *info)
{
    static const char *const names[] = {[SPREAD_A] = "A", [SPREAD_B] = "B", [SPREAD_C] = "C"};
    static const int positions[] = {[SPREAD_A] = AT_A, [SPREAD_B] = AT_B, [SPREAD_C] = AT_C};
    static const int size_positions[] = {[SPREAD_M] = AT_M, [SPREAD_N] = AT_N, [SPREAD_K] = AT_K};
    const pblas_operand *x = &p->operands[which];
    int down = x->dimension[SPREAD_ROW], across = x->dimension[SPREAD_COLUMN];
    PB_Cchkmat(context, routine, names[which], p->size[down], size_positions[down], p->size[across],
               size_positions[across], x->first[SPREAD_ROW], x->first[SPREAD_COLUMN],
               &x->descriptor, positions[which], info);
}

/* The code of the first bad argument, or 0. */
static int check(const char *routine, int context, char op_a, char op_b, const pblas_product *p)
{
    int rows, columns, row, column;
    Cblacs_gridinfo(context, &rows, &columns, &row, &column);
    if (rows == -1)
        return NOT_IN_GRID;
    int info = !is_op(op_a) ? -AT_OP_A : !is_op(op_b) ? -AT_OP_B : 0;
    if (info)
        PB_Cwarn(context, -1, routine, "TRANS%c is '%c', but must be N, T or C",
                 info == -AT_OP_A ? 'A' : 'B', info == -AT_OP_A ? op_a : op_b);
    check_operand(routine, context, p, SPREAD_A, &info);
    check_operand(routine, context, p, SPREAD_B, &info);
    check_operand(routine, context, p, SPREAD_C, &info);
    return info;
}

static void carry_out(const char *routine, char op_a, char op_b, pblas_product *p)
{
    int context = p->operands[SPREAD_A].descriptor.context;
    int info = check(routine, context, op_a, op_b, p);
    if (info) {
        PB_Cabort(context, routine, info);
        return;
    }
    if (p->size[SPREAD_M] == 0 || p->size[SPREAD_N] == 0 || (!pblas_has_terms(p) && p->beta == 1))
        return;
    if (pblas_grid_find(context, &p->grid) != ARCH_OK ||
        arch_guest_call(p->grid->guest, pblas_multiply, p) != ARCH_OK) {
        PB_Cwarn(context, -1, routine, "libarchpblas: %s", arch_error_message());
        Cblacs_abort(context, 1);
    }
}

static void gemm(arch_type type, const char *op_a, const char *op_b, const int *m, const int *n,
                 const int *k, const void *alpha, const void *a, const int *ia, const int *ja,
                 const int *a_descriptor, const void *b, const int *ib, const int *jb,
                 const int *b_descriptor, const void *beta, void *c, const int *ic, const int *jc,
                 const int *c_descriptor)
{
    pblas_product p = {
        .type = type,
        .size = {[SPREAD_M] = *m, [SPREAD_N] = *n, [SPREAD_K] = *k},
        .alpha = spread_load(type, alpha, 0),
        .beta = spread_load(type, beta, 0),
    };
    p.operands[SPREAD_A] = operand(*op_a, a, *ia, *ja, a_descriptor, SPREAD_M, SPREAD_K);
    p.operands[SPREAD_B] = operand(*op_b, b, *ib, *jb, b_descriptor, SPREAD_K, SPREAD_N);
    p.operands[SPREAD_C] = operand('N', c, *ic, *jc, c_descriptor, SPREAD_M, SPREAD_N);
    carry_out(type == ARCH_FLOAT ? "PSGEMM" : "PDGEMM", *op_a, *op_b, &p);
}

void psgemm_(const char *op_a, const char *op_b, const int *m, const int *n, const int *k,
             const void *alpha, const void *a, const int *ia, const int *ja,
             const int *a_descriptor, const void *b, const int *ib, const int *jb,
             const int *b_descriptor, const void *beta, void *c, const int *ic, const int *jc,
             const int *c_descriptor)
{
    gemm(ARCH_FLOAT, op_a, op_b, m, n, k, alpha, a, ia, ja, a_descriptor, b, ib, jb, b_descriptor,
         beta, c, ic, jc, c_descriptor);
}

void pdgemm_(const char *op_a, const char *op_b, const int *m, const int *n, const int *k,
             const void *alpha, const void *a, const int *ia, const int *ja,
             const int *a_descriptor, const void *b, const int *ib, const int *jb,
             const int *b_descriptor, const void *beta, void *c, const int *ic, const int *jc,
             const int *c_descriptor)
{
    gemm(ARCH_DOUBLE, op_a, op_b, m, n, k, alpha, a, ia, ja, a_descriptor, b, ib, jb, b_descriptor,
         beta, c, ic, jc, c_descriptor);
}
