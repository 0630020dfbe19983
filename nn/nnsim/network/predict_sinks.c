#include "nn/nnsim/network/predict_impl.h"

#include "nn/nnsim/cli/cli_impl.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const nn_schema *schema_of(const cli_sink *sink)
{
    return nn_model_schema(sink->model);
}

static bool classifies(const cli_sink *sink)
{
    return nn_schema_task(schema_of(sink)) == NN_TASK_CLASSIFY;
}

/* A row shows its class, or else a value for each output; then any probabilities. */
static size_t value_count(const cli_sink *sink)
{
    return classifies(sink) ? 0 : nn_schema_outputs(schema_of(sink));
}

static size_t probability_count(const cli_sink *sink)
{
    return sink->probabilities ? nn_schema_outputs(schema_of(sink)) : 0;
}

static bool has_labels(const cli_sink *sink)
{
    return nn_schema_task(schema_of(sink)) == NN_TASK_MULTILABEL;
}

static double value_of(const cli_sink *sink, const nn_prediction *prediction, size_t index)
{
    double output = prediction->outputs[index];
    return has_labels(sink) && !prediction->empty ? output > NN_LABEL_THRESHOLD : output;
}

/* ---- CSV ---- */

static bool is_kept(const cli_sink *sink, const char *name)
{
    for (size_t i = 0; i < nn_stream_kept(sink->stream); i++)
        if (strcmp(nn_stream_kept_name(sink->stream, i), name) == 0)
            return true;
    return false;
}

/* Writes the heading, as wrapper(name) if there is a wrapper. */
static arch_status put_heading(const cli_sink *sink, const char *wrapper, const char *name,
                               bool last)
{
    size_t size = strlen(name) + (wrapper ? strlen(wrapper) : 0) + sizeof "()";
    char *heading = malloc(size);
    if (!heading)
        return ARCH_FAIL(ARCH_ENOMEM, "no memory for a heading of %zu bytes", size);
    if (wrapper)
        snprintf(heading, size, "%s(%s)", wrapper, name);
    nn_text_put_csv(sink->out, wrapper ? heading : name, sink->verbatim);
    putc(last ? '\n' : ',', sink->out);
    free(heading);
    return ARCH_OK;
}

static arch_status put_headings(const cli_sink *sink, const json_t *outputs)
{
    size_t answers = classifies(sink) + value_count(sink), probabilities = probability_count(sink);
    for (size_t i = 0; i < nn_stream_kept(sink->stream); i++)
        ARCH_TRY(put_heading(sink, NULL, nn_stream_kept_name(sink->stream, i), false));
    for (size_t i = 0; i < answers; i++) {
        cli_name spare;
        const char *name = classifies(sink) ? cli_target_name(schema_of(sink), 0, &spare)
                                            : json_string_value(json_array_get(outputs, i));
        ARCH_TRY(put_heading(sink, is_kept(sink, name) ? "predicted" : NULL, name,
                             i + 1 == answers && !probabilities));
    }
    for (size_t i = 0; i < probabilities; i++)
        ARCH_TRY(put_heading(sink, "p", json_string_value(json_array_get(outputs, i)),
                             i + 1 == probabilities));
    return ARCH_OK;
}

static arch_status csv_begin(cli_sink *sink)
{
    json_t *outputs = cli_output_names(schema_of(sink));
    arch_status status = outputs ? put_headings(sink, outputs)
                                 : ARCH_FAIL(ARCH_ENOMEM, "no memory for the headings");
    json_decref(outputs);
    return status;
}

/* The digits that carry what the network computed. A target with a small spread about a large mean
 * needs more than the precision's own. */
static int digits_of(const cli_sink *sink, size_t output)
{
    int digits = nn_design_digits(nn_model_design(sink->model));
    const nn_column *column =
        classifies(sink) ? NULL : nn_schema_output_column(schema_of(sink), output);
    double offset = column ? fabs(column->mean / column->scale) : 0;
    return offset < 10 ? digits : (int)fmin(digits + log10(offset), 17);
}

/* A lone empty field is quoted, since readers pass over a blank line. */
static void csv_empty_row(const cli_sink *sink)
{
    size_t fields = nn_stream_kept(sink->stream) + classifies(sink) + value_count(sink) +
                    probability_count(sink);
    for (size_t i = 1; i < fields; i++)
        putc(',', sink->out);
    fputs(fields == 1 ? "\"\"\n" : "\n", sink->out);
}

