#include "nn/train/train_impl.h"

#include "nn/train/scheme/scheme_impl.h"

const char *const nn_schedule_names[] = {"default", "constant", "linear", "cosine", "step", NULL};

/* The default weight decay, PRIOR / patterns, is a normal prior of variance 1 / PRIOR. The cap lets
 * a handful of patterns, such as XOR's, still be learned. */
static const double PRIOR = 2, MAX_DEFAULT_DECAY = 0.005;

/* For numbers, the right decay depends on how noisy they are. So where a table is small enough to
 * be overfitted and large enough to spare some rows, a validation split guards it instead. */
static const double DEFAULT_VALIDATION = 0.15;
enum { MIN_SPLIT_PATTERNS = 40, MAX_SPLIT_PATTERNS = 10000 };

enum { WANTED_STEPS = 10000, PATIENT_STEPS = 100 };
enum { MIN_EPOCHS = 10, MAX_EPOCHS = 500, MAX_EPOCHS_WITH_SPLIT = 2000 };

static double or_default(double value, double otherwise)
{
    return value == NN_NONE ? 0 : value == 0 ? otherwise : value;
}

/* The epochs that hold so many steps, from MIN_EPOCHS to most. */
static size_t epochs_for(size_t steps, size_t patterns, size_t batch, size_t most)
{
    size_t epochs = steps / ((patterns - 1) / batch + 1);
    return epochs < MIN_EPOCHS ? MIN_EPOCHS : epochs > most ? most : epochs;
}

static arch_status check_method(const nn_train_options *s)
{
    if (!nn_method_class(s))
        return ARCH_FAIL(ARCH_EINVAL, "there is no optimizer %d", (int)s->optimizer);
    return ARCH_OK;
}

/* Settles how long training lasts and what keeps it from overfitting. A caller who names an
 * optimizer or a scheme gets no decay or split unasked. */
static void choose_guards(const nn_train_options *o, size_t patterns, bool numbers,
                          nn_train_options *s)
{
    bool named = o->optimizer || o->scheme;
    bool adds_split = !named && o->validation == 0 && !o->folds && !o->validation_data && numbers &&
                      patterns >= MIN_SPLIT_PATTERNS && patterns <= MAX_SPLIT_PATTERNS;
    s->validation = o->validation_data ? 1
                    : o->folds         ? 1 / (double)o->folds
                               : or_default(o->validation, adds_split ? DEFAULT_VALIDATION : 0);

    bool adds_decay = !named && !(numbers && s->validation > 0);
    double decay = fmin(PRIOR / (double)patterns, MAX_DEFAULT_DECAY);
    s->weight_decay = or_default(o->weight_decay, adds_decay ? decay : 0);

    size_t batch = s->scheme ? patterns : s->batch; /* nodes exchange about once an epoch */
    size_t most = adds_split ? MAX_EPOCHS_WITH_SPLIT : MAX_EPOCHS;
    s->epochs = o->epochs ? o->epochs : epochs_for(WANTED_STEPS, patterns, batch, most);

    /* A split that was not asked for does not cut short epochs that were. */
    bool stops_early = adds_split ? !o->epochs : s->validation > 0;
    s->patience = o->patience || !stops_early
                      ? o->patience
                      : epochs_for(PATIENT_STEPS, patterns, batch, PATIENT_STEPS);
}

static arch_status complete_optimizer(const nn_train_options *o, nn_train_options *s)
{
    if (!s->batch)
        s->batch = NN_BATCH_ALL;
    if (!s->optimizer)
        s->optimizer =
            s->batch != NN_BATCH_ALL || s->dropout != 0 || s->schedule != NN_SCHEDULE_CONSTANT
                ? NN_ADAM
                : NN_VOGL;
    ARCH_TRY(check_method(s));
    const nn_method_ops *ops = nn_method_class(s);
    s->rate = o->rate != 0 ? o->rate : ops->default_rate;
    s->momentum = or_default(o->momentum, ops->has_momentum ? 0.9 : 0);
    return ARCH_OK;
}

