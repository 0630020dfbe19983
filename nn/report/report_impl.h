/* A ruler is the range and the ticks that an axis gets for the values plotted on it. */
#ifndef NN_REPORT_REPORT_IMPL_H
#define NN_REPORT_REPORT_IMPL_H

#include "nn/report/plot.h"

enum { NN_RULER_TICKS = 12 };

typedef struct {
    unsigned log_base;
    double low, high; /* logarithms on a logarithmic axis */
    size_t tick_count;
    double ticks[NN_RULER_TICKS];
    int digits; /* significant ones that tell the ticks apart */
} nn_ruler;

/* A summary of the values on an axis. Starts as all zeros. */
typedef struct {
    size_t count;
    double min, max;
    bool fractional;
} nn_extent;

/* Whether value has a place on axis. */
bool nn_axis_holds(const nn_axis *axis, double value);

void nn_extent_add(nn_extent *extent, double value);

nn_ruler nn_ruler_fit(const nn_axis *axis, const nn_extent *extent);

/* Where value lies, from 0 at the low end to 1 at the high end. */
double nn_ruler_place(const nn_ruler *ruler, double value);

#endif
