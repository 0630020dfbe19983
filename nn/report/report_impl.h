/* Inside metrics and plots. */
#ifndef NN_REPORT_REPORT_IMPL_H
#define NN_REPORT_REPORT_IMPL_H

#include "nn/report/metrics.h"
#include "nn/report/plot.h"

#include <stdio.h>

/* ---- The rows that have one label and those that lack it ---- */

typedef struct {
    size_t count, capacity;
    double *values;
} nn_score_list;

/* Starts as all zeros. */
typedef struct {
    size_t counts[2][2];     /* by whether a row has the label, and whether it was given it */
    nn_score_list scores[2]; /* by the former */
} nn_label_tally;

/* Keeps a row's score for the AUC. Fails with ARCH_ENOMEM. */
arch_status nn_label_tally_rank(nn_label_tally *tally, bool actual, double score);

/* Frees the scores, and keeps the counts. */
void nn_label_tally_release(nn_label_tally *tally);

/* Leaves the scores sorted. */
nn_label_score nn_label_tally_score(nn_label_tally *tally);

/* ---- SVG ---- */

typedef struct {
    double x, y;
} nn_point;

/* Opens a white document of this size in pixels. */
void nn_svg_begin(FILE *out, nn_point size);

/* A command of a path. */
void nn_svg_step(FILE *out, char command, nn_point p);

/* The text may be NULL, and is never taken for markup. */
void nn_svg_text(FILE *out, nn_point p, const char *attributes, const char *text);

void nn_svg_line(FILE *out, const char *color, nn_point from, nn_point to);

/* ---- Rulers: the range and the ticks that an axis gets for the values plotted on it ---- */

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
