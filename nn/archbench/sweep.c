/* Runs any program under a model on ever more hosts. The environment tells the program's runs what
 * to model, and their reports on stderr tell how long they took. */
#include "nn/archbench/archbench_impl.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COMPUTE, COMMUNICATION, WAITING, PARTS };
static const char *const part_names[PARTS] = {"compute", "communication", "waiting"};

/* The sums over a program's runs. */
typedef struct {
    double seconds, parts[PARTS]; /* the second are means over the nodes */
    int nodes, runs;
} timing;

typedef struct {
    const bench_job *job;
    arch_model machine;
    timing timings[MOST_LENGTHS];
} sweep;

/* ---- Running the program ---- */

/* Returns whether the line belongs to a report. */
static bool read_line(const char *line, timing *t)
{
    static const char title[] = "ARCH statistics, modelled on ";
    const char *colon = strrchr(line, ':'), *nodes = strstr(line, ", nodes ");
    if (strncmp(line, title, strlen(title)) == 0 && colon && nodes) {
        t->seconds += strtod(colon + 1, NULL);
        t->nodes = (int)strtol(nodes + strlen(", nodes "), NULL, 10);
        t->runs++;
        return true;
    }
    if (!t->runs || strncmp(line, "  ", 2) != 0)
        return false;
    for (int part = 0; part < PARTS; part++) {
        size_t length = strlen(part_names[part]);
        if (strncmp(line + 2, part_names[part], length) == 0 &&
            strncmp(line + 2 + length, " (s)", 4) == 0)
            t->parts[part] += strtod(line + 2 + length + 4, NULL) / t->nodes;
    }
    return true;
}

/* Whatever else the program says is kept, in case it fails. */
static void read_reports(FILE *in, FILE *rest, timing *t)
{
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, in) > 0;)
        if (!read_line(line, t))
            (void)fputs(line, rest);
    free(line);
}

