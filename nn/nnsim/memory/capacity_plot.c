/* The plots of nnsim memory capacity. */
#include "nn/nnsim/memory/memory_impl.h"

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
    cli_phrase names[CLI_MAX_CASES], sweep_names[CLI_MAX_CASES];
    nn_series loads[2 * CLI_MAX_CASES], noises[CLI_MAX_CASES], sweeps[CLI_MAX_CASES];
    double x[CLI_MAX_CASES], y[CLI_MAX_CASES];
} drawing;

static void draw_case(const cli_case *found, size_t i, drawing *art)
{
    const nn_memory_design *design = cli_case_design(found);
    cli_phrase_add(&art->names[i], "m=%zu", design->bits);
    if (design->kind == NN_SDM)
        cli_phrase_add(&art->names[i], " p=%zu r=%zu", design->locations, design->radius);
    const char *name = art->names[i].text;
    size_t count = found->first.info.stored;
    unsigned color = (unsigned)i + 1;
    art->loads[2 * i] = (nn_series){name, count, .y = found->first.exact, .color = color};
    art->loads[2 * i + 1] =
        (nn_series){NULL, count, .y = found->first.close, .line = NN_LINE_DASHED, .color = color};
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

/* The later parameters run faster through the cases, and each combination of them gets a line. */
static nn_plot draw_sweep(const cli_study *study, int which, drawing *art)
{
    static const char *const labels[] = {"bits", "locations", "radius"};
    size_t lines = 1;
    while (parameter(&study->cases[lines], which) == parameter(study->cases, which))
        lines++;
    double *x = art->x, *y = art->y;
    for (size_t line = 0; line < lines; line++) {
        size_t count = 0;
        for (size_t i = line; i < study->count; i += lines)
            insert_point(x, y, count++, parameter(&study->cases[i], which), study->cases[i].mean);
        cli_phrase *name = &art->sweep_names[line];
        name_line(study, which, line, lines, name);
        art->sweeps[line] =
            (nn_series){*name->text ? name->text : NULL, count, x, y, .marker = NN_MARKER_CIRCLE};
        x += count;
        y += count;
    }
    return (nn_plot){"Capacity",
                     {.label = labels[which]},
                     {.label = "patterns"},
                     .series = art->sweeps,
                     .series_count = lines};
}

arch_status cli_study_plot(const cli_study *study, const char *path)
{
    drawing *art = arch_alloc(NULL, 1, sizeof *art);
    if (!art)
        return ARCH_ENOMEM;
    for (size_t i = 0; i < study->count; i++)
        draw_case(&study->cases[i], i, art);

    nn_axis recalled = {"share recalled", .min = 0, .max = 1};
    nn_plot plots[3];
    size_t count = 0;
    plots[count++] = (nn_plot){"Recalled exactly, and (dashed) to within 1%",
                               {.label = "patterns stored"},
                               recalled,
                               .series = art->loads,
                               .series_count = 2 * study->count};
    if (varied_parameter(study) < PARAMETERS)
        plots[count++] = draw_sweep(study, varied_parameter(study), art);
    if (study->cases->load)
        plots[count++] = (nn_plot){"Recalled exactly from noisy cues",
                                   {.label = "share of bits flipped"},
                                   recalled,
                                   .series = art->noises,
                                   .series_count = study->count};
    arch_status status = nn_plot_save(plots, count, path);
    arch_free(art);
    return status;
}
