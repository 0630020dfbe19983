#include "nn/python/watch_impl.h"

#include "arch/base/try_impl.h"

static void keep_remark(const nn_remark *remark, void *arg)
{
    archnn_watch *watch = arg;
    if (watch->remark_count < ARCHNN_MOST_REMARKS)
        watch->remarks[watch->remark_count++] = *remark;
}

static void keep_remarks_on_data(const nn_dataset *data, bool test, void *arg)
{
    (void)test;
    for (size_t i = 0; nn_dataset_remark(data, i); i++)
        keep_remark(nn_dataset_remark(data, i), arg);
}

static void keep_progress(const nn_progress *progress, void *arg)
{
    ((archnn_watch *)arg)->progress = *progress;
}

static arch_status weigh_classes(const nn_schema *schema, double *weights, void *arg)
{
    const archnn_watch *watch = arg;
    for (size_t i = 0; i < nn_schema_outputs(schema); i++)
        weights[i] = 1;
    for (size_t i = 0, index; i < watch->label_count; i++) {
        ARCH_TRY(nn_schema_find_label(schema, watch->labels[i], &index));
        weights[index] = watch->label_weights[i];
    }
    return ARCH_OK;
}

void archnn_watch_job(archnn_watch *watch, nn_fit_options *options)
{
    options->hooks.loaded = keep_remarks_on_data;
    options->hooks.weigh_classes = watch->label_count ? weigh_classes : NULL;
    options->training.interrupt = &watch->interrupt;
    options->training.progress = keep_progress;
    options->training.remark = keep_remark;
    options->training.arg = watch;
}
