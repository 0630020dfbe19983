/* Teaches nets to pronounce English, by the parallel schemes of Mak and Egecioglu. */
#include "../flags.h"
#include "tasks.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const program nettalk = {
    "nettalk", "Usage: nettalk DATA [flags]\n"
               "\n"
               "Teaches nets to pronounce English. DATA is nettalk.data, or its folder;\n"
               "doc/schemes-experiments.md says where to get it.\n"
               "\n"
               "Experiments, by default all three:\n"
               "  --table        Table 9 of Mak and Egecioglu\n"
               "  --cubes        the effect of cube size\n"
               "  --original     learn the common words, then pronounce those on standard input\n"
               "\n"
               "Flags:\n"
               "  --words FILE   the common words (default: nettalk_1000_words.txt beside DATA)\n"
               "  --seed N       the first, of the sample of words and the weights (default: 1)\n"
               "  --seeds N      how many to take a median over (default: 5)\n"
               "  -h, --help     show this help\n"
               "  --version      show the version\n"
               "\n"
               "Examples:\n"
               "  nettalk nettalk.data --table --seeds 1\n"};

typedef struct {
    const char *data, *words;
    bool table, cubes, original;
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

int main(int argc, char **argv)
{
    (void)argc;
    job work = {.study = {.seed = 1, .seeds = 5}};
    const flag flags[] = {{"DATA", .text = &work.data},
                          {"--table", .on = &work.table},
                          {"--cubes", .on = &work.cubes},
                          {"--original", .on = &work.original},
                          {"--words", .text = &work.words},
                          {"--seed", .number = &work.study.seed, .most = INT_MAX},
                          {"--seeds", .number = &work.study.seeds, .least = 1, .most = MAX_SEEDS},
                          {0}};
    flags_parse(&nettalk, flags, argv);
    if (!work.table && !work.cubes && !work.original)
        work.table = work.cubes = work.original = true;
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
