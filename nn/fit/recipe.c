/* The default model: what a job trains where its options leave that open. Every rule follows from
 * the shape of the data alone; doc/recipe.md gives them with their reasons. */
#include "nn/fit/fit_impl.h"

enum {
    MEMBERS = 6,
    WIDTH = 128,
    LEAST_WIDTH = 32,
    MOST_DEPTH = 4,
    FIRST_WEIGHTS = 1 << 20, /* the first layer narrows to keep within these */

    BATCHES = 40, /* in an epoch */
    LEAST_BATCH = 32,
    MOST_BATCH = 256,
    STEPS = 4000,
    LEAST_EPOCHS = 3,
    USUAL_EPOCHS = 20,
    MOST_EPOCHS = 1000,

    /* With fewer different rows, or more repeats of each, a member that misses some cannot make up
     * for them, and its score on them says nothing about the rows to come. */
    LEAST_DIFFERENT = 20,
    MOST_REPEATS = 16,
};

static const double LATEST_SHARE = 0.2;

/* Weights times rows that a member may take before it gets fewer epochs than usual. */
static const double WORK = 8e10;

typedef struct {
    nn_net_options net;
    size_t hidden[MOST_DEPTH];
    nn_design design;
} nn_recipe;

static double knob(const char *name, double otherwise)
{
    return getenv(name) ? atof(getenv(name)) : otherwise;
}

nn_recipe_use nn_recipe_use_of(const nn_fit_options *options, const nn_start_file *start)
{
    const nn_train_options *training = &options->training;
    bool named = training->optimizer || training->scheme;
    bool placed = options->net.layout == NN_LAYOUT_SPREAD || arch_node_model(arch_self());
    bool ensemble = start ? start->design.members > 0
                          : options->members || training->folds || !(named || placed);
    return (nn_recipe_use){ensemble, .whole = ensemble && !named && !training->resume};
}

static size_t clamp(double value, size_t least, size_t most)
{
    return (size_t)nn_clamp(value, (double)least, (double)most);
}

static void fill(double *setting, double value)
{
    *setting = *setting == 0 ? value : *setting;
}

static void choose_net(const nn_schema *schema, nn_recipe *recipe)
{
    nn_net_options *net = &recipe->net;
    size_t inputs = nn_schema_inputs(schema);
    size_t depth = clamp(knob("K_D", 5) - log2((double)inputs) / 2, 2, MOST_DEPTH),
           width = WIDTH - (depth - 2) * LEAST_WIDTH;
    size_t later = clamp(2 * (double)nn_schema_outputs(schema), width, 4 * WIDTH);
    size_t first = clamp(FIRST_WEIGHTS / (double)inputs, LEAST_WIDTH, width);
    recipe->hidden[0] = first / LEAST_WIDTH * LEAST_WIDTH;
    for (size_t l = 1; l < depth; l++)
        recipe->hidden[l] = nn_pieces(later, LEAST_WIDTH) * LEAST_WIDTH;
    if (!net->hidden) {
        net->hidden = recipe->hidden;
        net->hidden_count = depth;
    }
    net->activation = net->activation ? net->activation : NN_RELU;
}

static arch_status choose_held_out(const nn_dataset *data, size_t members, nn_train_options *o)
{
    size_t different;
    if (o->validation != 0 || o->folds || o->validation_data)
        return ARCH_OK;
    ARCH_TRY(nn_dataset_count_keys(data, &different));
    if (data->grouped || (different >= LEAST_DIFFERENT && different * MOST_REPEATS > data->rows))
        o->folds = clamp((double)different, 2, members);
    else
        nn_training_remark(o, NN_NOTE, NN_NO_REMEDY,
                           "holding out no rows, since %s%zu of the %zu are different",
                           different < data->rows ? "only " : "just ", different, data->rows);
    o->validation = o->folds ? 0 : NN_NONE;
    return ARCH_OK;
}

