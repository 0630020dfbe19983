/* A pass over the values of a file whose columns are known, from which the default model gets its
 * detailed description of them: medians, bins, rare categories and the bounds of targets. */
#include "nn/data/dataset_impl.h"

#include "nn/report/metrics.h"

enum {
    SAMPLED_CELLS = 1 << 21,
    LEAST_SAMPLE = 16,
    MOST_SAMPLE = 8192,

    /* A column gets fewer bins in a short or a wide table, and in the end none. */
    MOST_BINS = 24,
    UNBINNED_ROWS = 200,
    ROWS_IN_A_BIN = 24,
    BINS_IN_ALL = 1024,
    LEAST_BINS = 4,

    LEAST_USES = 3, /* of a category with a unit of its own; fewer in a table of under 200 rows */
    WALL_ROWS = 5,  /* and WALL_SHARE of all rows, at a target's extreme, show that it is a limit */
};

static const double WALL_SHARE = 0.02;

typedef struct {
    size_t missing, nonzero;
    double size;     /* the sum of the absolute values */
    double distance; /* and of the distances from the mean */
    double least, most;
    size_t at_least, at_most;
    bool fractional;
    size_t *uses; /* of each category */
} tally;

typedef struct {
    nn_schema *schema;
    size_t rows;
    tally *tallies; /* for each column */
    double *sample; /* by columns, from rows that lie evenly apart */
    size_t sampled, capacity;
    size_t *uses;
} census;

/* ---- Counting ---- */

static arch_status census_init(census *self)
{
    const nn_schema *schema = self->schema;
    size_t columns = schema->input_count + schema->target_count, categories = 0;
    size_t fitting = nn_least(SAMPLED_CELLS / columns + LEAST_SAMPLE, MOST_SAMPLE);
    for (size_t j = 0; j < schema->input_count; j++)
        categories += schema->columns[j].category_count;
    self->capacity = nn_least(self->rows, fitting);
    self->tallies = calloc(columns, sizeof *self->tallies);
    self->sample = calloc(self->capacity * columns, sizeof *self->sample);
    self->uses = calloc(categories + 1, sizeof *self->uses);
    if (!self->tallies || !self->sample || !self->uses)
        return NN_OUT_OF_MEMORY();
    for (size_t j = 0, first = 0; j < columns; j++) {
        self->tallies[j] = (tally){.least = INFINITY, .most = -INFINITY};
        if (j < schema->input_count) {
            self->tallies[j].uses = self->uses + first;
            first += schema->columns[j].category_count;
        }
    }
    return ARCH_OK;
}

static void count_input(tally *t, const nn_column *column, double value)
{
    if (column->categories) {
        value = isnan(value) ? column->fill : value;
        if (value >= 0)
            t->uses[(size_t)value]++;
    } else if (isnan(value)) {
        t->missing++;
    } else {
        value = nn_clamp(value, column->least, column->most);
        t->nonzero += value != 0;
        t->size += fabs(value);
        t->distance += fabs(value - column->mean);
        t->least = value < t->least ? value : t->least;
        t->most = value > t->most ? value : t->most;
    }
}

static void count_target(tally *t, double value)
{
    t->at_least = value < t->least ? 1 : t->at_least + (value == t->least);
    t->at_most = value > t->most ? 1 : t->at_most + (value == t->most);
    t->least = fmin(t->least, value);
    t->most = fmax(t->most, value);
    t->fractional |= value != floor(value);
}

static void count_row(census *self, const nn_stream *stream)
{
    const nn_schema *schema = self->schema;
    size_t inputs = schema->input_count;
    for (size_t j = 0; j < inputs; j++)
        count_input(&self->tallies[j], &schema->columns[j], stream->cells[j]);
    for (size_t j = inputs; schema->task == NN_TASK_REGRESS && j < inputs + schema->target_count;
         j++)
        count_target(&self->tallies[j], stream->reader->record.numbers[stream->sources[j]]);

    /* A random row of each stretch, since a fixed one could fall in step with the data. */
    size_t k = self->sampled, first = k * self->rows / self->capacity;
    size_t stretch = (k + 1) * self->rows / self->capacity - first;
    if (k == self->capacity || stream->rows - 1 != first + spread_random_below(0, k, stretch))
        return;
    for (size_t j = 0; j < inputs; j++)
        self->sample[j * self->capacity + k] = stream->cells[j];
    self->sampled++;
}

/* ---- Describing ---- */

/* Sorts a column's sample, without its missing values. Returns their number. */
static size_t sort_sample(const census *self, size_t index, double *values)
{
    const nn_column *column = &self->schema->columns[index];
    size_t count = 0;
    for (size_t i = 0; i < self->sampled; i++)
        if (!isnan(values[i]))
            values[count++] = nn_clamp(values[i], column->least, column->most);
    nn_median(values, count);
    return count;
}

/* The interquartile range, unless the values that differ from the median lie further out. */
static double spread_of(const double *sorted, size_t count)
{
    double median = sorted[count / 2], distance = 0;
    size_t others = 0;
    for (size_t i = 0; i < count; i++) {
        others += sorted[i] != median;
        distance += fabs(sorted[i] - median);
    }
    return others ? fmax(sorted[3 * count / 4] - sorted[count / 4], distance / (double)others) : 0;
}

/* Quantiles, for which a value counts no more often than fills one bin. So a column that is mostly
 * zero spends its bins on the rest. Returns the number of edges. */
