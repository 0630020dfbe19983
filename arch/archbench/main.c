/* The command line of archbench. */
#include "arch/archbench/archbench_impl.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FAILURE = 1, USAGE = 2, LONGEST = 1 << 26 };

static const char help[] =
    "Usage: archbench echo|broadcast|sum [OPTION...]\n"
    "       archbench model MACHINE\n"
    "\n"
    "Runs the communication tests of Mak and Egecioglu's hypercube paper, alone, under mpirun\n"
    "or under a machine model.\n"
    "\n"
    "  echo        a message and its return, by length and hops, and the line fitted to them\n"
    "  broadcast   built-in, down the spanning tree, and sequential\n"
    "  sum         alternate-direction exchange (ADE), hypercube gathering (HG), HG with a\n"
    "              broadcast, and direct or random collecting (RC)\n"
    "  model       prints a machine's constants, as a file to edit\n"
    "\n"
    "  --model MACHINE     cm5, ipsc2 or a machine file; by default, measure\n"
    "  --dimension D[-E]   cubes of 2^D to 2^E nodes, up to 2^10; by default 1-5\n"
    "  --lengths A,B,...   in bytes; by default the paper's, up to 16384\n"
    "  --repetitions N     in each of five batches; by default 50\n"
    "  --csv               one row for each time\n"
    "  --help, --version\n"
    "\n"
    "Example:\n"
    "  archbench broadcast --model ipsc2 --dimension 4\n";

/* Under a launcher only one rank speaks. Returns status. */
ARCH_PRINTF(2) static int complain(int status, const char *format, ...)
{
    if (!arch_hosts_node_zero())
        return status;
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("archbench: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputs(status == USAGE ? "; see archbench --help\n" : "\n", stderr);
    va_end(arguments);
    return status;
}

static int finish(const char *text)
{
    if (arch_hosts_node_zero() && (fputs(text, stdout) < 0 || fflush(stdout) || ferror(stdout)))
        return complain(FAILURE, "cannot write the output: %s", strerror(errno));
    return 0;
}

/* Reads up to most numbers from least to greatest. Returns how many, or 0 if text is no such list.
 */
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

static int apply_option(bench_job *job, int option, const char *value)
{
    size_t numbers[2] = {0};
    int count;
    switch (option) {
    case 'm':
        job->model = value;
        return 0;
    case 'd':
        count = parse_list(value, '-', 1, MOST_DIMENSION, numbers, 2);
        if (!count || numbers[0] > numbers[count - 1])
            return complain(USAGE, "--dimension takes 1 to %d or a range like 1-5, not \"%s\"",
                            MOST_DIMENSION, value);
        job->first_dimension = (int)numbers[0];
        job->last_dimension = (int)numbers[count - 1];
        return 0;
    case 'l':
        job->length_count = parse_list(value, ',', 0, LONGEST, job->lengths, MOST_LENGTHS);
        if (!job->length_count)
            return complain(USAGE, "--lengths takes up to %d numbers of at most %d, not \"%s\"",
                            MOST_LENGTHS, LONGEST, value);
        return 0;
    case 'r':
        if (!parse_list(value, ',', 1, INT32_MAX, numbers, 1))
            return complain(USAGE, "--repetitions takes a number from 1, not \"%s\"", value);
        job->repetitions = (int)numbers[0];
        return 0;
    default:
        job->csv = true;
        return 0;
    }
}

static int show_model(const char *name)
{
    arch_model model;
    char text[ARCH_MODEL_TEXT];
    if (arch_model_load(name, &model) != ARCH_OK)
        return complain(FAILURE, "%s", arch_error_message());
    arch_model_format(&model, text, sizeof text);
    return finish(text);
}

static int run_command(bench_job *job, int count, char **words)
{
    const bench_test *tests[] = {&bench_echo, &bench_broadcast, &bench_sum};
    if (count == 0)
        return complain(USAGE, "name a test: echo, broadcast or sum");
    if (strcmp(words[0], "model") == 0)
        return count == 2 ? show_model(words[1]) : complain(USAGE, "model takes one machine");
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++)
        if (strcmp(words[0], tests[i]->name) == 0)
            job->test = tests[i];
    if (!job->test)
        return complain(USAGE, "there is no test \"%s\"", words[0]);
    if (count > 1)
        return complain(USAGE, "unexpected \"%s\"", words[1]);
    if (bench_measure(job) != ARCH_OK)
        return complain(FAILURE, "%s", arch_error_message());
    if (arch_hosts_node_zero())
        bench_report(job);
    return finish("");
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"model", required_argument, NULL, 'm'},   {"dimension", required_argument, NULL, 'd'},
        {"lengths", required_argument, NULL, 'l'}, {"repetitions", required_argument, NULL, 'r'},
        {"csv", no_argument, NULL, 'c'},           {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},       {0},
    };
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

    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'h' || option == 'v')
            return finish(option == 'h' ? help : "archbench " ARCH_VERSION "\n");
        if (option == '?' || option == ':')
            return complain(USAGE, option == '?' ? "there is no option %s" : "%s needs a value",
                            argv[optind - 1]);
        if (apply_option(&job, option, optarg) != 0)
            return USAGE;
    }
    return run_command(&job, argc - optind, argv + optind);
}
