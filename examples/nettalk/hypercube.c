/* Mak and Egecioglu's task: 100 random words run together, on a 189-30-26 net. */
#include "code.h"
#include "tasks.h"

#include <nn/nn.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 100, UNITS = 27, INPUTS = WINDOW * UNITS, HIDDEN = 30, EPOCHS = 30, MAX_CUBE = 5 };
enum { PARAMETERS = (INPUTS + 1) * HIDDEN + (HIDDEN + 1) * OUTPUTS };

static const double WEIGHT_RANGE = 0.3, TOLERANCE = 0.2;

/* All that a seed decides. */
typedef struct {
    size_t patterns;
    float *inputs, *targets;
    double parameters[PARAMETERS];
} sample;

typedef struct {
    const sample *drawn;
    nn_train_options training;
    double percent, model_seconds; /* the results */
} trial;

/* ---- Drawing a sample ---- */

static void choose_words(const corpus *dictionary, unsigned short random[3], const entry **words)
{
    for (size_t count = 0; count < WORDS;) {
        words[count] = &dictionary->entries[(size_t)nrand48(random) % dictionary->count];
        size_t first = 0;
        while (words[first] != words[count])
            first++;
        count += first == count;
    }
}

/* Only whole windows count, which is how the paper's 834 characters give 828 patterns. */
static arch_status encode_text(const entry **words, sample *drawn)
{
    size_t length = 0;
    for (size_t i = 0; i < WORDS; i++)
        length += strlen(words[i]->letters) + 1;
    char *letters = arch_alloc(NULL, 3, length + 1);
    drawn->patterns = length - WINDOW;
    drawn->inputs = arch_alloc(NULL, drawn->patterns, (INPUTS + OUTPUTS) * sizeof(float));
    if (!letters || !drawn->inputs) {
        arch_free(letters);
        return ARCH_ENOMEM;
    }
    drawn->targets = drawn->inputs + drawn->patterns * INPUTS;

    char *phonemes = letters + length + 1, *stresses = phonemes + length + 1;
    for (size_t i = 0, at = 0; i < WORDS; i++) {
        sprintf(phonemes + at, "%s%c", words[i]->phonemes, GAP_PHONEME);
        sprintf(stresses + at, "%s%c", words[i]->stresses, GAP_STRESS);
        at += (size_t)sprintf(letters + at, "%s%c", words[i]->letters, GAP_LETTER);
    }
    for (size_t row = 0; row < drawn->patterns; row++) {
        size_t place = row + WINDOW / 2;
        encode_window(letters, length, place, UNITS, drawn->inputs + row * INPUTS);
        encode_sound(phonemes[place], stresses[place], drawn->targets + row * OUTPUTS);
    }
    arch_free(letters);
    return ARCH_OK;
}

/* The caller frees drawn->inputs, even after a failure. */
static arch_status draw(const corpus *dictionary, size_t seed, sample *drawn)
{
    drawn->inputs = NULL;
    if (dictionary->count < WORDS)
        return ARCH_FAIL(ARCH_EFORMAT, "this task takes %d words, but the dictionary has %zu",
                         WORDS, dictionary->count);
    unsigned short random[3] = {0x330E, (unsigned short)seed, (unsigned short)(seed >> 16)};
    for (size_t i = 0; i < PARAMETERS; i++)
        drawn->parameters[i] = WEIGHT_RANGE * (2 * erand48(random) - 1);
    const entry *words[WORDS];
    choose_words(dictionary, random, words);
    return encode_text(words, drawn);
}

/* ---- One training ---- */

static double percent_right(arch_node *node, const nn_dataset *data, const spread_matrix *outputs)
{
    spread_block got = spread_matrix_local(outputs);
    const float *y = got.data, *t = spread_matrix_local(nn_dataset_targets(data)).data;
    double right = 0;
    for (size_t row = 0; row < got.rows; row++) {
        bool close = true;
        for (size_t i = row * OUTPUTS; i < (row + 1) * OUTPUTS; i++)
            close &= fabsf(y[i] - t[i]) <= TOLERANCE;
        right += close;
    }
    arch_allreduce(arch_world(node), &right, &right, 1, arch_sum(ARCH_DOUBLE));
    return 100 * right / (double)nn_dataset_rows(data);
}

