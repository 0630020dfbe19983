/* Mak and Egecioglu's Tables 7 and 8: six parallel schemes learn to tell vowels apart. As text each
 * is a table of its own. As CSV they share one. */
#include "../flags.h"
#include "trial.h"

#include <limits.h>
#include <sys/stat.h>

static const program vowels = {
    "vowels", "Usage: vowels DATA [flags]\n"
              "\n"
              "Reproduces Tables 7 and 8 of Mak and Egecioglu. DATA is vowel-context.data, its\n"
              "training part, or the folder of vowel-context-train.data;\n"
              "doc/schemes-experiments.md says where to get it.\n"
              "\n"
              "Flags:\n"
              "  --scheme S         only psbp, pssd, ppbp, ppsd, pabp or pasd\n"
              "  --rate X           the learning rate (default: the best of ten)\n"
              "  --hidden N         hidden units (default: the better of 4 and 6)\n"
              "  --epochs N         after which a training has failed (default: 10000)\n"
              "  --seed N           of the weights (default: 1)\n"
              "  --format text|csv  CSV has the rows of both tables (default: text)\n"
              "  --export FILE      only write the encoded patterns, as CSV\n"
              "  -h, --help         show this help\n"
              "  --version          show the version\n"
              "\n"
              "Examples:\n"
              "  vowels vowel-context.data --epochs 2000\n"
              "  vowels vowel-context.data --scheme pabp --rate 0.4 --hidden 8 --format csv\n"};

enum { SEARCH_CUBE = 4, CUBES = 6 };

/* A row of the paper's Table 7. */
typedef struct {
    double hidden, rate, epochs, minutes, unlearned, milliseconds;
} published;

/* A method, with the paper's figures; 0 where it has none. */
typedef struct {
    const char *name;
    nn_scheme_kind scheme;
    size_t pipelining;
    published best;
    double efficiency[CUBES];
    published smaller; /* where the best has 6 hidden units, the paper also gives the best with 4 */
} method;

/* clang-format off */
static const method methods[] = {
    {"pssd", NN_PSSD, 0, {4, 0.2, 3568, 7.6, 21, 128},
     .efficiency = {100, 98.4, 95.2, 87.3, 73.4, 53.5}},
    {"psbp", NN_PSBP, 0, {6, 0.1, 3482, 13.7, 18, 236},
     .efficiency = {100, 98.8, 96.3, 91.1, 80.7, 64.5}, .smaller = {4, 0.1, 5522, 15.8, 19, 171}},
    {"ppsd pf=2", NN_PPSD, 2, {4, 0.3, 4677, 10.1, 19, 130},
     .efficiency = {0, 100, 97.1, 88.3, 76.4, 54.0}},
    {"ppbp pf=2", NN_PPBP, 2, {4, 0.2, 4492, 13.2, 20, 176},
     .efficiency = {0, 100, 0, 91.1, 82.2, 60.8}},
    {"ppsd pf=3", NN_PPSD, 3, {6, 0.2, 2708, 8.5, 27, 265},
     .efficiency = {0, 100, 96.8, 86.6, 72.5, 48.1}, .smaller = {4, 0.2, 5426, 12.0, 24, 144}},
    {"ppbp pf=3", NN_PPBP, 3, {6, 0.2, 2213, 9.6, 22, 259},
     .efficiency = {0, 100, 97.6, 89.4, 78.5, 55.6}, .smaller = {4, 0.2, 4631, 14.8, 27, 192}},
    {"ppsd pf=4", NN_PPSD, 4, {4, 0.5, 2318, 6.1, 26, 158},
     .efficiency = {0, 100, 94.9, 81.4, 63.2, 37.5}},
    {"ppbp pf=4", NN_PPBP, 4, {4, 0.4, 1971, 6.8, 26, 207},
     .efficiency = {0, 100, 0, 0, 70.2, 45.7}},
    {"pasd", NN_PASD, 0, {4, 0.7, 4873, 12.1, 16, 148},
     .efficiency = {0}},
    {"pabp", NN_PABP, 0, {4, 0.8, 9784, 31.0, 21, 190},
     .efficiency = {100, 98.0, 87.8, 0, 36.8, 0}},
};
/* clang-format on */
enum { METHODS = sizeof methods / sizeof *methods };

typedef struct {
    size_t seed, most_epochs;
    int scheme, csv;
    size_t hidden; /* this and the rate are searched for if they are 0 */
    double rate;

    frames patterns;
    trial best[METHODS];
    nn_table *text, *records;
} study;

