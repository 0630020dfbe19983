/* The same bytes: on any workers, in any locale, and however often training is broken off. */
#include "tests/nn/serial.h"
#include "tests/support/comma_locale.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t rows;
    nn_net_options net;
    nn_train_options train;
    const char *model;
    size_t stop_after; /* epochs; 0 for never */
    nn_ending ending;  /* that is expected, if training is broken off */
} job;

static const size_t hidden[] = {9, 17};

static nn_dataset *generate(size_t rows, uint64_t seed)
{
    nn_dataset *data;
    nn_synthetic clusters = {NN_SYNTHETIC_CLUSTERS, rows, 6, 3, .seed = seed, .type = ARCH_FLOAT};
    EXPECT_OK(nn_dataset_generate(arch_self(), &clusters, &data));
    return data;
}

static bool not_yet(const nn_progress *progress, void *arg)
{
    return progress->epoch != ((const job *)arg)->stop_after;
}

static arch_status do_job(arch_node *node, void *arg)
{
    (void)node;
    const job *j = arg;
    nn_train_options train = j->train;
    train.keep_on_learning = not_yet;
    train.arg = arg;
    learner l = {.data = generate(j->rows, 1)};
    EXPECT_OK(nn_net_create(l.data, &j->net, &l.net));
    EXPECT_OK(nn_net_train(l.net, l.data, &train));
    if (j->ending)
        EXPECT_EQ(nn_net_report(l.net)->ending, j->ending);
    EXPECT_OK(nn_net_save(l.net, j->model));
    learner_destroy(l);
    return ARCH_OK;
}

static job job_for(int layout, nn_train_options train, const char *name)
{
    return (job){.rows = 300,
                 .net = {hidden, 2, .layout = NN_LAYOUT_SPREAD + layout, .seed = 7},
                 .train = train,
                 .model = test_path(name)};
}

static bool same_bytes(const char *one, const char *other)
{
    size_t size, other_size;
    char *a = test_read_file(test_path(one), &size);
    char *b = test_read_file(test_path(other), &other_size);
    bool same = size == other_size && memcmp(a, b, size) == 0;
    free(a);
    free(b);
    return same;
}

static const double class_weights[] = {1, 3, 0.1};

static const nn_train_options trainings[] = {
    {.epochs = 12},
    {NN_ADAM, 4, 64, .schedule = NN_SCHEDULE_COSINE, .dropout = 0.2, .validation = 0.2},
    {NN_VOGL, 12, .rate = 9, .validation = 0.1, .balance_classes = true},
    {NN_SGD, 4, 50, .momentum = NN_NONE, .weight_decay = 0.01, .class_weights = class_weights},
    {NN_RPROP, .epochs = 6},
    {NN_ADAMW, 4, 100, .weight_decay = 0.1},
};

TEST_OVER(the_model_is_the_same_on_any_workers_and_memory, 4)
{
    static const arch_options machines[] = {
        {4, 8, .workers = 2}, {4, 8, .workers = 7}, {4, 8, .private_memory = ARCH_ON}};
    job j = job_for(_i % 2, trainings[_i / 2], "first");
    j.train.epochs /= 2;
    test_run(&((arch_options){4, 8, .workers = 1}), do_job, &j);
    j.model = test_path("other");
    for (size_t m = 0; m < COUNT_OF(machines); m++) {
        test_run(&machines[m], do_job, &j);
        ck_assert(same_bytes("first", "other"));
    }
    j.net.seed++;
    test_run_on(4, 8, do_job, &j);
    ck_assert(!same_bytes("first", "other"));
}

/* Goes on from the checkpoint "ck" with no other setting, and compares with "whole". */
static void resume(job j)
{
    j = (job){.rows = j.rows,
              .net = {.init = test_path("ck")},
              .train = {.resume = test_path("ck"), .checkpoint = test_path("ck")},
              .model = test_path("resumed")};
    test_run_on(2, 2, do_job, &j);
    ck_assert(same_bytes("whole", "resumed"));
    ck_assert(same_bytes("whole.ck", "ck"));
}

static job run_whole(job j)
{
    j.train.checkpoint = test_path("whole.ck");
    test_run_on(2, 2, do_job, &j);
    j.train.checkpoint = test_path("ck");
    j.model = test_path("part");
    return j;
}

