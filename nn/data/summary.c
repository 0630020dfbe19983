/* The few lines that tell the user what a dataset was understood to be. */
#include "nn/data/dataset_impl.h"

enum { LISTED = 8 };

/* Starts item `index` of a list, and returns whether the item is to be shown. */
static bool start_item(nn_buffer *summary, size_t index, const char *opening)
{
    if (index <= LISTED)
        nn_buffer_add(summary, "%s%s", index == 0 ? opening : ", ", index == LISTED ? "..." : "");
    return index < LISTED;
}

static void add_name(nn_buffer *summary, const nn_column *column)
{
    if (column->name)
        nn_buffer_add(summary, "%s", nn_excerpt_of(column->name).text);
    else
        nn_buffer_add(summary, "column %zu", column->position + 1);
}

static void describe_times(const nn_schema *schema, const char *opening, nn_buffer *summary)
{
    for (size_t i = 0, shown = 0; i < schema->input_count; i++) {
        const nn_column *column = &schema->columns[i];
        if (!column->time || !start_item(summary, shown++, opening))
            continue;
        add_name(summary, column);
        nn_buffer_add(summary, " (trend%s%s%s)", column->time & NN_TIME_HOUR ? ", hour" : "",
                      column->time & NN_TIME_WEEKDAY ? ", weekday" : "",
                      column->time & NN_TIME_YEAR ? ", year" : "");
    }
}

static void describe_inputs(const nn_schema *schema, nn_buffer *summary)
{
    size_t texts = 0, times = 0, bins = 0;
    bool squashed = false;
    for (size_t i = 0; i < schema->input_count; i++) {
        squashed |= schema->columns[i].squashed;
        bins = schema->columns[i].bins > bins ? schema->columns[i].bins : bins;
        texts += schema->columns[i].categories != NULL;
        times += schema->columns[i].time != 0;
    }
    size_t numbers = schema->input_count - texts - times;
    nn_buffer_add(summary, "%zu input%s: ", schema->inputs, nn_plural(schema->inputs));
    if (numbers > 0)
        nn_buffer_add(summary, "%zu numeric column%s, %s", numbers, nn_plural(numbers),
                      squashed ? "centred on the median"
                      : nn_columns_scaled(schema->columns, schema->input_count) ? "standardised"
                                                                                : "unscaled");
    if (bins > 0)
        nn_buffer_add(summary, ", with up to %zu bins", bins);
    nn_buffer_add(summary, "%s", numbers > 0 && texts > 0 ? "; " : "");
    for (size_t i = 0, shown = 0; i < schema->input_count; i++) {
        const nn_column *column = &schema->columns[i];
        if (column->categories && start_item(summary, shown++, "one-hot categories of ")) {
            add_name(summary, column);
            nn_buffer_add(summary, " (%zu)", column->units);
        }
    }
    describe_times(schema, numbers + texts > 0 ? "; times in " : "times in ", summary);
    nn_buffer_add(summary, "\n");
}

static void describe_numeric_targets(const nn_schema *schema, nn_buffer *summary)
{
    const nn_column *targets = schema->columns + schema->input_count;
    size_t count = schema->target_count, levels = schema->quantiles.count;
    if (schema->task == NN_TASK_MULTILABEL) {
        nn_buffer_add(summary, "%zu label%s, of which a row may have any", count, nn_plural(count));
        return;
    }
    nn_buffer_add(summary, "%zu %s target%s for regression", count,
                  !nn_columns_scaled(targets, count) ? "unscaled"
                  : targets->mean == targets->fill   ? "standardised"
                                                     : "scaled",
                  nn_plural(count));
    if (levels)
        nn_buffer_add(summary, " on %zu quantile%s", levels, nn_plural(levels));
}

static void describe_targets(const nn_dataset *dataset, bool apart, nn_buffer *summary)
{
    const nn_schema *schema = dataset->schema;
    const nn_column *targets = schema->columns + schema->input_count;
    bool named = targets->name || !apart;
    if (schema->task != NN_TASK_CLASSIFY) {
        describe_numeric_targets(schema, summary);
        for (size_t i = 0; named && i < schema->target_count && start_item(summary, i, ": "); i++)
            add_name(summary, &targets[i]);
    } else {
        nn_buffer_add(summary, "%zu classes%s", schema->outputs,
                      !targets->categories ? " in one-hot rows"
                      : named              ? " in "
                                           : "");
        if (targets->categories && named)
            add_name(summary, targets);
        for (size_t i = 0; i < schema->outputs && start_item(summary, i, ": "); i++)
            nn_buffer_add(summary, "%s (%zu)", nn_excerpt_of(nn_schema_label(schema, i)).text,
                          dataset->class_counts[i]);
    }
    nn_buffer_add(summary, "\n");
}

void nn_dataset_describe(const nn_dataset *dataset, const nn_draft *draft, nn_buffer *summary)
{
    nn_buffer_add(summary, "%zu row%s from ", dataset->rows, nn_plural(dataset->rows));
    nn_buffer_append(summary, &draft->origin);
    nn_buffer_add(summary, "\n");
    describe_inputs(dataset->schema, summary);
    describe_targets(dataset, draft->targets_apart, summary);
}