/* The end of the run frees what the nodes hold. */
static arch_status train(arch_node *node, void *arg)
{
    trial *t = arg;
    const nn_arrays arrays = {
        t->drawn->patterns, INPUTS, OUTPUTS, t->drawn->inputs, t->drawn->targets,
        .type = ARCH_FLOAT};
    const nn_dataset_options unscaled = {.task = NN_TASK_REGRESS, .scale = NN_SCALE_NONE};
    const nn_net_options shape = {(size_t[]){HIDDEN}, 1, NN_LOGISTIC, NN_LOGISTIC, .loss = NN_MSE};
    nn_dataset *data;
    nn_net *net;
    spread_matrix *outputs;
    arch_status status;
    if ((status = nn_dataset_create(node, &arrays, &unscaled, &data)) ||
        (status = nn_net_create(data, &shape, &net)) ||
        (status = nn_net_set_parameters(net, t->drawn->parameters)) ||
        (status = nn_net_train(net, data, &t->training)) ||
        (status = nn_net_outputs(net, data, &outputs)))
        return status;
    double percent = percent_right(node, data, outputs);
    if (arch_node_id(node) == 0) {
        t->percent = percent;
        t->model_seconds = nn_net_report(net)->model_seconds;
    }
    return ARCH_OK;
}

static arch_status run_trial(const study *s, size_t seed, int nodes, const char *model, trial *t)
{
    sample drawn;
    arch_status status = draw(&s->dictionary, seed, &drawn);
    t->drawn = &drawn;
    if (status == ARCH_OK)
        status =
            arch_run(&(arch_options){.rows = nodes, .model = model, .mpi = ARCH_OFF}, train, t);
    t->drawn = NULL;
    arch_free(drawn.inputs);
    return status;
}

typedef struct {
    double median, least, most;
} spread_of;

