/* Times the probes on this machine, and finds the constants with which the model takes as long. So
 * a constant means whatever the model's equations make of it, and no formula is written twice. */
#include "nn/archbench/probe_impl.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_PROBES = 32, PASSES = 11, OUTLIERS = 2, MODELLED_ROUNDS = 4, SWEEPS = 30 };

/* A sample is this long at least, so that the clock and the barriers around it do not count. */
static const double SAMPLE_SECONDS = 0.01;

static const double NEXT_TO_NOTHING = 1e-12; /* seconds */

typedef struct {
    arch_model surveyed; /* what the system says: the hosts, their cores and their caches */
    arch_model machine;  /* with the constants too */
    double samples[MOST_PROBES][PASSES]; /* on the first rank */
    double seconds[MOST_PROBES];
} calibration;

static bool applies(const bench_probe *probe, const arch_model *machine)
{
    return probe->stage == BENCH_ALL_HOSTS   ? machine->hosts > 1
           : probe->stage == BENCH_ALL_CORES ? machine->cores > 1
                                             : true;
}

/* ---- Running a probe ---- */

typedef struct {
    const bench_probe *probe;
    const arch_model *machine;
    double *seconds; /* of a round */
} trial;

static double time_rounds(bench_operands *x, size_t rounds)
{
    double start = arch_team_time(arch_world(x->node));
    for (size_t i = 0; i < rounds; i++)
        x->probe->round(x);
    return arch_team_time(arch_world(x->node)) - start;
}

static arch_status run_probe(arch_node *node, void *arg)
{
    const trial *t = arg;
    bench_operands x = {node, t->probe, .machine = t->machine};
    bool modelled = spread_skip_arithmetic(node, true);
    if (t->probe->prepare)
        ARCH_TRY(t->probe->prepare(&x));
    double timing = time_rounds(&x, 0), seconds = time_rounds(&x, 1); /* which warms up */
    size_t rounds = 1;
    do {
        rounds *= modelled ? MODELLED_ROUNDS : seconds < SAMPLE_SECONDS / 8 ? 4 : 2;
        seconds = time_rounds(&x, rounds);
    } while (!modelled && seconds < SAMPLE_SECONDS);
    if (arch_node_id(node) == 0)
        *t->seconds = (seconds - (modelled ? timing : 0)) / (double)rounds;
    return ARCH_OK;
}

/* Every rank runs the probes of one host by itself, so ranks that share a computer compete for it
 * as they will later. */
static arch_options options_for(bench_stage stage, const arch_model *machine)
{
    arch_options options = {
        .rows = 1, .workers = 1, .private_memory = ARCH_OFF, .stats = ARCH_OFF, .mpi = ARCH_OFF};
    if (stage == BENCH_ONE_CORE) {
        options.rows = 4;
        options.columns = 8;
    } else if (stage == BENCH_ALL_CORES) {
        options.rows = options.workers = machine->cores;
    } else if (stage == BENCH_ALL_HOSTS) {
        options.rows = machine->hosts;
        options.mpi = ARCH_DEFAULT;
    }
    return options;
}

static arch_status model_probe(const calibration *c, const bench_probe *probe,
                               const arch_model *machine, double *seconds)
{
    arch_options options = options_for(probe->stage, machine);
    options.machine = machine;
    options.hosts = probe->stage == BENCH_ALL_HOSTS ? machine->hosts : 1;
    options.mpi = ARCH_OFF;
    return arch_run(&options, run_probe, &(trial){probe, &c->surveyed, seconds});
}

/* ---- Measuring ---- */

/* sysconf would give the sum of a processor's last caches, of which a core may reach only one. */
static double cache_bytes(int level, double otherwise)
{
    char path[64], size[32] = "";
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/size", level);
    FILE *file = fopen(path, "re");
    if (!file)
        return otherwise;
    double kibibytes = fgets(size, sizeof size, file) ? strtod(size, NULL) : 0;
    (void)fclose(file);
    return kibibytes > 0 ? 1024 * kibibytes : otherwise;
}

