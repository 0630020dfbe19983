/* The plots of nnsim memory capacity. */
#include "nn/nnsim/memory/memory_impl.h"

#include <inttypes.h>

enum { BY_BITS, BY_LOCATIONS, BY_RADIUS, PARAMETERS };

static double parameter(const cli_case *found, int which)
{
    const nn_memory_design *design = cli_case_design(found);
    size_t values[] = {design->bits, design->locations, design->radius};
    return (double)values[which];
}

/* The first parameter that varies; those after it may follow from it. */
static int varied_parameter(const cli_study *study)
{
    for (int which = 0; which < PARAMETERS; which++)
        for (size_t i = 1; i < study->count; i++)
            if (parameter(&study->cases[i], which) != parameter(study->cases, which))
                return which;
    return PARAMETERS;
}

typedef struct {
    cli_phrase names[CLI_MAX_CASES], sweep_names[CLI_MAX_CASES], titles[4];
    nn_series loads[2 * CLI_MAX_CASES], beginnings[CLI_MAX_CASES], noises[CLI_MAX_CASES];
    nn_series sweeps[CLI_MAX_CASES];
    double x[CLI_MAX_CASES], y[CLI_MAX_CASES];
    size_t sweep_count, points;
    nn_plot plots[4];
    size_t plot_count;
} drawing;

static const char *const kind_names[] = {[NN_HOPFIELD] = "Hopfield", [NN_SDM] = "SDM"};

/* The beginning of a curve is where it is still above one half. */
static void draw_case(const cli_case *found, size_t i, drawing *art)
{
    const nn_memory_design *design = cli_case_design(found);
    cli_phrase_add(&art->names[i], "%s m=%zu", kind_names[design->kind], design->bits);
    if (design->kind == NN_SDM)
        cli_phrase_add(&art->names[i], " p=%zu r=%zu", design->locations, design->radius);
    const char *name = art->names[i].text;
    unsigned color = (unsigned)i + 1;
    art->loads[2 * i] =
        (nn_series){name, found->points, found->loads, found->exact, .color = color};
    art->loads[2 * i + 1] = (nn_series){NULL,         found->points,          found->loads,
                                        found->close, .line = NN_LINE_DASHED, .color = color};
    art->beginnings[i] = art->loads[2 * i];
    while (art->beginnings[i].count && found->exact[art->beginnings[i].count - 1] < 0.5)
        art->beginnings[i].count--;
    art->noises[i] = (nn_series){name, CLI_NOISE_LEVELS, cli_noise_levels, found->restored,
                                 .marker = NN_MARKER_CIRCLE};
}

/* Names a line, which joins every stride-th case, by the later parameters that it keeps fixed. */
static void name_line(const cli_study *study, int which, size_t line, size_t stride,
                      cli_phrase *name)
{
    for (int other = which + 1; other < PARAMETERS; other++) {
        double value = parameter(&study->cases[line], other);
        bool fixed = value > 0;
        for (size_t i = line; i < study->count; i += stride)
            fixed &= parameter(&study->cases[i], other) == value;
        if (fixed)
            cli_phrase_add(name, "%s%c=%.0f", *name->text ? " " : "", "mpr"[other], value);
    }
}

/* Adds a point to a line of count points, in order of x. */
static void insert_point(double *x, double *y, size_t count, double new_x, double new_y)
{
    for (; count > 0 && x[count - 1] > new_x; count--) {
        x[count] = x[count - 1];
        y[count] = y[count - 1];
    }
    x[count] = new_x;
    y[count] = new_y;
}

/* Takes cases of one kind. The later parameters run faster through them, and each combination of
 * those gets a line. */
static void draw_sweep(const cli_study *study, int which, bool names_kind, drawing *art)
{
    if (study->count == 0 || varied_parameter(study) != which)
        return;
    size_t lines = 1;
    while (parameter(&study->cases[lines], which) == parameter(study->cases, which))
        lines++;
    for (size_t line = 0; line < lines; line++) {
        double *x = &art->x[art->points], *y = &art->y[art->points];
        size_t count = 0;
        for (size_t i = line; i < study->count; i += lines)
            insert_point(x, y, count++, parameter(&study->cases[i], which), study->cases[i].mean);
        art->points += count;
        cli_phrase *name = &art->sweep_names[art->sweep_count];
        if (names_kind)
            cli_phrase_add(name, "%s", kind_names[cli_case_design(study->cases)->kind]);
        name_line(study, which, line, lines, name);
        art->sweeps[art->sweep_count++] =
            (nn_series){*name->text ? name->text : NULL, count, x, y, .marker = NN_MARKER_CIRCLE};
    }
}

/* Returns the parameter that the capacity is drawn against. */
static int draw_sweeps(const cli_study *study, drawing *art)
{
    cli_study hopfields = {study->cases, .count = 0};
    while (hopfields.count < study->count &&
           cli_case_design(&study->cases[hopfields.count])->kind == NN_HOPFIELD)
        hopfields.count++;
    cli_study sdms = {study->cases + hopfields.count, .count = study->count - hopfields.count};
    int which = varied_parameter(sdms.count ? &sdms : &hopfields);
    if (which < PARAMETERS) {
        draw_sweep(&hopfields, which, sdms.count > 0, art);
        draw_sweep(&sdms, which, hopfields.count > 0, art);
    }
    return which;
}

/* Every panel has the same seeds, and says so. */
static void add_plot(const cli_study *study, nn_plot plot, drawing *art)
{
    cli_phrase *title = &art->titles[art->plot_count];
    if (study->seeds > 1)
        cli_phrase_add(title, "%s; mean of %zu seeds", plot.title, study->seeds);
    else
        cli_phrase_add(title, "%s; seed %" PRIu64, plot.title, study->seed);
    plot.title = title->text;
    art->plots[art->plot_count++] = plot;
}

arch_status cli_study_plot(const cli_study *study, const char *path)
{
    static const char *const labels[] = {"bits", "locations", "radius"};
    drawing *art = arch_alloc(NULL, 1, sizeof *art);
    if (!art)
        return ARCH_ENOMEM;
    for (size_t i = 0; i < study->count; i++)
        draw_case(&study->cases[i], i, art);
    int which = draw_sweeps(study, art);

    nn_axis stored = {"patterns stored", .log_base = which == BY_LOCATIONS ? 2 : 0};
    nn_axis recalled = {"share recalled", .min = 0, .max = 1};
    nn_axis upper_half = {"share recalled", .min = 0.5, .max = 1};
    add_plot(study,
             (nn_plot){"Recalled exactly, and (dashed) to within 1%", stored, recalled, art->loads,
                       2 * study->count},
             art);
    if (which == BY_RADIUS)
        add_plot(study,
                 (nn_plot){"Recalled exactly, magnified", stored, upper_half, art->beginnings,
                           study->count},
                 art);
    if (which < PARAMETERS)
        add_plot(study,
                 (nn_plot){"Capacity",
                           {.label = labels[which]},
                           {.label = "patterns"},
                           art->sweeps,
                           art->sweep_count},
                 art);
    if (study->cases->load)
        add_plot(study,
                 (nn_plot){"Recalled exactly from noisy cues",
                           {.label = "share of bits flipped"},
                           recalled,
                           art->noises,
                           study->count},
                 art);
    arch_status status = nn_plot_save(art->plots, art->plot_count, path);
    arch_free(art);
    return status;
}
