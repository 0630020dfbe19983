/* The tables for programs to read: flat records, as JSON or CSV. */
#include "nn/nnsim/tables/tables_impl.h"

static json_t *text_or_null(const char *text)
{
    return text && *text ? cli_json_text(text) : json_null();
}

static void set_measurement(json_t **record, const char *name, const cli_measurement *m)
{
    const nn_bench_result *r = &m->result;
    const struct {
        const char *ending;
        json_t *value;
    } fields[] = {
        {"", cli_json_number(r->mcups)},
        {"_min", cli_json_number(r->min_mcups)},
        {"_max", cli_json_number(r->max_mcups)},
        {"_repetitions", cli_json_size(r->repetitions)},
        {"_layout", json_string(nn_layout_names[r->layout])},
        {"_grid", json_sprintf("%dx%d", m->grid.rows, m->grid.columns)},
    };
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        char key[32];
        snprintf(key, sizeof key, "%s%s", name, fields[i].ending);
        cli_json_set(record, key, r->repetitions ? json_incref(fields[i].value) : json_null());
        json_decref(fields[i].value);
    }
}

static json_t *cell_json(const cli_cell *cell, const cli_method *method)
{
    json_t *record = json_pack("{si so}", "table", cell->table, "name", text_or_null(cell->name));
    cli_json_set(&record, "layers", cli_json_sizes(cell->layers.at, cell->layers.count));
    cli_json_set(&record, "patterns", cli_json_size(cell->patterns));
    cli_json_set(&record, "patterns_assumed", json_boolean(cell->table != CLI_BATCH));
    cli_json_set(&record, "batch", cli_json_size(cell->online ? 1 : cell->patterns));
    cli_json_set(&record, "paper", cli_json_number(cell->paper));
    cli_json_set(&record, "model", cli_json_number(cell->model));
    cli_json_set(&record, "error", cli_json_number(cli_cell_error(cell, method)));
    cli_json_set(&record, "held_out",
                 isnan(cell->paper) ? json_null() : json_boolean(!cell->fitted));
    set_measurement(&record, "spread", &cell->spread);
    set_measurement(&record, "fastest", &cell->fastest);
    cli_json_set(&record, "note", text_or_null(cell->note));
    return record;
}

static json_t *cells_json(const cli_cells *cells, const cli_method *method)
{
    json_t *records = json_array();
    for (size_t i = 0; i < cells->count; i++)
        if (cells->at[i].table != CLI_SURVEY)
            cli_json_append(&records, cell_json(&cells->at[i], method));
    return records;
}

/* Puts a system before the first slower one. */
static void place(json_t **survey, cli_system system, const char *source)
{
    if (!(system.mcups > 0))
        return;
    size_t at = 0;
    while (at < json_array_size(*survey) &&
           json_real_value(json_object_get(json_array_get(*survey, at), "mcups")) >= system.mcups)
        at++;
    json_t *record =
        json_pack("{so sf ss ss ss ss}", "computer", cli_json_text(system.computer), "mcups",
                  system.mcups, "problem", system.problem, "algorithm", system.algorithm,
                  "arithmetic", system.fixed_point ? "fixed" : "floating", "source", source);
    if (json_array_insert_new(*survey, at, record) != 0) {
        json_decref(*survey);
        *survey = NULL;
    }
}

json_t *cli_survey_json(const cli_cells *cells, const cli_method *method)
{
    json_t *survey = json_array();
    if (!cells->count || cells->at[0].table != CLI_SURVEY)
        return survey;
    for (const cli_system *system = cli_survey; system->computer; system++)
        place(&survey, *system, system->estimated ? "published estimate" : "published");

    char machine[64];
    snprintf(machine, sizeof machine, "%s (%d)", method->machine.name,
             method->grid.rows * method->grid.columns);
    for (size_t i = 0; i < cells->count && cells->at[i].table == CLI_SURVEY; i++) {
        const cli_cell *cell = &cells->at[i];
        cli_system ours = {machine, cell->name, cell->online ? "on-line" : "batch",
                           .mcups = cell->model};
        place(&survey, ours, "modelled");
        ours.computer = "This machine";
        ours.mcups = cell->fastest.result.mcups;
        place(&survey, ours, "measured");
    }
    return survey;
}

json_t *cli_errors_json(const cli_cells *cells, const cli_method *method)
{
    json_t *object = json_object();
    for (int group = 0; group < CLI_ERROR_GROUPS; group++) {
        cli_errors e = cli_cells_errors(cells, method, group);
        if (e.count)
            cli_json_set(&object, e.key,
                         json_pack("{si sf sf}", "cells", (int)e.count, "median", e.median, "worst",
                                   e.worst));
    }
    return object;
}

arch_status cli_tables_print_json(const cli_cells *cells, const cli_method *method, json_t *setting)
{
    json_t *object = json_incref(setting); /* json_copy skips a key that it has no memory for */
    cli_json_set(&object, "cells", cells_json(cells, method));
    cli_json_set(&object, "errors", cli_errors_json(cells, method));
    cli_json_set(&object, "survey", cli_survey_json(cells, method));
    return cli_json_print(object);
}

/* The only arrays are layers. */
static void add_value(nn_table *table, const json_t *value)
{
    if (json_is_array(value)) {
        cli_cell net = {.layers.count = json_array_size(value)};
        for (size_t i = 0; i < net.layers.count; i++)
            net.layers.at[i] = (size_t)json_integer_value(json_array_get(value, i));
        nn_table_add_text(table, cli_cell_layers(&net).text);
    } else if (json_is_number(value)) {
        nn_table_add_number(table, json_number_value(value), json_is_integer(value) ? 0 : -6);
    } else if (json_is_boolean(value)) {
        nn_table_add_text(table, json_is_true(value) ? "true" : "false");
    } else {
        nn_table_add_text(table, json_string_value(value));
    }
}

static void add_fields(nn_table *table, json_t *record, bool keys)
{
    for (void *at = json_object_iter(record); at; at = json_object_iter_next(record, at)) {
        if (keys)
            nn_table_add_text(table, json_object_iter_key(at));
        else
            add_value(table, json_object_iter_value(at));
    }
}

/* One file has one kind of row, so the survey appears only where it is all there is. */
arch_status cli_tables_print_csv(const cli_cells *cells, const cli_method *method, json_t *setting)
{
    bool survey = cells->at[cells->count - 1].table == CLI_SURVEY;
    json_t *records = survey ? cli_survey_json(cells, method) : cells_json(cells, method);
    if (!records)
        return ARCH_FAIL(ARCH_ENOMEM, "no memory for the results as CSV");
    json_t *first = json_array_get(records, 0);
    nn_table *table;
    arch_status status =
        nn_table_create(json_object_size(first) + json_object_size(setting), &table);
    if (status == ARCH_OK) {
        add_fields(table, first, true);
        add_fields(table, setting, true);
        for (size_t i = 0; i < json_array_size(records); i++) {
            add_fields(table, json_array_get(records, i), false);
            add_fields(table, setting, false);
        }
        status = nn_table_write(table, stdout, NN_TABLE_CSV);
    }
    nn_table_destroy(table);
    json_decref(records);
    return status;
}
