/* nnsim predict: a row of results for each row of data, in constant memory. */
#include "nn/nnsim/network/predict_impl.h"

#include "nn/nnsim/cli/cli_impl.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROWS_PER_REPORT = 256 };

static struct {
    const char *model, *data, *output;
    bool probabilities, verbatim;
    nn_stream_options stream;
} args;

static const cli_flag flags[] = {
    {"--output", "FILE", "write CSV there, or doubles if the name ends in .npy",
     .text = &args.output, .alias = "-o", .writes = ".csv .npy"},
    {"--probabilities", NULL, "add a column for each class or label", .on = &args.probabilities},
    {"--keep", "COLUMNS", "copy these from DATA: names, numbers from 1 and ranges",
     .text = &args.stream.keep},
    {"--ignore", "COLUMNS", "of DATA without names: those that are no inputs, such as an ID",
     .text = &args.stream.ignore},
    {"--verbatim", NULL, "put no apostrophe before text that a spreadsheet would run as a formula",
     .on = &args.verbatim},
    {0},
};

typedef struct {
    const cli_sink_ops *ops;
    cli_sink sink;
    nn_stream *stream;
    bool shows_progress;
} writer;

/* Rows that go to a terminal, or through a pipe to a pager, are their own sign of progress. */
static bool rows_go_to_a_file(void)
{
    struct stat facts;
    if (args.output && !cli_path_is_stdout(args.output))
        return stat(args.output, &facts) != 0 || S_ISREG(facts.st_mode);
    return fstat(STDOUT_FILENO, &facts) == 0 && S_ISREG(facts.st_mode);
}

static bool writes_npy(void)
{
    return args.output && cli_path_ends(args.output, ".npy");
}

static arch_status write_row(const nn_prediction *prediction, void *arg)
{
    writer *to = arg;
    to->ops->row(&to->sink, prediction);
    if (to->sink.rows++ % ROWS_PER_REPORT == 0 && to->shows_progress)
        cli_progress("predicting row %zu", to->sink.rows);
    if (ferror(to->sink.out))
        return arch_error_of_write(args.output ? args.output : "the results", errno);
    return ARCH_OK;
}

static arch_status write_rows(writer *to)
{
    ARCH_TRY(to->ops->begin(&to->sink));
    ARCH_TRY(nn_model_predict_stream(to->sink.model, to->stream, write_row, to));
    arch_progress_end();
    return to->ops->end ? to->ops->end(&to->sink) : ARCH_OK;
}

static arch_status fill_file(FILE *out, const char *temporary, void *arg)
{
    writer *to = arg;
    cli_signals_remove(temporary);
    to->sink.out = out;
    return write_rows(to);
}

static arch_status write_file(writer *to)
{
    arch_status status = nn_file_write(args.output, fill_file, to);
    cli_signals_remove(NULL);
    if (status != ARCH_OK || !cli_json)
        return status;
    return cli_json_print(json_pack("{so}", "rows", cli_json_size(to->sink.rows)));
}

/* An error stays in the stream, where the next row finds it. */
static void flush_answers(void *unused)
{
    (void)unused;
    fflush(stdout);
}

static arch_status predict(const nn_model *model)
{
    nn_activation unit = nn_model_design(model)->output_activation;
    if (args.probabilities && unit != NN_SOFTMAX && unit != NN_LOGISTIC)
        cli_warning("%s has %s outputs, which are scores rather than probabilities", args.model,
                    nn_activation_names[unit]);
    nn_stream *stream;
    args.stream.on_wait = flush_answers;
    ARCH_TRY(nn_stream_open(nn_model_schema(model), args.data, &args.stream, &stream));
    writer to = {
        .ops = writes_npy() ? &cli_npy_sink : &cli_csv_sink,
        .sink = {model, stream, args.probabilities, args.verbatim, .out = stdout},
        .stream = stream,
        .shows_progress = rows_go_to_a_file(),
    };
    if (cli_json && !args.output)
        to.ops = &cli_json_sink;
    arch_status status = args.output ? write_file(&to) : write_rows(&to);
    json_decref(to.sink.json);
    if (status == ARCH_OK)
        cli_stream_remarks(stream);
    nn_stream_close(stream);
    return status;
}

static int run(void)
{
    if (cli_reader_options(&args.stream.reader))
        return CLI_USAGE;
    if (args.stream.keep && writes_npy())
        return cli_usage_error("--keep copies text, which a .npy file cannot hold");

    nn_model *model;
    arch_status status = cli_model_load(args.model, &model);
    if (status != ARCH_OK)
        return cli_exit_status(status);
    bool numbers = nn_schema_task(nn_model_schema(model)) == NN_TASK_REGRESS;
    int exit_status =
        args.probabilities && numbers
            ? cli_usage_error("--probabilities needs classes, but %s predicts numbers", args.model)
            : cli_exit_status(predict(model));
    nn_model_destroy(model);
    return exit_status;
}

const cli_command cli_predict = {
    .name = "predict",
    .summary = "Predict each row of a data file",
    .description =
        "Prints CSV with a header, in the labels and units of the training data. Columns "
        "are matched by name, or by position without a header; the target may be there "
        "or not. DATA may be - for standard input, whose rows are answered as they arrive.",
    .examples = "nnsim predict model new.csv --keep id --probabilities\n"
                "nnsim predict model inputs.npy -o outputs.npy\n",
    .operands = {{"MODEL", .text = &args.model}, {"DATA", .text = &args.data}},
    .groups = {{"Output", flags},
               {NULL, cli_common_flags},
               {CLI_READER_TITLE, cli_reader_flags},
               {CLI_MODEL_TITLE, cli_model_flags},
               {"The machine", cli_predicting_flags}},
    .run = run,
};
