/* What each task asks of its targets. */
#include "nn/data/data_impl.h"

#include "nn/design/design_impl.h"

const char *const nn_task_names[] = {"auto", "classify", "regress", "multilabel", NULL};

/* ---- Options ---- */

static bool same_levels(const nn_quantiles *a, const nn_quantiles *b)
{
    size_t same = 0;
    while (same < a->count && a->levels[same] == b->levels[same])
        same++;
    return same == a->count && same == b->count;
}

arch_status nn_target_options_check(const nn_dataset_options *options)
{
    const nn_quantiles *quantiles = &options->quantiles;
    ARCH_TRY(nn_quantiles_check(quantiles));
    if (options->task != NN_TASK_AUTO && options->task != nn_task_asked(options))
        return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_TASK), "%s need the task %s, not %s",
                       options->counts ? "counts" : "quantiles", nn_task_names[NN_TASK_REGRESS],
                       nn_task_names[options->task]);
    if (options->schema && quantiles->count && !same_levels(quantiles, &options->schema->quantiles))
        return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_QUANTILES),
                       "the model was not made for these quantiles");
    return ARCH_OK;
}

/* ---- Rows ---- */

static nn_place place_of(const nn_stream *stream, size_t target)
{
    return nn_reader_place(stream->reader, stream->sources[stream->schema->input_count + target]);
}

/* Classes that came as several columns need not be exactly 0 and 1, but one must stand out. */
static arch_status settle_class(nn_stream *stream, double *targets)
{
    const nn_schema *schema = stream->schema;
    size_t class = stream->row.label = nn_largest(targets, schema->outputs);
    for (size_t i = class + 1; i < schema->outputs; i++)
        if (targets[i] == targets[class])
            return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_MULTILABEL),
                           "%s: the targets '%s' and '%s' are both %g, so the row has no one class",
                           place_of(stream, i).text,
                           nn_excerpt_of(nn_schema_label(schema, class)).text,
                           nn_excerpt_of(nn_schema_label(schema, i)).text, targets[i]);
    for (size_t i = 0; i < schema->outputs; i++)
        targets[i] = i == class;
    return ARCH_OK;
}

static arch_status settle_numbers(nn_stream *stream, double *targets)
{
    const nn_schema *schema = stream->schema;
    for (size_t i = 0; i < schema->target_count; i++) {
        const nn_column *column = nn_schema_target_column(schema, i);
        double *units = targets + column->unit;
        if (schema->counts && *units < 0)
            return ARCH_FAIL(ARCH_EFORMAT, "%s: the target is %g, but a count cannot be negative",
                             place_of(stream, i).text, *units * column->scale);
        for (size_t k = 1; k < column->units; k++)
            units[k] = *units;
    }
    return ARCH_OK;
}

static arch_status settle_labels(nn_stream *stream, double *targets)
{
    for (size_t i = 0; i < stream->schema->outputs; i++)
        if (targets[i] != 0 && targets[i] != 1)
            return ARCH_FAIL(ARCH_EFORMAT, "%s: the target is %g, but a label is 0 or 1",
                             place_of(stream, i).text, targets[i]);
    return ARCH_OK;
}

arch_status nn_stream_settle_targets(nn_stream *stream)
{
    static arch_status (*const settle[])(nn_stream *, double *) = {
        [NN_TASK_CLASSIFY] = settle_class,
        [NN_TASK_REGRESS] = settle_numbers,
        [NN_TASK_MULTILABEL] = settle_labels,
    };
    return settle[stream->schema->task](stream, stream->values + stream->schema->inputs);
}
