/* How good predictions are. Both classes take one row at a time and need no run.
 * A figure that the rows do not define, such as the recall of an absent class, is NaN. */
#ifndef NN_REPORT_METRICS_H
#define NN_REPORT_METRICS_H

#include "arch/arch.h"

ARCH_BEGIN_API

/* Counts of rows by actual and predicted class. Classes are numbered from 0. */
typedef struct nn_confusion nn_confusion;

typedef struct {
    size_t rows;      /* of this class */
    double precision; /* the share of its predictions that were right */
    double recall;    /* the share of its rows that were found */
    double f1;        /* their harmonic mean */
} nn_class_score;

/* Makes an empty matrix. Fails with ARCH_ENOMEM. */
arch_status nn_confusion_create(size_t classes, nn_confusion **out);

/* Frees the matrix. Accepts NULL. */
void nn_confusion_destroy(nn_confusion *confusion);

/* Counts a row. Both classes must be in range. */
void nn_confusion_add(nn_confusion *confusion, size_t actual, size_t predicted);

/* The number of rows of class actual that were taken for class predicted. */
size_t nn_confusion_count(const nn_confusion *confusion, size_t actual, size_t predicted);

/* The share of all rows that were predicted right. */
double nn_confusion_accuracy(const nn_confusion *confusion);

/* The figures of one class. */
nn_class_score nn_confusion_score(const nn_confusion *confusion, size_t actual);

/* The figures of one label, or of one class against the rest. */
typedef struct {
    nn_class_score found;
    double accuracy; /* the share of all rows that were rightly given or denied it */
    double auc;      /* the chance that a row with it scores above one without; a tie counts half */
} nn_label_score;

/* The figures of one predicted quantile. */
typedef struct {
    double pinball;  /* the mean loss, in the target's units */
    double coverage; /* the share of targets at or below it, which should be near its level */
} nn_quantile_score;

/* Running sums for one numeric target. Starts as all zeros. */
typedef struct {
    size_t rows;
    double squared, absolute; /* sums of errors */
    double mean, variation;   /* of the actual values: the mean, and the sum of squares about it */
} nn_residuals;

typedef struct {
    double rmse, mae, r2;
} nn_numeric_score;

/* Counts a row. */
void nn_residuals_add(nn_residuals *residuals, double actual, double predicted);

/* The fit of count targets together: RMSE and MAE over all their values, and the mean R² of those
 * that vary. */
nn_numeric_score nn_residuals_score(const nn_residuals *residuals, size_t count);

/* The median of some values, such as timings, which it leaves sorted. */
double nn_median(double *values, size_t count);

ARCH_END_API

#endif
