#include "tests/blas/sample.h"

/* Three fragments of the message for each mistake in commit_mistake. */
static const char *const messages[][3] = {
    {"spread_add", "3 x 4", "5 x 6"},
    {"spread_gemm", "3 x 4 (transposed)", "5 x 6"},
    {"spread_gemm", "3 x 3", "5 x 6"},
    {"spread_gemm", "3 x 3", "5 x 6"},
    {"spread_gemv", "5 x 6", "4 x 1"},
    {"spread_outer", "4 x 4", "3 x 4"},
    {"spread_outer", "5 x 6", "not a vector"},
    {"spread_transpose", "3 x 4", "5 x 6"},
    {"spread_expand", "4 x 1", "3 x 4"},
    {"spread_reduce", "4 x 1", "5 x 6"},
    {"spread_dot", "3 x 4", "5 x 6"},
    {"spread_copy", "float", "double"},
    {"spread_matrix_get", "(3, 0)", "3 x 4"},
    {"spread_matrix_view", "2 x 2", "3 x 4"},
    {"spread_select_rows", "row 3", "3 x 4"},
    {"spread_matrix_get_patch", "stride of 1", "2 elements"},
    {"spread_fill", "off", "spread_matrix_on"},
    {"spread_fill", "view", "destroyed"},
    {"spread_gemm", "NULL", "misuse.c"},
    {"spread_gemv", "y is 3 x 1", "d is 4 x 1"},
    {"spread_syrk", "4 x 4", "3 x 3"},
    {"spread_least_squares", "A is 3 x 4", "B is 5 x 6"},
    {"spread_qr_form_r", "3 x 3", "3 x 4"},
    {"spread_qr_form_q", "3 x 4", "3 x 3"},
    {"spread_qr_apply", "Q is 3 x 3", "5 x 6"},
    {"spread_qr_apply", "factorisation", "NULL"},
    {"spread_eigen_symmetric", "3 x 4", "not square"},
    {"spread_eigen_symmetric", "3 eigenvalues", "4 x 1"},
    {"spread_eigen_symmetric", "outputs overlap", "misuse.c"},
    {"spread_svd", "3 singular values", "not 4"},
    {"spread_svd", "V is 3 x 4", "6 x 4"},
    {"node 0", "7 x 2", "8 x 2"},
};

static arch_status commit_mistake(arch_node *node, void *arg)
{
    const spread_op n = SPREAD_PLAIN, t = SPREAD_TRANSPOSED;
    const spread_options plain = {0};
    spread_matrix *a = new_matrix(node, ARCH_FLOAT, 3, 4, plain);
    spread_matrix *b = new_matrix(node, ARCH_FLOAT, 5, 6, plain);
    spread_matrix *c = new_matrix(node, ARCH_FLOAT, 3, 3, plain);
    spread_matrix *x = new_matrix(node, ARCH_FLOAT, 4, 1, plain), *view = NULL;
    spread_qr *qr = NULL;
    float array[4];
    /* clang-format off */
    switch (*(const int *)arg) {
    case 0: spread_add(a, 1, a, 1, b); break;
    case 1: spread_gemm(c, 0, NULL, 1, t, a, n, b); break;
    case 2: spread_gemm(b, 0, NULL, 1, n, a, t, a); break;
    case 3: spread_gemm(c, 1, b, 1, n, a, t, a); break;
    case 4: spread_gemv(x, 0, NULL, 1, n, b, x); break;
    case 5: spread_outer(a, 0, NULL, 1, x, x); break;
    case 6: spread_outer(a, 0, NULL, 1, b, x); break;
    case 7: spread_transpose(a, b); break;
    case 8: spread_expand(a, SPREAD_HORIZONTAL, x); break;
    case 9: spread_reduce(x, SPREAD_VERTICAL, b); break;
    case 10: spread_dot(a, b); break;
    case 11: spread_copy(a, new_matrix(node, ARCH_DOUBLE, 3, 4, plain)); break;
    case 12: spread_matrix_get(a, 3, 0); break;
    case 13: return spread_matrix_view(a, 2, 2, 2, 2, &view);
    case 14: spread_select_rows(a, a, (const size_t[]){0, 3, 1}); break;
    case 15: spread_matrix_get_patch(a, 0, 0, 2, 2, array, 1); break;
    case 16: spread_matrix_off(a); spread_fill(a, 1); break;
    case 17:
        EXPECT_OK(spread_matrix_view(a, 0, 0, 1, 1, &view));
        spread_matrix_destroy(a);
        spread_fill(view, 1);
        break;
    case 18: spread_gemm(c, 1, NULL, 1, n, a, t, a); break;
    case 19: spread_gemv(new_matrix(node, ARCH_FLOAT, 3, 1, plain), 1, x, 1, n, a, x); break;
    case 20: spread_syrk(c, 0, NULL, 1, t, a); break;
    case 21: return spread_least_squares(x, a, b);
    case 22: EXPECT_OK(spread_qr_factor(&qr, a)); return spread_qr_form_r(c, qr);
    case 23: EXPECT_OK(spread_qr_factor(&qr, a)); return spread_qr_form_q(a, qr);
    case 24: EXPECT_OK(spread_qr_factor(&qr, a)); return spread_qr_apply(b, n, qr, b);
    case 25: return spread_qr_apply(b, n, NULL, b);
    case 26: return spread_eigen_symmetric(x, NULL, a);
    case 27: return spread_eigen_symmetric(x, NULL, c);
    case 28:
        EXPECT_OK(spread_matrix_view(c, 0, 0, 3, 1, &view));
        return spread_eigen_symmetric(view, c, c);
    case 29: return spread_svd(x, NULL, NULL, a);
    case 30: return spread_svd(x, NULL, a, b);
    default: new_matrix(node, ARCH_FLOAT, arch_node_id(node) ? 8 : 7, 2, plain);
    }
    /* clang-format on */
    return ARCH_OK;
}

