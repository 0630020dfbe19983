#include "nn/base/text_impl.h"

#include <stdarg.h>
#include <stdlib.h>

static const char *const c_wordings[NN_REMEDY_KINDS] = {
    [NN_REMEDY_NONE] = "",
    [NN_REMEDY_FORMAT_TABLE] = "if it is a plain table, set .format = \"table\"",
    [NN_REMEDY_FORMAT] = "name its format in .format",
    [NN_REMEDY_FIRST_INDEX] = "set .first_index: to # if it is numbered as in training",
    [NN_REMEDY_HEADER] = "set .header = NN_HEADER_YES or NN_HEADER_NO",
    [NN_REMEDY_SKIP] = "if it is a title, set .skip = #",
    [NN_REMEDY_ENCODING] =
        "if it is text in another encoding, set .encoding, as to \"windows-1252\"",
    [NN_REMEDY_SEPARATOR] = "see .separator",
    [NN_REMEDY_QUOTES] = "set .quotes = NN_QUOTES_YES for one row, or NN_QUOTES_NO for several",
    [NN_REMEDY_NO_QUOTES] = "if quotes are part of the text, set .quotes = NN_QUOTES_NO",
    [NN_REMEDY_TOTALS] = "set .totals = NN_TOTALS_DROP or NN_TOTALS_KEEP",
    [NN_REMEDY_DECIMAL] = "set .decimal = ',' or '.'",
    [NN_REMEDY_DATES] = "set .dates = NN_DATES_DMY, NN_DATES_MDY or NN_DATES_YMD",
    [NN_REMEDY_MISSING_OR_CATEGORICAL] = "list it in .missing, or set .categorical = \"#\"",
    [NN_REMEDY_MISSING_OR_SCALE] =
        "list it in .missing if it is missing, or set .scale = NN_SCALE_STANDARD to keep it",
    [NN_REMEDY_MISSING] = "if it marks a missing value, list it in .missing",
    [NN_REMEDY_MISSING_OR_COLUMN] =
        "correct it, add it to .missing, or set .categorical or .ignore = \"#\"",
    [NN_REMEDY_TARGETS] = "name a file of them in .targets",
    [NN_REMEDY_NO_TARGETS] = "leave .targets NULL",
    [NN_REMEDY_SEPARATOR_OR_TARGETS] = "see .separator and .targets",
    [NN_REMEDY_TARGET] = "see .target",
    [NN_REMEDY_TARGET_OR_TASK] = "see .target and .task",
    [NN_REMEDY_TARGET_OR_IGNORE] = "see .target and .ignore",
    [NN_REMEDY_IGNORE] = "see .ignore",
    [NN_REMEDY_IGNORE_COLUMN] = "to leave it out, set .ignore = \"#\"",
    [NN_REMEDY_IGNORE_OTHERS] = "list the columns that are no inputs in .ignore",
    [NN_REMEDY_CATEGORICAL] = "see .categorical",
    [NN_REMEDY_TASK] = "see .task",
    [NN_REMEDY_MULTILABEL] = "for several labels to a row, train with .task = NN_TASK_MULTILABEL",
    [NN_REMEDY_QUANTILES] = "see .quantiles",
    [NN_REMEDY_SCALE] = "see .scale",
    [NN_REMEDY_KEEP] = "see .keep",
    [NN_REMEDY_GROUP] = "see .group",
    [NN_REMEDY_SPLIT_BY] = "see .split_by",
    [NN_REMEDY_ROW_WEIGHTS] = "see .row_weights",
    [NN_REMEDY_ACTIVATION] = "set .activation",
    [NN_REMEDY_LAYER_ORDER] = "name the layers in .layer_order, from the inputs on",
    [NN_REMEDY_INIT] = "a new training can start from it as .init",
    [NN_REMEDY_RESUME] = "should it be cut off, continue with that file as .resume",
    [NN_REMEDY_RESUME_OR_RENAME] = "continue it as .resume, remove it, or choose another name",
};

nn_wording nn_remedy_wording(nn_remedy remedy, const char *const wordings[NN_REMEDY_KINDS])
{
    nn_wording words = {""};
    if ((unsigned)remedy.kind >= NN_REMEDY_KINDS)
        return words;
    const char *text = (wordings && wordings[remedy.kind] ? wordings : c_wordings)[remedy.kind];
    const char *mark = strchr(text, '#');
    if (mark)
        snprintf(words.text, sizeof words.text, "%.*s%zu%s", (int)(mark - text), text, remedy.value,
                 mark + 1);
    else
        snprintf(words.text, sizeof words.text, "%s", text);
    return words;
}

/* What stands between a cause and the words of its remedy. */
static const char *joint(nn_remedy remedy)
{
    return remedy.kind == NN_REMEDY_NONE ? "" : "; ";
}

void nn_error_set(arch_status status, nn_remedy remedy, const char *format, ...)
{
    char cause[4096]; /* half of the runtime's record, so that the remedy is never cut off */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    arch_error_set(status, "%s%s%s", cause, joint(remedy), nn_remedy_wording(remedy, NULL).text);
    arch_error_set_detail((arch_error_detail){.code = (int)remedy.kind, .value = remedy.value});
}

nn_remedy nn_error_remedy(void)
{
    arch_error_detail detail = arch_error_get_detail();
    bool known = detail.code > 0 && detail.code < NN_REMEDY_KINDS;
    return known ? (nn_remedy){(nn_remedy_kind)detail.code, detail.value} : NN_NO_REMEDY;
}

int nn_error_cause_length(void)
{
    nn_remedy remedy = nn_error_remedy();
    size_t length = strlen(arch_error_cause());
    size_t tail = strlen(joint(remedy)) + strlen(nn_remedy_wording(remedy, NULL).text);
    return (int)(tail <= length ? length - tail : length);
}

void nn_remarks_add(nn_remarks *list, nn_severity severity, nn_remedy remedy, const char *format,
                    ...)
{
    nn_remark *longer = realloc(list->at, (list->count + 1) * sizeof *longer);
    list->failed |= !longer;
    if (!longer)
        return;
    list->at = longer;
    nn_remark *remark = &longer[list->count++];
    *remark = (nn_remark){.severity = severity, .remedy = remedy};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(remark->cause, sizeof remark->cause, format, arguments);
    va_end(arguments);
}

void nn_remarks_append(nn_remarks *list, const nn_remarks *other)
{
    for (size_t i = 0; i < other->count; i++)
        nn_remarks_add(list, other->at[i].severity, other->at[i].remedy, "%s", other->at[i].cause);
    list->failed |= other->failed;
}

void nn_remarks_write(const nn_remarks *list, nn_buffer *lines)
{
    for (size_t i = 0; i < list->count; i++) {
        const nn_remark *remark = &list->at[i];
        nn_buffer_add(lines, "%s: %s%s%s\n", remark->severity == NN_WARNING ? "warning" : "note",
                      remark->cause, joint(remark->remedy),
                      nn_remedy_wording(remark->remedy, NULL).text);
    }
    lines->failed |= list->failed;
}

void nn_remarks_release(nn_remarks *list)
{
    free(list->at);
    *list = (nn_remarks){0};
}
