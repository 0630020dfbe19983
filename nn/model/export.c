/* Writes a model as C: its tables here, between the fixed parts of export_source.c and
 * export_cells.c. */
#include "nn/model/model_impl.h"

#include "blas/element_impl.h"
#include "blas/file/file_impl.h"
#include "nn/base/text_impl.h"
#include "nn/data/data_impl.h"
#include "nn/read/read_impl.h"

#include <float.h>
#include <stdarg.h>
#include <string.h>

enum { LONGEST_PREFIX = 32, NUMBERS_IN_A_LINE = 5, FLAGS_IN_A_LINE = 25 };

_Static_assert(NN_TANH == 1 && NN_LOGISTIC == 2 && NN_RELU == 3 && NN_LINEAR == 4 &&
                   NN_SOFTMAX == 5 && NN_EXPONENTIAL == 6,
               "the exported code numbers activations alike");

_Static_assert(NN_TIME_DATE == 1 && NN_TIME_HOUR == 4 && NN_TIME_WEEKDAY == 8 &&
                   NN_TIME_YEAR == 16 && NN_DATES_DMY == 1 && NN_DATES_MDY == 2,
               "and the parts and orders of dates");

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

typedef struct {
    FILE *out;
    const char *prefix;
    const nn_design *design;
    const nn_schema *schema;
} source;

/* Writes code, with the prefix for $ and, in capitals, for @. Users' text never comes this way. */
static void put_code(const source *to, const char *code)
{
    for (; *code; code++) {
        if (*code == '$')
            fputs(to->prefix, to->out);
        else if (*code == '@')
            for (const char *c = to->prefix; *c; c++)
                putc(strchr(LOWER, *c) ? *c - 'a' + 'A' : *c, to->out);
        else
            putc(*code, to->out);
    }
}

