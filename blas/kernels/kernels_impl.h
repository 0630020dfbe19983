/* The kernel table: local SIMD loops for one instruction set and precision.
 *
 * Pointers to void are arrays of the table's element type, at any alignment,
 * and strides count elements. No kernel waits, fails, allocates or touches the
 * floating-point mode, and any size may be zero. Results depend on the table,
 * the sizes and the values, never on addresses or strides. */
#ifndef BLAS_KERNELS_KERNELS_IMPL_H
#define BLAS_KERNELS_KERNELS_IMPL_H

#include <math.h>

#include "arch/arch.h"

/* What a layer's units compute. Softmax takes its whole vector as one row. */
typedef enum {
    SPREAD_UNIT_LINEAR,
    SPREAD_UNIT_TANH,
    SPREAD_UNIT_LOGISTIC,
    SPREAD_UNIT_RELU,
    SPREAD_UNIT_SOFTMAX,
    SPREAD_UNIT_EXPONENTIAL /* only `activate` takes it */
} spread_unit;

/* An exponential unit takes a larger sum for this one, so that even its square fits a float. */
enum { SPREAD_LARGEST_EXPONENT = 30 };

/* An output layer and its targets, for a loss kernel. Softmax needs whole rows. */
typedef struct {
    spread_unit unit;
    arch_type type; /* of the arrays; only a kernel outside the table needs it */
    size_t rows, columns;
    void *sums; /* replaced by scale * weight * d loss / d sum */
    size_t sums_stride;
    const void *targets;
    size_t targets_stride;
    const void *weights; /* one for each row; NULL for all ones */
    double scale;
    bool activated;       /* sums holds y already; for squared error only */
    const double *levels; /* of quantiles, which the columns take in turn */
    size_t level_count;
} spread_loss;

/* Returns the weighted sum of the rows' losses, without `scale`. */
typedef double spread_loss_kernel(const spread_loss *loss);

typedef enum {
    /* s0 = momentum * s0 - rate * g;  w += s0.  s1 is unused. */
    SPREAD_RULE_MOMENTUM,
    /* s0 and s1 average g and g^2, forgetting at momentum and momentum2;
     * w -= rate * s0 / (sqrt(s1) + epsilon), both corrected for `step`. */
    SPREAD_RULE_ADAM,
    /* iRPROP-: s0 is the last gradient, and s1 the step size, which grows by
     * 1.2 or halves within [1e-6, 50]. A step size of zero starts at `rate`. */
    SPREAD_RULE_RPROP
} spread_rule;

/* An element-wise update of weights w by a gradient g, with two vectors of
 * state that start at zero. State too small to matter is flushed to zero
 * before it can become denormal. */
typedef struct {
    spread_rule rule;
    double rate, momentum, momentum2, epsilon;
    double decay;  /* g += decay * w, before the rule */
    double shrink; /* w -= rate * shrink * w, beside it, as in AdamW */
    double lasso;  /* with Adam only: w then moves rate * lasso towards zero, and not past it */
    uint64_t step; /* of this update, from 1 */
} spread_update;

/* A matrix in panels of P = `panel` columns: element (i, j) lies at
 * data[j / P * panel_stride + i * row_stride + j % P]. Ordinary rows have
 * panel_stride = P; a packed matrix has row_stride = P. */
typedef struct {
    void *data;
    size_t row_stride, panel_stride;
} spread_panels;

/* C = unit(A B + bias + C) * slope'(outputs), each part optional but A B.
 * A is m x k, with element (i, p) at a[i * a_row_stride + p * a_column_stride].
 * B, C, bias and outputs are read and written in whole panels, so they need
 * room for n rounded up to one, and B is padded with zeros. C overlaps no operand. */
typedef struct {
    size_t m, n, k;
    const void *a;
    size_t a_row_stride, a_column_stride;
    spread_panels b, c;
    bool accumulate;         /* add the old C */
    bool biased;             /* add row k of B to every row; not with accumulate */
    spread_unit unit, slope; /* neither is softmax */
    const void *outputs;     /* of units of kind `slope`, laid out like C */
} spread_product;

/* A product in 16-bit fixed point cuts its sums into blocks of at most SPREAD_FIXED_TERMS. In a
 * block, each row of A and each column of B is rounded to integers times a scale of its own. */
enum { SPREAD_FIXED_TERMS = 512, SPREAD_FIXED_STEP = 32, SPREAD_FIXED_SCRATCH = 640 * 1024 };

typedef struct {
    void *scratch;     /* SPREAD_FIXED_SCRATCH bytes, best aligned to 64 */
    const void *b;     /* what `quantise` made of B, or NULL to have that done block by block */
    float tolerance;   /* of the absolute error in a block's sums; 0 for no limit */
    bool without_vnni; /* for tests: as on a processor that lacks those instructions */
} spread_fixed;

