/* One training of a net on the vowels. */
#ifndef VOWELS_TRIAL_H
#define VOWELS_TRIAL_H

#include "frames.h"

#include <nn/nn.h>

enum { MAX_HIDDEN = 6, GOAL_PERCENT = 90 };

typedef struct {
    const frames *patterns;
    size_t seed;
    nn_scheme_kind scheme;
    size_t pipelining;
    size_t hidden;
    double rate;
    int cube; /* its dimension */
} trial;

/* Trains for at most so many epochs. *epochs gets those that reached the goal, or NaN. */
arch_status trial_count_epochs(const trial *t, size_t most, double *epochs);

/* The modelled time of an epoch on the iPSC/2, which does not depend on what is learned. */
arch_status trial_time_epoch(const trial *t, double *milliseconds);

#endif
