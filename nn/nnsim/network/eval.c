/* nnsim eval: how well a model predicts known targets. */
#include "nn/nnsim/network/predict_impl.h"

static struct {
    const char *model, *data, *plot;
    nn_stream_options stream;
    bool importance;
    nn_importance_options shuffling;
} args = {.stream.with_targets = true};

static const cli_flag flags[] = {
    {"--targets", "FILE", "take the targets from a file of their own", .text = &args.stream.targets,
     .reads = true},
    {"--ignore", "COLUMNS", "of DATA without names: those that are neither inputs nor targets",
     .text = &args.stream.ignore},
    {0},
};

static const cli_flag importance_flags[] = {
    {"--importance", NULL, "rank the columns by the rise of the loss when each is shuffled",
     .on = &args.importance},
    {0},
};

static const cli_flag shuffling_flags[] = {
    {"--plot", "FILE.svg", "draw the ranking as bars", .text = &args.plot, .writes = ".svg"},
    {"--sample", "N", "the most rows to shuffle (default: 100 to 5000, by the model's size)",
     .count = &args.shuffling.rows},
    {"--repeats", "N", "the shuffles of each column (default: 1 to 5, likewise)",
     .count = &args.shuffling.repeats, .most = CLI_MAX_REPEATS},
    {"--seed", "N", "of the sample and the shuffles", .seed = &args.shuffling.seed},
    {0},
};

static arch_status print_result(const cli_evaluation *result)
{
    if (!cli_json) {
        ARCH_TRY(cli_scores_print(result));
        return args.importance ? cli_importance_print(result) : ARCH_OK;
    }
    json_t *object = json_object();
    cli_scores_add(&object, result);
    if (args.importance)
        cli_importance_add(&object, result);
    return cli_json_print(object);
}

static arch_status evaluate(nn_model **model, nn_stream **stream, cli_evaluation *result)
{
    cli_progress(args.importance ? "scoring the rows and shuffling the columns"
                                 : "scoring the rows");
    ARCH_TRY(cli_model_load(args.model, model));
    result->schema = nn_model_schema(*model);
    ARCH_TRY(nn_stream_open(result->schema, args.data, &args.stream, stream));
    ARCH_TRY(args.importance ? nn_model_importance(*model, *stream, &args.shuffling,
                                                   &result->importance, &result->scores)
                             : nn_model_evaluate(*model, *stream, &result->scores));
    arch_progress_end();
    result->unknown = nn_stream_unknown_labels(*stream);
    cli_stream_remarks(*stream);
    if (result->scores.labels &&
        result->scores.rows > NN_MAX_RANKED / nn_schema_outputs(result->schema))
        cli_note("note: there is no AUC, since the rows have over %d outputs in all",
                 NN_MAX_RANKED);
    arch_status printed = print_result(result);
    return cli_later_failure(printed, args.plot ? cli_importance_plot(result, args.plot) : ARCH_OK);
}

static int run(void)
{
    if (cli_reader_options(&args.stream.reader))
        return CLI_USAGE;
    if (!args.importance && cli_first_given(shuffling_flags))
        return cli_usage_error("%s needs --importance", cli_first_given(shuffling_flags));

    nn_model *model;
    nn_stream *stream = NULL;
    cli_evaluation result = {.out = cli_path_is_stdout(args.plot) ? stderr : stdout};
    arch_status status = evaluate(&model, &stream, &result);
    nn_evaluation_release(&result.scores);
    nn_importance_release(&result.importance);
    nn_stream_close(stream);
    nn_model_destroy(model);
    return cli_exit_status(status);
}

const cli_command cli_eval = {
    .name = "eval",
    .summary = "Score a model on data with known targets",
    .description =
        "Gives accuracy, log loss, AUC, precision and recall for classes and labels; RMSE, MAE "
        "and R² for numbers; and the coverage and pinball loss of quantiles.",
    .examples = "nnsim eval model test.csv\n"
                "nnsim eval model test.csv --importance --plot importance.svg\n"
                "nnsim eval model images.gz --targets labels.gz --json\n",
    .operands = {{"MODEL", .text = &args.model}, {"DATA", .text = &args.data}},
    .groups = {{"Data", flags},
               {"The importance of columns", importance_flags},
               {NULL, shuffling_flags},
               {CLI_READER_TITLE, cli_reader_flags},
               {CLI_MODEL_TITLE, cli_model_flags},
               {"The machine", cli_predicting_flags},
               {"Output", cli_common_flags}},
    .run = run,
};
