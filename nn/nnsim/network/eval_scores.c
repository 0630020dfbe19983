/* The scores that nnsim eval gives for each task, as text and as JSON. */
#include "nn/nnsim/network/predict_impl.h"

/* A wider confusion matrix is no use on a screen. */
enum { MOST_CLASSES_SHOWN = 30 };

static arch_status print_table(const cli_evaluation *result, nn_table *table)
{
    putc('\n', result->out);
    return cli_table_print(table, result->out, NN_TABLE_TEXT);
}

/* ---- Classes and labels ---- */

/* A row whose label the model does not know is in no table, but counts as wrong. */
static double accuracy_of(const cli_evaluation *result)
{
    size_t rows = result->scores.rows;
    return result->scores.accuracy * ((double)rows / (double)(rows + result->unknown));
}

static void print_overall(const cli_evaluation *result, const char *meaning)
{
    const nn_evaluation *scores = &result->scores;
    fprintf(result->out, "Accuracy: %.2f%% on %zu rows%s, loss %.5g\n", 100 * accuracy_of(result),
            scores->rows + result->unknown, meaning, scores->loss);
    if (!isnan(scores->log_loss))
        fprintf(result->out, "Log loss: %.5g\n", scores->log_loss);
    if (!isnan(scores->auc))
        fprintf(result->out, "AUC: %.4f\n", scores->auc);
}

static void fill_label_row(nn_table *table, const cli_evaluation *result, size_t index)
{
    const nn_label_score *score = &result->scores.labels[index];
    cli_name spare;
    nn_table_add_text(table, cli_label_or_name(result->schema, index, &spare));
    nn_table_add_number(table, (double)score->found.rows, 0);
    nn_table_add_number(table, score->found.precision, 4);
    nn_table_add_number(table, score->found.recall, 4);
    nn_table_add_number(table, score->found.f1, 4);
    nn_table_add_number(table, score->auc, 4);
}

static arch_status print_confusion(const cli_evaluation *result)
{
    const nn_schema *schema = result->schema;
    const nn_confusion *confusion = result->scores.confusion;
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
    return print_table(result, table);
}

static arch_status print_classes(const cli_evaluation *result)
{
    print_overall(result, "");
    nn_table *table;
    ARCH_TRY(nn_table_create_headed("class|rows|precision|recall|F1|AUC", &table));
    for (size_t i = 0; i < nn_schema_outputs(result->schema); i++)
        fill_label_row(table, result, i);
    ARCH_TRY(print_table(result, table));
    return print_confusion(result);
}

static arch_status print_labels(const cli_evaluation *result)
{
    print_overall(result, " (every label right)");
    nn_table *table;
    ARCH_TRY(nn_table_create_headed("label|rows|precision|recall|F1|AUC|accuracy", &table));
    for (size_t i = 0; i < nn_schema_outputs(result->schema); i++) {
        fill_label_row(table, result, i);
        nn_table_add_number(table, result->scores.labels[i].accuracy, 4);
    }
    return print_table(result, table);
}

static json_t *label_json(const cli_evaluation *result, size_t index)
{
    const nn_label_score *score = &result->scores.labels[index];
    cli_name spare;
    json_t *object = json_pack("{ss}", "label", cli_label_or_name(result->schema, index, &spare));
    cli_json_set(&object, "rows", cli_json_size(score->found.rows));
    cli_json_set(&object, "precision", cli_json_number(score->found.precision));
    cli_json_set(&object, "recall", cli_json_number(score->found.recall));
    cli_json_set(&object, "f1", cli_json_number(score->found.f1));
    cli_json_set(&object, "auc", cli_json_number(score->auc));
    cli_json_set(&object, "accuracy", cli_json_number(score->accuracy));
    return object;
}

static void add_labels_as(const char *key, json_t **object, const cli_evaluation *result)
{
    cli_json_set(object, "accuracy", cli_json_number(accuracy_of(result)));
    cli_json_set(object, "log_loss", cli_json_number(result->scores.log_loss));
    cli_json_set(object, "auc", cli_json_number(result->scores.auc));
    json_t *labels = json_array();
    for (size_t i = 0; i < nn_schema_outputs(result->schema); i++)
        cli_json_append(&labels, label_json(result, i));
    cli_json_set(object, key, labels);
}

static void add_labels(json_t **object, const cli_evaluation *result)
{
    add_labels_as("labels", object, result);
}

