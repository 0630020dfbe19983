/* The command line of archbench. */
#include "arch/archbench/archbench_impl.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FAILURE = 1, USAGE = 2, LONGEST = 1 << 26 };

static const char help[] =
    "Usage: archbench echo|broadcast|sum [flags]\n"
    "       archbench model MACHINE\n"
    "\n"
    "Runs the communication tests of Mak and Egecioglu's hypercube paper, alone,\n"
    "under mpirun or under a machine model.\n"
    "\n"
    "Tests:\n"
    "  echo        a message and its return, by length and hops, and a fitted line\n"
    "  broadcast   built-in, down the spanning tree, and sequential\n"
    "  sum         alternate-direction exchange (ADE), hypercube gathering (HG), HG\n"
    "              with a broadcast, and direct or random collecting (RC)\n"
    "  model       no test: prints a machine's constants, as a file to edit\n"
    "\n"
    "Flags:\n"
    "  --model MACHINE     cm5, ipsc2 or a machine file (default: measure)\n"
    "  --dimension D[-E]   cubes of 2^D to 2^E nodes, up to 2^10 (default: 1-5)\n"
    "  --lengths N,N,...   in bytes (default: the paper's, up to 16384)\n"
    "  --repetitions N     in each of five batches (default: 50)\n"
    "  --format text|csv   CSV has a row for each time (default: text)\n"
    "  -h, --help          show this help\n"
    "  --version           show the version\n"
    "\n"
    "Examples:\n"
    "  archbench echo --lengths 0,1024 --format csv\n"
    "  archbench broadcast --model ipsc2 --dimension 4\n"
    "  archbench sum --dimension 2-3\n"
    "  archbench model cm5\n";

/* Under a launcher only one rank speaks. Returns the exit status for the last failure. */
static int complain(void)
{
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

static const struct {
    const char *name, *wanted;
    bool (*set)(bench_job *job, const char *value);
} flags[] = {
    {"--model", "cm5, ipsc2 or a machine file", set_model},
    {"--dimension", "a whole number from 1 to 10, or a range such as 1-5", set_dimension},
    {"--lengths", "up to 32 whole numbers of at most 2^26, such as 0,1024", set_lengths},
    {"--repetitions", "a whole number from 1 to 2^31 - 1", set_repetitions},
    {"--format", "text or csv", set_format},
};
_Static_assert(MOST_DIMENSION == 10 && MOST_LENGTHS == 32, "the flags' messages give the limits");

/* Takes the flag at argv[*at], as --flag=value or --flag value. */
static int take_flag(bench_job *job, char **argv, int *at)
{
    const char *argument = argv[*at];
    size_t length = strcspn(argument, "=");
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        if (strlen(flags[i].name) != length || strncmp(argument, flags[i].name, length) != 0)
            continue;
        const char *value = argument[length] ? argument + length + 1 : argv[++*at];
        if (!value)
            return REFUSE("%s needs %s", flags[i].name, flags[i].wanted);
        if (!flags[i].set(job, value))
            return REFUSE("%s needs %s, not '%s'", flags[i].name, flags[i].wanted, value);
        return 0;
    }
    return REFUSE("unknown flag %s", argument);
}

/* No run follows, so the other ranks could not be told of a failure, and need no file. */
static int show_model(const char *name)
{
    if (!arch_hosts_node_zero())
        return 0;
    arch_model model;
    char text[ARCH_MODEL_TEXT];
    if (arch_model_load(name, &model) != ARCH_OK)
        return complain();
    arch_model_format(&model, text, sizeof text);
    return finish(text);
}

static int run_test(bench_job *job, const char *name)
{
    const bench_test *tests[] = {&bench_echo, &bench_broadcast, &bench_sum};
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++)
        if (strcmp(name, tests[i]->name) == 0)
            job->test = tests[i];
    if (!job->test)
        return REFUSE("unknown test '%s'", name);
    arch_status status = job->model ? arch_model_load(job->model, &(arch_model){0}) : ARCH_OK;
    if (status != ARCH_OK)
        return give_up(ARCH_FAIL(status, "--model: %s", arch_error_message()));
    if (bench_measure(job) != ARCH_OK)
        return complain();
    if (job->idle_cores)
        (void)fprintf(stderr,
                      "archbench: the launcher leaves %d of this host's cores idle; to use them, "
                      "start it with 'mpirun --bind-to none' or 'srun --cpus-per-task'\n",
                      job->idle_cores);
    if (arch_hosts_node_zero())
        bench_report(job);
    return finish("");
}

/* flag is the last one given, or NULL. */
static int run_command(bench_job *job, int count, char **words, const char *flag)
{
    if (count == 0)
        return REFUSE("name a test: echo, broadcast or sum");
    int wanted = strcmp(words[0], "model") == 0 ? 2 : 1;
    if (count > wanted)
        return REFUSE("unexpected argument '%s'", words[wanted]);
    if (wanted == 1)
        return run_test(job, words[0]);
    if (flag)
        return REFUSE("model takes no %s", flag);
    return count == 2 ? show_model(words[1]) : REFUSE("MACHINE is missing");
}

int main(int argc, char **argv)
{
    static bench_job job = {
        .lengths = {0, 16, 32, 64, 100, 128, 256, 512, 1024, 2048, 4096, 8192, 16384},
        .length_count = 13,
        .first_dimension = 1,
        .last_dimension = 5,
        .repetitions = 50,
    };
    /* Every rank needs a node. */
    while (1 << job.first_dimension < arch_rank_count() && job.first_dimension < MOST_DIMENSION)
        job.first_dimension++;
    if (job.last_dimension < job.first_dimension)
        job.last_dimension = job.first_dimension;

    const char *flag = NULL;
    int words = 0;
    for (int at = 1; at < argc; at++) {
        if (strcmp(argv[at], "--help") == 0 || strcmp(argv[at], "-h") == 0)
            return finish(help);
        if (strcmp(argv[at], "--version") == 0)
            return finish("archbench (ARCH) " ARCH_VERSION "\n");
        if (argv[at][0] != '-') {
            argv[words++] = argv[at];
            continue;
        }
        flag = argv[at];
        if (take_flag(&job, argv, &at) != 0)
            return USAGE;
    }
    return run_command(&job, words, argv, flag);
}
