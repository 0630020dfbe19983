#include "nn/report/metrics.h"

#include "tests/support/test.h"

#include <math.h>

TEST(precision_reads_columns_and_recall_reads_rows)
{
    static const size_t counts[3][3] = {{5, 1, 0}, {2, 3, 0}, {1, 0, 0}};
    nn_confusion *confusion;
    ASSERT_OK(nn_confusion_create(4, &confusion));
    ck_assert(isnan(nn_confusion_accuracy(confusion)));
    for (size_t actual = 0; actual < 3; actual++)
        for (size_t predicted = 0; predicted < 3; predicted++)
            for (size_t i = 0; i < counts[actual][predicted]; i++)
                nn_confusion_add(confusion, actual, predicted);

    ck_assert_uint_eq(nn_confusion_count(confusion, 1, 0), 2);
    ck_assert_double_eq(nn_confusion_accuracy(confusion), 8.0 / 12);
    nn_class_score first = nn_confusion_score(confusion, 0);
    ck_assert_uint_eq(first.rows, 6);
    ck_assert_double_eq(first.precision, 5.0 / 8);
    ck_assert_double_eq(first.recall, 5.0 / 6);
    ck_assert_double_eq_tol(first.f1, 2 / (8.0 / 5 + 6.0 / 5), 1e-15);

    nn_class_score never_predicted = nn_confusion_score(confusion, 2);
    ck_assert(isnan(never_predicted.precision) && never_predicted.recall == 0);
    nn_class_score absent = nn_confusion_score(confusion, 3);
    ck_assert(isnan(absent.recall) && isnan(absent.f1));
    nn_confusion_destroy(confusion);
}

TEST(a_confusion_matrix_beyond_the_address_space_is_refused)
{
    nn_confusion *confusion;
    ASSERT_STATUS(nn_confusion_create(SIZE_MAX / 2, &confusion), ARCH_ENOMEM, "classes");
    ck_assert_ptr_null(confusion);
}

TEST(the_fit_matches_two_passes_even_about_a_large_mean)
{
    enum { ROWS = 200 };
    test_random random = {1};
    double offsets[ROWS];
    double mean = 0;
    double squared = 0;
    double absolute = 0;
    nn_residuals residuals = {0};
    for (size_t i = 0; i < ROWS; i++) {
        offsets[i] = test_random_uniform(&random, -1, 1);
        double error = test_random_uniform(&random, -0.3, 0.3);
        nn_residuals_add(&residuals, 1e8 + offsets[i], 1e8 + offsets[i] + error);
        mean += offsets[i] / ROWS;
        squared += error * error;
        absolute += fabs(error);
    }
    double variation = 0;
    for (size_t i = 0; i < ROWS; i++)
        variation += (offsets[i] - mean) * (offsets[i] - mean);

    nn_numeric_score fit = nn_residuals_score(&residuals, 1);
    ck_assert_double_eq_tol(fit.rmse, sqrt(squared / ROWS), 1e-7);
    ck_assert_double_eq_tol(fit.mae, absolute / ROWS, 1e-7);
    ck_assert_double_eq_tol(fit.r2, 1 - squared / variation, 1e-7);
}

TEST(a_constant_target_counts_in_the_errors_but_not_in_r2)
{
    nn_residuals targets[2] = {{0}};
    nn_residuals_add(&targets[0], 0, 1);
    nn_residuals_add(&targets[0], 4, 3);
    nn_residuals_add(&targets[1], 7, 4);
    nn_residuals_add(&targets[1], 7, 10);
    ck_assert(isnan(nn_residuals_score(&targets[1], 1).r2));
    nn_numeric_score both = nn_residuals_score(targets, 2);
    ck_assert_double_eq(both.rmse, sqrt(5));
    ck_assert_double_eq(both.mae, 2);
    ck_assert_double_eq(both.r2, 0.75);
}
