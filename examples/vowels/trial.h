/* One training of a net on the vowels. */
#ifndef VOWELS_TRIAL_H
#define VOWELS_TRIAL_H

#include "frames.h"

#include <nn/nn.h>

enum { MAX_HIDDEN = 256, GOAL_PERCENT = 90 };

typedef struct {
    const frames *patterns;
    size_t seed;
    nn_scheme_kind scheme;
    size_t pipelining;
    size_t hidden;
    double rate;
    int cube; /* its dimension */
} trial;

typedef struct {
    double epochs;    /* that reached the goal, or NaN */
    double unlearned; /* patterns that were wrong at the end */
} outcome;

/* Trains for at most so many epochs. */
arch_status trial_learn(const trial *t, size_t most, outcome *result);

/* Writes the patterns as the net gets them. */
arch_status trial_export(const frames *patterns, const char *path);

/* The modelled time of an epoch on the iPSC/2, which does not depend on what is learned. */
arch_status trial_time_epoch(const trial *t, double *milliseconds);

#endif
