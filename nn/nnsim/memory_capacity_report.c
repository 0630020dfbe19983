/* The tables, the JSON and the plots of nnsim memory capacity. */
#include "nn/nnsim/memory_capacity_impl.h"
#include "nn/report/plot.h"
#include "nn/report/table.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const nn_memory_design *design_of(const cli_case *found)
{
    return &found->first.info.design;
}

/* Of the failed recalls; NaN if there were none. */
static double share(const cli_case *found, size_t count)
{
    return found->first.failures ? (double)count / (double)found->first.failures : NAN;
}

static double wrong_share(const cli_case *found)
{
    return share(found, found->first.wrong_bits) / (double)design_of(found)->bits;
}

/* ---- JSON ---- */

static json_t *failures_json(const cli_case *found)
{
    static const char *const keys[] = {"fixed_point", "cycle", "unsettled"};
    json_t *object = json_object();
    cli_json_set(&object, "count", cli_json_size(found->first.failures));
    for (int ending = 0; ending < NN_RECALL_READ; ending++)
        cli_json_set(&object, keys[ending], cli_json_size(found->first.endings[ending]));
    cli_json_set(&object, "far", cli_json_size(found->first.far));
    cli_json_set(&object, "wrong_bits", cli_json_number(wrong_share(found)));
    return object;
}

static json_t *case_json(const cli_case *found, size_t seeds)
{
    const nn_capacity *first = &found->first;
    json_t *object = cli_memory_json(&first->info);
    cli_json_set(&object, "capacity", cli_json_size(first->capacity));
    cli_json_set(&object, "reached", json_boolean(found->reached));
    cli_json_set(&object, "capacities", cli_json_sizes(found->capacities, seeds));
    cli_json_set(&object, "mean", cli_json_number(found->mean));
    cli_json_set(&object, "deviation", cli_json_number(found->deviation));
    cli_json_set(&object, "failures", failures_json(found));
    cli_json_set(&object, "exact", cli_json_numbers(first->exact, first->info.stored));
    cli_json_set(&object, "close", cli_json_numbers(first->close, first->info.stored));
    if (found->load) {
        cli_json_set(&object, "load", cli_json_size(found->load));
        cli_json_set(&object, "noise", cli_json_numbers(cli_noise_levels, CLI_NOISE_LEVELS));
        cli_json_set(&object, "restored", cli_json_numbers(found->restored, CLI_NOISE_LEVELS));
    }
    return object;
}

static arch_status print_json(const cli_study *study)
{
    json_t *cases = json_array();
    for (size_t i = 0; i < study->count; i++)
        cli_json_append(&cases, case_json(&study->cases[i], study->seeds));
    json_t *object = study->count == 1 ? case_json(study->cases, study->seeds) : json_object();
    cli_json_set(&object, "cases", cases);
    return cli_json_print(object);
}

/* ---- Tables ---- */

static arch_status print_table(nn_table *table, FILE *out)
{
    arch_status status = nn_table_write(table, out, NN_TABLE_TEXT);
    nn_table_destroy(table);
    return status;
}

static void add_design(nn_table *table, const cli_case *found)
{
    const nn_memory_design *design = design_of(found);
    nn_table_add_number(table, (double)design->bits, 0);
    if (design->kind == NN_SDM) {
        nn_table_add_number(table, (double)design->locations, 0);
        nn_table_add_number(table, (double)design->radius, 0);
    }
}

static const char *design_headings(const cli_study *study)
{
    return design_of(study->cases)->kind == NN_SDM ? "bits|locations|radius" : "bits";
}

static arch_status print_capacities(const cli_study *study, FILE *out)
{
    bool sdm = design_of(study->cases)->kind == NN_SDM;
    char headings[160];
    snprintf(headings, sizeof headings, "%s%s|capacity%s|fixed|cycle|neither|far|wrong",
             design_headings(study), sdm ? "|selected" : "",
             study->seeds > 1 ? "|mean|deviation" : "");
    nn_table *table;
    arch_status status = nn_table_create_headed(headings, &table);
    if (status != ARCH_OK)
        return status;
    for (const cli_case *found = study->cases; found < study->cases + study->count; found++) {
        add_design(table, found);
        if (sdm)
            nn_table_add_number(table, found->first.info.selection, 1);
        nn_table_add_number(table, (double)found->first.capacity, 0);
        if (study->seeds > 1) {
            nn_table_add_number(table, found->mean, 1);
            nn_table_add_number(table, found->deviation, 1);
        }
        for (int ending = 0; ending < NN_RECALL_READ; ending++)
            nn_table_add_number(table, 100 * share(found, found->first.endings[ending]), 1);
        nn_table_add_number(table, 100 * share(found, found->first.far), 1);
        nn_table_add_number(table, 100 * wrong_share(found), 1);
    }
    status = print_table(table, out);
    fputs(
        "\nThe last five are percentages of the failed recalls at the end: how they ended, those\n"
        "with over 1% of their bits wrong, and their wrong bits.\n",
        out);
    return status;
}