static size_t choose_epochs(const nn_design *design, size_t rows)
{
    double pass = (double)nn_design_weights(design) / (double)design->members * (double)rows;
    double wanted = fmax(knob("K_C", 6000) / sqrt((double)rows), USUAL_EPOCHS);
    wanted = fmax(wanted, fmin(1000, 1.5e5 / rows) * 8 / (6 + design->widths[0]));
    return clamp(fmin(wanted, knob("K_WORK", WORK) / pass), LEAST_EPOCHS, MOST_EPOCHS);
}

static void choose_settings(const nn_design *design, size_t rows, nn_train_options *o)
{
    bool probabilities = design->loss == NN_CROSS_ENTROPY;
    double share = (double)design->widths[0] / ((double)design->widths[0] + knob("K_HALF", 32));
    o->optimizer = NN_ADAMW;
    o->schedule = o->schedule ? o->schedule : NN_SCHEDULE_COSINE;
    size_t patience = o->epochs ? o->epochs : choose_epochs(design, rows) * knob("K_PAT", 0.6) + 1;
    o->epochs = o->epochs ? o->epochs : choose_epochs(design, rows);
    if (!o->patience && o->validation != NN_NONE)
        o->patience = patience;
    fill(&o->rate, knob("K_RATE", 0.003) * (1 + knob("K_RB", 6) / design->widths[0]));
    fill(&o->weight_decay, knob("K_DECAY", 0.1));
    fill(&o->lasso, share * fmin(knob("K_LMAX", 0.14), knob("K_LASSO", 7) / sqrt((double)rows)));
    fill(&o->dropout, share * (probabilities ? knob("K_DROP", 0.2) : knob("K_RDROP", 0.05)));
    if (probabilities && o->validation != NN_NONE)
        fill(&o->label_smoothing, knob("K_SMOOTH", 0.02));
}

static arch_status choose_design(const nn_dataset *data, const nn_fit_options *options,
                                 const nn_start_file *start, nn_recipe_use use, nn_recipe *recipe)
{
    size_t folds = options->training.folds;
    size_t members = options->members ? options->members
                     : folds          ? folds
                                      : knob("K_MEMBERS", MEMBERS);
    if (start && (options->members || folds) && !use.ensemble)
        return ARCH_FAIL(ARCH_EINVAL, "%s is one plain net, so it has no members or folds",
                         start->path);
    if (start && options->members && members != start->design.members)
        return ARCH_FAIL(ARCH_EINVAL, "%s has %zu members, but %zu were asked for", start->path,
                         start->design.members, members);
    recipe->design = start ? start->design : (nn_design){.members = use.ensemble ? members : 0};
    if (use.whole && !start)
        choose_net(data->schema, recipe);
    return nn_design_choose(&recipe->design, data, &recipe->net);
}

arch_status nn_recipe_choose(const nn_dataset *data, const nn_fit_options *options,
                             const nn_start_file *start, nn_train_options *training,
                             nn_design *design)
{
    nn_recipe_use use = nn_recipe_use_of(options, start);
    nn_recipe recipe = {.net = options->net};
    ARCH_TRY(choose_design(data, options, start, use, &recipe));
    *design = recipe.design;
    if (training->resume)
        return ARCH_OK;

    nn_optimizer_kind named = training->optimizer;
    if (!training->batch && (use.whole || named == NN_SGD || named == NN_ADAM || named == NN_ADAMW))
        training->batch = clamp((double)data->rows / knob("K_BATCHES", BATCHES),
                                knob("K_BMIN", LEAST_BATCH), knob("K_BMAX", MOST_BATCH));
    if (use.whole && !options->training.batch)
        training->batch = clamp(knob("K_TB", 32768) / data->rows, training->batch, MOST_BATCH);
    bool asked = training->folds || training->validation_data;
    if (!asked && (data->timed || (data->grouped && !use.whole)))
        fill(&training->validation, LATEST_SHARE);
    if (!use.whole)
        return ARCH_OK;
    ARCH_TRY(choose_held_out(data, design->members, training));
    choose_settings(design, data->rows, training);
    return ARCH_OK;
}
