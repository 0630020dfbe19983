#include "trial.h"

#include "../export.h"
#include "code.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 100, UNITS = 27, INPUTS = WINDOW * UNITS };
enum { PAPERS_PARAMETERS = (INPUTS + 1) * PAPERS_HIDDEN + (PAPERS_HIDDEN + 1) * OUTPUTS };

static const double WEIGHT_RANGE = 0.3;
static const nn_dataset_options unscaled = {.task = NN_TASK_REGRESS, .scale = NN_SCALE_NONE};

/* All that a seed decides. */
typedef struct {
    size_t patterns;
    float *inputs, *targets;
    double *parameters;
} sample;

typedef struct {
    setting way;
    size_t stages;
    sample drawn;
    double percents[MAX_STAGES], model_seconds; /* the results */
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

static void release(sample *drawn)
{
    arch_free(drawn->inputs);
    arch_free(drawn->parameters);
}

/* Release must follow, even after a failure. */
static arch_status draw(const corpus *dictionary, size_t seed, size_t hidden, sample *drawn)
{
    size_t parameters = (INPUTS + 1) * hidden + (hidden + 1) * OUTPUTS;
    *drawn = (sample){.parameters = arch_alloc(NULL, parameters, sizeof(double))};
    if (!drawn->parameters)
        return ARCH_ENOMEM;
    if (dictionary->count < WORDS)
        return ARCH_FAIL(ARCH_EFORMAT, "this task takes %d words, but the dictionary has %zu",
                         WORDS, dictionary->count);
    unsigned short random[3] = {0x330E, (unsigned short)seed, (unsigned short)(seed >> 16)};
    const entry *words[WORDS];
    /* The words come after the weights of the paper's net, so that every net gets the same ones. */
    for (size_t i = 0; i < parameters || i <= PAPERS_PARAMETERS; i++) {
        if (i == PAPERS_PARAMETERS)
            choose_words(dictionary, random, words);
        double weight = WEIGHT_RANGE * (2 * erand48(random) - 1);
        if (i < parameters)
            drawn->parameters[i] = weight;
    }
    return encode_text(words, drawn);
}

static nn_arrays arrays_of(const sample *drawn)
{
    return (nn_arrays){drawn->patterns, INPUTS,         OUTPUTS,
                       drawn->inputs,   drawn->targets, .type = ARCH_FLOAT};
}

arch_status export_sample(const study *s, const char *path)
{
    sample drawn;
    arch_status status = draw(&s->dictionary, s->seed, PAPERS_HIDDEN, &drawn);
    nn_arrays arrays = arrays_of(&drawn);
    if (status == ARCH_OK)
        status = export_patterns(path, &arrays, &unscaled);
    release(&drawn);
    return status;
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

/* What each node keeps. */
typedef struct {
    trial *t;
    nn_dataset *data;
    nn_net *net;
    size_t stage;
} learner;

static size_t end_of_stage(const trial *t, size_t stage)
{
    return (stage + 1) * t->way.training.epochs / t->stages;
}

static bool score_stage(const nn_progress *progress, void *arg)
{
    learner *self = arg;
    if (progress->epoch != end_of_stage(self->t, self->stage))
        return true;
    spread_matrix *outputs;
    if (nn_net_outputs(self->net, self->data, &outputs) != ARCH_OK)
        arch_abort(arch_error_status(), "%s", arch_error_message());
    double percent = percent_right(arch_self(), self->data, outputs);
    spread_matrix_destroy(outputs);
    if (arch_node_id(arch_self()) == 0)
        self->t->percents[self->stage] = percent;
    self->stage++;
    return true;
}

/* The end of the run frees what the nodes hold. */
static arch_status train(arch_node *node, void *arg)
{
    trial *t = arg;
    learner self = {.t = t};
    const nn_arrays arrays = arrays_of(&t->drawn);
    const nn_net_options shape = {&t->way.hidden, 1, NN_LOGISTIC, NN_LOGISTIC, .loss = NN_MSE};
    nn_train_options training = t->way.training;
    training.keep_on_learning = t->stages ? score_stage : NULL;
    training.arg = &self;
    arch_status status;
    if ((status = nn_dataset_create(node, &arrays, &unscaled, &self.data)) ||
        (status = nn_net_create(self.data, &shape, &self.net)) ||
        (status = nn_net_set_parameters(self.net, t->drawn.parameters)) ||
        (status = nn_net_train(self.net, self.data, &training)))
        return status;
    if (arch_node_id(node) == 0)
        t->model_seconds = nn_net_report(self.net)->model_seconds;
    return ARCH_OK;
}

static arch_status run_trial(const study *s, size_t seed, const char *model, trial *t)
{
    arch_options machine = {.rows = t->way.nodes, .model = model, .mpi = ARCH_OFF};
    arch_status status = draw(&s->dictionary, seed, t->way.hidden, &t->drawn);
    if (status == ARCH_OK)
        status = arch_run(&machine, train, t);
    release(&t->drawn);
    return status;
}

arch_status trial_score(const study *s, const setting *way, size_t stages, score *scores)
{
    double percents[MAX_STAGES][MAX_SEEDS];
    trial t = {*way, .stages = stages};
    for (size_t i = 0; i < s->seeds; i++) {
        arch_progress("training by %s on %d node%s, seed %zu of %zu",
                      nn_scheme_names[way->training.scheme], way->nodes, way->nodes == 1 ? "" : "s",
                      i + 1, s->seeds);
        arch_status status = run_trial(s, s->seed + i, NULL, &t);
        if (status != ARCH_OK)
            return status;
        for (size_t stage = 0; stage < stages; stage++)
            percents[stage][i] = t.percents[stage];
    }
    for (size_t stage = 0; stage < stages; stage++) {
        double *sorted = percents[stage], median = nn_median(sorted, s->seeds);
        scores[stage] = (score){end_of_stage(&t, stage), median, sorted[0], sorted[s->seeds - 1]};
    }
    return ARCH_OK;
}

arch_status trial_time(const study *s, const setting *way, double *minutes)
{
    trial t = {.way = *way};
    t.way.training.epochs = 1;
    arch_status status = run_trial(s, s->seed, "ipsc2", &t);
    *minutes = t.model_seconds / 60;
    return status;
}
