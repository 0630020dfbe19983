/* Mak and Egecioglu's experiments. As text each has a table of its own. As CSV they share one, with
 * a row for each score. */
#include "code.h"
#include "trial.h"

#include <math.h>

enum { CUBES = 6, MAX_CURVES = 16, MAX_POINTS = 12, MAX_PLOTS = 3 };

typedef struct {
    const study *s;
    const char *experiment;
    nn_table *text, *csv;

    nn_plot plots[MAX_PLOTS];
    nn_series series[MAX_CURVES];
    struct {
        char name[48];
        double x[MAX_POINTS], y[MAX_POINTS];
    } curves[MAX_CURVES];
    size_t plot_count, curve_count;
} report;

/* The paper's figures; 0 where it has none. */
typedef struct {
    double percent, minutes; /* the second for an epoch */
} published;

/* ---- Settings ---- */

/* The paper's setting, as far as the flags leave it. */
static setting adjusted(const study *s, nn_train_options training, int nodes)
{
    training.rate = s->rate > 0 ? s->rate : training.rate > 0 ? training.rate : 1;
    training.epochs = s->epochs ? s->epochs : training.epochs ? training.epochs : PAPERS_EPOCHS;
    return (setting){training, nodes, s->hidden ? s->hidden : PAPERS_HIDDEN};
}

static double if_comparable(const study *s, double figure)
{
    return figure > 0 && s->rate == 0 && !s->epochs && !s->hidden ? figure : NAN;
}

typedef struct {
    char text[32];
} name;

static name name_of(const nn_train_options *training)
{
    name n;
    int length = snprintf(n.text, sizeof n.text, "%s%s", nn_scheme_names[training->scheme],
                          training->combine == NN_COMBINE_MEAN ? " mean" : "");
    if (training->pipelining)
        snprintf(n.text + length, sizeof n.text - (size_t)length, " pf=%zu", training->pipelining);
    return n;
}

/* ---- Output ---- */

static void add_record(const report *r, const setting *way, score got, double minutes,
                       published paper)
{
    const nn_train_options *training = &way->training;
    nn_table_add_text(r->csv, r->experiment);
    nn_table_add_text(r->csv, nn_scheme_names[training->scheme]);
    nn_table_add_text(r->csv, training->combine == NN_COMBINE_MEAN ? "mean" : "sum");
    const double numbers[] = {training->pipelining ? (double)training->pipelining : NAN,
                              way->nodes,
                              (double)way->hidden,
                              training->rate,
                              (double)got.epochs,
                              got.median,
                              got.least,
                              got.most,
                              if_comparable(r->s, paper.percent),
                              minutes,
                              if_comparable(r->s, paper.minutes)};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        nn_table_add_number(r->csv, numbers[i], -6);
}

static void start_plot(report *r, const char *title, const char *x)
{
    r->plots[r->plot_count++] = (nn_plot){title,
                                          {.label = x},
                                          {"patterns right, %", .max = 100},
                                          .series = &r->series[r->curve_count]};
}

static void start_curve(report *r, const char *label, size_t epochs)
{
    size_t c = r->curve_count++;
    snprintf(r->curves[c].name, sizeof r->curves[c].name, epochs ? "%s, %zu epochs" : "%s", label,
             epochs);
    r->series[c] = (nn_series){r->curves[c].name, 0, r->curves[c].x, r->curves[c].y,
                               .marker = NN_MARKER_CIRCLE};
    r->plots[r->plot_count - 1].series_count++;
}

static void add_point(report *r, double x, double y)
{
    size_t c = r->curve_count - 1, at = r->series[c].count++;
    r->curves[c].x[at] = x;
    r->curves[c].y[at] = y;
}

/* ---- Table 9 ---- */

