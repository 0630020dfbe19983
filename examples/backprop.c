/* Batch backpropagation with Vogl's method, in spread calls, after appendix 5 of J.M. Adamo,
 * "Development of Parallel BLAS with ARCH" (ICSI TR-94-045). It learns the parity of four bits.
 *
 * Unlike that listing, it compares each error with the best so far, and after a rejected step it
 * starts again from the weights and the gradient that it kept. */
#include <math.h>
#include <stdio.h>

#include <blas/spread.h>

enum { BITS = 4, PATTERNS = 1 << BITS, LAYERS = 2, PARAMETERS = 2 * LAYERS, MAX_EPOCHS = 5000 };
static const size_t widths[LAYERS + 1] = {BITS, 12, 1};
static const spread_op as_is = SPREAD_PLAIN, transposed = SPREAD_TRANSPOSED;

/* A layer's weights or its biases. */
typedef struct {
    spread_matrix *value, *kept, *gradient, *step;
} parameter;

typedef struct {
    spread_matrix *s[LAYERS + 1], *delta[LAYERS], *targets, *aux; /* a row for each pattern */
    parameter p[PARAMETERS];                                      /* weights, then biases */
} net;

static spread_matrix *matrix(arch_node *node, size_t rows, size_t columns)
{
    spread_matrix *a;
    spread_matrix_create(node, ARCH_DOUBLE, rows, columns, NULL, &a);
    spread_sequential_to_parallel_space(a);
    return a;
}

static net create(arch_node *node)
{
    net n = {.s = {matrix(node, PATTERNS, BITS)}};
    n.targets = matrix(node, PATTERNS, 1);
    n.aux = matrix(node, 0, 0);
    for (int i = 0; i < LAYERS; i++) {
        n.s[i + 1] = matrix(node, PATTERNS, widths[i + 1]);
        n.delta[i] = matrix(node, PATTERNS, widths[i + 1]);
    }
    for (int i = 0; i < PARAMETERS; i++) {
        parameter *p = &n.p[i];
        spread_matrix **parts[] = {&p->value, &p->kept, &p->gradient, &p->step};
        for (int j = 0; j < 4; j++)
            *parts[j] = matrix(node, i < LAYERS ? widths[i] : 1, widths[i % LAYERS + 1]);
        spread_fill_random(p->value, (uint64_t)i, -0.5, 0.5);
    }

    double inputs[PATTERNS][BITS], targets[PATTERNS];
    for (int i = 0; i < PATTERNS; i++) {
        targets[i] = 0.9;
        for (int j = 0; j < BITS; j++)
            targets[i] *= inputs[i][j] = i >> j & 1 ? 1 : -1;
    }
    spread_matrix_scatter(n.s[0], 0, inputs, BITS);
    spread_matrix_scatter(n.targets, 0, targets, 1);
    return n;
}

/* Returns the mean squared error, and leaves its derivative by the outputs in the last delta. */
static double forward(net *n)
{
    for (int i = 0; i < LAYERS; i++) {
        spread_expand(n->s[i + 1], SPREAD_VERTICAL, n->p[LAYERS + i].value);
        spread_gemm(n->s[i + 1], 1, n->s[i + 1], 1, as_is, n->s[i], as_is, n->p[i].value);
        spread_tanh(n->s[i + 1], n->s[i + 1]);
    }
    spread_matrix *last = n->delta[LAYERS - 1];
    spread_add(last, 1, n->s[LAYERS], -1, n->targets);
    double error = spread_sum_squares(last) / PATTERNS;
    spread_scale(last, 2.0 / PATTERNS, last);
    return error;
}

static void backward(net *n)
{
    for (int i = LAYERS - 1; i >= 0; i--) {
        spread_matrix_on(n->aux, PATTERNS, widths[i + 1]);
        spread_multiply(n->aux, n->s[i + 1], n->s[i + 1]);
        spread_shift(n->aux, 1, -1, n->aux);
        spread_multiply(n->delta[i], n->delta[i], n->aux);
        spread_matrix_off(n->aux);

        spread_gemm(n->p[i].gradient, 0, NULL, 1, transposed, n->s[i], as_is, n->delta[i]);
        spread_reduce(n->p[LAYERS + i].gradient, SPREAD_VERTICAL, n->delta[i]);
        if (i > 0)
            spread_gemm(n->delta[i - 1], 0, NULL, 1, as_is, n->delta[i], transposed, n->p[i].value);
    }
}

static arch_status body(arch_node *node, void *arg)
{
    (void)arg;
    net n = create(node);
    double eta = 0.75, best = INFINITY;
    int epoch = 0;
    for (; best > 1e-4 && epoch < MAX_EPOCHS; epoch++) {
        double error = forward(&n);
        bool accepted = error < best;
        if (accepted) {
            best = error;
            backward(&n);
        }
        eta *= accepted ? 1.05 : 0.7;
        for (parameter *p = n.p; p < n.p + PARAMETERS; p++) {
            if (accepted)
                spread_copy(p->kept, p->value);
            spread_add(p->step, accepted ? 0.9 : 0, p->step, -eta, p->gradient);
            spread_add(p->value, 1, p->kept, 1, p->step);
        }
    }
    if (arch_node_id(node) == 0)
        arch_print(node, "%d-bit parity: error %.1e after %d epochs", BITS, best, epoch);
    return best <= 1e-4 ? ARCH_OK : ARCH_FAIL(ARCH_ENUMERIC, "the net did not learn");
}

int main(void)
{
    arch_status status = arch_run(NULL, body, NULL);
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "backprop: %s\n", arch_error_message());
    return status != ARCH_OK;
}