/* Its standard output is dropped, and its standard error goes to the descriptor. */
static int start_program(char **program, int errors, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    if (!(error = posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO)) &&
        !(error =
              posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0)))
        error = posix_spawnp(child, *program, &actions, NULL, program, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static arch_status follow_program(char **program, FILE *rest, timing *t)
{
    int ends[2], ending = 0;
    pid_t child = -1;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return ARCH_FAIL(ARCH_EIO, "cannot make a pipe: %s", strerror(errno));
    FILE *in = fdopen(ends[0], "r");
    int error = in ? start_program(program, ends[1], &child) : ENOMEM;
    close(ends[1]);
    if (!error)
        read_reports(in, rest, t);
    (void)(in ? fclose(in) : close(ends[0]));
    if (error)
        return ARCH_FAIL(ARCH_EIO, "cannot start %s: %s", *program, strerror(error));
    if (waitpid(child, &ending, 0) < 0 || ending != 0)
        return ARCH_FAIL(ARCH_EFAIL, "%s failed with %s hosts", *program, getenv("ARCH_HOSTS"));
    if (!(t->seconds > 0))
        return ARCH_FAIL(ARCH_EFAIL, "%s reported no modelled time", *program);
    return ARCH_OK;
}

static arch_status time_program(char **program, size_t hosts, timing *t)
{
    char count[32], *said = NULL;
    size_t length = 0;
    snprintf(count, sizeof count, "%zu", hosts);
    FILE *rest = setenv("ARCH_HOSTS", count, true) == 0 ? open_memstream(&said, &length) : NULL;
    if (!rest)
        return ARCH_FAIL(ARCH_ENOMEM, "out of memory");
    arch_progress("modelling %zu host%s", hosts, hosts == 1 ? "" : "s");
    arch_status status = follow_program(program, rest, t);
    if (fclose(rest) == 0 && status != ARCH_OK) {
        arch_progress_end();
        (void)fputs(said, stderr);
    }
    free(said);
    return status;
}

/* ---- The results ---- */

static double speed_up(const sweep *s, int i)
{
    return s->timings[0].seconds / s->timings[i].seconds;
}

static double ideal_speed_up(const sweep *s, int i)
{
    return (double)s->job->hosts[i] / (double)s->job->hosts[0];
}

/* A node that ends early waits for the rest. */
static double percentage(const timing *t, int part)
{
    double busy = t->parts[COMPUTE] + t->parts[COMMUNICATION];
    return 100 * (part == WAITING ? t->seconds - busy : t->parts[part]) / t->seconds;
}

static arch_status print_table(const sweep *s)
{
    nn_table *table;
    ARCH_TRY(nn_table_create_headed("hosts|nodes|modelled seconds|speed-up|efficiency %|compute %|"
                                    "communication %|waiting %",
                                    &table));
    for (int i = 0; i < s->job->host_counts; i++) {
        const timing *t = &s->timings[i];
        nn_table_add_number(table, (double)s->job->hosts[i], 0);
        nn_table_add_number(table, t->nodes, 0);
        nn_table_add_number(table, t->seconds, -4);
        nn_table_add_number(table, speed_up(s, i), 2);
        nn_table_add_number(table, 100 * speed_up(s, i) / ideal_speed_up(s, i), 1);
        for (int part = 0; part < PARTS; part++)
            nn_table_add_number(table, fmax(0, percentage(t, part)), 1);
    }
    arch_status status = nn_table_write(table, stdout, s->job->csv ? NN_TABLE_CSV : NN_TABLE_TEXT);
    nn_table_destroy(table);
    return status;
}

static arch_status draw(const sweep *s)
{
    size_t count = (size_t)s->job->host_counts;
    double hosts[MOST_LENGTHS], ours[MOST_LENGTHS], ideal[MOST_LENGTHS],
        shares[PARTS][MOST_LENGTHS];
    for (int i = 0; i < s->job->host_counts; i++) {
        hosts[i] = (double)s->job->hosts[i];
        ours[i] = speed_up(s, i);
        ideal[i] = ideal_speed_up(s, i);
        for (int part = 0; part < PARTS; part++)
            shares[part][i] = percentage(&s->timings[i], part);
    }
    nn_series speeds[] = {{"modelled", count, hosts, ours, .marker = NN_MARKER_CIRCLE},
                          {"ideal", count, hosts, ideal, .line = NN_LINE_DASHED}};
    nn_series split[PARTS];
    for (int part = 0; part < PARTS; part++)
        split[part] =
            (nn_series){part_names[part], count, hosts, shares[part], .marker = NN_MARKER_CIRCLE};

    char title[128];
    const char *program = *s->job->program, *slash = strrchr(program, '/');
    snprintf(title, sizeof title, "%.60s, modelled on %s", slash ? slash + 1 : program,
             s->machine.name);
    const nn_axis x = {"hosts", .log_base = 2};
    nn_plot plots[] = {{title, x, {"speed-up", .log_base = 2}, speeds, 2},
                       {"A node's modelled time", x, {"percent", .max = 100}, split, PARTS}};
    return nn_plot_save(plots, 2, s->job->plot);
}

/* A grid that the user has set stays, and is then dealt to more and more hosts. */
arch_status bench_sweep(const bench_job *job)
{
    sweep s = {.job = job};
    ARCH_TRY(arch_model_load(job->model, &s.machine));
    if (s.machine.byte_time == 0 && s.machine.message.latency == 0)
        (void)fprintf(stderr,
                      "archbench: the network of %s costs nothing; calibrate it on two "
                      "hosts, or give it a latency and a byte_time\n",
                      job->model);
    if (setenv("ARCH_MODEL", job->model, true) || setenv("ARCH_STATS", "1", true) ||
        setenv("ARCH_GRID", "auto", false))
        return ARCH_FAIL(ARCH_ENOMEM, "out of memory");
    for (int i = 0; i < job->host_counts; i++)
        ARCH_TRY(time_program(job->program, job->hosts[i], &s.timings[i]));
    ARCH_TRY(print_table(&s));
    return job->plot ? draw(&s) : ARCH_OK;
}
