/* nnsim eval: how well a model predicts known targets. */
#include "nn/nnsim/cli/cli_impl.h"

/* A wider confusion matrix is no use on a screen. */
enum { MOST_CLASSES_SHOWN = 30 };

static struct {
    const char *model, *data;
    nn_stream_options stream;
} args = {.stream.with_targets = true};

static const cli_flag flags[] = {
    {"--targets", "FILE", "take the targets from a file of their own", .text = &args.stream.targets,
     .reads = true},
    {"--ignore", "COLUMNS", "of DATA without names: those that are neither inputs nor targets",
     .text = &args.stream.ignore},
    {0},
};

static arch_status print_table(nn_table *table)
{
    putchar('\n');
    return cli_table_print(table, stdout, NN_TABLE_TEXT);
}

static arch_status print_confusion(const nn_schema *schema, const nn_confusion *confusion)
{
    size_t classes = nn_schema_outputs(schema);
    if (classes > MOST_CLASSES_SHOWN) {
        cli_note("note: --json gives the confusion matrix of these %zu classes", classes);
        return ARCH_OK;
    }
    nn_table *table;
    ARCH_TRY(nn_table_create(classes + 1, &table));
    nn_table_add_text(table, "actual \\ predicted");
    for (size_t i = 0; i < classes; i++)
        nn_table_add_text(table, nn_schema_label(schema, i));
    for (size_t i = 0; i < classes; i++) {
        nn_table_add_text(table, nn_schema_label(schema, i));
        for (size_t j = 0; j < classes; j++)
            nn_table_add_number(table, (double)nn_confusion_count(confusion, i, j), 0);
    }
    return print_table(table);
}

/* A row whose label the model does not know is not in the confusion matrix, but counts as wrong. */
static double accuracy_of(const nn_evaluation *result, size_t unknown)
{
    return nn_confusion_accuracy(result->confusion) *
           ((double)result->rows / (double)(result->rows + unknown));
}

static arch_status print_classes(const nn_schema *schema, const nn_evaluation *result,
                                 size_t unknown)
{
    printf("Accuracy: %.2f%% on %zu rows, loss %.5g\n", 100 * accuracy_of(result, unknown),
           result->rows + unknown, result->loss);
    nn_table *table;
    ARCH_TRY(nn_table_create_headed("class|rows|precision|recall|F1", &table));
    for (size_t i = 0; i < nn_schema_outputs(schema); i++) {
        nn_class_score score = nn_confusion_score(result->confusion, i);
        nn_table_add_text(table, nn_schema_label(schema, i));
        nn_table_add_number(table, (double)score.rows, 0);
        nn_table_add_number(table, score.precision, 4);
        nn_table_add_number(table, score.recall, 4);
        nn_table_add_number(table, score.f1, 4);
    }
    ARCH_TRY(print_table(table));
    return print_confusion(schema, result->confusion);
}

static arch_status print_numbers(const nn_schema *schema, const nn_evaluation *result)
{
    size_t targets = nn_schema_outputs(schema);
    printf("RMSE: %.5g on %zu rows, loss %.5g\n",
           nn_residuals_score(result->residuals, targets).rmse, result->rows, result->loss);
    nn_table *table;
    ARCH_TRY(nn_table_create_headed("target|RMSE|MAE|R²", &table));
    for (size_t i = 0; i < targets; i++) {
        cli_name spare;
        nn_numeric_score fit = nn_residuals_score(&result->residuals[i], 1);
        nn_table_add_text(table, cli_target_name(schema, i, &spare));
        nn_table_add_number(table, fit.rmse, -5);
        nn_table_add_number(table, fit.mae, -5);
        nn_table_add_number(table, fit.r2, 4);
    }
    return print_table(table);
}

