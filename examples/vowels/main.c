/* Mak and Egecioglu's Tables 7 and 8: six parallel schemes learn to tell vowels apart. */
#include "../flags.h"
#include "trial.h"

#include <limits.h>
#include <math.h>
#include <sys/stat.h>

static const program vowels = {
    "vowels", "Usage: vowels DATA [flags]\n"
              "\n"
              "Reproduces Tables 7 and 8 of Mak and Egecioglu. DATA is vowel-context.data, its\n"
              "training part, or the folder of vowel-context-train.data;\n"
              "doc/schemes-experiments.md says where to get it.\n"
              "\n"
              "Flags:\n"
              "  --seed N     of the weights (default: 1)\n"
              "  --epochs N   after which a training has failed (default: 10000)\n"
              "  -h, --help   show this help\n"
              "  --version    show the version\n"
              "\n"
              "Examples:\n"
              "  vowels vowel-context.data --epochs 2000\n"};

enum { SEARCH_CUBE = 4, CUBES = 6 };

/* A method, with the paper's figures; 0 where it has none. */
typedef struct {
    const char *name;
    nn_scheme_kind scheme;
    size_t pipelining;
    struct {
        double hidden, rate, epochs, milliseconds;
    } best;
    double efficiency[CUBES];
} method;

static const method methods[] = {
    {"pssd", NN_PSSD, 0, {4, 0.2, 3568, 128}, {100, 98.4, 95.2, 87.3, 73.4, 53.5}},
    {"psbp", NN_PSBP, 0, {6, 0.1, 3482, 236}, {100, 98.8, 96.3, 91.1, 80.7, 64.5}},
    {"ppsd pf=2", NN_PPSD, 2, {4, 0.3, 4677, 130}, {0, 100, 97.1, 88.3, 76.4, 54.0}},
    {"ppbp pf=2", NN_PPBP, 2, {4, 0.2, 4492, 176}, {0, 100, 0, 91.1, 82.2, 60.8}},
    {"ppsd pf=3", NN_PPSD, 3, {6, 0.2, 2708, 265}, {0, 100, 96.8, 86.6, 72.5, 48.1}},
    {"ppbp pf=3", NN_PPBP, 3, {6, 0.2, 2213, 259}, {0, 100, 97.6, 89.4, 78.5, 55.6}},
    {"ppsd pf=4", NN_PPSD, 4, {4, 0.5, 2318, 158}, {0, 100, 94.9, 81.4, 63.2, 37.5}},
    {"ppbp pf=4", NN_PPBP, 4, {4, 0.4, 1971, 207}, {0, 100, 0, 0, 70.2, 45.7}},
    {"pasd", NN_PASD, 0, {4, 0.7, 4873, 148}, {0}},
    {"pabp", NN_PABP, 0, {4, 0.8, 9784, 190}, {100, 98.0, 87.8, 0, 36.8, 0}},
};
enum { METHODS = sizeof methods / sizeof *methods };

typedef struct {
    frames patterns;
    size_t seed, most_epochs;
    trial best[METHODS];
} study;

/* Leaves in *best the setting that takes the fewest epochs, or if all fail the first. Each needs to
 * run only as long as the best before it. */
static arch_status search(const study *s, const method *m, trial *best, double *epochs)
{
    static const double rates[] = {0.1, 0.2, 0.05, 0.3, 0.5, 0.8, 0.02};
    trial t = {&s->patterns, s->seed, m->scheme, m->pipelining, MAX_HIDDEN, rates[0], SEARCH_CUBE};
    *best = t;
    *epochs = NAN;
    for (; t.hidden >= 4; t.hidden -= 2)
        for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
            double taken;
            t.rate = rates[i];
            arch_status status =
                trial_count_epochs(&t, isnan(*epochs) ? s->most_epochs : (size_t)*epochs, &taken);
            if (status != ARCH_OK)
                return status;
            if (!isnan(taken) && taken != *epochs) {
                *best = t;
                *epochs = taken;
            }
        }
    return ARCH_OK;
}

static void add_run(nn_table *table, double epochs, double milliseconds)
{
    nn_table_add_number(table, epochs, 0);
    nn_table_add_number(table, epochs * milliseconds / 60e3, 2);
    nn_table_add_number(table, milliseconds, 0);
}