ARCH_PRINTF(2) static void print_code(const source *to, const char *format, ...)
{
    char code[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(code, sizeof code, format, arguments);
    va_end(arguments);
    put_code(to, code);
}

static void put_real(const source *to, double value, arch_type type)
{
    const nn_precision *precision = nn_precision_of(type);
    nn_numeral number = nn_text_exact(value, precision->digits <= FLT_DECIMAL_DIG);
    fprintf(to->out, "%s%s%s", number.text, strpbrk(number.text, ".e") ? "" : ".0",
            precision->c_suffix);
}

static void put_text_entry(const source *to, const char *text)
{
    fputs("    ", to->out);
    nn_text_put_c(to->out, text ? text : "");
    fputs(",\n", to->out);
}

static bool classifies(const source *to)
{
    return nn_schema_task(to->schema) == NN_TASK_CLASSIFY;
}

static void write_interface(const source *to)
{
    if (to->design->members)
        fprintf(to->out, "/* An ensemble of %zu neural networks of ", to->design->members);
    else
        fputs("/* A neural network of ", to->out);
    for (size_t i = 0; i <= to->design->layers; i++)
        fprintf(to->out, "%s%zu", i ? "-" : "", to->design->widths[i]);
    fputs(" units, exported by nnsim.\n", to->out);
    put_code(to, nn_export_usage);
    print_code(to, "enum { @_COLUMNS = %zu, @_OUTPUTS = %zu, @_CLASSIFIES = %d };\n",
               nn_schema_input_columns(to->schema), nn_schema_outputs(to->schema), classifies(to));
    put_code(to, nn_export_declarations);
}

static void write_types(const source *to)
{
    size_t widest = 0;
    for (size_t i = 1; i <= to->design->layers; i++)
        widest = to->design->widths[i] > widest ? to->design->widths[i] : widest;
    print_code(to, "typedef %s $_real;\n\n", arch_type_name(to->design->type));
    print_code(to, "enum { @_MEMBERS = %zu, @_LAYERS = %zu, @_INPUTS = %zu, @_WIDEST = %zu };\n",
               nn_design_nets(to->design), to->design->layers, to->design->widths[0], widest);
    print_code(to, "enum { @_QUANTILES = %zu, @_LARGEST_EXPONENT = %d };\n",
               to->design->quantiles.count, SPREAD_LARGEST_EXPONENT);
    put_code(to, nn_export_types);
}

static void put_output_name(const source *to, size_t output)
{
    const nn_quantiles *quantiles = &to->design->quantiles;
    const char *name = classifies(to) ? nn_schema_label(to->schema, output)
                                      : nn_schema_output_column(to->schema, output)->name;
    if (!quantiles->count) {
        put_text_entry(to, name);
        return;
    }
    fprintf(to->out, "    \"q%s(\" ",
            nn_text_exact(quantiles->levels[output % quantiles->count], false).text);
    nn_text_put_c(to->out, name ? name : "");
    fputs(" \")\",\n", to->out);
}

static void write_names(const source *to)
{
    put_code(to, "const char *const $_column_names[@_COLUMNS] = {\n");
    for (size_t i = 0; i < nn_schema_input_columns(to->schema); i++)
        put_text_entry(to, nn_schema_input_column(to->schema, i)->name);

    put_code(to, "};\n\nconst char *const $_output_names[@_OUTPUTS] = {\n");
    for (size_t i = 0; i < nn_schema_outputs(to->schema); i++)
        put_output_name(to, i);

    fputs("};\n\n", to->out);
}

static void write_notation(const source *to)
{
    const nn_notation *notation = &to->schema->notation;
    put_code(to, "static const char *const $_missing[] = {\n");
    size_t marks = 0;
    while (nn_schema_missing_mark(to->schema, marks))
        put_text_entry(to, nn_schema_missing_mark(to->schema, marks++));

    put_code(to, "};\n\nstatic const char *const $_missing_numbers[] = {\n");
    size_t number_marks = 0;
    while (nn_number_marks[number_marks])
        put_text_entry(to, nn_number_marks[number_marks++]);

    put_code(to, "};\n\nstatic const double $_missing_values[] = {");
    size_t value_marks = 0;
    for (size_t i = 0; i < notation->mark_count; i++) {
        if (isnan(notation->mark_numbers[i]))
            continue;
        put_real(to, notation->mark_numbers[i], ARCH_DOUBLE);
        fputs(", ", to->out);
        value_marks++;
    }
    print_code(to, "0 /* ends the list */};\n\nenum { @_MARKS = %zu, @_NUMBER_MARKS = %zu, ", marks,
               number_marks);
    print_code(to, "@_VALUE_MARKS = %zu, @_DECIMAL = %s };\n\n", value_marks,
               !notation->decimal         ? "0"
               : notation->decimal == ',' ? "','"
                                          : "'.'");
}

static void write_categories(const source *to, size_t index, const nn_column *column)
{
    print_code(to, "static const char *const $_categories%zu[] = {\n", index);
    for (size_t i = 0; i < column->category_count; i++)
        put_text_entry(to, column->categories[i]);
    fputs("};\n\n", to->out);
    if (!column->rare)
        return;
    print_code(to, "static const char $_rare%zu[] = {", index);
    for (size_t i = 0; i < column->category_count; i++)
        fprintf(to->out, "%s%d,", i % FLAGS_IN_A_LINE ? " " : "\n    ",
                column->category_units[i] == NN_NOWHERE);
    fputs("\n};\n\n", to->out);
}

static void write_edges(const source *to, size_t index, const nn_column *column)
{
    print_code(to, "static const double $_edges%zu[] = {", index);
    for (size_t i = 0; i <= column->bins; i++) {
        fputs(i % NUMBERS_IN_A_LINE ? " " : "\n    ", to->out);
        put_real(to, column->edges[i], ARCH_DOUBLE);
        putc(',', to->out);
    }
    fputs("\n};\n\n", to->out);
}

static size_t count_numerals(const nn_levels *levels)
{
    size_t count = 0;
    for (size_t i = 0; i < levels->count; i++)
        count += !isnan(levels->numbers[i]);
    return count;
}

static void write_column(const source *to, size_t index, const nn_column *column)
{
    if (column->categories)
        print_code(to, "    {%zu, %zu, $_categories%zu", column->category_count,
                   count_numerals(&to->schema->levels[index]), index);
    else
        fputs("    {0, 0, 0", to->out);
    print_code(to, column->rare ? ", $_rare%zu" : ", 0", index);
    fprintf(to->out, ", %u, %d, %d, %d, %zu", column->time, (int)column->date_order,
            column->squashed, column->marks_missing, column->bins);
    print_code(to, column->bins ? ", $_edges%zu" : ", 0", index);
    const double numbers[] = {column->fill, column->mean, column->scale,
                              fmax(column->least, -DBL_MAX), fmin(column->most, DBL_MAX)};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        fputs(", ", to->out);
        put_real(to, numbers[i], ARCH_DOUBLE);
    }
    fputs("},\n", to->out);
}

