/* The tables for people to read: aligned text or Markdown. */
#include "nn/nnsim/tables/tables_impl.h"

arch_status cli_table_show(const char *title, nn_table *table, nn_table_format format)
{
    printf(format == NN_TABLE_MARKDOWN ? "### %s\n\n" : "%s\n\n", title);
    arch_status status = cli_table_print(table, stdout, format);
    putchar('\n');
    return status;
}

static void add_mcups(nn_table *table, double mcups)
{
    nn_table_add_number(table, mcups, mcups >= 1000 ? 0 : mcups >= 100 ? 1 : 2);
}

static void add_row(nn_table *table, const cli_cell *cell, const cli_method *method)
{
    if (cell->table == CLI_APPLICATIONS)
        nn_table_add_text(table, cell->name);
    if (cell->table == CLI_BATCH)
        nn_table_add_number(table, (double)cell->patterns, 0);
    if (cell->table != CLI_APPLICATIONS)
        nn_table_add_number(table, (double)cell->layers.at[0], 0);
    add_mcups(table, cell->paper);
    add_mcups(table, cell->model);
    double error = cli_cell_error(cell, method);
    nn_table_add_number(table, 100 * error, 1);
    if (cell->table != CLI_APPLICATIONS)
        nn_table_add_text(table, isnan(error) ? "" : cell->fitted ? "yes" : "no");
    if (!method->measures)
        return;

    const cli_measurement *best = &cell->fastest;
    char layout[48];
    snprintf(layout, sizeof layout, "%s %dx%d", nn_layout_names[best->result.layout],
             best->grid.rows, best->grid.columns);
    add_mcups(table, cell->spread.result.repetitions ? cell->spread.result.mcups : NAN);
    add_mcups(table, best->result.repetitions ? best->result.mcups : NAN);
    nn_table_add_text(table, best->result.repetitions ? layout : "skipped");
}

/* A terminal has no room for the samples of each figure, which CSV and JSON give. */
static void print_samples(const cli_cell *cells, size_t count)
{
    size_t fewest = SIZE_MAX, figures = 0;
    double ranges = 0, widest = 0;
    for (size_t i = 0; i < 2 * count; i++) {
        const nn_bench_result *r =
            i % 2 ? &cells[i / 2].fastest.result : &cells[i / 2].spread.result;
        if (!r->repetitions)
            continue;
        double range = 100 * (r->max_mcups - r->min_mcups) / r->mcups;
        fewest = r->repetitions < fewest ? r->repetitions : fewest;
        widest = fmax(widest, range);
        ranges += range;
        figures++;
    }
    if (figures)
        printf(
            "Each measured figure is the median of %zu or more samples. Their range is %.0f%% of\n"
            "it on average, and %.0f%% at most.\n\n",
            fewest, ranges / (double)figures, widest);
}

static void print_remarks(const cli_cell *cells, size_t count, nn_table_format format)
{
    for (size_t i = 0; cells->table == CLI_APPLICATIONS && i < count; i++)
        printf("%s%s: %s, %zu patterns\n%s", format == NN_TABLE_MARKDOWN ? "- " : "", cells[i].name,
               cli_cell_layers(&cells[i]).text, cells[i].patterns, i + 1 == count ? "\n" : "");
    print_samples(cells, count);
    for (size_t i = 0; i < count; i++) {
        if (!*cells[i].note)
            continue;
        cli_phrase remark = {""};
        cli_phrase_add(&remark, "Skipped at %s with %zu patterns: %s.",
                       cli_cell_layers(&cells[i]).text, cells[i].patterns, cells[i].note);
        cli_fold(stdout, remark.text, 0, 0, CLI_LINE_WIDTH);
        putchar('\n');
    }
}

static arch_status print_cells(const cli_cell *cells, size_t count, const cli_method *method,
                               nn_table_format format)
{
    static const struct {
        const char *title, *headings;
    } tables[] = {
        [CLI_BATCH] = {"Table 2: MCUPS of batch training, with three layers of one width",
                       "patterns|width|paper|model|error %|fitted"},
        [CLI_ONLINE] = {"Table 3: MCUPS of on-line training, with three layers of one width",
                        "width|paper|model|error %|fitted"},
        [CLI_APPLICATIONS] = {"Table 4: MCUPS of applications; the pattern counts are assumed",
                              "application|paper|model|error %"},
    };
    char headings[160];
    snprintf(headings, sizeof headings, "%s%s", tables[cells->table].headings,
             method->measures ? "|spread|fastest|layout" : "");
    nn_table *table;
    ARCH_TRY(nn_table_create_headed(headings, &table));
    for (size_t i = 0; i < count; i++)
        add_row(table, &cells[i], method);
    ARCH_TRY(cli_table_show(tables[cells->table].title, table, format));
    print_remarks(cells, count, format);
    return ARCH_OK;
}

