/* The experiments. Each prints its results. */
#ifndef NETTALK_TASKS_H
#define NETTALK_TASKS_H

#include "corpus.h"

enum { MAX_SEEDS = 99 };

typedef struct {
    corpus dictionary;
    size_t seed, seeds; /* the first, and how many a median is taken over */
} study;

/* Mak and Egecioglu's task: their Table 9, and the effect of the cube's size. */
arch_status show_table_9(const study *s);
arch_status show_cubes(const study *s);

/* Sejnowski and Rosenberg's task on the common words; then pronounces those on standard input. */
arch_status show_original(const study *s);

#endif
