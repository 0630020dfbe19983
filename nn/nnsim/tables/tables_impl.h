/* nnsim tables: the tables of Adamo and Anguita, as published, modelled and measured. */
#ifndef NN_NNSIM_TABLES_TABLES_IMPL_H
#define NN_NNSIM_TABLES_TABLES_IMPL_H

#include "nn/nnsim/cli/cli_impl.h"

/* The paper's tables, by their numbers. */
enum { CLI_SURVEY = 1, CLI_BATCH, CLI_ONLINE, CLI_APPLICATIONS };

enum { CLI_PAPER_ROWS = 4, CLI_PAPER_COLUMNS = 8 }; /* its grid */

typedef struct {
    nn_bench_result result; /* with no repetitions if there is none */
    cli_grid grid;
} cli_measurement;

/* One task. Speeds are MCUPS, and NaN where there is none. */
typedef struct {
    int table;
    const char *name; /* of an application, or NULL */
    cli_sizes layers;
    size_t patterns;
    bool online;
    bool fitted; /* the CM-5's constants were fitted to it */
    double paper, model;
    cli_measurement spread, fastest;
    char note[256]; /* why something was skipped */
} cli_cell;

typedef struct {
    size_t count;
    cli_cell *at; /* by table; from arch_alloc */
} cli_cells;

/* Which cells are wanted. Where a list is empty, the paper's own serves. */
typedef struct {
    bool tables[CLI_APPLICATIONS + 1];
    cli_sizes widths, patterns, layers;
    bool gaps; /* also those that the paper leaves blank */
} cli_selection;

/* How they are modelled and measured. */
typedef struct {
    arch_model machine;
    cli_grid grid;
    cli_precision_kind precision; /* the model and the spread layout take float for fixed16 */
    int workers;
    bool measures;
    nn_bench_options timing; /* its seconds and repetitions */
} cli_method;

/* ---- paper.c ---- */

typedef struct {
    const char *computer, *problem, *algorithm;
    double mcups;
    bool estimated, fixed_point;
} cli_system;

/* Table 1, fastest first, ending in {0}. */
extern const cli_system cli_survey[];

/* Lists the cells, with the paper's figures alone. Fails with ARCH_ENOMEM. */
arch_status cli_cells_create(const cli_selection *selection, cli_cells *cells);

/* ---- listing.c ---- */

/* The speed of the papers' training step under the run's model. Collective, and once in a run. */
arch_status cli_listing_speed(arch_node *node, const cli_cell *cell, arch_type type, double *mcups);

/* ---- run.c ---- */

/* Fills in the model's figures, in this process alone. */
arch_status cli_cells_model(cli_cells *cells, const cli_method *method);

/* Fills in the measured ones. Every rank calls it, and the first gets them. */
arch_status cli_cells_measure(cli_cells *cells, const cli_method *method);

/* Makes a flat object that says what the figures came from. Every rank calls it, and all but the
 * first may get NULL. */
arch_status cli_method_describe(const cli_method *method, json_t **setting);

/* The model's relative error; NaN unless the paper has the cell and the method is the paper's. */
double cli_cell_error(const cli_cell *cell, const cli_method *method);

typedef struct {
    const char *key, *title;
    size_t count;
    double median, worst; /* of the errors' sizes */
} cli_errors;

/* For Table 2, its held-out cells, Table 3 and Table 4. */
enum { CLI_ERROR_GROUPS = 4 };
cli_errors cli_cells_errors(const cli_cells *cells, const cli_method *method, int group);

/* As in "203-80-26". */
cli_phrase cli_cell_layers(const cli_cell *cell);

/* ---- print.c, records.c and figure.c ---- */

/* The format is text or Markdown. */
arch_status cli_tables_print(const cli_cells *cells, const cli_method *method, json_t *setting,
                             nn_table_format format);

/* Writes a title and a table on stdout, and destroys the table. */
arch_status cli_table_show(const char *title, nn_table *table, nn_table_format format);
arch_status cli_errors_print(const cli_cells *cells, const cli_method *method,
                             nn_table_format format);

/* A new array of Table 1 with our rows in their places, and a new object of the errors by group. */
json_t *cli_survey_json(const cli_cells *cells, const cli_method *method);
json_t *cli_errors_json(const cli_cells *cells, const cli_method *method);

arch_status cli_tables_print_json(const cli_cells *cells, const cli_method *method,
                                  json_t *setting);
arch_status cli_tables_print_csv(const cli_cells *cells, const cli_method *method, json_t *setting);
arch_status cli_tables_draw(const cli_cells *cells, const cli_method *method, const char *path);

/* ---- fit.c ---- */

/* Fits the machine's free constants to the paper, and prints them with their errors. */
arch_status cli_tables_fit(const arch_model *machine, nn_table_format format);

#endif
