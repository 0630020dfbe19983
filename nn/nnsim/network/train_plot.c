/* nnsim train: the learning curves. */
#include "nn/nnsim/network/train_impl.h"

#include "nn/nnsim/cli/cli_impl.h"
#include "nn/report/plot.h"

#include <stdio.h>

/* A logarithmic axis shows a falling error best, but has no place for an error of 0. */
static bool suits_logarithms(const double *errors, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (errors[i] > 0)
            return true;
    return false;
}

arch_status cli_training_plot(const nn_fit_report *job, const char *path)
{
    const nn_design *design = &job->design;
    const nn_train_report *report = &job->training;
    const nn_column *target = nn_schema_target_column(job->schema, 0);
    bool named = target->name && nn_schema_target_columns(job->schema) == 1;
    char title[sizeof(cli_phrase) + 256];
    snprintf(title, sizeof title, "%.200s%s%s by %s", named ? target->name : "", named ? ": " : "",
             cli_widths_phrase(design).text, nn_method_name(&report->settings));

    double best = (double)report->best_epoch;
    nn_series curves[] = {
        {.name = "training", .count = report->epochs, .y = report->history},
        {.name = "validation", .count = report->epochs, .y = report->validation_history},
        {.name = "kept", .count = 1, .x = &best, .line = NN_LINE_NONE, .marker = NN_MARKER_CIRCLE},
    };
    if (report->best_epoch)
        curves[2].y = &report->validation_history[report->best_epoch - 1];
    nn_plot plot = {
        .title = title,
        .x = {.label = "epoch"},
        .y = {.label = nn_loss_names[design->loss],
              .log_base = suits_logarithms(report->history, report->epochs) ? 10 : 0},
        .series = curves,
        .series_count = report->best_epoch ? 3 : 1,
    };
    return nn_plot_save(&plot, 1, path);
}
