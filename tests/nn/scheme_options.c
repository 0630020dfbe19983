/* What a scheme does with the other options of a training, and with failures. */
#include "tests/nn/serial.h"

static task patterns;

static void expect_same(nn_net *a, nn_net *b, bool same)
{
    double one[TASK_PARAMETERS] = {0}, other[TASK_PARAMETERS] = {0};
    net_parameters(a, one);
    net_parameters(b, other);
    size_t differences = 0;
    for (size_t i = 0; i < TASK_PARAMETERS; i++)
        differences += one[i] != other[i];
    EXPECT_EQ(differences == 0, same);
}

static learner trained(const nn_train_options *options)
{
    learner l = learner_create(&patterns, NN_LAYOUT_AUTO, 3);
    EXPECT_OK(nn_net_train(l.net, l.data, options));
    return l;
}

static arch_status break_and_resume(arch_node *node, void *arg)
{
    (void)node;
    nn_train_options options = *(const nn_train_options *)arg;
    options.epochs = 7;
    learner whole = trained(&options);
    options.epochs = 3;
    options.checkpoint = test_path("state");
    learner broken = trained(&options);
    learner resumed = trained(&(nn_train_options){.resume = test_path("state"), .epochs = 7});
    expect_same(whole.net, broken.net, false);
    expect_same(whole.net, resumed.net, true);
    EXPECT(nn_net_report(whole.net)->history[6] == nn_net_report(resumed.net)->history[6]);

    /* A checkpoint is also the model so far, and writing it leaves that in the net. */
    nn_net *loaded;
    EXPECT_OK(nn_net_create(whole.data, &(nn_net_options){.init = test_path("state")}, &loaded));
    if (options.validation == 0)
        expect_same(broken.net, loaded, true);
    nn_net_destroy(loaded);
    learner_destroy(whole);
    learner_destroy(broken);
    learner_destroy(resumed);
    return ARCH_OK;
}

TEST_OVER(a_resumed_scheme_gives_the_same_bits, 6)
{
    task_small(&patterns, 40, true);
    nn_train_options options = {.scheme = NN_PSBP + _i, .pipelining = _i / 2 == 1 ? 2 : 0};
    test_run_on(2, 2, break_and_resume, &options);
    if (arch_hosts_node_zero())
        ck_assert_int_eq(remove(test_path("state")), 0);
    options.momentum = 0.6;
    options.dropout = 0.2;
    options.validation = 0.2;
    options.shuffle = options.balance_classes = true;
    options.combine = NN_COMBINE_MEAN;
    test_run(&((arch_options){2, 2, .private_memory = ARCH_ON}), break_and_resume, &options);
}

static arch_status write_state(arch_node *node, void *arg)
{
    (void)node;
    (void)arg;
    learner_destroy(
        trained(&(nn_train_options){.scheme = NN_PABP, .epochs = 1, .checkpoint = test_path("s")}));
    return ARCH_OK;
}

typedef struct {
    nn_train_options options;
    const char *message;
    int nodes; /* 0 for 4 */
    nn_layout_kind layout;
} refusal;

static arch_status refuse(arch_node *node, void *arg)
{
    (void)node;
    const refusal *r = arg;
    learner l = learner_create(&patterns, r->layout, 3);
    EXPECT_STATUS(nn_net_train(l.net, l.data, &r->options), ARCH_EINVAL, r->message);
    EXPECT_OK(nn_net_train(l.net, l.data, &(nn_train_options){.epochs = 1}));
    learner_destroy(l);
    return ARCH_OK;
}