static int compare_numbers(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static arch_status score(const study *s, int nodes, const nn_train_options *training,
                         spread_of *out)
{
    double percents[MAX_SEEDS];
    for (size_t i = 0; i < s->seeds; i++) {
        trial t = {.training = *training};
        arch_status status = run_trial(s, s->seed + i, nodes, NULL, &t);
        if (status != ARCH_OK)
            return status;
        percents[i] = t.percent;
    }
    qsort(percents, s->seeds, sizeof *percents, compare_numbers);
    *out = (spread_of){(percents[(s->seeds - 1) / 2] + percents[s->seeds / 2]) / 2, percents[0],
                       percents[s->seeds - 1]};
    return ARCH_OK;
}

/* ---- The tables ---- */

static void add_method(nn_table *table, const nn_train_options *training)
{
    char name[32];
    int length = snprintf(name, sizeof name, "%s%s", nn_scheme_names[training->scheme],
                          training->combine == NN_COMBINE_MEAN ? " mean" : "");
    if (training->pipelining)
        snprintf(name + length, sizeof name - (size_t)length, " pf=%zu", training->pipelining);
    nn_table_add_text(table, name);
}

static arch_status finish(nn_table *table, arch_status status)
{
    if (status == ARCH_OK)
        status = nn_table_write(table, stdout, NN_TABLE_TEXT);
    nn_table_destroy(table);
    return status;
}

typedef struct {
    nn_scheme_kind scheme;
    int nodes;
    size_t pipelining;
    double rate;
    double percent, minutes; /* the paper's; minutes for an epoch */
} published;

static arch_status add_table_9_row(const study *s, const published *row, nn_table *table)
{
    trial timed = {.training = {.scheme = row->scheme,
                                .pipelining = row->pipelining,
                                .rate = row->rate,
                                .epochs = EPOCHS}};
    spread_of percent;
    arch_status status = score(s, row->nodes, &timed.training, &percent);
    timed.training.epochs = 1;
    if (status != ARCH_OK || (status = run_trial(s, s->seed, row->nodes, "ipsc2", &timed)))
        return status;
    add_method(table, &timed.training);
    nn_table_add_number(table, row->nodes, 0);
    nn_table_add_number(table, row->rate, 1);
    nn_table_add_number(table, percent.median, 1);
    nn_table_add_number(table, percent.least, 1);
    nn_table_add_number(table, percent.most, 1);
    nn_table_add_number(table, row->percent, 1);
    nn_table_add_number(table, timed.model_seconds / 60, 2);
    nn_table_add_number(table, row->minutes, 2);
    return ARCH_OK;
}

arch_status show_table_9(const study *s)
{
    static const published rows[] = {
        {NN_PSBP, 1, 0, 1, 91.4, 5.39}, {NN_PABP, 1, 0, 1, 91.4, 5.39},
        {NN_PPBP, 2, 1, 1, 52.9, 5.38}, {NN_PPBP, 2, 2, 0.9, 62.0, 5.54},
        {NN_PPBP, 2, 3, 1, 70.2, 5.41}, {NN_PPBP, 2, 4, 1, 74.6, 5.40},
        {NN_PPBP, 2, 5, 1, 79.7, 5.41}, {NN_PPBP, 2, 6, 1, 88.8, 5.42},
        {NN_PPBP, 2, 7, 1, 86.7, 5.42}, {NN_PSSD, 1, 0, 1, NAN, NAN},
        {NN_PPSD, 2, 6, 1, NAN, NAN},   {NN_PASD, 4, 0, 1, NAN, NAN},
    };
    printf("\nTable 9: patterns with all %d outputs within %g after %d epochs, over %zu seeds.\n"
           "Minutes are for an epoch; ours are modelled for the iPSC/2.\n\n",
           OUTPUTS, TOLERANCE, EPOCHS, s->seeds);
    nn_table *table;
    arch_status status = nn_table_create_headed(
        "scheme|nodes|rate|median %|least|most|paper %|modelled min|paper min", &table);
    for (size_t i = 0; i < sizeof rows / sizeof *rows && status == ARCH_OK; i++)
        status = add_table_9_row(s, &rows[i], table);
    return finish(table, status);
}

static arch_status add_cubes_row(const study *s, nn_train_options training, nn_table *table)
{
    training.rate = 1;
    add_method(table, &training);
    nn_table_add_number(table, (double)training.epochs, 0);
    arch_status status = ARCH_OK;
    for (int cube = 0; cube <= MAX_CUBE && status == ARCH_OK; cube++) {
        spread_of percent = {.median = NAN};
        if (cube > 0 || !training.pipelining)
            status = score(s, 1 << cube, &training, &percent);
        nn_table_add_number(table, percent.median, 1);
    }
    return status;
}

arch_status show_cubes(const study *s)
{
    static const nn_train_options rows[] = {
        {.scheme = NN_PSBP, .epochs = EPOCHS},
        {.scheme = NN_PSBP, .epochs = EPOCHS, .combine = NN_COMBINE_MEAN},
        {.scheme = NN_PPBP, .epochs = EPOCHS, .pipelining = 6},
        {.scheme = NN_PPBP, .epochs = EPOCHS, .pipelining = 13},
        {.scheme = NN_PABP, .epochs = EPOCHS},
        {.scheme = NN_PABP, .epochs = (size_t)3 * EPOCHS},
    };
    printf("\nThe effect of cube size: the median percentage over %zu seeds, at rate 1.\n\n",
           s->seeds);
    nn_table *table;
    arch_status status =
        nn_table_create_headed("scheme|epochs|0-cube|1-cube|2-cube|3-cube|4-cube|5-cube", &table);
    for (size_t i = 0; i < sizeof rows / sizeof *rows && status == ARCH_OK; i++)
        status = add_cubes_row(s, rows[i], table);
    return finish(table, status);
}
