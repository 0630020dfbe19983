/* Line plots and bar charts as SVG files. Needs no run. */
#ifndef NN_REPORT_PLOT_H
#define NN_REPORT_PLOT_H

#include "arch/arch.h"

ARCH_BEGIN_API

typedef enum { NN_LINE_SOLID, NN_LINE_DASHED, NN_LINE_NONE } nn_line;

typedef enum {
    NN_MARKER_NONE,
    NN_MARKER_CIRCLE,
    NN_MARKER_SQUARE,
    NN_MARKER_TRIANGLE,
    NN_MARKER_DIAMOND
} nn_marker;

/* A point that is not finite, or not positive on a logarithmic axis, leaves a gap. */
typedef struct {
    const char *name; /* NULL: not in the legend */
    size_t count;
    const double *x; /* NULL: 1, 2, 3 and so on */
    const double *y;
    nn_line line;
    nn_marker marker;
    unsigned color; /* from 1, so that series can share one; 0: by position */
} nn_series;

typedef struct {
    const char *label;
    unsigned log_base; /* 2 or 10, say; 0: linear */
    double min, max;   /* unless min < max: to fit the data */
} nn_axis;

typedef struct {
    const char *title;
    nn_axis x, y;
    const nn_series *series;
    size_t series_count;
} nn_plot;

/* Draws count plots, one below the other, and replaces the file at path once all is written.
 * Texts are UTF-8, may be NULL and are never taken for markup. The locale has no effect.
 * Fails with ARCH_EINVAL, ARCH_EIO or ARCH_ENOMEM. */
arch_status nn_plot_save(const nn_plot *plots, size_t count, const char *path);

typedef struct {
    const char *name;
    double value;  /* there is no bar unless it is finite */
    double spread; /* if positive, a whisker reaches so far to either side */
} nn_bar;

typedef struct {
    const char *title, *label; /* the latter is that of the values' axis */
    const nn_bar *bars;
    size_t count;
} nn_bar_chart;

/* Draws horizontal bars, from the top down. Treats texts and the file, and fails, likewise. */
arch_status nn_bar_chart_save(const nn_bar_chart *chart, const char *path);

ARCH_END_API

#endif