/* The size of a k x n matrix in fixed point, where n is whole panels. */
static inline size_t spread_fixed_bytes(size_t k, size_t n)
{
    size_t blocks = (k + SPREAD_FIXED_TERMS - 1) / SPREAD_FIXED_TERMS;
    size_t terms = (k + SPREAD_FIXED_STEP - 1) / SPREAD_FIXED_STEP * SPREAD_FIXED_STEP;
    return (blocks * sizeof(float) + terms * sizeof(int16_t)) * n;
}

typedef struct {
    const void *low, *high, *base, *slope;
} spread_ramps;

/* The nonzero elements of some rows: those of row i are at starts[i] up to starts[i + 1]. */
typedef struct {
    size_t rows;
    size_t *starts;
    uint32_t *columns;
    void *values;
} spread_nonzeros;

/* One layer's share of an on-line step, in a single pass over its weights: packed panels of
 * inputs + 1 rows, the last being the biases. */
typedef struct {
    size_t inputs, units;
    const void *x, *delta; /* delta has whole panels, padded with zeros */
    void *weights, *velocity;
    void *back; /* NULL, or gets the old weights times delta, for each input */
    /* Without back, the visit can serve the next pattern too: unless next_x is NULL, next_sums gets
     * what a biased product would with the new weights. It may be delta. */
    const void *next_x;
    void *next_sums;
} spread_online;

/* C = alpha op(A) op(B) + beta C on ordinary rows; beta = 0 does not read C. */
typedef struct {
    bool transpose_a, transpose_b;
    size_t m, n, k;
    double alpha, beta;
    const void *a, *b;
    void *c;
    size_t a_stride, b_stride, c_stride;
    const void *next_a; /* where the next product's A starts, or NULL; only ever prefetched */
    bool in_order;      /* gemm then gives the bits of `product` on alpha B and beta C */
} spread_local_gemm;

enum { SPREAD_GEMM_SCRATCH = 1 << 20 }; /* bytes; best aligned to 64 */

/* Replaces B by the solution of op(T) op(X) = op(B), where op(B) is n x sides. T is n x n, and only
 * its one triangle is read: without the diagonal, if that is of ones. */
typedef struct {
    bool upper, unit, transpose_t, transpose_b;
    size_t n, sides;
    const void *t;
    void *b;
    size_t t_stride, b_stride;
} spread_substitution;

enum { SPREAD_SUBSTITUTE_WIDTH = 64 }; /* its scratch memory has n times so many elements */

/* One pass over A, which gives ax = A x unless x is NULL, and adds u' A to ua unless u is NULL. */
typedef struct {
    size_t rows, columns;
    const void *a;
    size_t stride;
    const void *x, *u;
    void *ax, *ua;
} spread_matvec;

/* I - tau v v' turns a vector into (head, 0, 0 ...). v is 1, and then the vector's tail * scale. */
typedef struct {
    double head, tau, scale;
} spread_reflector;

/* For a vector with this first element, and this sum of the squares of the others. A sum below
 * `negligible` may have underflowed, and counts as zero. */
static inline spread_reflector spread_reflector_of(double negligible, double first, double squares)
{
    if (squares < negligible)
        return (spread_reflector){first, 0, 0};
    double head = -copysign(sqrt(first * first + squares), first);
    return (spread_reflector){head, (head - first) / head, 1 / (first - head)};
}

/* The QR factors of A, which has at most a panel of columns, and no fewer rows. Its columns' norms
 * are near 1, or were before other reflectors. A is replaced by the reflectors V, with their ones
 * and zeros. R and T are square. T gets each tau on its diagonal, V'V above it and zeros below. */
typedef struct {
    size_t rows, columns;
    void *a, *r, *t;
    size_t a_stride, stride; /* the second is R's and T's */
} spread_householder;

