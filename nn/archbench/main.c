/* The command line of archbench. */
#include "nn/archbench/archbench_impl.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FAILURE = 1, USAGE = 2, LONGEST = 1 << 26 };

static const char help[] =
    "Usage: archbench echo|broadcast|sum [flags]\n"
    "       archbench calibrate -o FILE\n"
    "       archbench sweep --model MACHINE [flags] -- PROGRAM [ARGUMENT...]\n"
    "       archbench model MACHINE\n"
    "\n"
    "Runs the communication tests of Mak and Egecioglu's hypercube paper, alone,\n"
    "under mpirun or under a machine model. Makes a model of this machine, and\n"
    "predicts with it how a program scales.\n"
    "\n"
    "Tests:\n"
    "  echo        a message and its return, by length and hops, and a fitted line\n"
    "  broadcast   built-in, down the spanning tree, and sequential\n"
    "  sum         alternate-direction exchange (ADE), hypercube gathering (HG), HG\n"
    "              with a broadcast, and direct or random collecting (RC)\n"
    "\n"
    "Machines:\n"
    "  calibrate   measures this host or, under mpirun, a host for each rank\n"
    "  sweep       models a program on ever more hosts, and gives its speed-up\n"
    "  model       prints a machine's constants, as a file to edit\n"
    "\n"
    "Flags:\n"
    "  --model MACHINE     cm5, ipsc2, transputer or a file (default: measure)\n"
    "  --dimension D[-E]   cubes of 2^D to 2^E nodes, up to 2^10 (default: 1-5)\n"
    "  --lengths N,N,...   in bytes (default: the paper's, up to 16384)\n"
    "  --repetitions N     in each of five batches (default: 50)\n"
    "  --hosts N,N,...     of a sweep (default: 1,2,4,8,16,32,64)\n"
    "  --format text|csv   CSV has a row for each time (default: text)\n"
    "  --plot FILE.svg     draw the times of a test or a sweep\n"
    "  -o, --output FILE   the machine file that calibrate writes\n"
    "  -h, --help          show this help\n"
    "  --version           show the version\n"
    "\n"
    "Examples:\n"
    "  archbench echo --lengths 0,1024 --format csv\n"
    "  archbench broadcast --model ipsc2 --dimension 4\n"
    "  archbench sum --dimension 2-3 --plot sums.svg\n"
    "  mpirun -n 2 archbench calibrate -o cluster.txt\n"
    "  archbench sweep --model cluster.txt --hosts 1,16,256 -- matmul 20000 hollow\n"
    "  archbench model cm5\n";

/* Under a launcher only one rank speaks. Returns the exit status for the last failure. */
static int complain(void)
{
    arch_progress_end();
    bool misused = arch_error_status() == ARCH_EINVAL;
    if (arch_hosts_node_zero())
        (void)fprintf(stderr, "archbench: %s\n%s", arch_error_message(),
                      misused ? "Try 'archbench --help'.\n" : "");
    return misused ? USAGE : FAILURE;
}

/* The same before the first run, in which the other ranks may be waiting for this one. */
static int give_up(arch_status status)
{
    int exit_status = complain();
    arch_withdraw(status);
    return exit_status;
}

#define REFUSE(...) give_up(ARCH_FAIL(ARCH_EINVAL, __VA_ARGS__))

static int finish(const char *text)
{
    if (!arch_hosts_node_zero() || (fputs(text, stdout) >= 0 && !fflush(stdout) && !ferror(stdout)))
        return 0;
    arch_error_set(ARCH_EIO, "cannot write the output: %s", strerror(errno));
    return complain();
}

/* Reads up to most numbers from least to greatest. Returns how many; 0 for any other text. */
static int parse_list(const char *text, char separator, size_t least, size_t greatest,
                      size_t *numbers, int most)
{
    for (int count = 0; count < most && *text >= '0' && *text <= '9';) {
        char *end;
        numbers[count] = strtoul(text, &end, 10);
        if (numbers[count] < least || numbers[count++] > greatest || (*end && *end != separator))
            return 0;
        if (!*end)
            return count;
        text = end + 1;
    }
    return 0;
}

static bool set_model(bench_job *job, const char *value)
{
    job->model = value;
    return *value != '\0';
}

