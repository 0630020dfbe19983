/* Mak and Egecioglu's task: 100 random words run together, on a net with one hidden layer. */
#ifndef NETTALK_TRIAL_H
#define NETTALK_TRIAL_H

#include "tasks.h"

enum { PAPERS_HIDDEN = 30, PAPERS_EPOCHS = 30, MAX_STAGES = 9 };

static const double TOLERANCE = 0.2; /* of an output that is right */

/* One way to learn the task. */
typedef struct {
    nn_train_options training; /* its scheme, combine, pipelining, rate and epochs */
    int nodes;
    size_t hidden;
} setting;

/* The percentage of patterns that are right after so many epochs, over the study's seeds. */
typedef struct {
    size_t epochs;
    double median, least, most;
} score;

/* Gives a score for each of so many equal stages of the training, which are at most its epochs. */
arch_status trial_score(const study *s, const setting *way, size_t stages, score *scores);

/* The minutes of an epoch, modelled on the iPSC/2. */
arch_status trial_time(const study *s, const setting *way, double *minutes);

#endif