/* A row of either table. */
typedef struct {
    trial t;
    outcome got;
    double milliseconds, efficiency;
} result;

/* Tries the rates with t's hidden units, and leaves in *best the setting that takes the fewest
 * epochs, or if all fail the first. Each needs to run only as long as the best before it. */
static arch_status search_rates(const study *s, trial t, result *best)
{
    static const double rates[] = {0.1, 0.2, 0.05, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.02};
    for (size_t i = 0; i < (s->rate > 0 ? 1 : sizeof rates / sizeof *rates); i++) {
        outcome got;
        t.rate = s->rate > 0 ? s->rate : rates[i];
        double fewest = best->t.hidden ? best->got.epochs : NAN;
        arch_status status = trial_learn(&t, isnan(fewest) ? s->most_epochs : (size_t)fewest, &got);
        if (status != ARCH_OK)
            return status;
        if (!best->t.hidden || (!isnan(got.epochs) && got.epochs != fewest))
            *best = (result){t, got, NAN, NAN};
    }
    return ARCH_OK;
}

/* With 0 hidden units, both of the paper's sizes are tried. */
static arch_status search(const study *s, const method *m, size_t hidden, result *best)
{
    trial t = {&s->patterns,        s->seed, m->scheme,  m->pipelining,
               hidden ? hidden : 6, 0,       SEARCH_CUBE};
    *best = (result){0};
    arch_status status = search_rates(s, t, best);
    t.hidden = 4;
    if (status == ARCH_OK && !hidden)
        status = search_rates(s, t, best);
    return status == ARCH_OK ? trial_time_epoch(&best->t, &best->milliseconds) : status;
}

static void add_numbers(nn_table *table, const double *numbers, const int *decimals, size_t count)
{
    for (size_t i = 0; i < count; i++)
        nn_table_add_number(table, numbers[i], decimals ? decimals[i] : -6);
}

static double minutes_of(const result *r)
{
    return r->got.epochs * r->milliseconds / 60e3;
}

static void add_record(const study *s, int table, const result *r, const published *paper,
                       double efficiency)
{
    const published p = paper ? *paper : (published){NAN, NAN, NAN, NAN, NAN, NAN};
    const double numbers[] = {r->t.pipelining ? (double)r->t.pipelining : NAN,
                              r->t.cube,
                              (double)r->t.hidden,
                              r->t.rate,
                              r->got.epochs,
                              minutes_of(r),
                              r->got.unlearned,
                              r->milliseconds,
                              r->efficiency,
                              p.hidden,
                              p.rate,
                              p.epochs,
                              p.minutes,
                              p.unlearned,
                              p.milliseconds,
                              efficiency};
    nn_table_add_number(s->records, table, 0);
    nn_table_add_text(s->records, nn_scheme_names[r->t.scheme]);
    add_numbers(s->records, numbers, NULL, sizeof numbers / sizeof *numbers);
}

static void add_table_7_row(const study *s, const method *m, const result *r, const published *p)
{
    static const int decimals[] = {0, -2, 0, 2, 0, 0, 0, 1, 0, 1, 0, 0};
    const double numbers[] = {(double)r->t.hidden, r->t.rate,       r->got.epochs, minutes_of(r),
                              r->got.unlearned,    r->milliseconds, p->hidden,     p->rate,
                              p->epochs,           p->minutes,      p->unlearned,  p->milliseconds};
    nn_table_add_text(s->text, m->name);
    add_numbers(s->text, numbers, decimals, sizeof numbers / sizeof *numbers);
    add_record(s, 7, r, p, NAN);
}

static arch_status add_best(study *s, size_t i)
{
    const method *m = &methods[i];
    result r;
    arch_status status = search(s, m, s->hidden, &r);
    if (status != ARCH_OK)
        return status;
    s->best[i] = r.t;
    add_table_7_row(s, m, &r, &m->best);
    if (m->smaller.hidden == 0 || s->hidden || (status = search(s, m, 4, &r)))
        return status;
    add_table_7_row(s, m, &r, &m->smaller);
    return ARCH_OK;
}

/* Equations 3 and 4: the speed-up of an epoch over the smallest cube's, for each node that learns.
 */
