/* What a user may have meant by a flag or a command that nnsim does not know. */
#include "nn/nnsim/cli/cli_impl.h"

#include <ctype.h>
#include <strings.h>

/* What scikit-learn, PyTorch, Keras and XGBoost call our flags and commands. */
static const struct {
    const char *ours, *theirs;
} familiar[] = {
    {"--rate", "lr learning-rate learning-rate-init eta step-size"},
    {"--folds", "cv kfold k-fold nfold n-splits cross-validation"},
    {"--batch", "b bs batch-size minibatch"},
    {"--epochs", "e n-epochs num-epochs max-epochs max-iter iterations"},
    {"--hidden", "layers units neurons hidden-size hidden-layers hidden-layer-sizes"},
    {"--layers", "hidden hidden-layers widths"},
    {"--members", "ensemble n-estimators"},
    {"--optimizer", "solver algorithm method"},
    {"--loss", "criterion objective"},
    {"--schedule", "scheduler lr-schedule lr-scheduler"},
    {"--weight-decay", "wd l2 alpha decay"},
    {"--lasso", "l1"},
    {"--patience", "early-stop early-stopping n-iter-no-change"},
    {"--validation", "split holdout test-size val-split validation-split validation-fraction"},
    {"--row-weights", "sample-weight sample-weights"},
    {"--target", "y label labels class response"},
    {"--ignore", "drop exclude"},
    {"--separator", "d delimiter"},
    {"--missing", "na na-values"},
    {"--scale", "normalize standardize"},
    {"--seed", "random-state random-seed"},
    {"--workers", "j jobs n-jobs threads num-threads cores"},
    {"--precision", "dtype"},
    {"--probabilities", "proba probs predict-proba"},
    {"--output", "save save-model model-out"},
    {"--quiet", "silent"},
    {"train", "fit learn"},
    {"predict", "infer inference run apply"},
    {"eval", "evaluate score test validate"},
    {"info", "show describe summary inspect"},
    {"export", "convert"},
    {"bench", "benchmark"},
};

/* Dashes in front, case, and underscores for dashes make no difference. */
static bool is_among(const char *typed, const char *names)
{
    char word[64];
    snprintf(word, sizeof word, "%s", typed + strspn(typed, "-"));
    for (char *c = strchr(word, '_'); c; c = strchr(c, '_'))
        *c = '-';
    while (*names) {
        size_t length = strcspn(names, " ");
        if (strlen(word) == length && strncasecmp(word, names, length) == 0)
            return true;
        names += length + (names[length] != '\0');
    }
    return false;
}

bool cli_is_familiar(const char *typed, const char *meant)
{
    for (size_t i = 0; i < sizeof familiar / sizeof *familiar; i++)
        if (strcmp(familiar[i].ours, meant) == 0)
            return is_among(typed, familiar[i].theirs);
    return false;
}

/* Whether a and b differ by at most this many insertions, deletions, changes or swaps. */
static bool within_edits(const char *a, const char *b, int edits)
{
    for (; *a && tolower((unsigned char)*a) == *b; a++)
        b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= (size_t)edits;
    if (edits-- == 0)
        return false;
    return within_edits(a + 1, b, edits) || within_edits(a, b + 1, edits) ||
           within_edits(a + 1, b + 1, edits) ||
           (a[0] == b[1] && a[1] == b[0] && within_edits(a + 2, b + 2, edits));
}

bool cli_resembles(const char *typed, const char *meant)
{
    typed += strspn(typed, "-");
    meant += strspn(meant, "-");
    size_t length = strlen(typed);
    return length >= 3 &&
           (strncmp(typed, meant, length) == 0 || within_edits(typed, meant, length > 7 ? 2 : 1));
}