static bool set_dimension(bench_job *job, const char *value)
{
    size_t numbers[2] = {0};
    int count = parse_list(value, '-', 1, MOST_DIMENSION, numbers, 2);
    job->first_dimension = (int)numbers[0];
    job->last_dimension = (int)numbers[count == 2];
    return count && job->first_dimension <= job->last_dimension;
}

static bool set_lengths(bench_job *job, const char *value)
{
    job->length_count = parse_list(value, ',', 0, LONGEST, job->lengths, MOST_LENGTHS);
    return job->length_count > 0;
}

static bool set_repetitions(bench_job *job, const char *value)
{
    size_t number = 0;
    int count = parse_list(value, ',', 1, INT32_MAX, &number, 1);
    job->repetitions = (int)number;
    return count > 0;
}

static bool set_format(bench_job *job, const char *value)
{
    job->csv = strcmp(value, "csv") == 0;
    return job->csv || strcmp(value, "text") == 0;
}

static bool set_hosts(bench_job *job, const char *value)
{
    job->host_counts = parse_list(value, ',', 1, ARCH_MAX_NODES, job->hosts, MOST_LENGTHS);
    return job->host_counts > 0;
}

static bool set_plot(bench_job *job, const char *value)
{
    const char *ending = strrchr(job->plot = value, '.');
    return *value && (!ending || strchr(ending, '/') || strcasecmp(ending, ".svg") == 0);
}

static bool set_output(bench_job *job, const char *value)
{
    job->output = value;
    return *value != '\0';
}

/* The commands that take a flag. */
enum { TESTS = 1, CALIBRATE = 2, SWEEP = 4 };

static const struct {
    const char *name, *wanted;
    bool (*set)(bench_job *job, const char *value);
    int commands;
} flags[] = {
    {"--model", "cm5, ipsc2, transputer or a machine file", set_model, TESTS | SWEEP},
    {"--dimension", "a whole number from 1 to 10, or a range such as 1-5", set_dimension, TESTS},
    {"--lengths", "up to 32 whole numbers of at most 2^26, such as 0,1024", set_lengths, TESTS},
    {"--repetitions", "a whole number from 1 to 2^31 - 1", set_repetitions, TESTS},
    {"--hosts", "up to 32 whole numbers from 1 to 16384, such as 1,4,16", set_hosts, SWEEP},
    {"--format", "text or csv", set_format, TESTS | CALIBRATE | SWEEP},
    {"--plot", "the name of an SVG file", set_plot, TESTS | SWEEP},
    {"--output", "the name of a file", set_output, CALIBRATE},
    {"-o", "the name of a file", set_output, CALIBRATE},
};
enum { FLAGS = sizeof flags / sizeof *flags };
_Static_assert(MOST_DIMENSION == 10 && MOST_LENGTHS == 32 && ARCH_MAX_NODES == 16384,
               "the flags' messages give the limits");

static bool given[FLAGS];

/* Takes the flag at argv[*at], as --flag=value or --flag value. */
static int take_flag(bench_job *job, char **argv, int *at)
{
    const char *argument = argv[*at];
    size_t length = strcspn(argument, "=");
    for (size_t i = 0; i < FLAGS; i++) {
        if (strlen(flags[i].name) != length || strncmp(argument, flags[i].name, length) != 0)
            continue;
        const char *value = argument[length] ? argument + length + 1 : argv[++*at];
        if (!value)
            return REFUSE("%s needs %s", flags[i].name, flags[i].wanted);
        if (!flags[i].set(job, value))
            return REFUSE("%s needs %s, not '%s'", flags[i].name, flags[i].wanted, value);
        given[i] = true;
        return 0;
    }
    return REFUSE("unknown flag %s", argument);
}

/* No run follows, so the other ranks could not be told of a failure, and need no file. */
static int show_model(bench_job *job, char **words)
{
    (void)job;
    if (!words[1])
        return REFUSE("MACHINE is missing");
    if (!arch_hosts_node_zero())
        return 0;
    arch_model model;
    char text[ARCH_MODEL_TEXT];
    if (arch_model_load(words[1], &model) != ARCH_OK)
        return complain();
    arch_model_format(&model, text, sizeof text);
    return finish(text);
}