static size_t find_edges(const double *sorted, size_t count, size_t bins, const tally *t,
                         double *edges)
{
    size_t cap = count / bins + 1, total = 0, different = 0, found = 0;
    for (size_t i = 0; i < count; i++) {
        total += i < cap || sorted[i] != sorted[i - cap];
        different += i == 0 || sorted[i] != sorted[i - 1];
    }
    edges[found++] = t->least;
    for (size_t i = 0, passed = 0, due = 1; i < count && found < bins; i++) {
        passed += i < cap || sorted[i] != sorted[i - cap];
        bool reached = different <= bins + 1 || passed * bins >= due * total;
        due += reached;
        if (reached && sorted[i] > edges[found - 1] && sorted[i] < t->most)
            edges[found++] = sorted[i];
    }
    edges[found++] = t->most;
    return found;
}

static arch_status describe_number(census *self, size_t index, size_t bins)
{
    nn_column *column = &self->schema->columns[index];
    const tally *t = &self->tallies[index];
    double *sorted = self->sample + index * self->capacity, edges[MOST_BINS + 1];
    size_t count = sort_sample(self, index, sorted);
    column->squashed = true;
    column->marks_missing = t->missing > 0;

    /* Zeros stay zeros, and the tally knows the few other values better than the sample does. */
    if (4 * t->nonzero < self->rows - t->missing) {
        column->mean = 0;
        column->scale = t->nonzero ? t->size / (double)t->nonzero : 1;
    } else if (count > 0) {
        double spread = spread_of(sorted, count);
        column->mean = sorted[count / 2];
        column->scale = spread > 0 ? spread : column->scale;
    }
    column->fill = column->mean;
    size_t found = bins ? find_edges(sorted, count, bins, t, edges) : 0;
    return found > 2 ? nn_schema_set_edges(self->schema, index, edges, found - 1) : ARCH_OK;
}

static size_t choose_bins(const census *self)
{
    size_t numbers = 0;
    for (size_t j = 0; j < self->schema->input_count; j++)
        numbers += self->tallies[j].least < self->tallies[j].most;
    size_t spare_rows = self->rows - nn_least(self->rows, UNBINNED_ROWS);
    size_t bins = nn_least(spare_rows / ROWS_IN_A_BIN, BINS_IN_ALL / (numbers + 1));
    return bins < LEAST_BINS ? 0 : nn_least(bins, MOST_BINS);
}

/* Pixels share one scale. With its own, one that is seldom lit would outshine the rest. */
static void describe_pixels(census *self)
{
    nn_schema *schema = self->schema;
    double distance = 0;
    for (size_t j = 0; j < schema->input_count; j++)
        distance += self->tallies[j].distance / (double)(self->rows * schema->input_count);
    for (size_t j = 0; distance > 0 && j < schema->input_count; j++)
        schema->columns[j].scale = 2 * distance;
}

/* A column keeps all its categories if it would otherwise keep none. */
static arch_status describe_categories(census *self, size_t index)
{
    const size_t *uses = self->tallies[index].uses;
    size_t count = self->schema->columns[index].category_count, rare = 0;
    size_t least = nn_least(LEAST_USES, 1 + self->rows / 100);
    for (size_t k = 0; k < count; k++)
        rare += uses[k] < least;
    for (size_t k = 0; rare < count && k < count; k++)
        if (uses[k] < least)
            ARCH_TRY(nn_schema_set_rare(self->schema, index, k));
    return ARCH_OK;
}

/* No prediction passes a limit at which rows pile up, and none of a count is negative. */
static void describe_target(const census *self, size_t index)
{
    nn_column *column = &self->schema->columns[index];
    const tally *t = &self->tallies[index];
    double wall = fmax(WALL_ROWS, WALL_SHARE * (double)self->rows);
    if ((double)t->at_least >= wall)
        column->least = t->least;
    else if (t->least >= 0 && !t->fractional)
        column->least = 0;
    if ((double)t->at_most >= wall)
        column->most = t->most;
}

static arch_status describe(census *self, bool scales, bool image)
{
    nn_schema *schema = self->schema;
    size_t bins = choose_bins(self), inputs = schema->input_count;
    if (scales && image)
        describe_pixels(self);
    for (size_t j = 0; j < inputs; j++) {
        if (schema->columns[j].categories)
            ARCH_TRY(describe_categories(self, j));
        else if (scales && !image && !schema->columns[j].time)
            ARCH_TRY(describe_number(self, j, bins));
    }
    for (size_t j = 0; schema->task == NN_TASK_REGRESS && j < schema->target_count; j++)
        describe_target(self, inputs + j);
    return nn_schema_lay_out(schema);
}

static arch_status take(census *self, nn_stream *stream, bool scales, size_t *values)
{
    if (self->schema)
        ARCH_TRY(census_init(self));
    ARCH_TRY(nn_stream_restart(stream));
    for (const nn_row *row;;) {
        ARCH_TRY(nn_stream_next(stream, &row));
        if (!row)
            return self->schema ? describe(self, scales, stream->reader->is_image) : ARCH_OK;
        if (values)
            *values += nn_compact_length(stream->schema, stream->cells);
        if (self->schema)
            count_row(self, stream);
    }
}

arch_status nn_census_take(nn_stream *stream, size_t rows, nn_schema *schema, bool scales,
                           size_t *values)
{
    census self = {schema, rows, .tallies = NULL};
    arch_status status = take(&self, stream, scales, values);
    free(self.tallies);
    free(self.sample);
    free(self.uses);
    return status;
}
