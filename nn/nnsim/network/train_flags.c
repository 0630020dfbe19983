/* nnsim train: from its arguments to a request. */
#include "nn/nnsim/network/train_impl.h"

static const char *const scales[] = {[NN_SCALE_DEFAULT] = "default",
                                     [NN_SCALE_STANDARD] = "standard",
                                     [NN_SCALE_NONE] = "none",
                                     NULL};

static cli_train_request request;
static nn_fit_options *const options = &request.options;

/* The values that have another form in the request. */
static struct {
    cli_sizes hidden, generate;
    nn_synthetic synthetic;
} args;

static const cli_flag file_flags[] = {
    {"--targets", "FILE", "take the targets from a file of their own",
     .text = &request.options.data.targets, .reads = true},
    {"--test", "DATA", "score the trained net on this file", .text = &request.data.test,
     .reads = true},
    {"--test-targets", "FILE", "the targets of that file", .text = &request.data.test_targets,
     .reads = true},
    {"--generate", "ROWS,INPUTS,CLASSES", "train and test on a generated task, without DATA",
     .sizes = &args.generate},
    {0},
};

static const cli_flag column_flags[] = {
    {"--target", "COLUMNS", "what to predict (default: the last column)",
     .text = &request.options.data.target},
    {"--ignore", "COLUMNS", "leave these out", .text = &request.options.data.ignore},
    {"--categorical", "COLUMNS", "these are categories, whatever they hold",
     .text = &request.options.data.categorical},
    {"--keep", "COLUMNS", "use these, though they look like IDs",
     .text = &request.options.data.keep},
    {"--row-weights", "COLUMN", "multiply each row's loss by this",
     .text = &request.options.data.row_weights},
    {"--task", NULL, "default: by the targets", .choice = &request.options.data.task,
     .words = nn_task_names},
    {"--quantiles", "Q,Q,...", "predict these of each target (--loss quantile: 0.1,0.5,0.9)",
     .quantiles = &request.options.data.quantiles},
    {"--scale", NULL, "just give numbers mean 0 and deviation 1, or leave them",
     .choice = &request.options.data.scale, .words = scales, .first = NN_SCALE_STANDARD},
    {0},
};

static const cli_flag net_flags[] = {
    {"--hidden", "N,N,...", "the hidden layers (default: by the data)", .sizes = &args.hidden,
     .zero = "none", .longest = NN_MAX_LAYERS - 1},
    {"--members", "N", "the nets in the ensemble (default: as many as the folds)",
     .count = &request.options.members},
    {"--activation", NULL, "of the hidden layers (default: relu; tanh in a plain net)",
     .choice = &request.options.net.activation, .words = nn_activation_names, .first = NN_TANH,
     .last = NN_LINEAR},
    {"--output-activation", NULL, "default: softmax for classes, linear for numbers",
     .choice = &request.options.net.output_activation, .words = nn_activation_names,
     .first = NN_TANH},
    {"--loss", NULL, "default: cross-entropy for classes, mse for numbers",
     .choice = &request.options.net.loss, .words = nn_loss_names, .first = NN_MSE},
    {"--init", "MODEL", "start from this model, or from a safetensors file of PyTorch's",
     .text = &request.options.net.init, .reads = true, .replaced_by = {"-o"}},
    CLI_LAYER_ORDER_FLAG(&request.options.net.layer_order),
    {"--weights-only", NULL, "take columns, labels and scaling from DATA, not from --init",
     .on = &request.options.weights_only},
    {"--seed", "N", "of the weights, the split, the batches and dropout",
     .seed = &request.options.net.seed},
    {0},
};

static const cli_flag training_flags[] = {
    {"--optimizer", NULL, "train one plain net with this, in place of the default ensemble",
     .choice = &request.options.training.optimizer, .words = nn_optimizer_names, .first = NN_VOGL},
    {"--epochs", "N", "the most passes over the data", .count = &request.options.training.epochs},
    {"--batch", "N", "patterns in a step; 1 is on-line training",
     .count = &request.options.training.batch, .zero = "all"},
    {"--rate", "X", "the learning rate at the start", .real = &request.options.training.rate},
    {"--schedule", NULL, "how the rate of sgd, adam and adamw falls",
     .choice = &request.options.training.schedule, .words = nn_schedule_names,
     .first = NN_SCHEDULE_CONSTANT},
    {"--momentum", "X", "default: 0.9; none under a scheme",
     .real = &request.options.training.momentum, .range = CLI_FRACTION},
    {"--acceleration", "X", "Vogl's factor for the rate after a good step (default: 1.05)",
     .real = &request.options.training.acceleration},
    {"--deceleration", "X", "and after a bad one (default: 0.7)",
     .real = &request.options.training.deceleration},
    {"--weight-decay", "X", "add X times each weight to its gradient, or beside it for adamw",
     .real = &request.options.training.weight_decay, .range = CLI_NOT_NEGATIVE},
    {"--dropout", "X", "the share of hidden units to drop in each step",
     .real = &request.options.training.dropout, .range = CLI_FRACTION},
    {"--lasso", "X", "of an ensemble: pull the weights of its inputs towards zero",
     .real = &request.options.training.lasso, .range = CLI_NOT_NEGATIVE},
    {"--label-smoothing", "X", "of an ensemble: deal this share of each label to all classes",
     .real = &request.options.training.label_smoothing, .range = CLI_FRACTION},
    {"--class-weights", "LIST", "balanced, a number for each class, or LABEL=X,...",
     .text = &request.class_weights},
    {0},
};

