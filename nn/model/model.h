/* A trained network, ready to predict. A model needs no run and never changes, so any number of
 * threads may share one. */
#ifndef NN_MODEL_MODEL_H
#define NN_MODEL_MODEL_H

#include "nn/data/schema.h"
#include "nn/data/stream.h"
#include "nn/design/design.h"
#include "nn/report/metrics.h"

ARCH_BEGIN_API

typedef struct nn_model nn_model;

typedef struct {
    /* What a file without our metadata, as PyTorch saves it, leaves open. */
    nn_activation activation;        /* required if there is a hidden layer */
    nn_activation output_activation; /* default: linear; softmax makes a classifier */
    /* Its layers from the inputs on, as in "encoder,decoder". Required if neither numbers in their
     * names nor their shapes settle the order. A layer that is named twice runs twice. */
    const char *layer_order;

    /* Any model in float can predict in 16-bit fixed point. That is faster for wide layers and many
     * rows, and changes a layer's sums by about a ten-thousandth of their usual size. */
    bool fixed16;
} nn_model_options;

/* Reads a model or a checkpoint. Fails with ARCH_EIO, ARCH_EFORMAT, ARCH_ENOMEM,
 * ARCH_EUNSUPPORTED for a newer format, or ARCH_EINVAL if options are lacking or contradict the
 * file. */
arch_status nn_model_load(const char *path, const nn_model_options *options, nn_model **out);

/* Writes a model file. One that was loaded from a model file of this version gets the same bytes,
 * and a checkpoint loses its training state. On failure an earlier file at path stays intact.
 * Fails with ARCH_EIO or ARCH_ENOMEM. */
arch_status nn_model_save(const nn_model *model, const char *path);

/* The same two for the bytes of a model file. The caller frees *bytes with free. */
arch_status nn_model_load_memory(const void *bytes, size_t size, const nn_model_options *options,
                                 nn_model **out);
arch_status nn_model_save_memory(const nn_model *model, char **bytes, size_t *size);

/* What a model file says of itself. Without our metadata, all but the design's layers, widths and
 * type is zero. */
typedef struct {
    nn_design design;
    int version; /* of the format */
    bool checkpoint;
    nn_layout_kind layout; /* as trained, like the grid */
    int grid_rows, grid_columns;
    nn_schema *schema; /* or NULL; the caller destroys it */
} nn_model_info;

/* Reads no weights, so it also serves a model beyond this machine's memory. Fails as nn_model_load
 * does, and then leaves nothing to destroy. */
arch_status nn_model_describe(const char *path, nn_model_info *info);

/* The same for a file that needs the option layer_order. */
arch_status nn_model_describe_with(const char *path, const nn_model_options *options,
                                   nn_model_info *info);

/* Frees the model. Accepts NULL. */
void nn_model_destroy(nn_model *model);

/* The network's shape, and its columns and labels. Both live as long as the model. */
const nn_design *nn_model_design(const nn_model *model);
const nn_schema *nn_model_schema(const nn_model *model);

/* ---- Predicting. A row has nn_schema_outputs outputs: a probability for each class or label,
 * or the targets or their quantiles in the units of the training data. All of these can fail with
 * ARCH_ENOMEM, and all but nn_model_forward with ARCH_ENUMERIC for inputs so large that the network
 * overflows. ---- */

typedef struct {
    const char *label; /* the likeliest class, as the training data spelled it; NULL for numbers */
    size_t index;      /* its number */
    size_t unknown;    /* how many cells held a category that training never saw */
} nn_answer;

/* Predicts a row given as one text for each input column, where NULL is missing. outputs and answer
 * may each be NULL. Reads the cells, and fails, as nn_schema_encode does. */
arch_status nn_model_predict(const nn_model *model, const char *const *cells, double *outputs,
                             nn_answer *answer);

/* Predicts rows given as one number for each input column, unscaled. NaN is missing, a category is
 * given by its index, and a time in seconds since 1970 or since midnight. outputs and classes,
 * which gets one index a row, may each be NULL. Fails with ARCH_ENOMEM, or with ARCH_ENUMERIC if an
 * output is not finite. */
arch_status nn_model_predict_numbers(const nn_model *model, size_t rows, const double *values,
                                     double *outputs, size_t *classes);