static int run_test(bench_job *job, char **words)
{
    (void)words;
    if (bench_measure(job) != ARCH_OK)
        return complain();
    arch_progress_end();
    if (job->idle_cores)
        (void)fprintf(stderr,
                      "archbench: the launcher leaves %d of this host's cores idle; to use them, "
                      "start it with 'mpirun --bind-to none' or 'srun --cpus-per-task'\n",
                      job->idle_cores);
    if (!arch_hosts_node_zero())
        return 0;
    bench_report(job);
    return job->plot && bench_draw(job) != ARCH_OK ? complain() : finish("");
}

static int run_calibration(bench_job *job, char **words)
{
    (void)words;
    if (!job->output)
        return REFUSE("calibrate needs -o FILE");
    return bench_calibrate(job) == ARCH_OK ? finish("") : complain();
}

static int run_sweep(bench_job *job, char **words)
{
    job->program = words + 1;
    job->model = job->model ? job->model : getenv("ARCH_MODEL");
    if (!job->model || !*job->program)
        return REFUSE("sweep needs %s", job->model ? "a PROGRAM" : "--model");
    if (arch_rank_count() > 1)
        return REFUSE("a sweep models its hosts in one process: start it without a launcher");
    return bench_sweep(job) == ARCH_OK ? finish("") : complain();
}

static const struct command {
    const char *name;
    int (*run)(bench_job *job, char **words);
    const bench_test *test;
    int kind;     /* for the flags */
    int operands; /* the most */
} commands[] = {
    {"echo", run_test, &bench_echo, TESTS, 0},
    {"broadcast", run_test, &bench_broadcast, TESTS, 0},
    {"sum", run_test, &bench_sum, TESTS, 0},
    {"calibrate", run_calibration, NULL, CALIBRATE, 0},
    {"sweep", run_sweep, NULL, SWEEP, INT32_MAX},
    {"model", show_model, NULL, 0, 1},
    {0},
};

/* What can fail at once does so before the measuring starts. */
static arch_status check_files(const bench_job *job)
{
    arch_status status = job->model ? arch_model_load(job->model, &(arch_model){0}) : ARCH_OK;
    if (status != ARCH_OK)
        return ARCH_FAIL(status, "--model: %s", arch_error_message());
    if (!arch_hosts_node_zero())
        return ARCH_OK;
    ARCH_TRY(nn_path_probe(job->plot));
    return nn_path_probe(job->output);
}

/* words are the arguments that are not flags, and end in NULL. */
static int run_command(bench_job *job, int count, char **words)
{
    if (count == 0)
        return REFUSE("name a test, such as echo, or calibrate, sweep or model");
    const struct command *command = commands;
    while (command->name && strcmp(command->name, words[0]) != 0)
        command++;
    if (!command->name)
        return REFUSE("unknown test '%s'", words[0]);
    if (count - 1 > command->operands)
        return REFUSE("unexpected argument '%s'", words[1 + command->operands]);
    for (size_t i = 0; i < FLAGS; i++)
        if (given[i] && !(flags[i].commands & command->kind))
            return REFUSE("%s takes no %s", command->name, flags[i].name);
    arch_status status = check_files(job);
    job->test = command->test;
    return status == ARCH_OK ? command->run(job, words) : give_up(status);
}

int main(int argc, char **argv)
{
    static bench_job job = {
        .lengths = {0, 16, 32, 64, 100, 128, 256, 512, 1024, 2048, 4096, 8192, 16384},
        .length_count = 13,
        .hosts = {1, 2, 4, 8, 16, 32, 64},
        .host_counts = 7,
        .first_dimension = 1,
        .last_dimension = 5,
        .repetitions = 50,
    };
    /* Every rank needs a node. */
    while (1 << job.first_dimension < arch_rank_count() && job.first_dimension < MOST_DIMENSION)
        job.first_dimension++;
    if (job.last_dimension < job.first_dimension)
        job.last_dimension = job.first_dimension;

    int words = 0;
    bool takes_flags = true; /* until "--" */
    for (int at = 1; at < argc; at++) {
        if (!takes_flags || argv[at][0] != '-')
            argv[words++] = argv[at];
        else if (strcmp(argv[at], "--") == 0)
            takes_flags = false;
        else if (strcmp(argv[at], "--help") == 0 || strcmp(argv[at], "-h") == 0)
            return finish(help);
        else if (strcmp(argv[at], "--version") == 0)
            return finish("archbench (ARCH) " ARCH_VERSION "\n");
        else if (take_flag(&job, argv, &at) != 0)
            return USAGE;
    }
    argv[words] = NULL;
    return run_command(&job, words, argv);
}