typedef struct {
    const char *name;
    arch_type type;
    size_t element_size;
    size_t panel;     /* columns in a panel */
    size_t tile_rows; /* rows that a product takes at a time */

    /* Element by element. The result may be one of the operands. */

    /* y = unit(x). tanh, logistic and exp are within 4 ulp, except that exp
     * and logistic give zero in place of denormals. NaN stays NaN. */
    void (*activate)(spread_unit unit, size_t n, const void *x, void *y);
    /* delta *= unit'(x), given y = unit(x). */
    void (*derive)(spread_unit unit, size_t n, const void *y, void *delta);
    /* y = exp(x + shift) */
    void (*exp)(size_t n, const void *x, double shift, void *y);
    /* y = alpha x + beta */
    void (*affine)(size_t n, double alpha, const void *x, double beta, void *y);
    /* z = alpha x + beta y */
    void (*combine)(size_t n, double alpha, const void *x, double beta, const void *y, void *z);
    /* z = alpha x y */
    void (*multiply)(size_t n, double alpha, const void *x, const void *y, void *z);
    /* y = (x held between low and high - base) slope, for one number x */
    void (*ramps)(size_t n, double x, const spread_ramps *ramps, void *y);
    /* Dropout: x[i] becomes zero with probability `rate`, and is otherwise
     * divided by 1 - rate. The draw depends on key and first + i alone. */
    void (*drop)(uint64_t key, double rate, size_t first, size_t n, void *x);
    void (*update)(const spread_update *update, size_t n, const void *g, void *w, void *s0,
                   void *s1);

    /* Reductions. Short runs are summed in the element type, and their totals
     * in double. */

    double (*dot)(size_t n, const void *x, const void *y);
    double (*sum)(size_t n, const void *x);
    /* With y = unit(sums), a row's loss is sum (y - t)^2. */
    spread_loss_kernel *squared_error;
    /* -sum t log y for softmax units, and -sum t log y + (1 - t) log(1 - y) for logistic ones. It
     * is taken from the sums, so it stays finite. */
    spread_loss_kernel *cross_entropy;

    /* Matrices. */

    /* B = A', for A of rows x columns. They do not overlap. */
    void (*transpose)(size_t rows, size_t columns, const void *a, size_t a_stride, void *b,
                      size_t b_stride);
    /* Copies the k x n matrix op(A) into panels, padding the last with 0. */
    void (*pack)(bool transpose, size_t k, size_t n, const void *a, size_t a_stride,
                 const spread_panels *b);
    /* The reverse, without the padding. */
    void (*unpack)(bool transpose, size_t k, size_t n, const spread_panels *b, void *a,
                   size_t a_stride);
    void (*product)(const spread_product *product);
    void (*gemm)(const spread_local_gemm *gemm, void *scratch);
    /* The same, for long operands with short, adjacent rows. An element's bits do not depend on m
     * or n, so a product may be cut into pieces in any way. */
    void (*band_gemm)(const spread_local_gemm *gemm, void *scratch);
    void (*matvec)(const spread_matvec *job);
    /* Applies the momentum rule, without shrink, to the gradient x' delta. */
    void (*learn)(const spread_online *layer, const spread_update *update);

    /* Linear systems. The last two take the first row of panels that are padded with 0. */

    /* y = max(y, |x|), where a NaN in x changes nothing. */
    void (*raise)(size_t n, const void *x, void *y);
    /* The scratch memory has a panel's width for each row. */
    void (*householder)(const spread_householder *job, void *scratch);
    void (*substitute)(const spread_substitution *job, void *scratch);
    /* Where the first NaN is, or failing that the first element of the largest magnitude. */
    size_t (*largest)(size_t n, const spread_panels *x);
    /* x /= divisor. A reciprocal could overflow, and would not give exactly 1 for equal numbers. */
    void (*divide)(size_t n, const spread_panels *x, double divisor);

    /* Mostly zero matrices S. The products have n columns, in whole panels. */

    /* Lists the nonzeros of s->rows rows, into arrays with room for every element. */
    void (*compress)(size_t columns, const void *a, size_t a_stride, const spread_nonzeros *s);
    /* C = S B + row k of B */
    void (*gather)(const spread_nonzeros *s, size_t n, size_t k, const spread_panels *b,
                   const spread_panels *c);
    /* C += S' B */
    void (*scatter)(const spread_nonzeros *s, size_t n, const spread_panels *b,
                    const spread_panels *c);
    /* As product, without bias, units or slopes, for an A whose a_row_stride is 1. Where about half
     * of B or more is zero, it skips those zeros, and what they would multiply. */
    void (*product_skipping_zeros)(const spread_product *product);

    /* Fixed point. Only the tables for float have these. */

    /* Rounds the k x n matrix B, for any number of products. `fixed` has spread_fixed_bytes. */
    void (*quantise)(size_t k, size_t n, const spread_panels *b, void *fixed);
    /* As product, for an A of which one stride is 1. A sum's error is about 1e-5 of the product of
     * its two factors' norms. The product falls back on float for a row in which that is more than
     * a thousandth of every sum or more than the tolerance, and for factors that are not finite.
     * Otherwise every set gives the same bits, units and slopes aside. */
    void (*fixed_product)(const spread_product *product, const spread_fixed *fixed);
} spread_kernels;

enum { SPREAD_MOST_SETS = 3 }; /* on any one architecture */

/* A type that the BLAS computes in. arch_type_size and arch_type_name give its size and name. */
typedef struct {
    arch_type type;
    double epsilon, least_normal;
    int max_exponent, decimal_digits;                /* as in float.h */
    const spread_kernels *kernels[SPREAD_MOST_SETS]; /* best first, then NULL */
} spread_element;

/* NULL for any other type. */
const spread_element *spread_element_of(arch_type type);

/* Finds the table for a type. A NULL or empty name means ARCH_KERNEL or, failing that, "auto": the
 * best that this machine runs. Works inside and outside a run, on any thread. Fails with
 * ARCH_EINVAL if the type has no kernels; or, listing the choices, if the name is unknown or cannot
 * run here. */
arch_status spread_kernels_for(const char *name, arch_type type, const spread_kernels **kernels);

/* The index-th best table that this machine runs, or NULL after the last, which is "portable". */
const spread_kernels *spread_kernels_ranked(size_t index, arch_type type);

#endif