static arch_status print_noise(const cli_study *study, FILE *out)
{
    char headings[256];
    int used = snprintf(headings, sizeof headings, "%s|stored", design_headings(study));
    for (size_t level = 0; level < CLI_NOISE_LEVELS; level++)
        used += snprintf(headings + used, sizeof headings - (size_t)used, "|%g%%",
                         100 * cli_noise_levels[level]);
    nn_table *table;
    arch_status status = nn_table_create_headed(headings, &table);
    if (status != ARCH_OK)
        return status;
    for (const cli_case *found = study->cases; found < study->cases + study->count; found++) {
        add_design(table, found);
        nn_table_add_number(table, (double)found->load, 0);
        for (size_t level = 0; level < CLI_NOISE_LEVELS; level++)
            nn_table_add_number(table, 100 * found->restored[level], 0);
    }
    fputs("\nThe percentage restored exactly, by the bits flipped in the cue:\n\n", out);
    return print_table(table, out);
}

arch_status cli_study_print(const cli_study *study, FILE *out)
{
    for (const cli_case *found = study->cases; found < study->cases + study->count; found++) {
        char text[sizeof(cli_phrase) + 96];
        snprintf(text, sizeof text,
                 "warning: %s: recall never fell below half, so the capacity is a lower bound\n",
                 cli_memory_phrase(design_of(found)).text);
        if (!found->reached)
            cli_remarks(text);
    }
    if (cli_json)
        return print_json(study);
    arch_status status = print_capacities(study, out);
    return status == ARCH_OK && study->cases->load ? print_noise(study, out) : status;
}

/* ---- Plots ---- */

enum { BY_BITS, BY_LOCATIONS, BY_RADIUS, PARAMETERS };

static double parameter(const cli_case *found, int which)
{
    const nn_memory_design *design = design_of(found);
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
    char names[CLI_MAX_CASES][80], sweep_names[CLI_MAX_CASES][80];
    nn_series loads[2 * CLI_MAX_CASES], noises[CLI_MAX_CASES], sweeps[CLI_MAX_CASES];
    double x[CLI_MAX_CASES], y[CLI_MAX_CASES];
} drawing;

static void draw_case(const cli_case *found, size_t i, drawing *art)
{
    const nn_memory_design *design = design_of(found);
    char *name = art->names[i];
    if (design->kind == NN_SDM)
        snprintf(name, sizeof *art->names, "m=%zu p=%zu r=%zu", design->bits, design->locations,
                 design->radius);
    else
        snprintf(name, sizeof *art->names, "m=%zu", design->bits);
    size_t count = found->first.info.stored;
    unsigned color = (unsigned)i + 1;
    art->loads[2 * i] = (nn_series){name, count, .y = found->first.exact, .color = color};
    art->loads[2 * i + 1] =
        (nn_series){NULL, count, .y = found->first.close, .line = NN_LINE_DASHED, .color = color};
    art->noises[i] = (nn_series){name, CLI_NOISE_LEVELS, cli_noise_levels, found->restored,
                                 .marker = NN_MARKER_CIRCLE};
}

/* Names a line, which joins every stride-th case, by the later parameters that it keeps fixed. */
static void name_line(const cli_study *study, int which, size_t line, size_t stride, drawing *art)
{
    char *name = art->sweep_names[line];
    for (int other = which + 1; other < PARAMETERS; other++) {
        double value = parameter(&study->cases[line], other);
        bool fixed = value > 0;
        for (size_t i = line; i < study->count; i += stride)
            fixed &= parameter(&study->cases[i], other) == value;
        size_t used = strlen(name);
        if (fixed)
            snprintf(name + used, sizeof *art->sweep_names - used, "%s%c=%.0f", used ? " " : "",
                     "mpr"[other], value);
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
        name_line(study, which, line, lines, art);
        const char *name = *art->sweep_names[line] ? art->sweep_names[line] : NULL;
        art->sweeps[line] = (nn_series){name, count, x, y, .marker = NN_MARKER_CIRCLE};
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