/* Predicts the rows of a frame, whose columns are matched as a stream's are. Unless it is NULL,
 * warning tells of categories that training never saw, or gets an empty cause. Fails as
 * nn_stream_open_frame and nn_stream_next do. */
arch_status nn_model_predict_frame(const nn_model *model, const nn_frame *frame, double *outputs,
                                   nn_remark *warning);

/* The network alone, which is fastest: encoded and scaled inputs give the output units' values.
 * Both arrays are by rows, and of the design's type. Fails with ARCH_ENOMEM. */
arch_status nn_model_forward(const nn_model *model, size_t rows, const void *inputs, void *outputs);

/* One row of a stream, valid during the call that receives it. */
typedef struct {
    const double *outputs;
    size_t index;            /* the likeliest class */
    const char *const *kept; /* the columns that the stream copies */
    bool empty;              /* the row is, as in nn_row; the outputs are then NaN */
    /* Where the stream has targets: */
    const double *targets; /* in the units of outputs; otherwise NULL */
    size_t actual;         /* the row's class */
    double loss;           /* the row's term of the training error E */
} nn_prediction;

typedef arch_status nn_prediction_visitor(const nn_prediction *prediction, void *arg);

/* Calls visit for each remaining row of a stream, in order, and for all that have come before the
 * stream waits for a pipe. Stops at the first failure of either.
 * Fails with ARCH_EINVAL if the stream's schema encodes rows otherwise than the model's. */
arch_status nn_model_predict_stream(const nn_model *model, nn_stream *stream,
                                    nn_prediction_visitor *visit, void *arg);

/* An exact AUC takes 8 bytes for each output of each row. Beyond so many there is none. */
enum { NN_MAX_RANKED = 1 << 27 };

/* What the task does not have is NULL or NaN. */
typedef struct {
    size_t rows;
    double loss;             /* E, as in training */
    nn_confusion *confusion; /* for classes */
    nn_residuals *residuals; /* for each column of numbers; of its quantile nearest the median */
    nn_quantile_score *quantiles; /* for each output */

    nn_label_score *labels; /* for each class or label */
    double accuracy;        /* the share of rows with their class, or every label, right */
    double log_loss; /* for softmax and logistic outputs: the mean over rows, and over labels */
    double auc;      /* the mean over the classes or labels that have one */
} nn_evaluation;

/* Scores the remaining rows of a stream that has targets. On success the caller releases the
 * evaluation. Fails as nn_model_predict_stream does, and with ARCH_EINVAL without targets. */
arch_status nn_model_evaluate(const nn_model *model, nn_stream *stream, nn_evaluation *evaluation);

/* Frees what an evaluation holds, and zeroes it. */
void nn_evaluation_release(nn_evaluation *evaluation);

/* ---- Permutation importance: how far the loss rises when one column is shuffled ---- */

typedef struct {
    size_t rows;    /* the most to sample; default: 100 to 5,000, fewer for a larger model */
    size_t repeats; /* the shuffles of each column; default: 1 to 5, likewise */
    uint64_t seed;
} nn_importance_options;

typedef struct {
    size_t column;    /* its index among the schema's input columns */
    double rise;      /* of the loss: the mean over the shuffles */
    double deviation; /* between the shuffles; NaN if there is one */
} nn_column_importance;

typedef struct {
    size_t rows, repeats;          /* that were used */
    double loss;                   /* E of those rows as they are */
    nn_column_importance *columns; /* for each input column, from the most important down */
} nn_importance;

/* As nn_model_evaluate, and also shuffles the columns within a sample of the rows. The stream is
 * read once. options and evaluation may be NULL. On success the caller releases both results. */
arch_status nn_model_importance(const nn_model *model, nn_stream *stream,
                                const nn_importance_options *options, nn_importance *importance,
                                nn_evaluation *evaluation);

/* Frees what it holds, and zeroes it. */
void nn_importance_release(nn_importance *importance);

/* Writes the model as one C99 file that needs no library, and whose names all start with prefix.
 * Fails with ARCH_EINVAL if that is not a C identifier, ARCH_EIO or ARCH_ENOMEM. */
arch_status nn_model_export_c(const nn_model *model, const char *path, const char *prefix);

ARCH_END_API

#endif