arch_status nn_settings_choose(const nn_train_options *o, size_t patterns, nn_task task,
                               nn_train_options *settings)
{
    if ((o->validation != 0) + (o->folds > 0) + (o->validation_data != NULL) > 1)
        return ARCH_FAIL(ARCH_EINVAL, "a share, folds and validation data exclude one another");
    if (o->validation >= 1)
        return ARCH_FAIL(ARCH_EINVAL, "validation must be at least 0 and below 1, not %g",
                         o->validation);
    *settings = (nn_train_options){
        .optimizer = o->optimizer,
        .batch = o->batch,
        .rate = o->rate,
        .momentum = or_default(o->momentum, 0),
        .schedule = o->schedule ? o->schedule : NN_SCHEDULE_CONSTANT,
        .dropout = or_default(o->dropout, 0),
        .lasso = or_default(o->lasso, 0),
        .label_smoothing = or_default(o->label_smoothing, 0),
        .folds = o->folds,
        .fixed16 = o->fixed16,
        .balance_classes = o->balance_classes,
        .scheme = o->scheme,
        .combine = o->combine,
        .pipelining = o->pipelining,
        .shuffle = o->shuffle,
        .acceleration = o->acceleration,
        .deceleration = o->deceleration,
    };
    ARCH_TRY(o->scheme ? nn_scheme_complete(settings, patterns) : complete_optimizer(o, settings));
    choose_guards(o, patterns, task == NN_TASK_REGRESS, settings);
    nn_vogl_complete(settings);
    return nn_settings_check(settings, patterns);
}

static arch_status check_ranges(const nn_train_options *s)
{
    const struct {
        const char *name;
        double value;
    } shares[] = {{"momentum", s->momentum},
                  {"dropout", s->dropout},
                  {"validation", s->validation == 1 ? 0 : s->validation},
                  {"label smoothing", s->label_smoothing}};
    for (size_t i = 0; i < sizeof shares / sizeof shares[0]; i++)
        if (!(shares[i].value >= 0 && shares[i].value < 1))
            return ARCH_FAIL(ARCH_EINVAL, "%s must be at least 0 and below 1, not %g",
                             shares[i].name, shares[i].value);
    if (!(s->rate > 0 && isfinite(s->rate)))
        return ARCH_FAIL(ARCH_EINVAL, "the rate must be a positive number, not %g", s->rate);
    if (!(s->weight_decay >= 0 && isfinite(s->weight_decay)))
        return ARCH_FAIL(ARCH_EINVAL, "weight decay must be a number from 0, not %g",
                         s->weight_decay);
    if (!(s->lasso >= 0 && isfinite(s->lasso)))
        return ARCH_FAIL(ARCH_EINVAL, "the lasso must be a number from 0, not %g", s->lasso);
    ARCH_TRY(nn_folds_check(s->folds));
    if (s->schedule < NN_SCHEDULE_CONSTANT || s->schedule > NN_SCHEDULE_STEP)
        return ARCH_FAIL(ARCH_EINVAL, "there is no schedule %d", (int)s->schedule);
    if (s->epochs == 0 || s->batch == 0)
        return ARCH_FAIL(ARCH_EINVAL, "epochs and batch must be at least 1");
    return check_method(s);
}

arch_status nn_settings_check(const nn_train_options *s, size_t patterns)
{
    ARCH_TRY(check_ranges(s));
    ARCH_TRY(nn_scheme_check(s, patterns));
    ARCH_TRY(nn_vogl_check(s));

    const nn_method_ops *ops = nn_method_class(s);
    const char *name = nn_method_name(s);
    if (ops->whole_batch && s->batch < patterns)
        return ARCH_FAIL(ARCH_EINVAL,
                         "%s needs the whole batch of %zu patterns, not %zu; use sgd or adam", name,
                         patterns, s->batch);
    if (ops->whole_batch && s->dropout > 0)
        return ARCH_FAIL(ARCH_EINVAL, "%s does not work with dropout; use sgd or adam", name);
    if (ops->whole_batch && s->schedule != NN_SCHEDULE_CONSTANT)
        return ARCH_FAIL(ARCH_EINVAL, "%s adapts its own rate, and takes no schedule", name);
    if (!ops->has_momentum && s->momentum > 0)
        return ARCH_FAIL(ARCH_EINVAL, "%s has no momentum", name);
    if (s->lasso > 0 && ops != &nn_adam_ops)
        return ARCH_FAIL(ARCH_EINVAL, "%s has no lasso; use adam or adamw", name);
    if (s->patience && s->validation == 0)
        return ARCH_FAIL(ARCH_EINVAL, "patience needs a validation split");
    return ARCH_OK;
}

double nn_settings_rate(const nn_train_options *settings, size_t epoch)
{
    double done = (double)epoch / (double)settings->epochs;
    switch (settings->schedule) {
    case NN_SCHEDULE_LINEAR:
        return settings->rate * (1 - done);
    case NN_SCHEDULE_COSINE:
        return settings->rate * (1 + cos(acos(-1) * done)) / 2;
    case NN_SCHEDULE_STEP:
        return settings->rate * (done < 0.5 ? 1 : done < 0.75 ? 0.1 : 0.01);
    default:
        return settings->rate;
    }
}