TEST_OVER(a_resumed_training_ends_with_the_same_bytes, 2 * COUNT_OF(trainings))
{
    job j = run_whole(job_for(_i % 2, trainings[_i / 2], "whole"));
    j.stop_after = 2;
    j.ending = NN_END_CALLER;
    test_run_on(2, 2, do_job, &j);
    ck_assert(!same_bytes("whole.ck", "ck"));

    j.train.resume = test_path("ck"); /* The settings may be repeated. */
    j.stop_after = 3;
    test_run_on(2, 2, do_job, &j);
    resume(j);
    resume(j); /* A finished training stays finished. */
}

TEST(an_interrupt_in_mid_epoch_saves_a_checkpoint_to_resume)
{
    static const volatile sig_atomic_t raised = 1;
    job j = job_for(1, (nn_train_options){NN_SGD, 1, 1, .rate = 0.001}, "whole");
    j.rows = 2100;
    j = run_whole(j);
    j.train.interrupt = &raised;
    j.ending = NN_END_INTERRUPTED;
    test_run_on(2, 2, do_job, &j);
    ck_assert(!same_bytes("whole", "part"));
    resume(j);
}

static bool crash_after_five(const nn_progress *progress, void *arg)
{
    (void)arg;
    if (progress->epoch == 5)
        arch_abort(ARCH_EFAIL, "the power is cut");
    return true;
}

static arch_status crash(arch_node *node, void *arg)
{
    (void)node;
    job j = *(const job *)arg;
    j.train.keep_on_learning = crash_after_five;
    learner l = {.data = generate(j.rows, 1)};
    EXPECT_OK(nn_net_create(l.data, &j.net, &l.net));
    return nn_net_train(l.net, l.data, &j.train);
}

TEST(regular_checkpoints_outlive_a_crash)
{
    job j = run_whole(job_for(1, trainings[0], "whole"));
    j.train.checkpoint_seconds = 1e-9;
    test_run_fails(TEST_GRID(2, 2), crash, &j, ARCH_EFAIL, "the power is cut");
    resume(j);
}

TEST(a_finished_training_can_be_extended)
{
    job j = run_whole(job_for(0, trainings[0], "whole"));
    j.train.epochs = 5;
    test_run_on(2, 2, do_job, &j);
    j.train = (nn_train_options){.epochs = trainings[0].epochs, .resume = test_path("ck")};
    test_run_on(2, 2, do_job, &j);
    ck_assert(same_bytes("whole", "part"));
}

static arch_status resume_wrongly(arch_node *node, void *arg)
{
    (void)node;
    const job *j = arg;
    const char *path = test_path("whole.ck");
    nn_dataset *data = generate(j->rows, 1);
    nn_net *net;
    EXPECT_OK(nn_net_create(data, &j->net, &net));

    nn_train_options plain = {.resume = path};
    EXPECT_STATUS(nn_net_train(net, generate(j->rows, 2), &plain), ARCH_EFORMAT, "other data");
    EXPECT_STATUS(nn_net_train(net, generate(299, 1), &plain), ARCH_EFORMAT, "300", "299");
    EXPECT_STATUS(nn_net_train(net, data, &(nn_train_options){NN_ADAM, .resume = path}),
                  ARCH_EINVAL, "optimizer vogl", "adam");
    EXPECT_STATUS(nn_net_train(net, data, &(nn_train_options){.rate = 0.1, .resume = path}),
                  ARCH_EINVAL, "rate 0.75", "0.1");
    EXPECT_STATUS(nn_net_train(net, data, &(nn_train_options){.resume = j->model}), ARCH_EINVAL,
                  "not a checkpoint");

    EXPECT_OK(nn_net_create(data, &(nn_net_options){hidden, 2, .activation = NN_RELU}, &net));
    EXPECT_STATUS(nn_net_train(net, data, &plain), ARCH_EINVAL, "tanh", "relu");
    EXPECT_OK(nn_net_create(data, NULL, &net));
    EXPECT_STATUS(nn_net_train(net, data, &plain), ARCH_EINVAL, "hidden layers");
    return ARCH_OK;
}

TEST(a_checkpoint_refuses_other_data_nets_and_settings)
{
    job j = job_for(1, trainings[0], "whole");
    run_whole(j);
    test_run_on(2, 2, resume_wrongly, &j);
}

TEST_ALONE(a_checkpoint_is_written_and_read_alike_in_a_decimal_comma_locale)
{
    job j = run_whole(job_for(1, trainings[1], "whole"));
    test_comma_locale_enter();
    j.stop_after = 2;
    test_run_on(2, 2, do_job, &j);
    resume(j);
    test_comma_locale_leave();
}
