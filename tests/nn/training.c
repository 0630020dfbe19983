/* The training loop: defaults, callbacks, validation, class weights and what it refuses. */
#include "tests/nn/serial.h"

#include "nn/base/base_impl.h"
#include "nn/train/train_impl.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static task t;

static nn_train_options settings_for(learner l, nn_train_options options)
{
    EXPECT_OK(nn_net_train(l.net, l.data, &options));
    return nn_net_report(l.net)->settings;
}

static arch_status check_defaults(arch_node *node, void *arg)
{
    (void)node;
    learner l = learner_create(arg, NN_LAYOUT_AUTO, 0);
    EXPECT(nn_net_report(l.net) == NULL);
    nn_train_options s = settings_for(l, (nn_train_options){.epochs = 1});
    EXPECT(s.optimizer == NN_VOGL && s.rate == 0.75 && s.momentum == 0.9 && s.weight_decay > 0);
    EXPECT_EQ(settings_for(l, (nn_train_options){.epochs = 1, .batch = 8}).optimizer, NN_ADAM);
    EXPECT_EQ(settings_for(l, (nn_train_options){.epochs = 1, .dropout = 0.1}).optimizer, NN_ADAM);

    for (nn_optimizer_kind kind = NN_VOGL; kind <= NN_RPROP; kind++) {
        s = settings_for(l, (nn_train_options){.optimizer = kind, .epochs = 1});
        EXPECT(s.weight_decay == 0 && s.validation == 0 && s.batch == NN_BATCH_ALL);
    }
    s = settings_for(l,
                     (nn_train_options){.epochs = 1, .momentum = NN_NONE, .weight_decay = NN_NONE});
    EXPECT(s.momentum == 0 && s.weight_decay == 0);
    return ARCH_OK;
}

TEST(naming_an_optimizer_adds_nothing_unasked)
{
    task_small(&t, 37, true);
    test_run_on(1, 3, check_defaults, &t);
}

