/* Tells LIBSVM from a table, whose times of day look like index:value too. */
#include "nn/read/formats/libsvm/libsvm_impl.h"

enum { SAMPLE_LINES = 50 };

typedef struct {
    size_t features, clock_times; /* the second are features that could be times of day */
    bool has_padding;             /* as 08:05 has, and no feature would */
} evidence;

static bool is_list_of_labels(const char *text)
{
    while (next_label(&text, &(double){0}))
        ;
    return *text == '\0';
}

/* Returns false for a line of some other format. */
static bool weigh_line(char *at, evidence *found)
{
    const char *labels = take_labels(&at);
    bool is_bare = *nn_skip_blanks(at) == '\0';
    bool is_numeric = labels && is_list_of_labels(labels);
    if (labels && (!is_numeric || (is_bare && found->features == 0)) && strpbrk(labels, ",;|"))
        return found->features - found->clock_times >= 2;
    for (const char *token; (token = next_token(&at));) {
        size_t index;
        double value;
        const char *text = split_feature(token, &index);
        if (text &&
            (is_number(text, '.', &value) || (is_numeric && is_number(text, ',', &value)))) {
            bool is_time = nn_is_clock_time(token, token + strcspn(token, ","));
            found->features++;
            found->clock_times += is_time;
            found->has_padding |= is_time && (*text == '0' || (*token == '0' && token[1] != ':') ||
                                              !is_numeric || strchr(text, ','));
        } else if (!is_query(token) && found->features - found->clock_times < 2) {
            return false;
        }
    }
    return true;
}

/* Whether a line that is not LIBSVM may stand above such lines: a title, or the sizes of the data.
 */
static bool may_be_heading(const char *line)
{
    return !strpbrk(line, ",;|\t") &&
           (nn_is_letter(*line) || line[strspn(line, "0123456789 ")] == '\0');
}

arch_status nn_libsvm_recognise(nn_lines *lines, bool *recognised)
{
    evidence found = {0};
    bool headed = false;
    for (int i = 0; i < SAMPLE_LINES && found.features < SAMPLE_LINES; i++) {
        ARCH_TRY(nn_lines_next_with_content(lines));
        if (!lines->text)
            break;
        bool may_head = i == 0 && may_be_heading(lines->text);
        if (weigh_line(lines->text, &found))
            continue;
        if (!may_head)
            return ARCH_OK;
        headed = true;
    }
    *recognised = found.features > found.clock_times + headed ||
                  (found.features > 0 && !found.has_padding && !headed);
    return ARCH_OK;
}