TEST(what_does_not_suit_is_refused_by_name)
{
    task_small(&patterns, 40, true);
    test_run_on(2, 2, write_state, NULL);
    const char *state = test_path("s");
    refusal refusals[] = {
        {{.scheme = NN_PSBP}, "power of two of nodes, such as 4 or 8, not 6", .nodes = 6},
        {{.scheme = NN_PASD}, "pasd runs on a hypercube", .nodes = 3},
        {{.scheme = NN_PPSD}, "ppsd needs at least 2 nodes", .nodes = 1},
        {{.scheme = NN_PSSD}, "needs the replicated layout", .layout = NN_LAYOUT_SPREAD},
        {{NN_SGD, .scheme = NN_PSBP}, .message = "takes no optimizer"},
        {{.scheme = NN_PSBP, .batch = NN_BATCH_ALL}, .message = "each pattern, and no other batch"},
        {{.scheme = NN_PSSD, .batch = 1}, .message = "no other batch"},
        {{.scheme = NN_PABP, .pipelining = 2}, .message = "pabp has no pipelining factor"},
        {{.scheme = NN_PPBP, .pipelining = 41}, .message = "from 1 to the 40 patterns, not 41"},
        {{.scheme = NN_PASD + 1}, .message = "no scheme 7"},
        {{.scheme = NN_PSBP, .combine = NN_COMBINE_MEAN + 1}, .message = "no combination 3"},
        {{.pipelining = 2}, .message = "a pipelining factor needs a scheme"},
        {{.combine = NN_COMBINE_MEAN}, .message = "combine changes needs a scheme"},
        {{.shuffle = true}, .message = "shuffle needs a scheme"},
        {{.resume = state}, "by pabp on 4 nodes, and cannot go on with 8", .nodes = 8},
        {{.resume = state, .scheme = NN_PSBP},
         .message = "scheme pabp, and cannot go on with psbp"},
        {{.resume = state, .combine = NN_COMBINE_MEAN}, .message = "combine sum"},
        {{NN_ADAM, .resume = state}, .message = "by pabp, which takes no optimizer"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        test_run_on(refusals[i].nodes ? refusals[i].nodes : 4, 1, refuse, &refusals[i]);
}

static arch_status validate(arch_node *node, void *arg)
{
    (void)node;
    nn_train_options options = {
        .scheme = *(const nn_scheme_kind *)arg, .rate = 0.003, .epochs = 900};
    options.validation = 0.3;
    options.patience = 5;
    learner stopped = trained(&options);
    const nn_train_report *report = nn_net_report(stopped.net);
    EXPECT_EQ(report->ending, NN_END_EARLY_STOP);
    EXPECT_EQ(report->training_patterns, 28);
    EXPECT(report->best_epoch > 1);
    options.epochs = report->best_epoch;
    learner best = trained(&options);
    expect_same(stopped.net, best.net, true);
    learner_destroy(stopped);
    learner_destroy(best);
    return ARCH_OK;
}

TEST_OVER(validation_keeps_the_best_epoch, 6)
{
    task_small(&patterns, 40, false); /* the targets are noise */
    test_run_on(2, 2, validate, &(nn_scheme_kind){NN_PSBP + _i});
}

static arch_status use_defaults(arch_node *node, void *arg)
{
    (void)node;
    nn_train_options options = {.scheme = *(const nn_scheme_kind *)arg, .epochs = 40};
    learner plain = trained(&options);
    const nn_train_report *report = nn_net_report(plain.net);
    const nn_train_options *used = &report->settings;
    EXPECT(used->momentum == 0 && used->weight_decay == 0 && used->validation == 0);
    EXPECT(used->combine == NN_COMBINE_SUM && !used->shuffle);
    EXPECT(report->history[39] < report->history[0]);

    /* Dropout makes the patterns harder to fit. */
    options.dropout = 0.5;
    learner dropped = trained(&options);
    expect_same(plain.net, dropped.net, false);
    EXPECT(nn_net_report(dropped.net)->history[39] > report->history[39]);
    learner_destroy(plain);
    learner_destroy(dropped);
    return ARCH_OK;
}

TEST_OVER(defaults_add_nothing_and_dropout_acts, 6)
{
    task_small(&patterns, 60, false);
    test_run_on(2, 2, use_defaults, &(nn_scheme_kind){NN_PSBP + _i});
}

static arch_status run_away(arch_node *node, void *arg)
{
    (void)node;
    (void)arg;
    learner l = learner_create(&patterns, NN_LAYOUT_AUTO, 3);
    EXPECT_STATUS(nn_net_train(l.net, l.data, &(nn_train_options){.scheme = NN_PPSD, .rate = 50}),
                  ARCH_ENUMERIC, "Diverged", "ppsd at rate 50");
    learner_destroy(l);
    return ARCH_OK;
}

TEST(divergence_names_the_scheme)
{
    task_small(&patterns, 40, false);
    patterns.design.activation = patterns.design.output_activation = NN_LINEAR;
    test_run_on(2, 2, run_away, NULL);
}

typedef struct {
    long nth;
    bool failed;
} starving;

static arch_status starve(arch_node *node, void *arg)
{
    starving *s = arg;
    learner l = learner_create(&patterns, NN_LAYOUT_AUTO, 3);
    arch_barrier(arch_world(node));
    if (arch_node_id(node) == 0)
        test_fail_allocation(s->nth);
    arch_barrier(arch_world(node));
    arch_status status =
        nn_net_train(l.net, l.data, &(nn_train_options){.scheme = NN_PASD, .epochs = 1});
    learner_destroy(l);
    return status;
}

TEST_ALONE(each_failed_allocation_is_reported)
{
    task_small(&patterns, 9, false);
    for (starving s = {1, true}; s.failed; s.nth++) {
        arch_status status = arch_run(&(arch_options){2, 1, .workers = 1}, starve, &s);
        s.failed = test_fail_allocation(0);
        ck_assert_msg(status == (s.failed ? ARCH_ENOMEM : ARCH_OK), "allocation %ld: %s", s.nth,
                      arch_error_message());
    }
}

TEST(fit_finds_a_grid_for_a_scheme)
{
    task_small(&patterns, 60, true);
    nn_arrays arrays = {60, 5, 3, patterns.inputs, patterns.targets, .type = ARCH_DOUBLE};
    for (nn_scheme_kind kind = NN_PSBP; kind <= NN_PASD; kind += 2)
        ASSERT_OK(
            nn_fit(&arrays, &(nn_fit_options){.training = {.scheme = kind, .epochs = 2}}, NULL));
}