/* All ranks take the first one's figures, so that their probes have the same sizes. */
static arch_status survey(arch_node *node, void *arg)
{
    calibration *c = arg;
    arch_model found = {.name = "calibrated",
                        .memory = ARCH_MEMORY_UNIFIED,
                        .hosts = arch_rank_count(),
                        .cores = arch_worker_count(node),
                        .cache.bytes = cache_bytes(2, 1 << 20),
                        .shared_cache.bytes = cache_bytes(3, 16 << 20)};
    found.shared_cache.bytes = fmax(found.shared_cache.bytes, 4 * found.cache.bytes);
    arch_broadcast(arch_world(node), &found, sizeof found, 0);
    if (arch_team_index(arch_local_team(node)) == 0)
        c->surveyed = c->machine = found;
    if (arch_node_id(node) == 0 && arch_idle_cores(node))
        (void)fprintf(stderr, "archbench: the launcher leaves %d of this host's cores idle\n",
                      arch_idle_cores(node));
    return ARCH_OK;
}

static arch_status do_nothing(arch_node *node, void *arg)
{
    (void)node, (void)arg;
    return ARCH_OK;
}

/* Leaves the samples sorted. */
static double trimmed_mean(double samples[PASSES])
{
    (void)nn_median(samples, PASSES); /* which sorts them */
    double sum = 0;
    for (size_t i = OUTLIERS; i < PASSES - OUTLIERS; i++)
        sum += samples[i];
    return sum / (PASSES - 2 * OUTLIERS);
}

/* Each pass goes through all probes, so that a disturbance spoils few samples of any one. A virtual
 * machine has quick and slow spells, and a long run gets their mean, not their median. */
static arch_status measure(calibration *c)
{
    arch_options all_hosts = options_for(BENCH_ALL_HOSTS, &c->machine);
    for (size_t pass = 0; pass < PASSES; pass++) {
        if (arch_hosts_node_zero())
            arch_progress("measuring, pass %zu of %d", pass + 1, PASSES);
        for (size_t i = 0; bench_probes[i].key; i++) {
            if (!applies(&bench_probes[i], &c->machine))
                continue;
            arch_options options = options_for(bench_probes[i].stage, &c->machine);
            trial t = {&bench_probes[i], &c->surveyed, &c->samples[i][pass]};
            ARCH_TRY(arch_run(&all_hosts, do_nothing, NULL)); /* the ranks start together */
            arch_status status = arch_run(&options, run_probe, &t);
            if (status != ARCH_OK) {
                arch_withdraw(status);
                return status;
            }
        }
    }
    for (size_t i = 0; bench_probes[i].key; i++)
        c->seconds[i] = trimmed_mean(c->samples[i]);
    return ARCH_OK;
}

/* ---- Fitting ---- */

static double *constant_of(arch_model *machine, const bench_probe *probe)
{
    return (double *)(void *)((char *)machine + probe->offset);
}

static double cost_of(arch_model *machine, const bench_probe *probe)
{
    double value = *constant_of(machine, probe);
    return probe->is_rate ? 1 / value : value;
}

/* Three digits are more than a measurement deserves. */
static void set_cost(arch_model *machine, const bench_probe *probe, double cost)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.3g", probe->is_rate ? 1 / cost : cost);
    *constant_of(machine, probe) = strtod(digits, NULL);
}

/* A modelled time is piecewise linear in a cost, so two points give the cost that fits. It stays
 * above zero, which for some constants means something else. */
static arch_status fit_constant(calibration *c, const bench_probe *probe, double measured)
{
    arch_model *machine = &c->machine;
    double cost = cost_of(machine, probe), here, there;
    ARCH_TRY(model_probe(c, probe, machine, &here));
    /* A time may hide behind another until it is as long as what is missing. */
    double step = probe->is_rate ? cost / 8 : fmax(cost, fabs(measured - here));
    arch_model dearer = *machine;
    *constant_of(&dearer, probe) = probe->is_rate ? 1 / (cost + step) : cost + step;
    ARCH_TRY(model_probe(c, probe, &dearer, &there));
    if (there <= here)
        return ARCH_OK;
    double fitting = cost + step * (measured - here) / (there - here);
    if (probe->is_rate) /* The caches' rates and sizes bend each other's times, so go gently. */
        fitting = fmin(fmax(fitting, cost / 2), 2 * cost);
    double surveyed = *constant_of(&c->surveyed, probe); /* a size, of which we have at most all */
    if (surveyed > 0)
        fitting = fmin(fmax(fitting, 1 / surveyed), 1 / (4 * c->surveyed.cache.bytes));
    set_cost(machine, probe, fitting > 0 ? fitting : NEXT_TO_NOTHING);
    return ARCH_OK;
}