static arch_status add_cubes(study *s, size_t i)
{
    static const int decimals[] = {0, 0, 2, 0, 1, 1};
    const method *m = &methods[i];
    int managers = m->pipelining > 0;
    double alone = 0;
    result r = {.t = s->best[i]};
    for (r.t.cube = managers; r.t.cube < CUBES; r.t.cube++) {
        arch_status status = trial_learn(&r.t, s->most_epochs, &r.got);
        if (status != ARCH_OK || (status = trial_time_epoch(&r.t, &r.milliseconds)))
            return status;
        alone = r.t.cube == managers ? r.milliseconds : alone;
        r.efficiency = 100 * alone / r.milliseconds / ((1 << r.t.cube) - managers);
        double papers = m->efficiency[r.t.cube] > 0 ? m->efficiency[r.t.cube] : NAN;
        const double numbers[] = {r.t.cube,       r.got.epochs, minutes_of(&r),
                                  r.milliseconds, r.efficiency, papers};
        nn_table_add_text(s->text, m->name);
        add_numbers(s->text, numbers, decimals, sizeof numbers / sizeof *numbers);
        add_record(s, 8, &r, NULL, papers);
    }
    return ARCH_OK;
}

static arch_status show(study *s, const char *title, const char *headings,
                        arch_status (*add_method)(study *, size_t))
{
    if (!s->csv)
        printf("\n%s\n\n", title);
    fflush(stdout);
    arch_status status = nn_table_create_headed(headings, &s->text);
    for (size_t i = 0; i < METHODS && status == ARCH_OK; i++)
        if (!s->scheme || s->scheme == (int)methods[i].scheme)
            status = add_method(s, i);
    if (status == ARCH_OK && !s->csv)
        status = nn_table_write(s->text, stdout, NN_TABLE_TEXT);
    nn_table_destroy(s->text);
    return status;
}

static arch_status show_tables(study *s)
{
    fprintf(s->csv ? stderr : stdout,
            "The paper's recordings are not public. These are Deterding's first %d speakers,\n"
            "%d vowels and %d frames: %d patterns, as in the paper, but with %d standardised\n"
            "inputs, not 17. Epochs are those to %d%% right, and blank if %zu were not\n"
            "enough. UP counts the patterns that are still wrong. Our times are modelled for\n"
            "the iPSC/2.\n",
            SPEAKERS, VOWELS, FRAMES, PATTERNS, INPUTS, GOAL_PERCENT, s->most_epochs);
    arch_status status = nn_table_create_headed(
        "table|scheme|pipelining|cube|hidden|rate|epochs|minutes|unlearned|epoch_ms|efficiency|"
        "paper_hidden|paper_rate|paper_epochs|paper_minutes|paper_unlearned|paper_epoch_ms|"
        "paper_efficiency",
        &s->records);
    if (status == ARCH_OK)
        status = show(
            s, "Table 7: the best settings on a 4-cube. A second row has 4 hidden units.",
            "scheme|hidden|rate|epochs|min|UP|ms/epoch|paper: hidden|rate|epochs|min|UP|ms/epoch",
            add_best);
    if (status == ARCH_OK)
        status = show(s, "Table 8: those settings on each cube.",
                      "scheme|cube|epochs|min|ms/epoch|efficiency %|paper %", add_cubes);
    if (status == ARCH_OK && s->csv)
        status = nn_table_write(s->records, stdout, NN_TABLE_CSV);
    nn_table_destroy(s->records);
    return status;
}

static arch_status conduct(study *s, const char *data, const char *export)
{
    char path[PATH_MAX];
    struct stat facts;
    bool is_folder = stat(data, &facts) == 0 && S_ISDIR(facts.st_mode);
    snprintf(path, sizeof path, "%s%s", data, is_folder ? "/vowel-context-train.data" : "");
    arch_status status = frames_read(path, &s->patterns);
    if (status != ARCH_OK)
        return status;
    return export ? trial_export(&s->patterns, export) : show_tables(s);
}

int main(int argc, char **argv)
{
    (void)argc;
    static study s = {.seed = 1, .most_epochs = 10000};
    const char *data = NULL, *export = NULL;
    const flag flags[] = {
        {"DATA", .text = &data},
        {"--scheme", .choice = &s.scheme, .words = nn_scheme_names, .least = NN_PSBP},
        {"--rate", .real = &s.rate},
        {"--hidden", .number = &s.hidden, .least = 1, .most = MAX_HIDDEN},
        {"--epochs", .number = &s.most_epochs, .least = 1, .most = INT_MAX},
        {"--seed", .number = &s.seed, .most = INT_MAX},
        {"--format", .choice = &s.csv, .words = (const char *[]){"text", "csv", NULL}},
        {"--export", .text = &export},
        {0}};
    flags_parse(&vowels, flags, argv);
    if (conduct(&s, data, export) == ARCH_OK)
        return 0;
    arch_progress_end();
    fprintf(stderr, "vowels: %s\n", arch_error_cause());
    return 1;
}