static arch_status add_table_9_row(report *r, setting way, published paper)
{
    score got;
    double minutes;
    arch_status status = trial_score(r->s, &way, 1, &got);
    if (status != ARCH_OK || (status = trial_time(r->s, &way, &minutes)))
        return status;
    add_record(r, &way, got, minutes, paper);
    nn_table_add_text(r->text, name_of(&way.training).text);
    nn_table_add_number(r->text, way.nodes, 0);
    nn_table_add_number(r->text, way.training.rate, -2);
    nn_table_add_number(r->text, got.median, 1);
    nn_table_add_number(r->text, got.least, 1);
    nn_table_add_number(r->text, got.most, 1);
    nn_table_add_number(r->text, if_comparable(r->s, paper.percent), 1);
    nn_table_add_number(r->text, minutes, 2);
    nn_table_add_number(r->text, if_comparable(r->s, paper.minutes), 2);
    return ARCH_OK;
}

static arch_status fill_table_9(report *r)
{
    static const struct {
        nn_scheme_kind scheme;
        int nodes;
        size_t pipelining;
        double rate;
        published paper;
    } rows[] = {
        {NN_PSBP, 1, 0, 1, {91.4, 5.39}}, {NN_PABP, 1, 0, 1, {91.4, 5.39}},
        {NN_PPBP, 2, 1, 1, {52.9, 5.38}}, {NN_PPBP, 2, 2, 0.9, {62.0, 5.54}},
        {NN_PPBP, 2, 3, 1, {70.2, 5.41}}, {NN_PPBP, 2, 4, 1, {74.6, 5.40}},
        {NN_PPBP, 2, 5, 1, {79.7, 5.41}}, {NN_PPBP, 2, 6, 1, {88.8, 5.42}},
        {NN_PPBP, 2, 7, 1, {86.7, 5.42}}, {NN_PSSD, 1, 0, 1, {0, 0}},
        {NN_PPSD, 2, 6, 1, {0, 0}},       {NN_PASD, 4, 0, 1, {0, 0}},
    };
    arch_status status = ARCH_OK;
    for (size_t i = 0; i < sizeof rows / sizeof *rows && status == ARCH_OK; i++) {
        nn_train_options training = {
            .scheme = rows[i].scheme, .pipelining = rows[i].pipelining, .rate = rows[i].rate};
        if (!r->s->scheme || r->s->scheme == (int)training.scheme)
            status = add_table_9_row(r, adjusted(r->s, training, rows[i].nodes), rows[i].paper);
    }
    return status;
}

/* ---- Graph 6 ---- */

/* The points of the graph that the paper gives in words or in Table 9. */
static const struct {
    nn_scheme_kind scheme;
    size_t pipelining, epochs;
    int cube;
    double percent;
} known_points[] = {{NN_PSBP, 0, 30, 0, 91.4},
                    {NN_PABP, 0, 30, 0, 91.4},
                    {NN_PPBP, 6, 30, 1, 88.8},
                    {NN_PABP, 0, 90, 5, 60}};
enum { KNOWN_POINTS = sizeof known_points / sizeof *known_points };

static published on_cube(const nn_train_options *training, int cube)
{
    for (size_t i = 0; i < KNOWN_POINTS; i++)
        if (known_points[i].scheme == training->scheme && known_points[i].cube == cube &&
            known_points[i].pipelining == training->pipelining &&
            known_points[i].epochs == training->epochs)
            return (published){.percent = known_points[i].percent};
    return (published){0};
}

static void add_known_points(report *r)
{
    start_curve(r, "the paper", 0);
    r->series[r->curve_count - 1].line = NN_LINE_NONE;
    r->series[r->curve_count - 1].marker = NN_MARKER_DIAMOND;
    for (size_t i = 0; i < KNOWN_POINTS; i++)
        add_point(r, known_points[i].cube, if_comparable(r->s, known_points[i].percent));
}

