/* When and where a training's checkpoints are written. No checkpoint of another training is
 * replaced, and a failure to write one does not end the training. */
#include "nn/train/train_impl.h"

#include "nn/file/output.h"

#include <unistd.h>

static const char AUTOMATIC_ENDING[] = ".autosave";

/* In seconds. Between these, the wait is as long as the training so far, so that a kill costs half
 * of it at most. It also keeps the writing to a twentieth of the time. */
static const double SHORTEST_WAIT = 3, LONGEST_WAIT = 60, WAIT_PER_WRITE = 20;

static bool is_unchanged(const struct stat *now, const struct stat *then)
{
    return now->st_dev == then->st_dev && now->st_ino == then->st_ino &&
           now->st_mtim.tv_sec == then->st_mtim.tv_sec &&
           now->st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

static arch_status check_replaceable(const char *path, const struct stat *own)
{
    struct stat now;
    if (stat(path, &now) != 0 || !S_ISREG(now.st_mode) || is_unchanged(&now, own))
        return ARCH_OK;
    nn_model_file *file;
    arch_status status = nn_model_file_open(path, NULL, &file);
    bool checkpoint = status == ARCH_OK && file->checkpoint;
    nn_model_file_close(file);
    if (checkpoint)
        return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_RESUME_OR_RENAME),
                       "%s is the checkpoint of another training", path);
    /* After these two, it may be one. */
    return status == ARCH_ENOMEM || status == ARCH_EUNSUPPORTED ? status : ARCH_OK;
}

arch_status nn_output_check(const char *path, const char *start)
{
    struct stat own = {0};
    if (start)
        (void)stat(start, &own);
    ARCH_TRY(nn_path_probe(path));
    return path ? check_replaceable(path, &own) : ARCH_OK;
}

/* On node 0. A training that goes on from its automatic checkpoint takes that file over. */
static arch_status choose_path(nn_checkpoint_keeper *keeper, const nn_train_options *options)
{
    const char *resume = options->resume, *path = options->checkpoint;
    if (!path && resume && nn_spare_file_is(resume, keeper->model, AUTOMATIC_ENDING)) {
        path = resume;
        keeper->automatic = true;
    }
    snprintf(keeper->path.text, sizeof keeper->path.text, "%s", path ? path : "");
    if (resume)
        (void)stat(resume, &keeper->own);
    return nn_output_check(options->checkpoint, resume);
}

arch_status nn_keeper_init(nn_checkpoint_keeper *keeper, const nn_train_options *options,
                           const char *model)
{
    *keeper = (nn_checkpoint_keeper){.enabled = options->checkpoint || model, .model = model};
    if (!(options->checkpoint_seconds >= 0))
        return ARCH_FAIL(ARCH_EINVAL, "the time between checkpoints cannot be %g seconds",
                         options->checkpoint_seconds);
    if (!keeper->enabled)
        return ARCH_OK;
    ARCH_TRY(NN_ON_ROOT(choose_path(keeper, options)));
    arch_broadcast(nn_world(), &keeper->path, sizeof keeper->path, 0);
    arch_broadcast(nn_world(), &keeper->automatic, sizeof keeper->automatic, 0);
    return ARCH_OK;
}

bool nn_keeper_is_due(const nn_training *t, double seconds)
{
    const nn_checkpoint_keeper *keeper = &t->keeper;
    double wait = fmax(SHORTEST_WAIT, fmax(keeper->tried_at, WAIT_PER_WRITE * keeper->write_time));
    wait =
        t->options->checkpoint_seconds ? t->options->checkpoint_seconds : fmin(wait, LONGEST_WAIT);
    return keeper->enabled && seconds - keeper->tried_at >= wait;
}

static arch_status write_checkpoint(const char *path, void *training)
{
    return nn_checkpoint_write(training, path);
}

static arch_status write_in_place(nn_training *t)
{
    nn_checkpoint_keeper *keeper = &t->keeper;
    const char *path = keeper->path.text;
    ARCH_TRY(NN_ON_ROOT(check_replaceable(path, &keeper->own)));
    return nn_checkpoint_write(t, path);
}

static arch_status write_elsewhere(nn_training *t)
{
    nn_checkpoint_keeper *keeper = &t->keeper;
    const char *near = t->options->checkpoint ? t->options->checkpoint : keeper->model;
    nn_path path;
    ARCH_TRY(
        nn_spare_file_write(&(nn_spare_file){near, AUTOMATIC_ENDING, write_checkpoint, t}, &path));
    nn_keeper_tidy(keeper);
    keeper->path = path;
    keeper->automatic = true;
    nn_training_remark(t->options, NN_NOTE, NN_REMEDY(NN_REMEDY_RESUME),
                       "the training so far is kept in %s", path.text);
    return ARCH_OK;
}

arch_status nn_keeper_save(nn_training *t, double seconds, bool urgent)
{
    nn_checkpoint_keeper *keeper = &t->keeper;
    double start = arch_time();
    bool placed = keeper->path.text[0] != '\0';
    arch_status status = placed ? write_in_place(t) : write_elsewhere(t);
    if (status != ARCH_OK && keeper->failure == ARCH_OK)
        nn_training_remark(t->options, NN_WARNING, NN_NO_REMEDY, "no checkpoint: %s",
                           arch_error_message());
    if (status != ARCH_OK && placed && urgent)
        status = write_elsewhere(t);

    keeper->failure = status;
    keeper->written |= status == ARCH_OK;
    if (status == ARCH_OK && nn_is_root())
        (void)stat(keeper->path.text, &keeper->own);
    keeper->write_time = arch_time() - start;
    keeper->tried_at = seconds + keeper->write_time;
    return status;
}

void nn_keeper_tidy(const nn_checkpoint_keeper *keeper)
{
    struct stat now;
    if (keeper->automatic && nn_is_root() && stat(keeper->path.text, &now) == 0 &&
        is_unchanged(&now, &keeper->own))
        unlink(keeper->path.text);
}
