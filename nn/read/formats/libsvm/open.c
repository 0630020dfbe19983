/* Finds the indices and the labels of a LIBSVM file, or holds them to those of a model. */
#include "nn/read/formats/libsvm/libsvm_impl.h"

/* How often something occurs, and the first time. */
typedef struct {
    size_t count, line;
    nn_excerpt text;
} sighting;

/* What a pass over the whole file finds. */
typedef struct {
    size_t highest, highest_line, zero_line; /* of the indices; a line is 0 if there is none */
    bool has_lists;
    bool *used;       /* without a model: for each index, whether it has a value other than 0 */
    sighting ignored; /* with a model: such values at indices that its training never saw */
} extent;

static bool is_zero(const char *text)
{
    while (*text == '0' || *text == '.')
        text++;
    return *text == '\0';
}

static void sight(sighting *seen, const nn_lines *lines, const char *text, size_t length)
{
    if (seen->count++ > 0)
        return;
    char start[sizeof seen->text.text + 8];
    snprintf(start, sizeof start, "%.*s", (int)length, text);
    *seen = (sighting){1, lines->number, nn_excerpt_of(start)};
}

static arch_status measure_line(libsvm *self, extent *found)
{
    const nn_lines *lines = &self->base.lines;
    char *at = lines->text;
    const char *labels = take_labels(&at);
    self->labelled |= labels != NULL;
    found->has_lists |= labels && self->point != ',' && strchr(labels, ',');
    for (const char *token; (token = next_token(&at));) {
        size_t index;
        const char *text = split_feature(token, &index);
        if (!text)
            continue;
        if (index == 0 && !found->zero_line)
            found->zero_line = lines->number;
        if (index > found->highest) {
            found->highest = index;
            found->highest_line = lines->number;
        }
        if (!found->used) {
            if (column_of(self, index) == SIZE_MAX && !is_zero(text))
                sight(&found->ignored, lines, token, (size_t)(text - 1 - token));
        } else if (index >= NN_MAX_COLUMNS) {
            return ARCH_FAIL(ARCH_EFORMAT, "%s, line %zu: '%s' is past the limit of %d columns",
                             nn_source_name(lines->source), lines->number,
                             nn_excerpt_of(token).text, NN_MAX_COLUMNS);
        } else if (!found->used[index]) {
            found->used[index] = !is_zero(text);
        }
    }
    return ARCH_OK;
}

static arch_status measure(libsvm *self, extent *found)
{
    self->base.is_sparse = true;
    for (nn_reader *reader = &self->base;; reader->known_rows++) {
        ARCH_TRY(nn_lines_next_with_content(&reader->lines));
        if (!reader->lines.text)
            return ARCH_OK;
        ARCH_TRY(measure_line(self, found));
    }
}

static arch_status add_label(libsvm *self, double value)
{
    bool is_there;
    size_t place = place_of(self, value, &is_there), count = self->label_count;
    if (is_there)
        return ARCH_OK;
    if (count == NN_MAX_CATEGORIES)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has more labels than the limit of %d",
                         nn_reader_file(&self->base, 0), NN_MAX_CATEGORIES);
    if (!self->labels && !(self->labels = calloc(NN_MAX_CATEGORIES, sizeof *self->labels)))
        return NN_OUT_OF_MEMORY();
    memmove(self->labels + place + 1, self->labels + place, (count - place) * sizeof *self->labels);
    self->labels[place] = (label){value, self->label_count++};
    return ARCH_OK;
}

/* Reads the file again for its labels. Adds them, or else counts those that are not there yet. */
static arch_status gather_labels(libsvm *self, sighting *unknown)
{
    nn_lines *lines = &self->base.lines;
    ARCH_TRY(nn_lines_rewind(lines));
    for (;;) {
        ARCH_TRY(nn_lines_next_with_content(lines));
        if (!lines->text)
            return ARCH_OK;
        const char *at = take_labels(&(char *){lines->text});
        double value;
        for (const char *start = at; at && next_label(&at, &value); start = at) {
            bool is_there;
            place_of(self, value, &is_there);
            if (!is_there && unknown)
                sight(unknown, lines, start, strcspn(start, ","));
            else if (!is_there)
                ARCH_TRY(add_label(self, value));
        }
    }
}

static arch_status find_own_labels(libsvm *self)
{
    ARCH_TRY(gather_labels(self, NULL));
    for (size_t i = 0; i < self->label_count; i++)
        self->labels[i].target = i;
    return ARCH_OK;
}

/* The targets of a model that was trained on lists of labels are named after them. Such a model may
 * have kept only one, and then its training file had further columns. */
static bool expects_lists(const nn_expectation *expected, const extent *found)
{
    if (!expected->only_targets_named ||
        !(found->has_lists || expected->columns > expected->inputs + 1))
        return false;
    for (size_t i = 0; i < expected->name_count; i++)
        if (!is_number(expected->names[i], '.', &(double){0}))
            return false;
    return true;
}

static void warn_of_unseen(nn_reader *reader, const sighting *seen, const char *what,
                           const char *unit)
{
    if (seen->count > 0)
        nn_remarks_add(&reader->remarks, NN_WARNING, NN_NO_REMEDY,
                       "%s, line %zu: %s %s was unseen in training, so it is ignored "
                       "(%zu such %s%s in all)",
                       nn_reader_file(reader, 0), seen->line, what, seen->text.text, seen->count,
                       unit, nn_plural(seen->count));
}

static arch_status take_model_labels(libsvm *self, const nn_expectation *expected)
{
    for (size_t i = 0; i < expected->name_count; i++) {
        double value = 0;
        is_number(expected->names[i], '.', &value);
        ARCH_TRY(add_label(self, value));
    }
    sighting unknown = {0};
    ARCH_TRY(gather_labels(self, &unknown));
    warn_of_unseen(&self->base, &unknown, "the label", "label");
    return ARCH_OK;
}

