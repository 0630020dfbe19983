/* Teaches nets to pronounce English, by the parallel schemes of Mak and Egecioglu. */
#include "tasks.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char usage[] =
    "usage: nettalk DATA [OPTION...]\n"
    "DATA is nettalk.data, or its folder; doc/schemes-experiments.md says where to get it.\n"
    "  --table       the paper's Table 9\n"
    "  --cubes       the effect of cube size\n"
    "  --original    learn the common words, then pronounce those on standard input\n"
    "                (without any of these three: all of them)\n"
    "  --words FILE  the common words (nettalk_1000_words.txt beside the dictionary)\n"
    "  --seed N      the first seed, of the sample of words and the weights (1)\n"
    "  --seeds N     how many to take a median over (5)\n";

typedef struct {
    const char *data, *words;
    int table, cubes, original, help;
    study study;
} job;

static arch_status load(job *work)
{
    char dictionary[PATH_MAX], words[PATH_MAX];
    struct stat facts;
    bool is_folder = stat(work->data, &facts) == 0 && S_ISDIR(facts.st_mode);
    snprintf(dictionary, sizeof dictionary, "%s%s", work->data, is_folder ? "/nettalk.data" : "");
    const char *slash = strrchr(dictionary, '/');
    snprintf(words, sizeof words, "%.*snettalk_1000_words.txt",
             slash ? (int)(slash + 1 - dictionary) : 0, dictionary);

    corpus *read = &work->study.dictionary;
    arch_status status = corpus_read(read, dictionary);
    if (status != ARCH_OK)
        return status;
    printf("The dictionary has %zu different words; rows left out for lack of stresses: %zu.\n",
           read->count, read->incomplete);
    if (work->original)
        status = corpus_mark_common(read, work->words ? work->words : words);
    if (status == ARCH_EIO && !work->words)
        return ARCH_FAIL(status,
                         "%s. Name the common words with --words, or ask for --table or --cubes",
                         arch_error_message());
    return status;
}

static arch_status parse_count(const char *flag, size_t least, size_t most, size_t *count)
{
    char *end;
    *count = strtoul(optarg, &end, 10);
    if (end > optarg && !*end && *count >= least && *count <= most)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EINVAL, "%s takes a whole number from %zu to %zu, not \"%s\"", flag,
                     least, most, optarg);
}

static arch_status parse(int argc, char **argv, job *work)
{
    const struct option flags[] = {{"table", 0, &work->table, 1},
                                   {"cubes", 0, &work->cubes, 1},
                                   {"original", 0, &work->original, 1},
                                   {"help", 0, &work->help, 1},
                                   {"words", 1, NULL, 'w'},
                                   {"seed", 1, NULL, 's'},
                                   {"seeds", 1, NULL, 'n'},
                                   {0}};
    arch_status status = ARCH_OK;
    for (int flag; status == ARCH_OK && (flag = getopt_long(argc, argv, ":", flags, NULL)) >= 0;)
        if (flag == 'w')
            work->words = optarg;
        else if (flag == 's')
            status = parse_count("--seed", 0, INT_MAX, &work->study.seed);
        else if (flag == 'n')
            status = parse_count("--seeds", 1, MAX_SEEDS, &work->study.seeds);
        else if (flag != 0)
            status = ARCH_FAIL(ARCH_EINVAL, "%s %s", argv[optind - 1],
                               flag == ':' ? "needs a value" : "is not an option");
    if (!work->table && !work->cubes && !work->original)
        work->table = work->cubes = work->original = true;
    work->data = argv[optind];
    if (status == ARCH_OK && !work->help && optind + 1 != argc)
        return ARCH_FAIL(ARCH_EINVAL, "give one DATA");
    return status;
}

int main(int argc, char **argv)
{
    job work = {.study = {.seed = 1, .seeds = 5}};
    if (parse(argc, argv, &work) != ARCH_OK) {
        fprintf(stderr, "nettalk: %s\n%s", arch_error_message(), usage);
        return 2;
    }
    if (work.help)
        return fputs(usage, stdout) == EOF;
    setvbuf(stdout, NULL, _IOLBF, 0);

    arch_status status = load(&work);
    if (status == ARCH_OK && work.table)
        status = show_table_9(&work.study);
    if (status == ARCH_OK && work.cubes)
        status = show_cubes(&work.study);
    if (status == ARCH_OK && work.original)
        status = show_original(&work.study);
    if (status != ARCH_OK)
        fprintf(stderr, "nettalk: %s\n", arch_error_cause());
    corpus_release(&work.study.dictionary);
    return status != ARCH_OK;
}
