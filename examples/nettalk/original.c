/* Sejnowski and Rosenberg's task: single words, on a 203-120-26 net. */
#include "code.h"
#include "tasks.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Two of a letter's units are for punctuation, which a dictionary never sets. */
enum { UNITS = 29, INPUTS = WINDOW * UNITS, HIDDEN = 120, EPOCHS = 30 };

static const double RATE = 1;

static size_t hidden_of(const study *s)
{
    return s->hidden ? s->hidden : HIDDEN;
}

static size_t epochs_of(const study *s)
{
    return s->epochs ? s->epochs : EPOCHS;
}

static void show_epoch(const nn_progress *progress, void *arg)
{
    (void)arg;
    arch_progress("learning the common words, epoch %zu of %zu", progress->epoch, progress->epochs);
}

static arch_status fit(const study *s, const nn_arrays *arrays, nn_model **model)
{
    const nn_fit_options options = {
        .data = {.task = NN_TASK_REGRESS, .scale = NN_SCALE_NONE},
        .net = {(size_t[]){hidden_of(s)}, 1, NN_LOGISTIC, NN_LOGISTIC, NN_MSE, .seed = s->seed},
        .training = {.scheme = NN_PSBP,
                     .shuffle = true,
                     .rate = s->rate > 0 ? s->rate : RATE,
                     .epochs = epochs_of(s),
                     .progress = show_epoch},
        .machine = {.rows = 1, .mpi = ARCH_OFF},
    };
    return nn_fit(arrays, &options, model);
}

static arch_status learn_common_words(const study *s, nn_model **model)
{
    const entry *begin = s->dictionary.entries, *end = begin + s->dictionary.count;
    size_t rows = 0;
    for (const entry *word = begin; word < end; word++)
        rows += word->common ? strlen(word->letters) : 0;
    float *inputs = arch_alloc(NULL, rows, (INPUTS + OUTPUTS) * sizeof(float));
    if (!inputs)
        return ARCH_ENOMEM;

    float *targets = inputs + rows * INPUTS;
    size_t row = 0;
    for (const entry *word = begin; word < end; word++)
        for (size_t i = 0, length = strlen(word->letters); word->common && i < length; i++, row++) {
            encode_window(word->letters, length, i, UNITS, inputs + row * INPUTS);
            encode_sound(word->phonemes[i], word->stresses[i], targets + row * OUTPUTS);
        }
    arch_status status =
        fit(s, &(nn_arrays){rows, INPUTS, OUTPUTS, inputs, targets, .type = ARCH_FLOAT}, model);
    arch_free(inputs);
    return status;
}

/* Leaves the phonemes of a word and, after their NUL, its stresses, for the caller to arch_free. */
static arch_status pronounce(const nn_model *model, const char *letters, char **sounds)
{
    size_t length = strlen(letters);
    *sounds = arch_alloc(NULL, 2, length + 1);
    arch_status status = *sounds ? ARCH_OK : ARCH_ENOMEM;
    for (size_t i = 0; i < length && status == ARCH_OK; i++) {
        float inputs[INPUTS], outputs[OUTPUTS] = {0};
        encode_window(letters, length, i, UNITS, inputs);
        status = nn_model_forward(model, 1, inputs, outputs);
        (*sounds)[i] = nearest_phoneme(outputs);
        (*sounds)[length + 1 + i] = nearest_stress(outputs);
    }
    return status;
}

static arch_status score(const corpus *dictionary, const nn_model *model, bool common)
{
    size_t words = 0, letters = 0, phonemes = 0, stresses = 0;
    arch_status status = ARCH_OK;
    for (size_t k = 0; k < dictionary->count && status == ARCH_OK; k++) {
        const entry *word = &dictionary->entries[k];
        if (word->common != common)
            continue;
        char *sounds;
        arch_progress("pronouncing word %zu of %zu", k + 1, dictionary->count);
        status = pronounce(model, word->letters, &sounds);
        size_t length = strlen(word->letters);
        for (size_t i = 0; i < length && status == ARCH_OK; i++) {
            phonemes += sounds[i] == word->phonemes[i];
            stresses += sounds[length + 1 + i] == word->stresses[i];
        }
        words++;
        letters += length;
        arch_free(sounds);
    }
    arch_progress_end();
    if (status == ARCH_OK && words)
        printf("%zu %s words, %zu letters: %.1f%% of phonemes and %.1f%% of stresses right\n",
               words, common ? "trained" : "other", letters,
               100.0 * (double)phonemes / (double)letters,
               100.0 * (double)stresses / (double)letters);
    return status;
}

static arch_status answer(const corpus *dictionary, const nn_model *model, char *word)
{
    if (!fold_letters(word)) {
        fputs("nettalk: skipped a word that is not all of the letters a to z\n", stderr);
        return ARCH_OK;
    }
    char *sounds;
    arch_status status = pronounce(model, word, &sounds);
    const entry *known = corpus_find(dictionary, word);
    if (status == ARCH_OK) {
        printf("%s  %s  %s", word, sounds, sounds + strlen(word) + 1);
        if (known)
            printf("  (dictionary: %s  %s)", known->phonemes, known->stresses);
        putchar('\n');
    }
    arch_free(sounds);
    return status;
}

static arch_status converse(const corpus *dictionary, const nn_model *model)
{
    if (isatty(STDIN_FILENO))
        puts("\nType words to see their phonemes and stresses. Ctrl-D ends.");
    char *line = NULL, *rest;
    size_t room = 0;
    arch_status status = ARCH_OK;
    while (status == ARCH_OK && getline(&line, &room, stdin) > 0)
        for (char *text = line, *word;
             status == ARCH_OK && (word = strtok_r(text, " \t\r\n.,;:!?\"()-", &rest)); text = NULL)
            status = answer(dictionary, model, word);
    free(line);
    return status;
}

arch_status show_original(const study *s)
{
    printf("\nThe original task: %d-%zu-%d for %zu epochs, scored by the nearest code.\n"
           "Published: 98%% of phonemes on the 1000 common words, 77%% on all the words.\n\n",
           INPUTS, hidden_of(s), OUTPUTS, epochs_of(s));
    nn_model *model = NULL;
    arch_status status = learn_common_words(s, &model);
    if (status == ARCH_OK)
        status = score(&s->dictionary, model, true);
    if (status == ARCH_OK)
        status = score(&s->dictionary, model, false);
    if (status == ARCH_OK)
        status = converse(&s->dictionary, model);
    nn_model_destroy(model);
    return status;
}
