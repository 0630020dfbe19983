/* Random operands for property tests, each beside a plain copy. Every node draws the same numbers.
 * Elements are small integers, so that results are exact and can be compared with ==. */
#ifndef TESTS_BLAS_SAMPLE_H
#define TESTS_BLAS_SAMPLE_H

#include "blas/element_impl.h"
#include "blas/spread.h"
#include "tests/support/test.h"

enum { MAX_SAMPLES = 8 };

/* A matrix, or a view into a larger one. */
typedef struct {
    spread_matrix *matrix, *whole;
    size_t rows, columns;
    double *expected; /* the whole matrix, by rows */
    size_t top, left, stride;
} sample;

/* One case of a property. */
typedef struct {
    arch_node *node;
    test_random random;
    int number;
    arch_type type;
    size_t count;
    sample samples[MAX_SAMPLES];
} trial;

/* A case outside a property. Its number is its seed, and an odd one has floats. */
trial numbered_trial(arch_node *node, int number);

/* Runs a property on one of SETTINGS combinations of grid and memory. After each case, every whole
 * matrix must equal what is expected of it: so inputs and the margins of views are checked too. */
enum { SETTINGS = 9 };
void check_property(int setting, int cases, void (*property)(trial *t));

#define PROPERTY(name, cases)                   \
    static void name##_case(trial *t);          \
    TEST_OVER(name, SETTINGS)                   \
    {                                           \
        check_property(_i, cases, name##_case); \
    }                                           \
    static void name##_case(trial *t)

size_t draw(trial *t, size_t bound);
/* Often 0, 1, a prime or less than the grid. */
size_t draw_size(trial *t);
/* Often 0 or 1. */
double draw_factor(trial *t);
spread_options draw_options(trial *t);

sample *sample_new(trial *t, size_t rows, size_t columns);
/* A column or a row. */
sample *sample_vector(trial *t, size_t size);
/* A new sample or, sometimes, a view anywhere in the whole matrix of `other`. */
sample *sample_near(trial *t, const sample *other, size_t rows, size_t columns);
/* Fills a sample with NaN. */
void sample_spoil(sample *s);

/* The expected element (i, j); of a vector, element i. */
double *at(const sample *s, size_t i, size_t j);
double *along(const sample *x, size_t i);

/* Expects `c` to become formula(i, j, arg), evaluated everywhere before anything is changed. */
void sample_expect(trial *t, sample *c, double (*formula)(size_t i, size_t j, const void *arg),
                   const void *arg);

/* A matrix that must be created. */
spread_matrix *new_matrix(arch_node *node, arch_type type, size_t rows, size_t columns,
                          spread_options options);

#endif
