/* The median, for the programs that report timings and errors. */
#ifndef NN_REPORT_MEDIAN_IMPL_H
#define NN_REPORT_MEDIAN_IMPL_H

#include <math.h>
#include <stdlib.h>

static inline int nn_ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Leaves the values sorted. NaN if there are none. */
static inline double nn_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, nn_ascending);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

#endif
