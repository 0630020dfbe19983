#include "nn/report/plot.h"
#include "nn/report/report_impl.h"

#include "tests/support/test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static char *drawn(const nn_plot *plots, size_t count)
{
    ASSERT_OK(nn_plot_save(plots, count, test_path("plot.svg")));
    return test_read_file(test_path("plot.svg"), NULL);
}

TEST_ALONE(points_land_where_the_axes_say_and_bad_ones_leave_gaps)
{
    const double x[] = {1, 4, 5, 6, 16};
    const double y[] = {0.01, 0.1, NAN, -1, 1};
    nn_series series = {.count = 5, .x = x, .y = y};
    nn_plot plot = {.x = {.log_base = 2, .min = 1, .max = 16},
                    .y = {.log_base = 10, .min = 0.01, .max = 1},
                    .series = &series,
                    .series_count = 1};
    char *svg = drawn(&plot, 1);
    ck_assert_ptr_nonnull(strstr(svg, "M84 40h520v300")); /* the frame */
    ck_assert_ptr_nonnull(strstr(svg, "M84.0 340.0h0\nL344.0 190.0\nM604.0 40.0h0\n"));
    ck_assert(strstr(svg, ">8</text>") && strstr(svg, ">0.05</text>"));
    free(svg);
}

TEST_ALONE(texts_are_not_markup_and_an_empty_plot_is_drawn)
{
    nn_series series = {.name = "<b>", .marker = NN_MARKER_DIAMOND};
    nn_plot plots[2] = {{.title = "<b>", .x.label = "<b>", .series = &series, .series_count = 1}};
    char *svg = drawn(plots, 2);
    ck_assert(strstr(svg, "&#60;b&#62;") && !strstr(svg, "<b>") && !strstr(svg, "nan"));
    ck_assert_ptr_nonnull(strstr(svg, "translate(0 396)"));
    free(svg);
}

TEST(impossible_plots_are_refused)
{
    nn_plot plot = {.y = {.log_base = 10, .min = 0, .max = 1}};
    ASSERT_STATUS(nn_plot_save(&plot, 1, test_path("a.svg")), ARCH_EINVAL, "from 0 to 1");
    plot.y.log_base = 0;
    ASSERT_STATUS(nn_plot_save(&plot, 1, test_path("no/a.svg")), ARCH_EIO, "no/a.svg");
}

TEST(any_range_gets_a_few_ticks_in_order)
{
    test_random random = {3};
    for (int i = 0; i < 3000; i++) {
        static const unsigned bases[] = {0, 2, 10};
        nn_axis axis = {.log_base = bases[i % 3]};
        double min = pow(10, test_random_uniform(&random, -30, 30));
        double max = min * (1 + pow(10, test_random_uniform(&random, -18, 9)));
        nn_extent extent = {0};
        nn_extent_add(&extent, min);
        nn_extent_add(&extent, max);
        nn_ruler ruler = nn_ruler_fit(&axis, &extent);

        ck_assert(nn_ruler_place(&ruler, min) > 0 && nn_ruler_place(&ruler, max) < 1);
        ck_assert_msg(ruler.tick_count >= 1, "no tick from %g to %g", min, max);
        for (size_t t = 1; t < ruler.tick_count; t++)
            ck_assert(ruler.ticks[t - 1] < ruler.ticks[t]);
    }
}
