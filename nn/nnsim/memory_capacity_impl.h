/* The parts of nnsim memory capacity: its experiments (memory_capacity.c), and what it says
 * (memory_capacity_report.c) and draws (memory_capacity_plot.c) of them. */
#ifndef NN_NNSIM_MEMORY_CAPACITY_IMPL_H
#define NN_NNSIM_MEMORY_CAPACITY_IMPL_H

#include "nn/memory/experiment.h"
#include "nn/nnsim/memory_impl.h"

#include <stdio.h>

enum { CLI_NOISE_LEVELS = 13, CLI_MAX_CASES = 256 };

/* The shares of bits flipped. */
extern const double cli_noise_levels[CLI_NOISE_LEVELS];

/* One design, over all seeds. */
typedef struct {
    nn_capacity first; /* with the first seed, but its account of failures covers all */
    size_t *capacities;
    double mean, deviation;
    bool reached; /* with every seed */

    size_t load; /* patterns stored for the noisy cues; 0 if there were none */
    double restored[CLI_NOISE_LEVELS];
} cli_case;

static inline const nn_memory_design *cli_case_design(const cli_case *found)
{
    return &found->first.info.design;
}

typedef struct {
    cli_case *cases;
    size_t count, seeds;
} cli_study;

/* Prints the results, as text on out or as JSON. */
arch_status cli_study_print(const cli_study *study, FILE *out);

/* Draws them as SVG. */
arch_status cli_study_plot(const cli_study *study, const char *path);

#endif
