/* The library's remarks and failures, with their remedies worded in nnsim's flags. */
#include "nn/nnsim/cli/cli_impl.h"

static const char *const wordings[NN_REMEDY_KINDS] = {
    [NN_REMEDY_FORMAT_TABLE] = "if it is a plain table, use --format table",
    [NN_REMEDY_FORMAT] = "name its format with --format",
    [NN_REMEDY_FIRST_INDEX] =
        "use --first-index # if it is numbered as in training, and else the other of 0 and 1",
    [NN_REMEDY_HEADER] = "use --header or --no-header",
    [NN_REMEDY_SKIP] = "if it is a title, use --skip #",
    [NN_REMEDY_ENCODING] =
        "if it is text in another encoding, name that, as in --encoding windows-1252",
    [NN_REMEDY_SEPARATOR] = "see --separator",
    [NN_REMEDY_QUOTES] = "use --quotes for one row, or --no-quotes for several",
    [NN_REMEDY_NO_QUOTES] = "if quotes are part of the text, use --no-quotes",
    [NN_REMEDY_TOTALS] = "use --totals drop or --totals keep",
    [NN_REMEDY_DECIMAL] = "use --decimal , or --decimal .",
    [NN_REMEDY_DATES] = "use --dates dmy, --dates mdy or --dates ymd",
    [NN_REMEDY_MISSING_OR_CATEGORICAL] = "use --missing NA, or --categorical # for a class",
    [NN_REMEDY_MISSING_OR_SCALE] =
        "if it marks a missing value, use --missing; to take it as it is, use --scale standard",
    [NN_REMEDY_MISSING] = "if it marks a missing value, use --missing",
    [NN_REMEDY_MISSING_OR_COLUMN] =
        "correct it, or use --missing if it marks a missing value, --categorical # or --ignore #",
    [NN_REMEDY_TARGETS] = "name a file of them with --targets",
    [NN_REMEDY_NO_TARGETS] = "leave out --targets",
    [NN_REMEDY_SEPARATOR_OR_TARGETS] = "see --separator and --targets",
    [NN_REMEDY_TARGET] = "see --target",
    [NN_REMEDY_TARGET_OR_TASK] = "see --target and --task",
    [NN_REMEDY_TARGET_OR_IGNORE] = "see --target and --ignore",
    [NN_REMEDY_IGNORE] = "see --ignore",
    [NN_REMEDY_IGNORE_COLUMN] = "to leave it out, use --ignore #",
    [NN_REMEDY_IGNORE_OTHERS] = "list the columns that are no inputs with --ignore",
    [NN_REMEDY_CATEGORICAL] = "see --categorical",
    [NN_REMEDY_TASK] = "see --task",
    [NN_REMEDY_MULTILABEL] = "if a row may have any number of labels, train with --task multilabel",
    [NN_REMEDY_QUANTILES] = "see --quantiles",
    [NN_REMEDY_SCALE] = "see --scale",
    [NN_REMEDY_KEEP] = "see --keep",
    [NN_REMEDY_GROUP] = "see --group",
    [NN_REMEDY_SPLIT_BY] = "see --split-by",
    [NN_REMEDY_ROW_WEIGHTS] = "see --row-weights",
    [NN_REMEDY_ACTIVATION] = "give --activation",
    [NN_REMEDY_LAYER_ORDER] = "name the layers with --layer-order, from the inputs on",
    [NN_REMEDY_INIT] = "--init starts a new training from it",
    [NN_REMEDY_RESUME] = "should it be cut off, give that file to --resume",
    [NN_REMEDY_RESUME_OR_RENAME] = "continue it with --resume, remove it, or choose another name",
};

static cli_message word(const char *cause, int length, nn_remedy remedy)
{
    cli_message message;
    snprintf(message.text, sizeof message.text, "%.*s%s%s", length, cause, remedy.kind ? "; " : "",
             nn_remedy_wording(remedy, wordings).text);
    return message;
}

cli_message cli_last_failure(void)
{
    return word(arch_error_cause(), nn_error_cause_length(), nn_error_remedy());
}

void cli_remark(const nn_remark *remark)
{
    cli_message message = word(remark->cause, sizeof remark->cause, remark->remedy);
    cli_say(remark->severity, "%s%s", remark->severity == NN_NOTE ? "note: " : "", message.text);
}

void cli_stream_remarks(const nn_stream *stream)
{
    for (size_t i = 0; nn_stream_remark(stream, i); i++)
        cli_remark(nn_stream_remark(stream, i));
}