static arch_status fail_origin(const libsvm *self, size_t line, size_t index)
{
    size_t first = !self->base.counts_from_zero;
    return NN_FAIL(ARCH_EFORMAT, (nn_remedy){NN_REMEDY_FIRST_INDEX, first},
                   "%s, line %zu has index %zu, but the model's indices are %zu to %zu: either "
                   "training never saw it, or this file counts from %zu",
                   nn_reader_file(&self->base, 0), line, index, first, first + self->inputs - 1,
                   1 - first);
}

/* An index keeps the meaning that it had in training. But a file that overhangs the training's
 * indices by one at one end, and leaves the other end unused, may just count differently. */
static arch_status check_origin(libsvm *self, const extent *found)
{
    if (self->base.counts_from_zero) {
        self->origin_is_open = !found->zero_line && found->highest <= self->inputs;
        bool overhangs = self->origin_is_open && found->highest == self->inputs;
        return overhangs ? fail_origin(self, found->highest_line, found->highest) : ARCH_OK;
    }
    self->origin_is_open = found->highest < self->inputs;
    return self->origin_is_open && found->zero_line ? fail_origin(self, found->zero_line, 0)
                                                    : ARCH_OK;
}

arch_status nn_libsvm_meet_late_index(libsvm *self, size_t index)
{
    nn_reader *reader = &self->base;
    if (self->origin_is_open && index == (reader->counts_from_zero ? self->inputs : 0))
        return fail_origin(self, reader->lines.number, index);
    if (!self->warned)
        nn_remarks_add(&reader->remarks, NN_WARNING, NN_NO_REMEDY,
                       "%s, line %zu: index %zu was unseen in training, so it is ignored",
                       nn_reader_file(reader, 0), reader->lines.number, index);
    self->warned = true;
    return ARCH_OK;
}

static arch_status follow_model(libsvm *self, nn_first_index first, const nn_expectation *expected)
{
    nn_reader *reader = &self->base;
    extent found = {0};
    self->inputs = expected->columns - expected->targets;
    reader->counts_from_zero = first ? first == NN_FIRST_INDEX_ZERO : expected->counts_from_zero;
    if (expected->unseen) {
        reader->unseen = malloc(expected->columns * sizeof *reader->unseen);
        if (!reader->unseen)
            return NN_OUT_OF_MEMORY();
        memcpy(reader->unseen, expected->unseen, expected->columns * sizeof *reader->unseen);
    }
    ARCH_TRY(measure(self, &found));
    if (!first)
        ARCH_TRY(check_origin(self, &found));
    warn_of_unseen(reader, &found.ignored, "index", "value");
    self->warned = found.ignored.count > 0;
    if (expects_lists(expected, &found))
        return take_model_labels(self, expected);
    return found.has_lists ? find_own_labels(self) : ARCH_OK;
}

/* The weights of an input that is always 0 stay as they were drawn, so a model must not use it. */
static arch_status mark_unseen(libsvm *self, const bool *used)
{
    nn_reader *reader = &self->base;
    for (size_t j = 0; j < self->inputs; j++) {
        if (used[j + !reader->counts_from_zero])
            continue;
        if (!reader->unseen)
            reader->unseen = calloc(self->inputs + self->label_count + 1, sizeof *reader->unseen);
        if (!reader->unseen)
            return NN_OUT_OF_MEMORY();
        reader->unseen[j] = true;
    }
    return ARCH_OK;
}

static arch_status follow_file(libsvm *self, nn_first_index first, extent *found)
{
    nn_reader *reader = &self->base;
    ARCH_TRY(measure(self, found));
    if (found->zero_line && first == NN_FIRST_INDEX_ONE)
        return ARCH_FAIL(ARCH_EFORMAT, "%s, line %zu has index 0, so it does not count from 1",
                         nn_reader_file(reader, 0), found->zero_line);
    reader->counts_from_zero = found->zero_line || first == NN_FIRST_INDEX_ZERO;
    self->inputs = found->highest + reader->counts_from_zero;
    if (found->has_lists)
        ARCH_TRY(find_own_labels(self));
    return mark_unseen(self, found->used);
}

static arch_status shape(libsvm *self)
{
    nn_reader *reader = &self->base;
    reader->several_labels = self->label_count > 0;
    reader->targets = reader->several_labels ? self->label_count : 1;
    nn_buffer_add(&reader->about, "LIBSVM%s%s", reader->counts_from_zero ? ", indices from 0" : "",
                  reader->several_labels ? ", several labels to a row" : "");
    ARCH_TRY(nn_reader_shape(reader, self->inputs + reader->targets));
    for (size_t i = 0; i < self->label_count; i++)
        ARCH_TRY(nn_reader_set_name(reader, self->inputs + self->labels[i].target,
                                    nn_text_exact(self->labels[i].value, false).text));
    return nn_reader_shape_texts(reader);
}

arch_status nn_libsvm_open(nn_reader *reader, const nn_reader_options *options,
                           const nn_expectation *expected)
{
    libsvm *self = (libsvm *)reader;
    self->point = options->decimal == ',' ? ',' : '.';
    if (expected->columns > 0) {
        ARCH_TRY(follow_model(self, options->first_index, expected));
        return shape(self);
    }
    extent found = {.used = calloc(NN_MAX_COLUMNS, sizeof *found.used)};
    arch_status status =
        found.used ? follow_file(self, options->first_index, &found) : NN_OUT_OF_MEMORY();
    free(found.used);
    return status == ARCH_OK ? shape(self) : status;
}
