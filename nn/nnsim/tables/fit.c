/* Fits a machine to the paper: least squares on the relative errors of the step times. A modelled
 * time is piecewise linear in the machine's unit costs, so Gauss-Newton is all but exact. */
#include "nn/nnsim/tables/tables_impl.h"

typedef struct {
    const char *key;
    size_t offset;
    bool is_rate; /* its inverse is the cost */
    double start; /* of a fitted one: round, so that the result owes nothing to the last fit */
} constant;

enum { FREE = 5, ASSUMED = 4, MAX_CELLS = 64, MAX_ROUNDS = 8 };

static const constant fitted[FREE] = {
    {"vector_rate", offsetof(arch_model, vector_rate), true, 128e6},
    {"operation_time", offsetof(arch_model, operation_time), false, 100e-6},
    {"product_time", offsetof(arch_model, product_time), false, 1e-3},
    {"scalar_rate", offsetof(arch_model, scalar_rate), true, 1e6},
    {"move_time", offsetof(arch_model, move_time), false, 1e-6},
};

/* What the data cannot tell from those. Fitting again with each one halved shows it. */
static const constant assumed[ASSUMED] = {
    {"function_time", .offset = offsetof(arch_model, function_time)},
    {"byte_time", .offset = offsetof(arch_model, byte_time)},
    {"vector_half_length", .offset = offsetof(arch_model, vector_half_length)},
    {"latency", .offset = offsetof(arch_model, message.latency)},
};

static double *value_of(arch_model *machine, const constant *c)
{
    return (double *)(void *)((char *)machine + c->offset);
}

static void scale_cost(arch_model *machine, const constant *c, double factor)
{
    *value_of(machine, c) *= c->is_rate ? 1 / factor : factor;
}

/* Each cell's modelled time over the paper's. */
static arch_status time_ratios(cli_cells *cells, const cli_method *method, double *ratios)
{
    arch_status status = cli_cells_model(cells, method);
    for (size_t i = 0; i < cells->count; i++)
        ratios[i] = cells->at[i].paper / cells->at[i].model;
    return status;
}

/* Gauss-Jordan, in place. Normal equations are positive definite, and need no pivoting. */
static void solve(double a[FREE][FREE + 1])
{
    for (int k = 0; k < FREE; k++) {
        for (int j = FREE; j >= k; j--)
            a[k][j] /= a[k][k];
        for (int i = 0; i < FREE; i++)
            for (int j = FREE; i != k && j >= k; j--)
                a[i][j] -= a[i][k] * a[k][j];
    }
}

/* By how much each cell's time over the paper's grows with each cost, relative to that cost. */
typedef struct {
    double of[FREE][MAX_CELLS];
} slopes;

static arch_status find_slopes(cli_cells *cells, const cli_method *method, const double *ratios,
                               slopes *slope)
{
    static const double NUDGE = 0.01;
    for (int j = 0; j < FREE; j++) {
        cli_method nudged = *method;
        scale_cost(&nudged.machine, &fitted[j], 1 + NUDGE);
        ARCH_TRY(time_ratios(cells, &nudged, slope->of[j]));
        for (size_t c = 0; c < cells->count; c++)
            slope->of[j][c] = (slope->of[j][c] - ratios[c]) / NUDGE;
    }
    return ARCH_OK;
}

/* One round. The slopes follow the costs. *change is the largest relative change of one. */
static arch_status improve(size_t cells, const double *ratios, slopes *slope, cli_method *method,
                           double *change)
{
    double normal[FREE][FREE + 1] = {{0}};
    for (size_t c = 0; c < cells; c++)
        for (int i = 0; i < FREE; i++)
            for (int j = 0; j <= FREE; j++)
                normal[i][j] += slope->of[i][c] * (j < FREE ? slope->of[j][c] : 1 - ratios[c]);
    solve(normal);

    *change = 0;
    for (int j = 0; j < FREE; j++) {
        if (!(normal[j][FREE] > -1))
            return ARCH_FAIL(ARCH_ENUMERIC,
                             "no positive %s fits the paper with the other constants of %s",
                             fitted[j].key, method->machine.name);
        scale_cost(&method->machine, &fitted[j], 1 + normal[j][FREE]);
        for (size_t c = 0; c < cells; c++)
            slope->of[j][c] *= 1 + normal[j][FREE];
        *change = fmax(*change, fabs(normal[j][FREE]));
    }
    return ARCH_OK;
}

typedef struct {
    const char *halved; /* the assumed constant, or NULL */
    cli_method method;
    cli_errors errors; /* over Table 2 */
} variant;

/* Fits to the training cells, and leaves the result's figures in all. A refit starts from the first
 * fit's result, near enough for one round with its slopes to do. */
