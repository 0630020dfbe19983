/* Compact rows. A row is its weight, its class or its targets, and then its inputs: a value for
 * each column or, if that is much shorter, the number and the value of each that is not zero. */
#include "nn/data/dataset_impl.h"

enum { SPARSE_SHARE = 4, MOST_UNBINNED_UNITS = 16 };

static size_t head_length(const nn_schema *schema)
{
    return 1 + (schema->task == NN_TASK_CLASSIFY ? 1 : schema->outputs);
}

size_t nn_compact_length(const nn_schema *schema, const double *cells)
{
    size_t others = 0, columns = schema->input_count;
    for (size_t i = 0; i < columns; i++)
        others += cells[i] != 0;
    return head_length(schema) + (others * SPARSE_SHARE < columns ? 2 * others : columns);
}

/* ---- A column's value ---- */

static bool is_one_unit(const nn_column *column)
{
    return column->units == 1 && !column->categories;
}

/* A number with several units is centred, so that a float keeps its digits. Categories without a
 * unit are stored alike, so that rows which differ only in them count as repeats. */
static double stored_value(const nn_column *column, double value)
{
    if (is_one_unit(column))
        nn_column_units(column, value, &value);
    else if (column->categories)
        value = value >= 0 && nn_category_unit(column, value) == NN_NOWHERE ? -1 : value;
    else if (!column->time && !isnan(value))
        value =
            nn_clamp((nn_clamp(value, column->least, column->most) - column->mean) / column->scale,
                     -1e30, 1e30);
    return value;
}

/* As nn_column_units, which takes a quarter of a training's time over the bins. */
static void expand_bins(const nn_compact *self, const nn_column *column, double z, void *units)
{
    if (column->marks_missing)
        spread_store(self->type, units, column->unit + column->units - 1, isnan(z) != 0);
    z = isnan(z) ? stored_value(column, column->fill) : z;
    spread_store(self->type, units, column->unit, column->squashed ? nn_squash(z) : z);
    self->kernels->ramps(column->bins, z, &self->ramps[column - self->schema->columns],
                         (char *)units + (column->unit + 1) * self->kernels->element_size);
}

/* For a column of categories, units already holds zeros. */
static void expand(const nn_compact *self, const nn_column *column, double value, void *units)
{
    if (is_one_unit(column)) {
        spread_store(self->type, units, column->unit, value);
    } else if (column->categories) {
        size_t unit = nn_category_unit(column, value);
        if (unit != NN_NOWHERE)
            spread_store(self->type, units, column->unit + unit, 1);
    } else if (column->bins) {
        expand_bins(self, column, value, units);
    } else {
        double own[MOST_UNBINNED_UNITS];
        nn_column_units(column, column->time ? value : column->mean + value * column->scale, own);
        for (size_t i = 0; i < column->units; i++)
            spread_store(self->type, units, column->unit + i, own[i]);
    }
}

/* ---- Storing ---- */

static arch_status check_memory(size_t rows, double bytes)
{
    if (bytes <= (double)arch_memory_share())
        return ARCH_OK;
    return ARCH_FAIL(ARCH_ENOMEM,
                     "%zu rows need %.0f MB of memory in each process, and there are "
                     "%.0f MB",
                     rows, bytes / 1e6, (double)arch_memory_share() / 1e6);
}

/* Returns where the values of the next column's ramps go. */
static char *make_ramps(const nn_compact *self, const nn_column *column, char *values,
                        spread_ramps *ramps)
{
    size_t bins = column->bins, bytes = bins * self->kernels->element_size;
    *ramps = (spread_ramps){values, values + bytes, values + 2 * bytes, values + 3 * bytes};
    for (size_t b = 0; b < bins; b++) {
        spread_store(self->type, values, b, stored_value(column, column->edges[b]));
        spread_store(self->type, values, bins + b, stored_value(column, column->edges[b + 1]));
        double low = spread_load(self->type, ramps->low, b);
        double high = spread_load(self->type, ramps->high, b);
        spread_store(self->type, values, 2 * bins + b, nn_clamp(0, low, high));
        spread_store(self->type, values, 3 * bins + b, 1 / fmax(high - low, 1e-30));
    }
    return values + 4 * bytes;
}

static arch_status make_tables(nn_compact *self)
{
    const nn_schema *schema = self->schema;
    size_t bins = 0, size = arch_type_size(self->type);
    for (size_t i = 0; i < schema->input_count; i++)
        bins += schema->columns[i].bins;
    ARCH_TRY(spread_kernels_for(NULL, self->type, &self->kernels));
    self->zeros = arch_alloc(arch_self(), schema->inputs, size);
    self->ramps = arch_alloc(arch_self(), bins ? schema->input_count : 0, sizeof *self->ramps);
    char *next = self->ramp_values = arch_alloc(arch_self(), 4 * bins, size);
    if (!self->zeros || !self->ramps || !next)
        return ARCH_ENOMEM;
    for (size_t i = 0; i < schema->input_count; i++) {
        const nn_column *column = &schema->columns[i];
        if (column->bins)
            next = make_ramps(self, column, next, &self->ramps[i]);
        expand(self, column, stored_value(column, 0), self->zeros);
    }
    return ARCH_OK;
}