static void write_columns(const source *to)
{
    const nn_column *column;
    for (size_t i = 0; (column = nn_schema_input_column(to->schema, i)); i++)
        if (column->categories)
            write_categories(to, i, column);
        else if (column->bins)
            write_edges(to, i, column);

    put_code(to, "static const struct $_column $_columns[@_COLUMNS] = {\n");
    for (size_t i = 0; (column = nn_schema_input_column(to->schema, i)); i++)
        write_column(to, i, column);

    static const nn_column probability = {.scale = 1, .least = -INFINITY, .most = INFINITY};
    put_code(to, "};\n\nstatic const struct $_column $_targets[@_OUTPUTS] = {\n");
    for (size_t i = 0; i < nn_schema_outputs(to->schema); i++)
        write_column(to, i, classifies(to) ? &probability : nn_schema_output_column(to->schema, i));
    fputs("};\n\n", to->out);
}

/* Each tensor is an array. */
static arch_status write_part(const nn_part *part, void *values, void *arg)
{
    const source *to = arg;
    const nn_design_tensor *tensor = &part->tensor;
    if (part->offset == 0)
        print_code(to, "static const $_real $_%s%zu[%zu] = {", tensor->kind, tensor->index / 2,
                   tensor->count);
    for (size_t i = 0; i < part->count; i++) {
        fputs((part->offset + i) % NUMBERS_IN_A_LINE ? " " : "\n    ", to->out);
        put_real(to, spread_load(tensor->type, values, i), tensor->type);
        putc(',', to->out);
    }
    if (part->offset + part->count == tensor->count)
        fputs("\n};\n\n", to->out);
    return ARCH_OK;
}

static void write_layers(const source *to)
{
    const nn_design *design = to->design;
    put_code(to, "static const struct $_layer $_layers[@_MEMBERS * @_LAYERS] = {\n");
    for (size_t i = 0; i < nn_design_nets(design) * design->layers; i++) {
        size_t l = i % design->layers;
        nn_activation units = nn_design_activation(design, l);
        print_code(to, "    {%zu, %zu, %d /* %s */, $_weight%zu, $_bias%zu},\n", design->widths[l],
                   design->widths[l + 1], (int)units, nn_activation_names[units], i, i);
    }
    fputs("};\n", to->out);
}

arch_status nn_model_export_c(const nn_model *model, const char *path, const char *prefix)
{
    size_t length = strspn(prefix, LOWER UPPER "0123456789_");
    if (prefix[length] || length > LONGEST_PREFIX || strspn(prefix, LOWER UPPER) == 0)
        return ARCH_FAIL(ARCH_EINVAL,
                         "'%s' cannot start a C name: it takes a letter, then up to %d letters, "
                         "digits or underscores",
                         prefix, LONGEST_PREFIX - 1);
    arch_outfile file;
    ARCH_TRY(arch_outfile_open(&file, path));
    source to = {file.stream, prefix, &model->info.design, model->info.schema};
    write_interface(&to);
    write_types(&to);
    write_names(&to);
    write_notation(&to);
    write_columns(&to);
    arch_status status = nn_model_drain(model, write_part, &to);
    if (status != ARCH_OK) {
        arch_outfile_discard(&file);
        return status;
    }
    write_layers(&to);
    put_code(&to, nn_export_network);
    put_code(&to, nn_export_encoder);
    for (const char *const *part = nn_export_cells; *part; part++)
        put_code(&to, *part);
    return arch_outfile_commit(&file);
}
