/* The experiments. */
#ifndef NETTALK_TASKS_H
#define NETTALK_TASKS_H

#include "corpus.h"

#include <nn/nn.h>

enum { MAX_SEEDS = 99 };

typedef struct {
    corpus dictionary;
    size_t seed, seeds; /* the first, and how many a median is taken over */

    /* In place of the papers' settings, unless they are 0. */
    int scheme; /* an nn_scheme_kind */
    size_t pipelining, epochs, hidden;
    double rate;

    /* Which of Mak and Egecioglu's experiments to make, and how to show them. */
    bool table, cubes, saturation;
    int csv;          /* and not text */
    const char *plot; /* or NULL */
} study;

static inline bool is_pipelined(int scheme)
{
    return scheme == NN_PPBP || scheme == NN_PPSD;
}

/* Their Table 9, their Graph 6, and the saturation of pipelining. */
arch_status show_hypercube(const study *s);

/* Writes the patterns that the first seed draws for those. */
arch_status export_sample(const study *s, const char *path);

/* Sejnowski and Rosenberg's task on the common words; then pronounces those on standard input. */
arch_status show_original(const study *s);

#endif