static const char *const odd_calls[] = {"spread_add",      "spread_scale", "spread_gemm",
                                        "spread_fill",     "spread_norm",  "spread_select_rows",
                                        "spread_solve",    "spread_syrk",  "spread_least_squares",
                                        "spread_matrix_on"};

/* Only the last node passes something else. Some of these calls never communicate. */
static arch_status pass_an_odd_operand(arch_node *node, void *arg)
{
    bool odd = arch_node_id(node) == arch_node_count(node) - 1;
    const spread_op n = SPREAD_PLAIN;
    spread_matrix *m[3], *view = NULL;
    for (int i = 0; i < 3; i++) {
        m[i] = new_matrix(node, ARCH_DOUBLE, 4, 4, (spread_options){0});
        spread_fill_random(m[i], (uint64_t)i, -1, 1);
    }
    EXPECT_OK(spread_matrix_view(m[0], odd, 0, 2, 2, &view));
    /* clang-format off */
    switch (*(const int *)arg) {
    case 0: spread_add(m[2], 1, m[odd], 1, m[2]); break;
    case 1: spread_scale(m[2], odd ? 2 : 3, m[0]); break;
    case 2: spread_gemm(m[2], 0, NULL, 1, n, m[odd], n, m[0]); break;
    case 3: spread_fill(view, 1); break;
    case 4: spread_norm(m[odd], SPREAD_NORM_MAX); break;
    case 5: spread_select_rows(m[2], m[0], (const size_t[]){odd, 1, 2, 3}); break;
    case 6: return spread_solve(m[2], m[odd], m[2]);
    case 7: spread_syrk(m[2], 0, NULL, 1, n, m[odd]); break;
    case 8: return spread_least_squares(m[2], m[odd], m[2]);
    default: return spread_matrix_on(m[2], 3 + odd, 4);
    }
    /* clang-format on */
    return ARCH_OK;
}

TEST_OVER(nodes_that_differ_in_an_operand_end_the_run, 2 * COUNT_OF(odd_calls))
{
    int call = _i / 2;
    arch_options options = {.rows = 2, .columns = 2, .private_memory = _i % 2 ? ARCH_ON : ARCH_OFF};
    test_run_fails(&options, pass_an_odd_operand, &call, ARCH_EMISUSE, "differ in the arguments",
                   odd_calls[call], "misuse.c");
}

TEST_OVER(a_mistake_ends_the_run_and_is_named, COUNT_OF(messages))
{
    test_run_fails(TEST_GRID(2, 2), commit_mistake, &_i, ARCH_EMISUSE, messages[_i][0],
                   messages[_i][1], messages[_i][2]);
}
