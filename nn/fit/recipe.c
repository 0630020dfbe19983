/* The default model: what a job trains where its options leave that open. Every rule follows from
 * the shape of the data alone; doc/recipe.md lists them. */
#include "nn/fit/fit_impl.h"

enum {
    MEMBERS = 6, /* keep two, three or six cores equally busy */
    WIDTH = 128,
    WIDTH_STEP = 32, /* a whole number of panels for every kernel */
    MOST_DEPTH = 4,
    FIRST_WEIGHTS = 1 << 20, /* the first layer narrows to keep within these */

    BATCHES = 40, /* in an epoch */
    LEAST_BATCH = 32,
    MOST_BATCH = 256,
    LEAST_EPOCHS = 3,
    USUAL_EPOCHS = 20,
    MOST_EPOCHS = 1000,

    /* With fewer different rows, or more repeats of each, a member that misses some cannot make up
     * for them, and its score on them says nothing about the rows to come. */
    LEAST_DIFFERENT = 20,
    MOST_REPEATS = 16,
};

static const double HELD_SHARE = 0.2; /* where groups or times ask for a split, and none is given */

nn_recipe_use nn_recipe_use_of(const nn_fit_options *options, const nn_start_file *start)
{
    const nn_train_options *training = &options->training;
    bool named = training->optimizer || training->scheme;
    bool placed = options->net.layout == NN_LAYOUT_SPREAD || arch_node_model(arch_self());
    bool ensemble = start ? start->design.members > 0
                          : options->members || training->folds || !(named || placed);
    return (nn_recipe_use){ensemble, .whole = ensemble && !named && !training->resume};
}

static size_t count_within(double value, size_t least, size_t most)
{
    return (size_t)nn_clamp(value, (double)least, (double)most);
}

/* Gives a setting that is open a value with two digits. */
static void fill(double *setting, double value)
{
    double unit = 1;
    while (value * unit < 10 && unit < 1e9)
        unit *= 10;
    *setting = *setting == 0 ? round(value * unit) / unit : *setting;
}

/* ---- The net ---- */

/* With a handful of inputs, whatever is hard lies in how they interact, and that takes depth. */
static size_t choose_hidden(const nn_schema *schema, size_t hidden[MOST_DEPTH])
{
    size_t inputs = nn_schema_inputs(schema), depth = inputs <= 4 ? 4 : inputs <= 16 ? 3 : 2;
    size_t width = WIDTH - (depth - 2) * WIDTH_STEP;
    size_t first = count_within(FIRST_WEIGHTS / (double)inputs, WIDTH_STEP, width);
    size_t later = count_within(2 * (double)nn_schema_outputs(schema), width, 4 * (size_t)WIDTH);
    hidden[0] = first / WIDTH_STEP * WIDTH_STEP;
    for (size_t l = 1; l < depth; l++)
        hidden[l] = nn_pieces(later, WIDTH_STEP) * WIDTH_STEP;
    return depth;
}

static arch_status choose_design(const nn_dataset *data, const nn_fit_options *options,
                                 const nn_start_file *start, nn_recipe_use use, nn_design *design)
{
    size_t folds = options->training.folds, hidden[MOST_DEPTH];
    size_t members = options->members ? options->members : folds ? folds : MEMBERS;
    ARCH_TRY(nn_folds_check(folds));
    if (start && (options->members || folds) && !use.ensemble)
        return ARCH_FAIL(ARCH_EINVAL, "%s is one plain net, so it has no members or folds",
                         start->path);
    if (start && options->members && members != start->design.members)
        return ARCH_FAIL(ARCH_EINVAL, "%s has %zu members, but %zu were asked for", start->path,
                         start->design.members, members);
    *design = start ? start->design : (nn_design){.members = use.ensemble ? members : 0};
    nn_net_options net = options->net;
    if (use.whole && !start && !net.activation)
        net.activation = NN_RELU;
    if (use.whole && !start && !net.hidden) {
        net.hidden_count = choose_hidden(data->schema, hidden);
        net.hidden = hidden;
    }
    return nn_design_choose(design, data, &net);
}