static arch_status check_refusals(arch_node *node, void *arg)
{
    (void)node;
    static const double negative[] = {1, -2, 1}, zeros[3];
    static const struct {
        nn_train_options options;
        const char *message;
    } cases[] = {
        {{NN_VOGL, .batch = 8}, "vogl needs the whole batch of 37 patterns, not 8"},
        {{NN_RPROP, .batch = 1}, "rprop needs the whole batch"},
        {{NN_VOGL, .dropout = 0.5}, "dropout"},
        {{NN_RPROP, .schedule = NN_SCHEDULE_COSINE}, "schedule"},
        {{NN_RPROP, .momentum = 0.5}, "momentum"},
        {{.optimizer = 77}, "77"},
        {{.rate = -3}, "rate"},
        {{.rate = NAN}, "rate"},
        {{.momentum = 1}, "momentum"},
        {{.dropout = 1}, "dropout"},
        {{.validation = 1.5}, "1.5"},
        {{.weight_decay = -2}, "decay"},
        {{.patience = 3}, "validation"},
        {{.class_weights = negative}, "-2"},
        {{.class_weights = zeros}, "every class"},
    };
    learner l = learner_create(arg, NN_LAYOUT_AUTO, 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_STATUS(nn_net_train(l.net, l.data, &cases[i].options), ARCH_EINVAL,
                      cases[i].message);
    EXPECT_STATUS(
        nn_net_train(l.net, l.data, &(nn_train_options){.checkpoint = test_path("no/ck")}),
        ARCH_EIO, "no/ck");
    EXPECT(nn_net_report(l.net) == NULL);
    return ARCH_OK;
}

TEST(settings_that_cannot_work_are_refused_before_any_work)
{
    task_small(&t, 37, true);
    test_run_on(1, 3, check_refusals, &t);
}

static arch_status refuse_for_numbers(arch_node *node, void *arg)
{
    (void)node;
    learner l = learner_create(arg, NN_LAYOUT_AUTO, 0);
    EXPECT_STATUS(nn_net_train(l.net, l.data, &(nn_train_options){.balance_classes = true}),
                  ARCH_EINVAL, "need classes");
    EXPECT_STATUS(nn_net_train(l.net, l.data, NULL), ARCH_EINVAL, "pattern 31", "target 7");
    return ARCH_OK;
}

TEST(numbers_are_neither_classes_nor_probabilities)
{
    task_small(&t, 37, false);
    t.design.output_activation = NN_LOGISTIC;
    t.design.loss = NN_CROSS_ENTROPY;
    t.targets[30 * 3 + 1] = 7;
    test_run_on(1, 3, refuse_for_numbers, &t);
}

typedef struct {
    learner l;
    size_t asked, told;
} listener;

static bool until_seven_on_the_last_node(const nn_progress *progress, void *arg)
{
    listener *self = arg;
    nn_score score;
    EXPECT_OK(nn_net_evaluate(self->l.net, self->l.data, &score));
    EXPECT_EQ(progress->epoch, ++self->asked);
    EXPECT(progress->error == nn_net_report(self->l.net)->history[progress->epoch - 1]);
    return progress->epoch < 7 || arch_node_id(arch_self()) + 1 < arch_node_count(arch_self());
}

static void take_note(const nn_progress *progress, void *arg)
{
    EXPECT_EQ(progress->epoch, ((listener *)arg)->told++);
    EXPECT_EQ(isnan(progress->error) != 0, progress->epoch == 0);
}

static arch_status listen_in(arch_node *node, void *arg)
{
    for (nn_layout_kind layout = NN_LAYOUT_SPREAD; layout <= NN_LAYOUT_REPLICATED; layout++) {
        listener self = {.l = learner_create(arg, layout, 0)};
        nn_train_options options = {
            .keep_on_learning = until_seven_on_the_last_node, .progress = take_note, .arg = &self};
        EXPECT_OK(nn_net_train(self.l.net, self.l.data, &options));
        const nn_train_report *report = nn_net_report(self.l.net);
        EXPECT(report->ending == NN_END_CALLER && report->epochs == 7 && report->mcups > 0);
        EXPECT_EQ(self.told, arch_node_id(node) == 0 ? 8 : 0);

        learner undisturbed = learner_create(arg, layout, 0);
        settings_for(undisturbed, (nn_train_options){.epochs = 7});
        EXPECT(nn_net_report(undisturbed.net)->history[6] == report->history[6]);
    }
    return ARCH_OK;
}

TEST(any_node_can_stop_the_training_and_node_zero_hears_of_progress)
{
    task_small(&t, 37, true);
    test_run_on(2, 2, listen_in, &t);
}

static arch_status diverge(arch_node *node, void *arg)
{
    (void)node;
    static const size_t plans[][2] = {{100, NN_BATCH_ALL}, {1, NN_BATCH_ALL}, {3, 1}, {2, 20}};
    for (size_t i = 0; i < 2 * COUNT_OF(plans); i++) {
        learner l = learner_create(arg, i % 2 ? NN_LAYOUT_SPREAD : NN_LAYOUT_REPLICATED, 0);
        nn_train_options options = {NN_SGD, plans[i / 2][0], plans[i / 2][1],
                                    .rate = plans[i / 2][0] > 2 ? 10 : 10000,
                                    .checkpoint = test_path("earlier")};
        EXPECT_STATUS(nn_net_train(l.net, l.data, &options), ARCH_ENUMERIC, "Diverged at epoch ");
        learner_destroy(l);
    }
    return ARCH_OK;
}

TEST_OVER(divergence_is_an_error_and_overwrites_nothing, 2)
{
    task_small(&t, 37, false);
    t.design.output_activation = NN_LINEAR;
    t.design.type = _i ? ARCH_FLOAT : ARCH_DOUBLE;
    for (size_t i = 0; i < t.rows * 3; i++)
        t.targets[i] += 1000;
    const char *path = test_write_text("earlier", "intact");
    test_run_on(1, 3, diverge, &t);
    char *text = test_read_file(path, NULL);
    ck_assert_str_eq(text, "intact");
    free(text);
}

/* Sorts the task's rows by class, with 100, 48 and 2 members, and numbers them in input 0. */
static void sort_by_class(void)
{
    task_small(&t, 150, true);
    for (size_t i = 0; i < t.rows; i++) {
        t.inputs[i * 5] = (double)i;
        for (size_t j = 0; j < 3; j++)
            t.targets[i * 3 + j] = j == (size_t)(i >= 100) + (i >= 148);
    }
}

static arch_status check_split(arch_node *node, void *arg)
{
    (void)node;
    const task *sorted = arg;
    learner l = learner_create(sorted, NN_LAYOUT_AUTO, 0);
    nn_split split;
    nn_training training = {&(nn_train_options){0}, l.data,
                            .state = {.settings.validation = 0.2, .seed = 9}};
    EXPECT_OK(nn_split_init(&split, &training));

    static const size_t members[2][3] = {{80, 38, 1}, {20, 10, 1}};
    const nn_patterns parts[] = {split.training, split.validation};
    size_t seen[TASK_ROWS] = {0};
    for (size_t p = 0; p < 2; p++) {
        double x[TASK_ROWS][5], y[TASK_ROWS][3], counts[3] = {0};
        spread_matrix_gather(parts[p].inputs, x, 5);
        spread_matrix_gather(parts[p].targets, y, 3);
        for (size_t i = 0; i < parts[p].count; i++) {
            size_t row = (size_t)x[i][0];
            seen[row]++;
            EXPECT(x[i][4] == sorted->inputs[row * 5 + 4]);
            for (size_t j = 0; j < 3; j++) {
                EXPECT(y[i][j] == sorted->targets[row * 3 + j]);
                counts[j] += y[i][j];
            }
        }
        for (size_t j = 0; j < 3; j++)
            EXPECT_EQ(counts[j], members[p][j]);
    }
    for (size_t row = 0; row < sorted->rows; row++)
        EXPECT_EQ(seen[row], 1);
    nn_split_release(&split);
    return ARCH_OK;
}

TEST_OVER(a_table_sorted_by_class_has_every_class_in_both_parts, 3)
{
    sort_by_class();
    test_run(&((arch_options){.rows = 1 + _i, .columns = 1 + 2 * _i, .private_memory = _i % 2}),
             check_split, &t);
}

static arch_status check_balance(arch_node *node, void *arg)
{
    (void)node;
    const task *sorted = arg;
    const double weights[] = {50.0 / 100, 50.0 / 48, 50.0 / 2};
    learner l = learner_create(sorted, NN_LAYOUT_AUTO, 0);
    settings_for(l, (nn_train_options){.epochs = 1, .balance_classes = true});
    EXPECT_NEAR(nn_net_report(l.net)->history[0],
                serial_error(sorted, sorted->start, NULL, sorted->rows, weights, NULL), 1e-12);
    return ARCH_OK;
}

TEST(balanced_classes_weigh_the_same)
{
    sort_by_class();
    test_run_on(1, 3, check_balance, &t);
}

static arch_status stop_early(arch_node *node, void *arg)
{
    (void)node;
    double best_errors[3], kept[TASK_PARAMETERS], again[TASK_PARAMETERS];
    for (nn_layout_kind layout = NN_LAYOUT_SPREAD; layout <= NN_LAYOUT_REPLICATED; layout++) {
        learner l = learner_create(arg, layout, 0);
        nn_train_options options = {NN_ADAM, 5000, .rate = 0.03, .validation = 0.3, .patience = 6};
        settings_for(l, options);
        nn_train_report report = *nn_net_report(l.net);
        EXPECT(report.ending == NN_END_EARLY_STOP && report.epochs == report.best_epoch + 6);
        EXPECT(report.training_patterns == 28 && report.validation_patterns == 12);
        best_errors[layout] = report.validation_history[report.best_epoch - 1];
        for (size_t e = 0; e < report.epochs; e++)
            EXPECT(report.validation_history[e] >= best_errors[layout]);
        net_parameters(l.net, kept);

        l = learner_create(arg, layout, 0);
        options.epochs = report.best_epoch;
        settings_for(l, options);
        net_parameters(l.net, again);
        EXPECT(memcmp(kept, again, nn_design_parameters(nn_net_design(l.net)) * sizeof *kept) == 0);
    }
    EXPECT_NEAR(best_errors[NN_LAYOUT_SPREAD], best_errors[NN_LAYOUT_REPLICATED], 1e-9);
    return ARCH_OK;
}

TEST(early_stopping_keeps_the_best_epoch)
{
    task_small(&t, 40, false); /* targets that are noise */
    test_run_on(2, 2, stop_early, &t);
}

TEST(a_shuffle_is_a_permutation_that_puts_any_row_anywhere)
{
    enum { KEYS = 3000, SMALL = 6 };
    for (size_t count = 1; count < 1100; count += 1 + count / 4) {
        bool seen[1100] = {false};
        size_t different = 0;
        for (size_t i = 0; i < count; i++) {
            size_t row = nn_shuffle(count, count, i);
            different += row < count && !seen[row];
            seen[row % count] = true;
        }
        ck_assert_uint_eq(different, count);
    }
    int hits[SMALL * SMALL] = {0};
    for (uint64_t key = 0; key < KEYS; key++)
        for (size_t i = 0; i < SMALL; i++)
            hits[i * SMALL + nn_shuffle(spread_random_key(1, key), SMALL, i)]++;
    for (size_t i = 0; i < COUNT_OF(hits); i++)
        ck_assert_int_lt(abs(hits[i] - KEYS / SMALL), 90); /* 4.4 deviations */
}

static arch_status time_both(arch_node *node, void *arg)
{
    const nn_design design = {.layers = 2, .widths = {9, 20, 4}};
    for (nn_layout_kind layout = NN_LAYOUT_SPREAD; layout <= NN_LAYOUT_REPLICATED; layout++) {
        nn_bench_options options = {60, *(size_t *)arg, layout, .repetitions = 3};
        nn_bench_result r;
        EXPECT_OK(nn_bench(node, &design, &options, &r));
        EXPECT(r.layout == layout && r.repetitions == 3);
        EXPECT(r.min_mcups > 0 && r.min_mcups <= r.mcups && r.mcups <= r.max_mcups);
        EXPECT_NEAR(r.mcups * 1e6 * r.step_seconds, (9 * 20 + 20 * 4) * (double)options.batch,
                    1e-6);
    }
    return ARCH_OK;
}

TEST_OVER(mcups_counts_weights_times_patterns_without_biases, 2)
{
    test_run_on(1, 3, time_both, &(size_t){_i ? 60 : 1});
}
