/* What nnsim eval --importance says and draws. */
#include "nn/nnsim/network/predict_impl.h"

enum { MOST_BARS = 30 };

static const nn_column *column_at(const cli_evaluation *result, size_t rank)
{
    return nn_schema_input_column(result->schema, result->importance.columns[rank].column);
}

arch_status cli_importance_print(const cli_evaluation *result)
{
    const nn_importance *importance = &result->importance;
    fprintf(result->out,
            "\nImportance: the rise of the loss from %.5g when a column is shuffled (%zu rows, "
            "%zu shuffle%s)\n\n",
            importance->loss, importance->rows, importance->repeats,
            importance->repeats == 1 ? "" : "s");
    nn_table *table;
    ARCH_TRY(nn_table_create_headed("column|input|importance|deviation", &table));
    for (size_t i = 0; i < nn_schema_input_columns(result->schema); i++) {
        nn_table_add_number(table, (double)column_at(result, i)->position + 1, 0);
        nn_table_add_text(table, column_at(result, i)->name);
        nn_table_add_number(table, importance->columns[i].rise, -4);
        nn_table_add_number(table, importance->columns[i].deviation, -2);
    }
    return cli_table_print(table, result->out, NN_TABLE_TEXT);
}

void cli_importance_add(json_t **object, const cli_evaluation *result)
{
    const nn_importance *importance = &result->importance;
    json_t *columns = json_array();
    for (size_t i = 0; i < nn_schema_input_columns(result->schema); i++) {
        const nn_column *column = column_at(result, i);
        cli_json_append(&columns,
                        json_pack("{so ss? so so}", "column", cli_json_size(column->position + 1),
                                  "name", column->name, "importance",
                                  cli_json_number(importance->columns[i].rise), "deviation",
                                  cli_json_number(importance->columns[i].deviation)));
    }
    cli_json_set(object, "importance", columns);
    cli_json_set(object, "importance_rows", cli_json_size(importance->rows));
    cli_json_set(object, "importance_repeats", cli_json_size(importance->repeats));
}

arch_status cli_importance_plot(const cli_evaluation *result, const char *path)
{
    size_t columns = nn_schema_input_columns(result->schema), count = 0;
    nn_bar bars[MOST_BARS];
    cli_name numbers[MOST_BARS];
    for (; count < columns && count < MOST_BARS; count++) {
        const nn_column *column = column_at(result, count);
        const nn_column_importance *found = &result->importance.columns[count];
        snprintf(numbers[count].text, sizeof numbers[count].text, "column %zu",
                 column->position + 1);
        bars[count] = (nn_bar){column->name ? column->name : numbers[count].text, found->rise,
                               found->deviation};
    }
    cli_phrase title = {"Permutation importance"};
    if (count < columns)
        cli_phrase_add(&title, ": the first %zu of %zu columns", count, columns);
    return nn_bar_chart_save(
        &(nn_bar_chart){title.text, "rise of the loss when the column is shuffled", bars, count},
        path);
}
