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
               "Experiments, by default the first two and, as text without --scheme, the last:\n"
               "  --table            Table 9 of Mak and Egecioglu\n"
               "  --cubes            their Graph 6, the effect of cube size\n"
               "  --saturation       pipelining with ever larger factors, and ever more epochs\n"
               "  --original         learn the common words, then pronounce standard input\n"
               "\n"
               "In place of the papers' settings:\n"
               "  --scheme S         only psbp, pssd, ppbp, ppsd, pabp or pasd\n"
               "  --pipelining N     its factor, for --cubes and --saturation\n"
               "  --rate X           the learning rate\n"
               "  --epochs N         of each training\n"
               "  --hidden N         hidden units\n"
               "\n"
               "Flags:\n"
               "  --words FILE       the common words (default: nettalk_1000_words.txt beside\n"
               "                     DATA)\n"
               "  --seed N           the first, of the words and the weights (default: 1)\n"
               "  --seeds N          how many to take a median over (default: 5)\n"
               "  --format text|csv  CSV has a row for each score (default: text)\n"
               "  --plot FILE        draw --cubes and --saturation as SVG\n"
               "  --export FILE      write the first seed's encoded patterns, as CSV\n"
               "  -h, --help         show this help\n"
               "  --version          show the version\n"
               "\n"
               "Examples:\n"
               "  nettalk nettalk.data --table --seeds 1\n"
               "  nettalk nettalk.data --cubes --scheme pabp --rate 0.5 --format csv\n"};

typedef struct {
    const char *data, *words, *export;
    bool original;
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
    fprintf(work->study.csv ? stderr : stdout,
            "The dictionary has %zu different words; rows left out for lack of stresses: %zu.\n",
            read->count, read->incomplete);
    if (work->original)
        status = corpus_mark_common(read, work->words ? work->words : words);
    if (status == ARCH_EIO && !work->words)
        return ARCH_FAIL(status,
                         "%s. Name the common words with --words, or ask for --table or --cubes",
                         arch_error_message());
    return status;
}

/* Settles which experiments to make. */
static arch_status choose(job *work)
{
    study *s = &work->study;
    bool as_text = !s->csv;
    if (!s->table && !s->cubes && !s->saturation && !work->original && !work->export) {
        s->table = s->cubes = true;
        work->original = as_text && !s->scheme;
    }
    if (work->original && (s->scheme || !as_text))
        return ARCH_FAIL(ARCH_EINVAL, "--original takes no %s", as_text ? "--scheme" : "--format");
    if ((s->pipelining || (s->saturation && s->scheme)) && !is_pipelined(s->scheme))
        return ARCH_FAIL(ARCH_EINVAL, "%s needs --scheme ppbp or ppsd",
                         s->pipelining ? "--pipelining" : "--saturation");
    if (s->plot && !s->cubes && !s->saturation)
        return ARCH_FAIL(ARCH_EINVAL, "--plot needs --cubes or --saturation");
    return ARCH_OK;
}

static arch_status perform(job *work)
{
    const study *s = &work->study;
    arch_status status = nn_path_probe(s->plot);
    if (status == ARCH_OK)
        status = load(work);
    if (status == ARCH_OK && work->export)
        status = export_sample(s, work->export);
    if (status == ARCH_OK && (s->table || s->cubes || s->saturation))
        status = show_hypercube(s);
    return status == ARCH_OK && work->original ? show_original(s) : status;
}

int main(int argc, char **argv)
{
    (void)argc;
    job work = {.study = {.seed = 1, .seeds = 5}};
    study *s = &work.study;
    const flag flags[] = {
        {"DATA", .text = &work.data},
        {"--table", .on = &s->table},
        {"--cubes", .on = &s->cubes},
        {"--saturation", .on = &s->saturation},
        {"--original", .on = &work.original},
        {"--scheme", .choice = &s->scheme, .words = nn_scheme_names, .least = NN_PSBP},
        {"--pipelining", .number = &s->pipelining, .least = 1, .most = 100},
        {"--rate", .real = &s->rate},
        {"--epochs", .number = &s->epochs, .least = 1, .most = INT_MAX},
        {"--hidden", .number = &s->hidden, .least = 1, .most = 1 << 16},
        {"--words", .text = &work.words},
        {"--seed", .number = &s->seed, .most = INT_MAX},
        {"--seeds", .number = &s->seeds, .least = 1, .most = MAX_SEEDS},
        {"--format", .choice = &s->csv, .words = (const char *[]){"text", "csv", NULL}},
        {"--plot", .text = &s->plot},
        {"--export", .text = &work.export},
        {0}};
    flags_parse(&nettalk, flags, argv);
    if (choose(&work) != ARCH_OK)
        flags_refuse(&nettalk);
    setvbuf(stdout, NULL, _IOLBF, 0);

    arch_status status = perform(&work);
    arch_progress_end();
    if (status != ARCH_OK)
        fprintf(stderr, "nettalk: %s\n", arch_error_cause());
    corpus_release(&s->dictionary);
    return status != ARCH_OK;
}
