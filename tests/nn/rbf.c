#include "nn/nn.h"
#include "tests/support/test.h"

#include <math.h>

enum { INPUTS = 3, OUTPUTS = 2, PER_AXIS = 4, UNITS = 64, WEIGHTS = OUTPUTS * (UNITS + 1) };

static void list_lattice(double centers[UNITS][INPUTS])
{
    static const double points[PER_AXIS] = {-1, -1.0 / 3, 1.0 / 3, 1};
    for (size_t j = 0; j < UNITS; j++) {
        centers[j][0] = points[j / 16];
        centers[j][1] = points[j / 4 % 4];
        centers[j][2] = points[j % 4];
    }
}

/* The same net as a lattice, whose default width is 1, or from a list. */
static nn_rbf *new_net(bool listed, uint64_t seed)
{
    double centers[UNITS][INPUTS];
    list_lattice(centers);
    nn_rbf_options lattice = {.per_axis = PER_AXIS};
    nn_rbf_options list = {.centers = *centers, .center_count = UNITS, .width = 1};
    nn_rbf *net;
    ASSERT_OK(nn_rbf_create(INPUTS, OUTPUTS, listed ? &list : &lattice, &net));
    ck_assert_uint_eq(nn_rbf_units(net), UNITS);
    ck_assert_uint_eq(nn_rbf_weight_count(net), WEIGHTS);
    nn_rbf_randomize(net, seed, 0.5);
    return net;
}

TEST_OVER(outputs_follow_the_formula, 2)
{
    nn_rbf *net = new_net(_i, 1);
    double centers[UNITS][INPUTS], x[INPUTS] = {0.3, -1.4, 0.8}, units[UNITS], y[OUTPUTS];
    list_lattice(centers);
    nn_rbf_forward(net, x, units, y);
    for (size_t o = 0; o < OUTPUTS; o++) {
        const double *weights = nn_rbf_weights(net) + o * (UNITS + 1);
        double sum = weights[UNITS];
        for (size_t j = 0; j < UNITS; j++) {
            double squares = 0;
            for (size_t i = 0; i < INPUTS; i++)
                squares += pow(x[i] - centers[j][i], 2);
            sum += weights[j] * exp(-squares / 2);
        }
        ck_assert_double_eq_tol(y[o], 1 / (1 + exp(-sum)), 1e-14);
    }
    nn_rbf_destroy(net);
}

static const double BY_Y[OUTPUTS] = {0.7, -1.3};

static double slope(nn_rbf *net, const double *x, double *variable)
{
    double value = *variable, units[UNITS], above[OUTPUTS], below[OUTPUTS];
    *variable = value + 1e-5;
    nn_rbf_forward(net, x, units, above);
    *variable = value - 1e-5;
    nn_rbf_forward(net, x, units, below);
    *variable = value;
    return (BY_Y[0] * (above[0] - below[0]) + BY_Y[1] * (above[1] - below[1])) / 2e-5;
}

TEST_OVER(the_backward_pass_matches_differences, 2)
{
    nn_rbf *net = new_net(_i, 2);
    double x[INPUTS] = {-0.2, 0.9, 1.1}, units[UNITS], y[OUTPUTS], by_x[INPUTS], gradient[WEIGHTS];
    for (size_t i = 0; i < WEIGHTS; i++)
        gradient[i] = 1;
    nn_rbf_forward(net, x, units, y);
    nn_rbf_backward(net, x, units, y, BY_Y, gradient, by_x);
    for (size_t i = 0; i < WEIGHTS; i++)
        ck_assert_double_eq_tol(gradient[i], 1 + slope(net, x, nn_rbf_weights(net) + i), 1e-9);
    for (size_t i = 0; i < INPUTS; i++)
        ck_assert_double_eq_tol(by_x[i], slope(net, x, x + i), 1e-9);
    nn_rbf_destroy(net);
}

TEST(bad_designs_are_refused)
{
    nn_rbf *net;
    const double centers[] = {0, NAN};
    ASSERT_STATUS(nn_rbf_create(0, 1, NULL, &net), ARCH_EINVAL, "0 inputs");
    ASSERT_STATUS(nn_rbf_create(50, 1, NULL, &net), ARCH_EINVAL, "50 axes", "list the centers");
    ASSERT_STATUS(nn_rbf_create(2, 1, &(nn_rbf_options){.per_axis = 1}, &net), ARCH_EINVAL, "2 c");
    ASSERT_STATUS(nn_rbf_create(2, 1, &(nn_rbf_options){.width = -1}, &net), ARCH_EINVAL, "width");
    nn_rbf_options list = {.centers = centers, .center_count = 1};
    ASSERT_STATUS(nn_rbf_create(1, 1, &list, &net), ARCH_EINVAL, "width");
    ASSERT_STATUS(nn_rbf_create(2, 1, &list, &net), ARCH_EINVAL, "center 0 is not finite");
    ck_assert_ptr_null(net);
}

TEST_ALONE(a_file_keeps_the_weights)
{
    nn_rbf *saved = new_net(false, 1), *loaded = new_net(true, 2);
    ASSERT_OK(nn_rbf_save(saved, test_path("net")));
    ASSERT_OK(nn_rbf_read(loaded, test_path("net")));
    ck_assert_mem_eq(nn_rbf_weights(loaded), nn_rbf_weights(saved), sizeof(double[WEIGHTS]));
    ASSERT_STATUS(nn_rbf_save(saved, test_path("no/net")), ARCH_EIO, "no/net");
    nn_rbf_destroy(saved);
    nn_rbf_destroy(loaded);
}

static void assert_refused(nn_rbf *net, nn_rbf_options other_design, double last, const char *why)
{
    nn_rbf *other;
    ASSERT_OK(nn_rbf_create(INPUTS, OUTPUTS, &other_design, &other));
    nn_rbf_weights(other)[nn_rbf_weight_count(other) - 1] = last;
    ASSERT_OK(nn_rbf_save(other, test_path("other")));
    ASSERT_STATUS(nn_rbf_read(net, test_path("other")), ARCH_EFORMAT, "other", why);
    nn_rbf_destroy(other);
}

TEST_ALONE(the_file_of_another_net_changes_nothing)
{
    nn_rbf *net = new_net(false, 1), *twin = new_net(false, 1);
    const double origins[UNITS][INPUTS] = {{0}};
    assert_refused(net, (nn_rbf_options){0}, 0, "27 x 3, but the net needs 64 x 3");
    assert_refused(net, (nn_rbf_options){.per_axis = PER_AXIS, .width = 2}, 0, "width 2");
    assert_refused(net, (nn_rbf_options){.centers = *origins, .center_count = UNITS, .width = 1}, 0,
                   "center 0");
    assert_refused(net, (nn_rbf_options){.per_axis = PER_AXIS}, NAN, "\"bias\" is not finite");
    ASSERT_STATUS(nn_rbf_read(net, test_write_text("text", "a,b\n1,2\n3,4\n")), ARCH_EFORMAT,
                  "text");
    ck_assert_mem_eq(nn_rbf_weights(net), nn_rbf_weights(twin), sizeof(double[WEIGHTS]));
    nn_rbf_destroy(net);
    nn_rbf_destroy(twin);
}