static arch_status add_best(study *s, size_t i, nn_table *table)
{
    const method *m = &methods[i];
    double epochs, milliseconds;
    arch_status status = search(s, m, &s->best[i], &epochs);
    if (status != ARCH_OK || (status = trial_time_epoch(&s->best[i], &milliseconds)))
        return status;
    nn_table_add_text(table, m->name);
    nn_table_add_number(table, (double)s->best[i].hidden, 0);
    nn_table_add_number(table, s->best[i].rate, 2);
    add_run(table, epochs, milliseconds);
    nn_table_add_number(table, m->best.hidden, 0);
    nn_table_add_number(table, m->best.rate, 1);
    nn_table_add_number(table, m->best.epochs, 0);
    nn_table_add_number(table, m->best.milliseconds, 0);
    return ARCH_OK;
}

/* Equations 3 and 4: the speed-up of an epoch over the smallest cube's, for each node that learns.
 */
static arch_status add_cubes(study *s, size_t i, nn_table *table)
{
    const method *m = &methods[i];
    int managers = m->pipelining > 0;
    double alone = 0;
    trial t = s->best[i];
    for (t.cube = managers; t.cube < CUBES; t.cube++) {
        double epochs, milliseconds;
        arch_status status = trial_count_epochs(&t, s->most_epochs, &epochs);
        if (status != ARCH_OK || (status = trial_time_epoch(&t, &milliseconds)))
            return status;
        alone = t.cube == managers ? milliseconds : alone;
        nn_table_add_text(table, m->name);
        nn_table_add_number(table, t.cube, 0);
        add_run(table, epochs, milliseconds);
        nn_table_add_number(table, 100 * alone / milliseconds / ((1 << t.cube) - managers), 1);
        nn_table_add_number(table, m->efficiency[t.cube] ? m->efficiency[t.cube] : NAN, 1);
    }
    return ARCH_OK;
}

static arch_status show(study *s, const char *title, const char *headings,
                        arch_status (*add_method)(study *, size_t, nn_table *))
{
    printf("\n%s\n\n", title);
    fflush(stdout);
    nn_table *table;
    arch_status status = nn_table_create_headed(headings, &table);
    for (size_t i = 0; i < METHODS && status == ARCH_OK; i++)
        status = add_method(s, i, table);
    if (status == ARCH_OK)
        status = nn_table_write(table, stdout, NN_TABLE_TEXT);
    nn_table_destroy(table);
    return status;
}

static arch_status conduct(study *s, const char *data)
{
    char path[PATH_MAX];
    struct stat facts;
    bool is_folder = stat(data, &facts) == 0 && S_ISDIR(facts.st_mode);
    snprintf(path, sizeof path, "%s%s", data, is_folder ? "/vowel-context-train.data" : "");
    arch_status status = frames_read(path, &s->patterns);
    if (status != ARCH_OK)
        return status;

    printf("The paper's recordings are not public. These are Deterding's first %d speakers, %d "
           "vowels\n"
           "and %d frames: %d patterns, as in the paper, but with %d standardised inputs, not 17.\n"
           "Epochs are those to %d%% right, and blank if %zu were not enough.\n"
           "Our times are modelled for the iPSC/2.\n",
           SPEAKERS, VOWELS, FRAMES, PATTERNS, INPUTS, GOAL_PERCENT, s->most_epochs);
    status =
        show(s, "Table 7: the best of 14 settings on a 4-cube.",
             "scheme|hidden|rate|epochs|min|ms/epoch|paper: hidden|rate|epochs|ms/epoch", add_best);
    if (status == ARCH_OK)
        status = show(s, "Table 8: those settings on each cube.",
                      "scheme|cube|epochs|min|ms/epoch|efficiency %|paper %", add_cubes);
    return status;
}

int main(int argc, char **argv)
{
    (void)argc;
    static study s = {.seed = 1, .most_epochs = 10000};
    const char *data = NULL;
    const flag flags[] = {{"DATA", .text = &data},
                          {"--seed", .number = &s.seed, .most = INT_MAX},
                          {"--epochs", .number = &s.most_epochs, .least = 1, .most = INT_MAX},
                          {0}};
    flags_parse(&vowels, flags, argv);
    if (conduct(&s, data) == ARCH_OK)
        return 0;
    fprintf(stderr, "vowels: %s\n", arch_error_cause());
    return 1;
}