static void add_classes(json_t **object, const nn_schema *schema, const nn_confusion *confusion)
{
    json_t *classes = json_array();
    json_t *matrix = json_array();
    for (size_t i = 0; i < nn_schema_outputs(schema); i++) {
        nn_class_score score = nn_confusion_score(confusion, i);
        cli_json_append(&classes,
                        json_pack("{ss so so so so}", "label", nn_schema_label(schema, i), "rows",
                                  cli_json_size(score.rows), "precision",
                                  cli_json_number(score.precision), "recall",
                                  cli_json_number(score.recall), "f1", cli_json_number(score.f1)));
        json_t *row = json_array();
        for (size_t j = 0; j < nn_schema_outputs(schema); j++)
            cli_json_append(&row, cli_json_size(nn_confusion_count(confusion, i, j)));
        cli_json_append(&matrix, row);
    }
    cli_json_set(object, "classes", classes);
    cli_json_set(object, "confusion", matrix);
}

static void add_fit(json_t **object, nn_numeric_score fit)
{
    cli_json_set(object, "rmse", cli_json_number(fit.rmse));
    cli_json_set(object, "mae", cli_json_number(fit.mae));
    cli_json_set(object, "r2", cli_json_number(fit.r2));
}

static void add_numbers(json_t **object, const nn_schema *schema, const nn_residuals *residuals)
{
    json_t *targets = json_array();
    for (size_t i = 0; i < nn_schema_outputs(schema); i++) {
        cli_name spare;
        json_t *target = json_pack("{ss}", "name", cli_target_name(schema, i, &spare));
        add_fit(&target, nn_residuals_score(&residuals[i], 1));
        cli_json_append(&targets, target);
    }
    add_fit(object, nn_residuals_score(residuals, nn_schema_outputs(schema)));
    cli_json_set(object, "targets", targets);
}

static arch_status print_result(const nn_schema *schema, const nn_evaluation *result,
                                size_t unknown)
{
    if (!cli_json)
        return result->confusion ? print_classes(schema, result, unknown)
                                 : print_numbers(schema, result);
    json_t *object = json_pack("{so so}", "rows", cli_json_size(result->rows + unknown), "loss",
                               cli_json_number(result->loss));
    if (result->confusion) {
        cli_json_set(&object, "accuracy", cli_json_number(accuracy_of(result, unknown)));
        add_classes(&object, schema, result->confusion);
    } else {
        add_numbers(&object, schema, result->residuals);
    }
    return cli_json_print(object);
}

static arch_status evaluate(nn_model **model, nn_stream **stream, nn_evaluation *result)
{
    ARCH_TRY(cli_model_load(args.model, model));
    ARCH_TRY(nn_stream_open(nn_model_schema(*model), args.data, &args.stream, stream));
    ARCH_TRY(nn_model_evaluate(*model, *stream, result));
    cli_stream_remarks(*stream);
    return print_result(nn_model_schema(*model), result, nn_stream_unknown_labels(*stream));
}

static int run(void)
{
    if (cli_reader_options(&args.stream.reader))
        return CLI_USAGE;

    nn_model *model;
    nn_stream *stream = NULL;
    nn_evaluation result = {0};
    arch_status status = evaluate(&model, &stream, &result);
    nn_evaluation_release(&result);
    nn_stream_close(stream);
    nn_model_destroy(model);
    return cli_exit_status(status);
}

const cli_command cli_eval = {
    .name = "eval",
    .summary = "Score a model on data with known targets",
    .description =
        "Gives the confusion matrix with precision and recall for classes, and RMSE, MAE "
        "and R² for numbers.",
    .examples = "nnsim eval model test.csv\n"
                "nnsim eval model images.gz --targets labels.gz --json\n",
    .operands = {{"MODEL", .text = &args.model}, {"DATA", .text = &args.data}},
    .groups = {{"Data", flags},
               {CLI_READER_TITLE, cli_reader_flags},
               {CLI_MODEL_TITLE, cli_model_flags},
               {"Output", cli_common_flags}},
    .run = run,
};