static void csv_row(cli_sink *sink, const nn_prediction *prediction)
{
    if (prediction->empty) {
        csv_empty_row(sink);
        return;
    }
    for (size_t i = 0; i < nn_stream_kept(sink->stream); i++) {
        nn_text_put_csv(sink->out, prediction->kept[i], sink->verbatim);
        putc(',', sink->out);
    }
    if (classifies(sink))
        nn_text_put_csv(sink->out, nn_schema_label(schema_of(sink), prediction->index),
                        sink->verbatim);
    for (size_t i = 0; i < value_count(sink); i++)
        fprintf(sink->out, "%s%.*g", i > 0 ? "," : "", digits_of(sink, i),
                value_of(sink, prediction, i));
    for (size_t i = 0; i < probability_count(sink); i++)
        fprintf(sink->out, ",%.*g", digits_of(sink, i), prediction->outputs[i]);
    putc('\n', sink->out);
}

const cli_sink_ops cli_csv_sink = {.begin = csv_begin, .row = csv_row};

/* ---- .npy: doubles, as a matrix of outputs or a vector of labels ---- */

/* 0 for a vector. */
static size_t npy_columns(const cli_sink *sink)
{
    return sink->probabilities ? probability_count(sink) : value_count(sink);
}

static double label_value(const char *label)
{
    char *end;
    double value = strtod(label, &end);
    return end == label || *end ? NAN : value;
}

static bool labels_are_numbers(const nn_schema *schema)
{
    for (size_t i = 0; i < nn_schema_outputs(schema); i++)
        if (!isfinite(label_value(nn_schema_label(schema, i))))
            return false;
    return true;
}

/* Called again at the end, when the number of rows is known. */
static arch_status npy_header(cli_sink *sink)
{
    if (fseek(sink->out, 0, SEEK_SET) != 0)
        return arch_error_of_write("the .npy header", errno);
    nn_npy_put_header(sink->out, sink->rows, npy_columns(sink));
    return ARCH_OK;
}

static arch_status npy_begin(cli_sink *sink)
{
    sink->by_index = !npy_columns(sink) && !labels_are_numbers(schema_of(sink));
    if (sink->by_index)
        cli_note("note: a .npy file holds numbers, so classes are counted from 0 in the order that "
                 "'nnsim info' lists");
    return npy_header(sink);
}

static void npy_row(cli_sink *sink, const nn_prediction *prediction)
{
    for (size_t i = 0; i < npy_columns(sink); i++) {
        double value = sink->probabilities ? prediction->outputs[i] : value_of(sink, prediction, i);
        fwrite(&value, sizeof value, 1, sink->out);
    }
    if (npy_columns(sink))
        return;
    double value = sink->by_index
                       ? (double)prediction->index
                       : label_value(nn_schema_label(schema_of(sink), prediction->index));
    value = prediction->empty ? NAN : value;
    fwrite(&value, sizeof value, 1, sink->out);
}

const cli_sink_ops cli_npy_sink = {.begin = npy_begin, .row = npy_row, .end = npy_header};

/* ---- JSON: an object for each row, collected so that a failure prints none ---- */

static arch_status json_begin(cli_sink *sink)
{
    sink->json = json_array();
    return ARCH_OK;
}

static json_t *json_values(const cli_sink *sink, const nn_prediction *prediction)
{
    json_t *values = json_array();
    for (size_t i = 0; i < value_count(sink); i++) {
        double value = value_of(sink, prediction, i);
        cli_json_append(&values,
                        has_labels(sink) ? json_integer(value > 0) : cli_json_number(value));
    }
    return values;
}

static void json_row(cli_sink *sink, const nn_prediction *prediction)
{
    json_t *row = json_object();
    if (nn_stream_kept(sink->stream)) {
        json_t *kept = json_object();
        for (size_t i = 0; i < nn_stream_kept(sink->stream); i++)
            cli_json_set(&kept, nn_stream_kept_name(sink->stream, i),
                         json_string(prediction->kept[i]));
        cli_json_set(&row, "kept", kept);
    }
    if (classifies(sink))
        cli_json_set(&row, "label",
                     prediction->empty
                         ? json_null()
                         : json_string(nn_schema_label(schema_of(sink), prediction->index)));
    if (value_count(sink))
        cli_json_set(&row, "values",
                     prediction->empty ? json_null() : json_values(sink, prediction));
    if (probability_count(sink))
        cli_json_set(&row, "probabilities",
                     prediction->empty
                         ? json_null()
                         : cli_json_numbers(prediction->outputs, probability_count(sink)));
    cli_json_append(&sink->json, row);
}

static arch_status json_end(cli_sink *sink)
{
    json_t *object = json_object();
    cli_json_set(&object, "rows", cli_json_size(sink->rows));
    cli_json_set(&object, classifies(sink) ? "labels" : "targets",
                 cli_output_names(schema_of(sink)));
    cli_json_set(&object, "predictions", json_incref(sink->json));
    return cli_json_print(object);
}

const cli_sink_ops cli_json_sink = {.begin = json_begin, .row = json_row, .end = json_end};
