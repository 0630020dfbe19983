/* The parts of the commands that apply a model: nnsim predict and nnsim eval. */
#ifndef NN_NNSIM_NETWORK_PREDICT_IMPL_H
#define NN_NNSIM_NETWORK_PREDICT_IMPL_H

#include "nn/model/model.h"
#include "nn/nnsim/cli/cli_impl.h"

#include <stdio.h>

/* ---- Where predict puts its rows: a class for each format ---- */

typedef struct {
    const nn_model *model;
    const nn_stream *stream;
    bool probabilities; /* add those of a classifier */
    bool verbatim;      /* leave text that looks like a formula as it is */
    FILE *out;
    size_t rows;   /* written so far */
    bool by_index; /* .npy: the labels are not numbers */
    json_t *json;  /* JSON: the rows */
} cli_sink;

/* Errors of writing may stay in the stream. */
typedef struct {
    arch_status (*begin)(cli_sink *sink);
    void (*row)(cli_sink *sink, const nn_prediction *prediction);
    arch_status (*end)(cli_sink *sink); /* optional */
} cli_sink_ops;

extern const cli_sink_ops cli_csv_sink, cli_npy_sink, cli_json_sink;

/* ---- What eval says ---- */

typedef struct {
    FILE *out; /* for text */
    const nn_schema *schema;
    nn_evaluation scores;
    size_t unknown;           /* rows with a label that the model lacks */
    nn_importance importance; /* without columns unless it was asked for */
} cli_evaluation;

/* Each result is printed as text, or added to a JSON object as by cli_json_set. */
arch_status cli_scores_print(const cli_evaluation *result);
void cli_scores_add(json_t **object, const cli_evaluation *result);

arch_status cli_importance_print(const cli_evaluation *result);
void cli_importance_add(json_t **object, const cli_evaluation *result);
arch_status cli_importance_plot(const cli_evaluation *result, const char *path);

#endif