static arch_status add_cubes_row(report *r, nn_train_options training)
{
    setting way = adjusted(r->s, training, 0);
    nn_table_add_text(r->text, name_of(&training).text);
    nn_table_add_number(r->text, (double)way.training.epochs, 0);
    start_curve(r, name_of(&training).text, way.training.epochs);
    for (int cube = 0; cube < CUBES; cube++) {
        score got = {.median = NAN};
        way.nodes = 1 << cube;
        if (cube > 0 || !training.pipelining) {
            arch_status status = trial_score(r->s, &way, 1, &got);
            if (status != ARCH_OK)
                return status;
            add_record(r, &way, got, NAN, on_cube(&way.training, cube));
        }
        nn_table_add_number(r->text, got.median, 1);
        add_point(r, cube, got.median);
    }
    return ARCH_OK;
}

static arch_status fill_cubes(report *r)
{
    static const nn_train_options rows[] = {
        {.scheme = NN_PSBP},
        {.scheme = NN_PSBP, .combine = NN_COMBINE_MEAN},
        {.scheme = NN_PPBP, .pipelining = 6},
        {.scheme = NN_PPBP, .pipelining = 13},
        {.scheme = NN_PABP},
        {.scheme = NN_PABP, .epochs = (size_t)3 * PAPERS_EPOCHS}, /* unless the flags set them */
    };
    const study *s = r->s;
    start_plot(r, "Graph 6: the effect of cube size", "dimension");
    if (s->scheme) {
        size_t factor = !is_pipelined(s->scheme) ? 0 : s->pipelining ? s->pipelining : 6;
        return add_cubes_row(r, (nn_train_options){.scheme = s->scheme, .pipelining = factor});
    }
    arch_status status = ARCH_OK;
    for (size_t i = 0; i < sizeof rows / sizeof *rows - (s->epochs > 0) && status == ARCH_OK; i++)
        status = add_cubes_row(r, rows[i]);
    add_known_points(r);
    return status;
}

/* ---- The saturation of pipelining, on the 1-cube and the 2-cube ---- */

static setting pipelined(const study *s, size_t factor, size_t epochs, int cube)
{
    nn_train_options training = {
        .scheme = s->scheme ? s->scheme : NN_PPBP, .pipelining = factor, .epochs = epochs};
    return adjusted(s, training, 1 << cube);
}

static void add_saturation_row(report *r, const setting *way, score got)
{
    add_record(r, way, got, NAN, (published){0});
    nn_table_add_text(r->text, name_of(&way->training).text);
    nn_table_add_number(r->text, way->nodes, 0);
    nn_table_add_number(r->text, (double)got.epochs, 0);
    nn_table_add_number(r->text, got.median, 1);
    nn_table_add_number(r->text, got.least, 1);
    nn_table_add_number(r->text, got.most, 1);
}

static arch_status fill_factors(report *r)
{
    static const size_t factors[] = {1, 2, 4, 6, 9, 13, 17, 22, 30};
    start_plot(r, "Pipelining, by the factor", "pipelining factor");
    for (int cube = 1; cube <= 2; cube++) {
        start_curve(r, cube == 1 ? "1-cube" : "2-cube", 0);
        for (size_t i = 0; i < sizeof factors / sizeof *factors; i++) {
            setting way = pipelined(r->s, factors[i], PAPERS_EPOCHS, cube);
            score got;
            arch_status status = trial_score(r->s, &way, 1, &got);
            if (status != ARCH_OK)
                return status;
            add_saturation_row(r, &way, got);
            add_point(r, (double)factors[i], got.median);
        }
    }
    return ARCH_OK;
}

static arch_status add_long_training(report *r, size_t factor, int cube)
{
    setting way = pipelined(r->s, factor, (size_t)3 * PAPERS_EPOCHS, cube);
    size_t stages = way.training.epochs < MAX_STAGES ? way.training.epochs : MAX_STAGES;
    score scores[MAX_STAGES];
    arch_status status = trial_score(r->s, &way, stages, scores);
    char label[48];
    snprintf(label, sizeof label, "pf=%zu, %d-cube", factor, cube);
    start_curve(r, label, 0);
    for (size_t i = 0; i < stages && status == ARCH_OK; i++) {
        add_saturation_row(r, &way, scores[i]);
        add_point(r, (double)scores[i].epochs, scores[i].median);
    }
    return status;
}