/* ---- The training ---- */

static size_t usual_batch(double rows)
{
    return count_within(rows / BATCHES, LEAST_BATCH, MOST_BATCH);
}

/* The work grows as the root of the rows, and then in step with them. A tiny table with few inputs
 * can afford many more epochs, and vast data gets fewer. */
static size_t choose_epochs(double rows, double inputs)
{
    double wanted = fmax(6000 / sqrt(rows), USUAL_EPOCHS);
    double tiny = fmin(MOST_EPOCHS, 1.5e5 / rows) * 8 / (6 + inputs);
    double affordable = 7.4e8 / (rows * (fmin(inputs, 1000) + WIDTH));
    return count_within(fmin(fmax(wanted, tiny), affordable), LEAST_EPOCHS, MOST_EPOCHS);
}

static void choose_steps(double rows, double inputs, nn_train_options *o)
{
    size_t epochs = o->epochs ? o->epochs : choose_epochs(rows, inputs);
    o->optimizer = NN_ADAMW;
    o->schedule = o->schedule ? o->schedule : NN_SCHEDULE_COSINE;
    /* A tiny table is best taken whole: in it, every row contradicts its neighbours. */
    o->batch = o->batch ? o->batch : count_within(32768 / rows, usual_batch(rows), MOST_BATCH);
    /* The falling rate brings late gains, and epochs that were asked for are not cut short. */
    if (!o->patience && o->validation != NN_NONE)
        o->patience = o->epochs ? epochs : epochs * 3 / 5 + 1;
    o->epochs = epochs;
    fill(&o->rate, 0.003 * (1 + 6 / inputs));
}

/* Dropout and the lasso guard against many inputs, and are needed less as the rows grow. */
static void choose_guards(double rows, double inputs, bool probabilities, nn_train_options *o)
{
    double need = inputs / (inputs + 32) * fmin(1, 25000 / rows);
    fill(&o->weight_decay, 0.1);
    fill(&o->lasso, need * fmin(0.14, 7 / sqrt(rows)));
    fill(&o->dropout, need * (probabilities ? 0.2 : 0.05));
    if (probabilities && o->validation != NN_NONE)
        fill(&o->label_smoothing, 0.02);
}

static arch_status choose_folds(const nn_dataset *data, size_t members, nn_train_options *o)
{
    size_t different;
    if (o->validation != 0 || o->folds || o->validation_data)
        return ARCH_OK;
    ARCH_TRY(nn_dataset_count_keys(data, &different));
    if (data->grouped || (different >= LEAST_DIFFERENT && different * MOST_REPEATS > data->rows)) {
        o->folds = count_within((double)different, 2, members);
        return ARCH_OK;
    }
    o->validation = NN_NONE;
    nn_training_remark(o, NN_NOTE, NN_NO_REMEDY,
                       "too few rows differ (%zu of %zu) to hold any out, so there is no score on "
                       "new rows",
                       different, data->rows);
    return ARCH_OK;
}

arch_status nn_recipe_choose(const nn_dataset *data, const nn_fit_options *options,
                             const nn_start_file *start, nn_train_options *training,
                             nn_design *design)
{
    nn_recipe_use use = nn_recipe_use_of(options, start);
    ARCH_TRY(choose_design(data, options, start, use, design));
    if (training->resume)
        return ARCH_OK;

    double rows = (double)data->rows, inputs = (double)design->widths[0];
    nn_optimizer_kind named = training->optimizer;
    if (!training->batch && (named == NN_SGD || named == NN_ADAM || named == NN_ADAMW))
        training->batch = usual_batch(rows);
    if (!training->folds && !training->validation_data &&
        (data->timed || (data->grouped && !use.whole)))
        fill(&training->validation, HELD_SHARE);
    if (!use.whole)
        return ARCH_OK;
    ARCH_TRY(choose_folds(data, design->members, training));
    choose_steps(rows, inputs, training);
    choose_guards(rows, inputs, design->loss == NN_CROSS_ENTROPY, training);
    return ARCH_OK;
}