static const cli_flag validation_flags[] = {
    {"--folds", "K", "each member holds out one of K parts (default: 6)",
     .count = &request.options.training.folds},
    {"--validation", "X", "instead, hold out this share of each class",
     .real = &request.options.training.validation, .range = CLI_FRACTION},
    {"--validation-data", "FILE", "instead, use the rows of this file",
     .text = &request.data.validation, .reads = true},
    {"--validation-targets", "FILE", "the targets of that file",
     .text = &request.data.validation_targets, .reads = true},
    {"--group", "COLUMN", "rows with the same value here stay together",
     .text = &request.options.data.group},
    {"--split-by", "COLUMN", "hold out the rows with the latest dates or largest numbers here",
     .text = &request.options.data.split_by},
    {"--patience", "N", "stop after N epochs without a better validation error",
     .count = &request.options.training.patience},
    {0},
};

static const cli_flag scheme_flags[] = {
    {"--scheme", NULL, "standard, pipelining or averaging, by backpropagation or steepest descent",
     .choice = &request.options.training.scheme, .words = nn_scheme_names, .first = NN_PSBP},
    {"--combine", NULL, "the nodes' changes (default: sum)",
     .choice = &request.options.training.combine, .words = nn_combination_names,
     .first = NN_COMBINE_SUM},
    {"--pipelining", "N", "the rounds in an epoch of ppbp and ppsd (default: 1)",
     .count = &request.options.training.pipelining},
    {"--shuffle", NULL, "deal the patterns to the nodes afresh in each epoch",
     .on = &request.options.training.shuffle},
    {0},
};

static const cli_flag model_flags[] = {
    {"--model", "MACHINE", "train on a model of cm5, ipsc2, transputer or a machine file",
     .text = &request.machine},
    {0},
};

static const cli_flag saving_flags[] = {
    {"--output", "MODEL", "save the model", .text = &request.options.save, .alias = "-o",
     .writes = ".safetensors"},
    {"--plot", "FILE.svg", "draw the learning curves", .text = &request.plot, .writes = ".svg"},
    {"--checkpoint", "FILE", "keep the state here (default: MODEL.autosave, until the end)",
     .text = &request.options.training.checkpoint, .writes = ".safetensors"},
    {"--checkpoint-every", "SECONDS", "default: from 3 at first to 60",
     .real = &request.options.training.checkpoint_seconds},
    {"--resume", "FILE", "continue from a checkpoint, with its settings",
     .text = &request.options.training.resume, .reads = true,
     .replaced_by = {"-o", "--checkpoint"}},
    {0},
};

static int check_combinations(void)
{
    static const char *const exclusive[][2] = {
        {"--target", "--targets"},
        {"--init", "--resume"},
        {"--scheme", "--optimizer"},
        {"--generate", "--targets"},
        {"--generate", "--test"},
        {"--generate", "--group"},
        {"--generate", "--split-by"},
        {"--generate", "--validation-data"},
        {"--folds", "--validation"},
        {"--folds", "--validation-data"},
        {"--folds", "--split-by"},
        {"--validation", "--validation-data"},
        {"--group", "--split-by"},
        {"--group", "--validation-data"},
        {"--split-by", "--validation-data"},
    };
    static const char *const dependent[][2] = {
        {"--test-targets", "--test"},
        {"--validation-targets", "--validation-data"},
        {"--weights-only", "--init"},
        {"--layer-order", "--init"},
    };
    for (size_t i = 0; i < sizeof exclusive / sizeof *exclusive; i++)
        if (cli_given(exclusive[i][0]) && cli_given(exclusive[i][1]))
            return cli_usage_error("%s and %s exclude each other", exclusive[i][0],
                                   exclusive[i][1]);
    for (size_t i = 0; i < sizeof dependent / sizeof *dependent; i++)
        if (cli_given(dependent[i][0]) && !cli_given(dependent[i][1]))
            return cli_usage_error("%s needs %s", dependent[i][0], dependent[i][1]);
    if (cli_layout == NN_LAYOUT_SPREAD && (options->members || options->training.folds))
        return cli_usage_error("%s asks for an ensemble, which --layout spread cannot train",
                               options->members ? "--members" : "--folds");
    if (options->data.targets && request.data.test && !request.data.test_targets)
        return cli_usage_error("with --targets, --test needs --test-targets");
    if (options->data.targets && request.data.validation && !request.data.validation_targets)
        return cli_usage_error("with --targets, --validation-data needs --validation-targets");
    if (cli_given("--checkpoint-every") && !options->training.checkpoint && !options->save)
        return cli_usage_error("--checkpoint-every needs --checkpoint or -o");
    if (cli_path_is_stdout(options->training.checkpoint))
        return cli_usage_error("--checkpoint needs a file, not standard output");
    return 0;
}