/* Times start from next to nothing, and rates and sizes low enough to hold their probes back. */
static double first_cost(calibration *c, const bench_probe *probe)
{
    double surveyed = *constant_of(&c->surveyed, probe);
    return surveyed > 0 ? 4 / surveyed : probe->is_rate ? 1e-10 : NEXT_TO_NOTHING;
}

static arch_status fit(calibration *c)
{
    for (const bench_probe *probe = bench_probes; probe->key; probe++)
        if (applies(probe, &c->machine))
            set_cost(&c->machine, probe, first_cost(c, probe));
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        arch_progress("fitting, round %d of %d", sweep + 1, SWEEPS);
        for (size_t i = 0; bench_probes[i].key; i++)
            if (applies(&bench_probes[i], &c->machine))
                ARCH_TRY(fit_constant(c, &bench_probes[i], c->seconds[i]));
    }
    for (const bench_probe *probe = bench_probes; probe->key; probe++)
        if (*constant_of(&c->machine, probe) <= NEXT_TO_NOTHING)
            *constant_of(&c->machine, probe) = 0;
    return ARCH_OK;
}

/* ---- The result ---- */

static arch_status write_machine(FILE *out, const char *temporary, void *machine)
{
    (void)temporary;
    char text[ARCH_MODEL_TEXT];
    arch_model_format(machine, text, sizeof text);
    (void)fputs(text, out);
    return ARCH_OK;
}

static arch_status add_rows(nn_table *table, calibration *c)
{
    for (size_t i = 0; bench_probes[i].key; i++) {
        const bench_probe *probe = &bench_probes[i];
        if (!applies(probe, &c->machine))
            continue;
        double modelled;
        ARCH_TRY(model_probe(c, probe, &c->machine, &modelled));
        const double *samples = c->samples[i];
        nn_table_add_text(table, probe->key);
        nn_table_add_number(table, *constant_of(&c->machine, probe), -3);
        nn_table_add_number(table, 1e6 * c->seconds[i], -4);
        nn_table_add_number(table, 100 * (samples[PASSES - 1] - samples[0]) / c->seconds[i], 0);
        nn_table_add_number(table, 1e6 * modelled, -4);
    }
    return ARCH_OK;
}

static arch_status print_probes(calibration *c, nn_table_format format)
{
    nn_table *table;
    ARCH_TRY(nn_table_create_headed("constant|value|measured us|range %|modelled us", &table));
    arch_status status = add_rows(table, c);
    if (status == ARCH_OK)
        status = nn_table_write(table, stdout, format);
    nn_table_destroy(table);
    return status;
}

arch_status bench_calibrate(const bench_job *job)
{
    unsetenv("ARCH_MODEL"); /* which would turn the measurements into modelled figures */
    calibration c = {0};
    arch_options everywhere = {.rows = ARCH_AUTO, .private_memory = ARCH_OFF, .stats = ARCH_OFF};
    ARCH_TRY(arch_run(&everywhere, survey, &c));
    ARCH_TRY(measure(&c));
    if (!arch_hosts_node_zero())
        return ARCH_OK;
    ARCH_TRY(fit(&c));
    arch_progress_end();
    ARCH_TRY(nn_file_write(job->output, write_machine, &c.machine));
    if (c.machine.hosts == 1)
        (void)fputs("archbench: one process cannot measure a network; for that, start a rank on "
                    "each of two hosts\n",
                    stderr);
    return print_probes(&c, job->csv ? NN_TABLE_CSV : NN_TABLE_TEXT);
}