static arch_status fit(variant *v, slopes *slope, cli_cells *training, cli_cells *all)
{
    double ratios[MAX_CELLS] = {0}, change = 1;
    for (int round = 0; round < (v->halved ? 1 : MAX_ROUNDS) && change > 1e-4; round++) {
        if (v->halved)
            cli_progress("fitting again with half the %s", v->halved);
        else
            cli_progress("fitting, round %d", round + 1);
        ARCH_TRY(time_ratios(training, &v->method, ratios));
        if (!v->halved && change > 0.1)
            ARCH_TRY(find_slopes(training, &v->method, ratios, slope));
        ARCH_TRY(improve(training->count, ratios, slope, &v->method, &change));
    }
    ARCH_TRY(cli_cells_model(all, &v->method));
    v->errors = cli_cells_errors(all, &v->method, 0);
    return ARCH_OK;
}

static json_t *variant_json(variant *v)
{
    json_t *constants = json_object();
    for (int j = 0; j < FREE; j++)
        cli_json_set(&constants, fitted[j].key,
                     cli_json_number(*value_of(&v->method.machine, &fitted[j])));
    return json_pack("{so sf sf}", "constants", constants, "median", v->errors.median, "worst",
                     v->errors.worst);
}

static arch_status print_json(variant *variants, size_t count, const cli_cells *all)
{
    json_t *object = variant_json(variants), *halved = json_object();
    for (size_t i = 1; i < count; i++)
        cli_json_set(&halved, variants[i].halved, variant_json(&variants[i]));
    cli_json_set(&object, "errors", cli_errors_json(all, &variants->method));
    cli_json_set(&object, "halved", halved);
    return cli_json_print(object);
}

static arch_status print_tables(variant *variants, size_t count, const cli_cells *all,
                                nn_table_format format)
{
    nn_table *table;
    ARCH_TRY(nn_table_create(FREE + 3, &table));
    nn_table_add_text(table, "halved");
    for (int j = 0; j < FREE; j++)
        nn_table_add_text(table, fitted[j].key);
    nn_table_add_text(table, "median %");
    nn_table_add_text(table, "worst %");
    for (variant *v = variants; v < variants + count; v++) {
        nn_table_add_text(table, v->halved ? v->halved : "nothing");
        for (int j = 0; j < FREE; j++)
            nn_table_add_number(table, *value_of(&v->method.machine, &fitted[j]), -4);
        nn_table_add_number(table, 100 * v->errors.median, 1);
        nn_table_add_number(table, 100 * v->errors.worst, 1);
    }
    if (format == NN_TABLE_CSV)
        return cli_table_print(table, stdout, format);
    ARCH_TRY(
        cli_table_show("The fit, and refits with one assumed constant halved; errors over Table 2",
                       table, format));
    return cli_errors_print(all, &variants->method, format);
}

static arch_status fit_and_print(const arch_model *machine, cli_cells *training, cli_cells *all,
                                 nn_table_format format)
{
    slopes slope = {0};
    variant variants[1 + ASSUMED] = {
        {.method = {*machine, {CLI_PAPER_ROWS, CLI_PAPER_COLUMNS}, .precision = CLI_FLOAT}}};
    for (int j = 0; j < FREE; j++)
        *value_of(&variants->method.machine, &fitted[j]) = fitted[j].start;
    ARCH_TRY(fit(variants, &slope, training, all));

    size_t count = 1;
    for (int k = 0; k < ASSUMED; k++) {
        variants[count] = (variant){assumed[k].key, .method = variants->method};
        scale_cost(&variants[count].method.machine, &assumed[k], 0.5);
        slopes copy = slope;
        arch_status status = fit(&variants[count], &copy, training, all);
        if (status == ARCH_OK)
            count++;
        else if (status == ARCH_ENUMERIC)
            cli_note("with half the %s, %s", assumed[k].key, arch_error_cause());
        else
            return status;
    }
    ARCH_TRY(cli_cells_model(all, &variants->method));
    arch_progress_end();
    return cli_json ? print_json(variants, count, all) : print_tables(variants, count, all, format);
}

arch_status cli_tables_fit(const arch_model *machine, nn_table_format format)
{
    static const cli_selection published = {
        .tables = {[CLI_BATCH] = true, [CLI_ONLINE] = true, [CLI_APPLICATIONS] = true}};
    cli_cells all;
    ARCH_TRY(cli_cells_create(&published, &all));
    cli_cells training = {.at = arch_alloc(NULL, all.count, sizeof(cli_cell))};
    for (size_t i = 0; training.at && i < all.count; i++)
        if (all.at[i].fitted)
            training.at[training.count++] = all.at[i];
    arch_status status =
        training.at ? fit_and_print(machine, &training, &all, format) : ARCH_ENOMEM;
    arch_free(training.at);
    arch_free(all.at);
    return status;
}
