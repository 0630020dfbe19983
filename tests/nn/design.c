/* The list of tensors and the table of losses. */
#include "nn/design/design_impl.h"
#include "tests/support/test.h"

#include <string.h>

TEST_ALONE(parts_cover_the_tensors_in_the_order_of_a_file)
{
    /* One tensor has rows that are longer than a part, and one takes several parts. */
    const nn_design design = {2, {200000, 3, 100000}, .type = ARCH_DOUBLE};
    static const struct {
        const char *name;
        size_t count;
    } expected[] = {{"0.weight", 600000}, {"0.bias", 3}, {"2.weight", 300000}, {"2.bias", 100000}};
    size_t next = 0, covered[COUNT_OF(expected)] = {0};
    for (nn_part part = {0}; nn_design_next_part(&design, &part); next += part.count) {
        size_t t = part.tensor.index;
        ck_assert_uint_lt(t, COUNT_OF(expected));
        nn_tensor_name name = nn_design_tensor_name(&part.tensor, "");
        ck_assert_str_eq(name.text, expected[t].name);
        ck_assert_uint_eq(nn_part_start(&part), next);
        ck_assert_uint_eq(part.offset, covered[t]);
        ck_assert(part.units == 1 || part.count * sizeof(double) <= NN_PART_BYTES);
        covered[t] += part.count;
    }
    for (size_t t = 0; t < COUNT_OF(expected); t++)
        ck_assert_uint_eq(covered[t], expected[t].count);
    ck_assert_uint_eq(next, nn_design_parameters(&design));
}

enum { ROWS = 2, OUTPUTS = 3, VALUES = ROWS * OUTPUTS };

static double loss_at(const nn_design *design, const double *sums, double *slopes)
{
    static const double targets[VALUES] = {0.2, 0.7, 0.1, 0, 0, 1}, weights[ROWS] = {2, 0.5};
    const spread_kernels *kernels;
    ASSERT_OK(spread_kernels_for(NULL, ARCH_DOUBLE, &kernels));
    memcpy(slopes, sums, VALUES * sizeof *sums);
    spread_loss job = {nn_design_unit(design, 0),
                       ARCH_DOUBLE,
                       ROWS,
                       OUTPUTS,
                       slopes,
                       OUTPUTS,
                       targets,
                       OUTPUTS,
                       weights,
                       .scale = 1,
                       .levels = (const double[]){0.1, 0.5, 0.8},
                       .level_count = 3};
    return nn_loss_class_of(design->loss)->kernel(kernels)(&job);
}

static void assert_slopes(const nn_design *design)
{
    const double h = 1e-6;
    double sums[VALUES] = {0.3, -1.2, 0.8, 1.5, -0.4, 0.6}, slopes[VALUES], unused[VALUES];
    loss_at(design, sums, slopes);
    for (size_t i = 0; i < VALUES; i++) {
        sums[i] += h;
        double above = loss_at(design, sums, unused);
        sums[i] -= 2 * h;
        double below = loss_at(design, sums, unused);
        sums[i] += h;
        ck_assert_double_eq_tol(slopes[i], (above - below) / (2 * h), 1e-7);
    }
}

TEST_ALONE(every_loss_has_the_right_slopes_for_the_outputs_that_it_allows)
{
    nn_design design = {1, {1, OUTPUTS}, ARCH_DOUBLE, .activation = NN_TANH};
    for (design.loss = NN_LOSS_DEFAULT + 1; nn_loss_names[design.loss]; design.loss++) {
        ck_assert(nn_loss_allows(design.loss, nn_loss_default_output(design.loss, false)));
        ck_assert(nn_loss_allows(design.loss, nn_loss_default_output(design.loss, true)));
        for (nn_activation output = NN_TANH; nn_activation_names[output]; output++) {
            design.output_activation = output;
            if (nn_loss_allows(design.loss, output))
                assert_slopes(&design);
            else
                ASSERT_STATUS(nn_design_check(&design), ARCH_EINVAL, nn_loss_names[design.loss],
                              nn_activation_names[output]);
        }
    }
    ASSERT_STATUS(nn_design_check(&design), ARCH_EINVAL, "there is no loss");
}