static void add_classes(json_t **object, const cli_evaluation *result)
{
    size_t classes = nn_schema_outputs(result->schema);
    add_labels_as("classes", object, result);
    json_t *matrix = json_array();
    for (size_t i = 0; i < classes; i++) {
        json_t *row = json_array();
        for (size_t j = 0; j < classes; j++)
            cli_json_append(&row,
                            cli_json_size(nn_confusion_count(result->scores.confusion, i, j)));
        cli_json_append(&matrix, row);
    }
    cli_json_set(object, "confusion", matrix);
}

/* ---- Numbers ---- */

static arch_status print_quantiles(const cli_evaluation *result)
{
    const nn_quantiles *quantiles = nn_schema_quantiles(result->schema);
    nn_table *table;
    ARCH_TRY(nn_table_create_headed("target|quantile|coverage|pinball loss", &table));
    for (size_t i = 0; i < nn_schema_outputs(result->schema); i++) {
        cli_name spare;
        nn_table_add_text(table, cli_target_name(result->schema, i / quantiles->count, &spare));
        nn_table_add_number(table, quantiles->levels[i % quantiles->count], -15);
        nn_table_add_number(table, result->scores.quantiles[i].coverage, 4);
        nn_table_add_number(table, result->scores.quantiles[i].pinball, -5);
    }
    return print_table(result, table);
}

static arch_status print_numbers(const cli_evaluation *result)
{
    const nn_evaluation *scores = &result->scores;
    size_t targets = nn_schema_target_columns(result->schema);
    fprintf(result->out, "RMSE: %.5g on %zu rows, loss %.5g\n",
            nn_residuals_score(scores->residuals, targets).rmse, scores->rows, scores->loss);
    nn_table *table;
    ARCH_TRY(nn_table_create_headed("target|RMSE|MAE|R²", &table));
    for (size_t i = 0; i < targets; i++) {
        cli_name spare;
        nn_numeric_score fit = nn_residuals_score(&scores->residuals[i], 1);
        nn_table_add_text(table, cli_target_name(result->schema, i, &spare));
        nn_table_add_number(table, fit.rmse, -5);
        nn_table_add_number(table, fit.mae, -5);
        nn_table_add_number(table, fit.r2, 4);
    }
    ARCH_TRY(print_table(result, table));
    return scores->quantiles ? print_quantiles(result) : ARCH_OK;
}

static void add_fit(json_t **object, nn_numeric_score fit)
{
    cli_json_set(object, "rmse", cli_json_number(fit.rmse));
    cli_json_set(object, "mae", cli_json_number(fit.mae));
    cli_json_set(object, "r2", cli_json_number(fit.r2));
}

static json_t *quantiles_json(const cli_evaluation *result, size_t target)
{
    const nn_quantiles *quantiles = nn_schema_quantiles(result->schema);
    const nn_quantile_score *scores = result->scores.quantiles + target * quantiles->count;
    json_t *list = json_array();
    for (size_t k = 0; k < quantiles->count; k++)
        cli_json_append(&list, json_pack("{sf so so}", "level", quantiles->levels[k], "coverage",
                                         cli_json_number(scores[k].coverage), "pinball",
                                         cli_json_number(scores[k].pinball)));
    return list;
}

static void add_numbers(json_t **object, const cli_evaluation *result)
{
    const nn_residuals *residuals = result->scores.residuals;
    size_t count = nn_schema_target_columns(result->schema);
    json_t *targets = json_array();
    for (size_t i = 0; i < count; i++) {
        cli_name spare;
        json_t *target = json_pack("{ss}", "name", cli_target_name(result->schema, i, &spare));
        add_fit(&target, nn_residuals_score(&residuals[i], 1));
        if (result->scores.quantiles)
            cli_json_set(&target, "quantiles", quantiles_json(result, i));
        cli_json_append(&targets, target);
    }
    add_fit(object, nn_residuals_score(residuals, count));
    cli_json_set(object, "targets", targets);
}

/* ---- The table of tasks ---- */

static const struct {
    arch_status (*print)(const cli_evaluation *result);
    void (*add)(json_t **object, const cli_evaluation *result);
} reports[] = {
    [NN_TASK_CLASSIFY] = {print_classes, add_classes},
    [NN_TASK_REGRESS] = {print_numbers, add_numbers},
    [NN_TASK_MULTILABEL] = {print_labels, add_labels},
};

arch_status cli_scores_print(const cli_evaluation *result)
{
    return reports[nn_schema_task(result->schema)].print(result);
}

void cli_scores_add(json_t **object, const cli_evaluation *result)
{
    cli_json_set(object, "rows", cli_json_size(result->scores.rows + result->unknown));
    cli_json_set(object, "loss", cli_json_number(result->scores.loss));
    reports[nn_schema_task(result->schema)].add(object, result);
}