static int choose_data(void)
{
    if (!cli_given("--generate"))
        return request.data.path ? cli_reader_options(&request.options.data.reader)
                                 : cli_usage_error("DATA is missing");
    const char *idle = cli_first_given(column_flags);
    idle = idle ? idle : cli_first_given(cli_reader_flags);
    if (request.data.path || idle)
        return cli_usage_error("--generate and %s exclude each other", idle ? idle : "DATA");
    if (args.generate.count != 3 || args.generate.at[2] < 2)
        return cli_usage_error("--generate needs rows, inputs and at least two classes, such as "
                               "6000,784,10");
    if (args.generate.at[1] > NN_MAX_COLUMNS || args.generate.at[2] > NN_MAX_CATEGORIES)
        return cli_usage_error("--generate takes up to %d inputs and %d classes", NN_MAX_COLUMNS,
                               NN_MAX_CATEGORIES);
    args.synthetic = (nn_synthetic){.kind = NN_SYNTHETIC_CLUSTERS,
                                    .rows = args.generate.at[0],
                                    .inputs = args.generate.at[1],
                                    .outputs = args.generate.at[2]};
    request.data.synthetic = &args.synthetic;
    return 0;
}

/* To the library, zero means the default. */
static void keep_zero(const char *flag, double *value)
{
    if (cli_given(flag) && *value == 0)
        *value = NN_NONE;
}

static void complete_request(void)
{
    options->data.type = cli_weight_type(cli_precision);
    options->training.fixed16 = cli_precision == CLI_FIXED16;
    options->net.hidden = cli_given("--hidden") ? args.hidden.at : NULL;
    options->net.hidden_count = args.hidden.count;
    options->net.layout = cli_layout;
    options->convert = cli_given("--precision");
    options->machine = cli_given_options();

    if (cli_given("--batch") && options->training.batch == 0)
        options->training.batch = NN_BATCH_ALL;
    keep_zero("--momentum", &request.options.training.momentum);
    keep_zero("--weight-decay", &request.options.training.weight_decay);
    keep_zero("--dropout", &request.options.training.dropout);
    keep_zero("--lasso", &request.options.training.lasso);
    keep_zero("--label-smoothing", &request.options.training.label_smoothing);
    keep_zero("--validation", &request.options.training.validation);
    if (request.class_weights && strcmp(request.class_weights, "balanced") == 0) {
        options->training.balance_classes = true;
        request.class_weights = NULL;
    }
}

static int run(void)
{
    if (check_combinations() || choose_data())
        return CLI_USAGE;
    complete_request();
    return cli_train_run(&request);
}

const cli_command cli_train = {
    .name = "train",
    .summary = "Train a network on a data file",
    .description =
        "DATA is a table (CSV and the like) or an ARFF, FANN, LIBSVM, Proben1, .npy or IDX file, "
        "plain or packed; - is standard input. COLUMNS are names, numbers from 1 and ranges, as in "
        "id,3-5.",
    .examples = "nnsim train penguins.csv --target species -o model\n"
                "nnsim train images.gz --targets labels.gz --hidden 256,128 -o model\n"
                "nnsim train big.csv --resume state --checkpoint state -o model\n"
                "nnsim train big.csv --scheme psbp --combine mean --shuffle --grid 2x4\n"
                "mpirun -n 2 nnsim train --generate 6000,784,10 --layout spread\n",
    .operands = {{"DATA", .text = &request.data.path, .optional = true}},
    .groups = {{"Data", file_flags},
               {"Columns", column_flags},
               {CLI_READER_TITLE, cli_reader_flags},
               {"The network", net_flags},
               {"Training", training_flags},
               {"Holding rows out, for the best epoch and an honest score", validation_flags},
               {"Hypercube schemes, in place of an optimizer", scheme_flags},
               {"The machine", cli_machine_flags},
               {NULL, cli_grid_flags},
               {NULL, model_flags},
               {"Output", saving_flags},
               {NULL, cli_common_flags}},
    .parallel = true,
    .run = run,
};
