/* The paper's Figure 1, which is Table 2 as curves, and the same for Table 3. */
#include "nn/nnsim/tables/tables_impl.h"

typedef enum { PAPER, MODEL, SPREAD, FASTEST, SOURCES } source;

enum { MAX_PLOTS = 4, MAX_SERIES = SOURCES * (CLI_MAX_SIZES + 1) };

typedef struct {
    const cli_cells *cells;
    nn_plot plots[MAX_PLOTS];
    size_t plot_count;
    nn_series series[MAX_SERIES];
    struct {
        char name[32];
        double x[CLI_MAX_SIZES], y[CLI_MAX_SIZES];
    } curves[MAX_SERIES];
    size_t series_count;
} figure;

static double speed(const cli_cell *cell, source from)
{
    const double speeds[] = {cell->paper, cell->model, cell->spread.result.mcups,
                             cell->fastest.result.mcups};
    return speeds[from];
}

static void start_plot(figure *f, const char *title, const char *x)
{
    f->plots[f->plot_count++] = (nn_plot){.title = title,
                                          .x = {x, .log_base = 2},
                                          .y = {"MCUPS", .log_base = 10},
                                          .series = &f->series[f->series_count]};
}

/* Adds to the last plot a curve over Table 2's cells of one width, or with 0 over Table 3's. */
static void add_curve(figure *f, size_t width, source from, unsigned color, const char *name)
{
    size_t s = f->series_count++, count = 0;
    for (size_t i = 0; i < f->cells->count; i++) {
        const cli_cell *cell = &f->cells->at[i];
        if (width ? cell->table == CLI_BATCH && cell->layers.at[0] == width
                  : cell->table == CLI_ONLINE) {
            f->curves[s].x[count] = (double)(width ? cell->patterns : cell->layers.at[0]);
            f->curves[s].y[count++] = speed(cell, from);
        }
    }
    snprintf(f->curves[s].name, sizeof f->curves[s].name, "%s", name ? name : "");
    f->series[s] = (nn_series){
        .name = name ? f->curves[s].name : NULL,
        .count = count,
        .x = f->curves[s].x,
        .y = f->curves[s].y,
        .line = from == PAPER ? NN_LINE_NONE : NN_LINE_SOLID,
        .marker = from == PAPER                ? NN_MARKER_CIRCLE
                  : from == MODEL && count > 1 ? NN_MARKER_NONE
                                               : NN_MARKER_SQUARE,
        .color = color,
    };
    f->plots[f->plot_count - 1].series_count++;
}

/* The first row of Table 2 has every width. The widest comes first, as its curve is the highest. */
static void add_widths(figure *f, const cli_cell *row, source from)
{
    const cli_cell *end = row, *last = f->cells->at + f->cells->count;
    while (end < last && end->table == CLI_BATCH && end->patterns == row->patterns)
        end++;
    for (unsigned color = 1; end-- > row; color++) {
        char name[32];
        snprintf(name, sizeof name, "width %zu", end->layers.at[0]);
        add_curve(f, end->layers.at[0], from, color, from == PAPER ? NULL : name);
    }
}

static const cli_cell *first_of(const cli_cells *cells, int table)
{
    for (size_t i = 0; i < cells->count; i++)
        if (cells->at[i].table == table)
            return &cells->at[i];
    return NULL;
}

arch_status cli_tables_draw(const cli_cells *cells, const cli_method *method, const char *path)
{
    figure *f = arch_alloc(NULL, 1, sizeof *f);
    if (!f)
        return ARCH_ENOMEM;
    f->cells = cells;

    const cli_cell *row = first_of(cells, CLI_BATCH);
    if (row) {
        start_plot(f, "Batch training: the paper (dots) and the model (lines)", "patterns");
        add_widths(f, row, MODEL);
        add_widths(f, row, PAPER);
    }
    if (row && method->measures) {
        start_plot(f, "Batch training, measured: the spread layout", "patterns");
        add_widths(f, row, SPREAD);
        start_plot(f, "Batch training, measured: the fastest layout", "patterns");
        add_widths(f, row, FASTEST);
    }
    if (first_of(cells, CLI_ONLINE)) {
        start_plot(f, "On-line training", "width");
        if (method->measures) {
            add_curve(f, 0, FASTEST, 3, "measured, fastest");
            add_curve(f, 0, SPREAD, 2, "measured, spread");
        }
        add_curve(f, 0, MODEL, 1, "model");
        add_curve(f, 0, PAPER, 1, "paper");
    }
    arch_status status = nn_plot_save(f->plots, f->plot_count, path);
    arch_free(f);
    return status;
}