arch_status nn_compact_init(nn_compact *self, const nn_schema *schema, arch_type type, size_t rows,
                            size_t values)
{
    *self = (nn_compact){schema, type, type, .direct = true, .weight_scale = 1};
    for (size_t i = 0; i < schema->input_count; i++) {
        self->stored = schema->columns[i].time ? ARCH_DOUBLE : self->stored;
        self->direct &= is_one_unit(&schema->columns[i]) && self->stored == type;
    }
    size_t size = arch_type_size(self->stored), starts = (rows + 1) * sizeof(size_t);
    ARCH_TRY(
        arch_agree(nn_world(), check_memory(rows, (double)starts + (double)values * (double)size)));
    ARCH_TRY(nn_copies_create(&self->memory, starts + values * size));
    self->starts = self->memory.data;
    self->values = self->starts + rows + 1;
    return arch_agree(nn_world(), make_tables(self));
}

void nn_compact_release(nn_compact *self)
{
    arch_segment_destroy(self->memory.segment);
    arch_free(self->zeros);
    arch_free(self->ramps);
    arch_free(self->ramp_values);
}

bool nn_compact_add(nn_compact *self, size_t row, const double *cells, const double *targets,
                    double weight)
{
    const nn_schema *schema = self->schema;
    size_t at = self->starts[row], length = nn_compact_length(schema, cells);
    bool classes = schema->task == NN_TASK_CLASSIFY, fits = true;
    bool sparse = length < head_length(schema) + schema->input_count;
    double largest = nn_precision_of(self->type)->largest;
    self->starts[row + 1] = at + length;

    spread_store(self->stored, self->values, at++, weight);
    for (size_t i = 0; i + 1 < head_length(schema); i++)
        spread_store(self->stored, self->values, at++,
                     classes ? (double)nn_largest(targets, schema->outputs) : targets[i]);
    for (size_t i = 0; i < schema->input_count; i++) {
        if (sparse && cells[i] == 0)
            continue;
        if (sparse)
            spread_store(self->stored, self->values, at++, (double)i);
        double value = stored_value(&schema->columns[i], cells[i]);
        fits &= !(fabs(value) > largest);
        spread_store(self->stored, self->values, at++, fits ? value : 0);
    }
    return fits;
}

void nn_compact_publish(const nn_compact *self, size_t rows)
{
    nn_copies_publish(&self->memory, self->starts,
                      (rows + 1) * sizeof(size_t) +
                          self->starts[rows] * arch_type_size(self->stored));
}

/* ---- Fetching ---- */

const void *nn_compact_inputs(const nn_compact *self, size_t row, size_t *bytes)
{
    size_t size = self->stored == self->type ? self->kernels->element_size : sizeof(double);
    size_t first = self->starts[row] + head_length(self->schema);
    *bytes = (self->starts[row + 1] - first) * size;
    return (const char *)self->values + first * size;
}

static void fetch_inputs(const nn_compact *self, size_t row, void *units)
{
    const nn_schema *schema = self->schema;
    size_t bytes, size = arch_type_size(self->type);
    const void *values = nn_compact_inputs(self, row, &bytes);
    size_t count = bytes / arch_type_size(self->stored);
    if (count < schema->input_count) {
        memcpy(units, self->zeros, schema->inputs * size);
        for (size_t i = 0; i < count; i += 2) {
            const nn_column *column =
                &schema->columns[(size_t)spread_load(self->stored, values, i)];
            if (column->categories)
                memset((char *)units + column->unit * size, 0, column->units * size);
            expand(self, column, spread_load(self->stored, values, i + 1), units);
        }
    } else if (self->direct) {
        memcpy(units, values, bytes);
    } else {
        memset(units, 0, schema->inputs * size);
        for (size_t i = 0; i < count; i++)
            expand(self, &schema->columns[i], spread_load(self->stored, values, i), units);
    }
}

static void fetch_targets(const nn_compact *self, size_t row, void *units)
{
    size_t first = self->starts[row] + 1, outputs = self->schema->outputs;
    if (self->schema->task == NN_TASK_CLASSIFY) {
        memset(units, 0, outputs * arch_type_size(self->type));
        spread_store(self->type, units, (size_t)spread_load(self->stored, self->values, first), 1);
        return;
    }
    for (size_t i = 0; i < outputs; i++)
        spread_store(self->type, units, i, spread_load(self->stored, self->values, first + i));
}

void nn_compact_fetch(const nn_compact *self, const size_t *rows, size_t count, nn_rows inputs,
                      nn_rows targets, void *weights)
{
    size_t size = self->kernels->element_size;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&self->starts[rows[i]]);
    for (size_t i = 0; i < count; i++) {
        size_t bytes;
        if (i + 2 < count) /* shuffled rows come from far apart */
            __builtin_prefetch(nn_compact_inputs(self, rows[i + 2], &bytes));
        fetch_inputs(self, rows[i], (char *)inputs.data + i * inputs.stride * size);
        fetch_targets(self, rows[i], (char *)targets.data + i * targets.stride * size);
        if (weights)
            spread_store(self->type, weights, i,
                         spread_load(self->stored, self->values, self->starts[rows[i]]) *
                             self->weight_scale);
    }
}