static const char *text_in(const json_t *record, const char *key)
{
    return json_string_value(json_object_get(record, key));
}

static void add_system(nn_table *table, const json_t *record)
{
    char training[32];
    snprintf(training, sizeof training, "%s%s", text_in(record, "algorithm"),
             strcmp(text_in(record, "arithmetic"), "fixed") == 0 ? "*" : "");
    const char *source = text_in(record, "source");
    add_mcups(table, json_real_value(json_object_get(record, "mcups")));
    nn_table_add_text(table, text_in(record, "computer"));
    nn_table_add_text(table, text_in(record, "problem"));
    nn_table_add_text(table, training);
    nn_table_add_text(table, strcmp(source, "published") == 0 ? "paper"
                             : strstr(source, "estimate")     ? "estimate"
                                                              : source);
}

static arch_status print_survey(const cli_cells *cells, const cli_method *method,
                                nn_table_format format)
{
    nn_table *table;
    json_t *survey = cli_survey_json(cells, method);
    if (!survey ||
        nn_table_create_headed("MCUPS|computer (processors)|problem|training|source", &table)) {
        json_decref(survey);
        return ARCH_FAIL(ARCH_ENOMEM, "no memory for the survey");
    }
    for (size_t i = 0; i < json_array_size(survey); i++)
        add_system(table, json_array_get(survey, i));
    json_decref(survey);
    ARCH_TRY(cli_table_show("Table 1: the survey of 1994", table, format));
    puts("A star marks fixed-point arithmetic. The estimates are the paper's.\n");
    return ARCH_OK;
}

arch_status cli_errors_print(const cli_cells *cells, const cli_method *method,
                             nn_table_format format)
{
    nn_table *table;
    ARCH_TRY(nn_table_create_headed("cases|count|median %|worst %", &table));
    size_t compared = 0;
    for (int group = 0; group < CLI_ERROR_GROUPS; group++) {
        cli_errors e = cli_cells_errors(cells, method, group);
        if (!e.count)
            continue;
        compared += e.count;
        nn_table_add_text(table, e.title);
        nn_table_add_number(table, (double)e.count, 0);
        nn_table_add_number(table, 100 * e.median, 1);
        nn_table_add_number(table, 100 * e.worst, 1);
    }
    if (compared)
        return cli_table_show("The model's errors", table, format);
    nn_table_destroy(table);
    return ARCH_OK;
}

static void print_setting(json_t *setting, const cli_method *method, nn_table_format format)
{
    bool markdown = format == NN_TABLE_MARKDOWN;
    puts("paper: Adamo and Anguita's 32-node CM-5. model: modelled on the machine below.\n"
         "fitted: whether that figure of the paper was used to fit the model's constants.");
    if (method->measures)
        puts("spread, fastest: measured here, in the spread layout and in the fastest one.");
    if (method->precision == CLI_FIXED16)
        puts("fastest is in fixed16; the model and the spread layout stay in float.");
    putchar('\n');
    for (void *at = json_object_iter(setting); at; at = json_object_iter_next(setting, at)) {
        const json_t *value = json_object_iter_value(at);
        printf(markdown ? "- %s: " : "%-11s", json_object_iter_key(at));
        if (json_is_integer(value))
            printf("%d", (int)json_integer_value(value));
        else if (json_is_string(value))
            (markdown ? nn_text_put_markdown : nn_text_put_plain)(stdout, json_string_value(value));
        putchar('\n');
    }
}

arch_status cli_tables_print(const cli_cells *cells, const cli_method *method, json_t *setting,
                             nn_table_format format)
{
    for (size_t first = 0, end = 0; first < cells->count; first = end) {
        while (end < cells->count && cells->at[end].table == cells->at[first].table)
            end++;
        if (cells->at[first].table == CLI_SURVEY)
            ARCH_TRY(print_survey(cells, method, format));
        else
            ARCH_TRY(print_cells(&cells->at[first], end - first, method, format));
    }
    ARCH_TRY(cli_errors_print(cells, method, format));
    print_setting(setting, method, format);
    return ARCH_OK;
}
