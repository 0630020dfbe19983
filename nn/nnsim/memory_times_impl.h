/* The parts of nnsim memory times: its timings (memory_times.c) and what it says of them
 * (memory_times_report.c). */
#ifndef NN_NNSIM_MEMORY_TIMES_IMPL_H
#define NN_NNSIM_MEMORY_TIMES_IMPL_H

#include "nn/nnsim/memory_impl.h"

enum { CLI_STORES = 10, CLI_RECALLS = 50 }; /* the paper's task */
enum { CLI_MAX_LENGTHS = 8 };

/* The paper's times to communicate a word, taken as four bytes, and to calculate. */
#define CLI_T_C 150e-6
#define CLI_T_W 5e-6

enum { CLI_FROM_PAPER, CLI_FROM_MODEL, CLI_MEASURED, CLI_SOURCES };

/* One kind and length on each count of nodes. NaN is unknown. */
typedef struct {
    nn_memory_design design;
    double seconds[CLI_SOURCES][CLI_MAX_SIZES], speedup[CLI_SOURCES][CLI_MAX_SIZES];
    double overhead[CLI_SOURCES][CLI_MAX_SIZES];
    size_t cores[CLI_MAX_SIZES];
} cli_curve;

typedef struct {
    const cli_curve *curves; /* a Hopfield network of each length, then an SDM of each */
    size_t lengths;
    const cli_sizes *nodes;
    bool model_only;
} cli_times;

/* Prints the results, as text on out or as JSON. */
arch_status cli_times_print(const cli_times *times, FILE *out);

/* Draws the speed-ups as SVG. */
arch_status cli_times_plot(const cli_times *times, const char *path);

#endif