static arch_status fill_long_trainings(report *r)
{
    size_t given = r->s->pipelining;
    start_plot(r, "Pipelining, by the epochs", "epochs");
    arch_status status = ARCH_OK;
    for (int cube = 1; cube <= 2 && status == ARCH_OK; cube++)
        if ((status = add_long_training(r, given ? given : 6, cube)) == ARCH_OK && !given)
            status = add_long_training(r, 13, cube);
    return status;
}

/* ---- All of them ---- */

static arch_status conduct(report *r, const char *experiment, const char *title,
                           const char *headings, arch_status (*fill)(report *))
{
    bool as_text = !r->s->csv;
    if (as_text)
        printf("\n%s\n\n", title);
    r->experiment = experiment;
    arch_status status = nn_table_create_headed(headings, &r->text);
    if (status == ARCH_OK && (status = fill(r)) == ARCH_OK && as_text)
        status = nn_table_write(r->text, stdout, NN_TABLE_TEXT);
    nn_table_destroy(r->text);
    return status;
}

static arch_status conduct_all(report *r)
{
    static const char by_setting[] = "scheme|nodes|epochs|median %|least|most";
    const study *s = r->s;
    arch_status status = ARCH_OK;
    if (s->table)
        status = conduct(
            r, "table", "Table 9. Minutes are for an epoch; ours are modelled for the iPSC/2.",
            "scheme|nodes|rate|median %|least|most|paper %|modelled min|paper min", fill_table_9);
    if (s->cubes && status == ARCH_OK)
        status = conduct(
            r, "cubes",
            "Graph 6, the effect of cube size: the median percentage. The paper has 91.4 on\n"
            "one node and 88.8 for ppbp pf=6 on two; after 90 epochs of pabp, over 90 on a\n"
            "2-cube and about 60 on a 5-cube.",
            "scheme|epochs|0-cube|1-cube|2-cube|3-cube|4-cube|5-cube", fill_cubes);
    if (s->saturation && status == ARCH_OK)
        status =
            conduct(r, "factors", "Pipelining by the factor. The paper's improves up to about 13.",
                    by_setting, fill_factors);
    if (s->saturation && status == ARCH_OK)
        status = conduct(r, "epochs",
                         "Pipelining by the epochs. The paper's levels off below 90%,\n"
                         "after about 50 with pf=6 and 40 with pf=13.",
                         by_setting, fill_long_trainings);
    return status;
}

arch_status show_hypercube(const study *s)
{
    report r = {.s = s};
    setting usual = adjusted(s, (nn_train_options){0}, 1);
    if (!s->csv)
        printf("Percentages are of patterns with all %d outputs within %g, over %zu seeds.\n"
               "Unless a table says otherwise, there are %zu hidden units and %zu epochs at\nrate "
               "%g.\n",
               OUTPUTS, TOLERANCE, s->seeds, usual.hidden, usual.training.epochs,
               usual.training.rate);
    arch_status status =
        nn_table_create_headed("experiment|scheme|combine|pipelining|nodes|hidden|rate|epochs|"
                               "median_percent|least_percent|"
                               "most_percent|paper_percent|modelled_minutes|paper_minutes",
                               &r.csv);
    if (status == ARCH_OK)
        status = conduct_all(&r);
    if (status == ARCH_OK && s->csv)
        status = nn_table_write(r.csv, stdout, NN_TABLE_CSV);
    if (status == ARCH_OK && s->plot)
        status = nn_plot_save(r.plots, r.plot_count, s->plot);
    nn_table_destroy(r.csv);
    return status;
}
