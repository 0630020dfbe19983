/* Graphs 1 to 5 of the paper: lines for our times, and dots for the paper's where it has any. */
#include "nn/archbench/archbench_impl.h"

#include <math.h>
#include <string.h>

enum { MOST_PLOTS = MOST_DIMENSION, MOST_SERIES = 2 * MOST_METHODS * MOST_DIMENSION };
enum { KNEE_BYTES = 512 }; /* the first graph shows the step after the short messages */

typedef struct {
    const bench_job *job;
    nn_plot plots[MOST_PLOTS];
    char titles[MOST_PLOTS][128];
    nn_series series[MOST_SERIES];
    struct curve {
        char name[32];
        double x[MOST_LENGTHS], y[MOST_LENGTHS];
    } curves[MOST_SERIES];
    size_t plot_count, series_count;
} figure;

static void start_plot(figure *f, const char *subject, const char *x)
{
    const char *machine = f->job->modelled_on;
    char *title = f->titles[f->plot_count];
    snprintf(title, sizeof *f->titles, "%s, %s%s%s", subject,
             *machine ? "modelled on " : "measured", machine,
             strcmp(machine, "ipsc2") == 0 ? " (dots: the paper)" : "");
    f->plots[f->plot_count++] = (nn_plot){.title = title,
                                          .x.label = x,
                                          .y.label = "milliseconds",
                                          .series = &f->series[f->series_count]};
}

/* Adds an empty curve to the last plot. The paper's has the colour of ours, and no name. */
static void start_curve(figure *f, const char *name, unsigned color)
{
    struct curve *curve = &f->curves[f->series_count];
    snprintf(curve->name, sizeof curve->name, "%s", name ? name : "");
    f->series[f->series_count++] = (nn_series){.name = name ? curve->name : NULL,
                                               .x = curve->x,
                                               .y = curve->y,
                                               .line = name ? NN_LINE_SOLID : NN_LINE_NONE,
                                               .marker = name ? NN_MARKER_NONE : NN_MARKER_CIRCLE,
                                               .color = color};
    f->plots[f->plot_count - 1].series_count++;
}

static void add_point(figure *f, double x, double seconds)
{
    struct curve *curve = &f->curves[f->series_count - 1];
    size_t at = f->series[f->series_count - 1].count++;
    curve->x[at] = x;
    curve->y[at] = seconds > 0 ? 1e3 * seconds : NAN;
}

static double seconds_of(const bench_job *job, bool papers, int dimension, int method, int i)
{
    return papers ? bench_comparable_seconds(job, dimension, method, i)
                  : job->seconds[dimension][method][i];
}

static void add_times(figure *f, const char *name, unsigned color, bench_case longest)
{
    const bench_job *job = f->job;
    for (int papers = 0; papers < 2; papers++) {
        start_curve(f, papers ? NULL : name, color);
        for (int i = 0; i < job->length_count; i++)
            if (job->lengths[i] <= longest.bytes)
                add_point(f, (double)job->lengths[i],
                          seconds_of(job, papers, longest.dimension, longest.method, i));
    }
}

static void add_echoes(figure *f, const char *subject, size_t longest)
{
    start_plot(f, subject, "bytes");
    for (int hops = f->job->first_dimension; hops <= f->job->last_dimension; hops++) {
        char name[32];
        snprintf(name, sizeof name, "%d hop%s", hops, hops > 1 ? "s" : "");
        add_times(f, name, (unsigned)hops, (bench_case){hops, 0, longest});
    }
}

static void add_start_up_times(figure *f)
{
    const bench_job *job = f->job;
    start_plot(f, "Start-up time", "hops");
    for (int papers = 0; papers < 2; papers++) {
        start_curve(f, papers ? NULL : "beta", 1);
        for (int hops = job->first_dimension; hops <= job->last_dimension; hops++) {
            double seconds[MOST_LENGTHS];
            for (int i = 0; i < job->length_count; i++)
                seconds[i] = seconds_of(job, papers, hops, 0, i);
            add_point(f, hops, bench_fit_line(job, seconds).beta);
        }
    }
}

/* The largest comes first, as that is the one which the paper draws. */
static void add_cubes(figure *f)
{
    const bench_job *job = f->job;
    for (int d = job->last_dimension; d >= job->first_dimension; d--) {
        char subject[64];
        snprintf(subject, sizeof subject, "%s, %d-cube", job->test->title, d);
        start_plot(f, subject, "bytes");
        for (int method = 0; job->test->methods[method]; method++)
            add_times(f, job->test->methods[method], (unsigned)method + 1,
                      (bench_case){d, method, SIZE_MAX});
    }
}

arch_status bench_draw(const bench_job *job)
{
    figure *f = arch_alloc(NULL, 1, sizeof *f);
    if (!f)
        return ARCH_ENOMEM;
    f->job = job;
    if (job->test == &bench_echo) {
        add_echoes(f, "Echo of short messages", KNEE_BYTES);
        add_echoes(f, "Echo", SIZE_MAX);
        add_start_up_times(f);
    } else {
        add_cubes(f);
    }
    arch_status status = nn_plot_save(f->plots, f->plot_count, job->plot);
    arch_free(f);
    return status;
}
