/* nnsim train: what it says before, during and after training, and the curves that it draws. */
#include "nn/nnsim/network/train_impl.h"

static cli_precision_kind precision_of(const nn_fit_report *job)
{
    return cli_precision_of(job->design.type, job->training.settings.fixed16);
}

/* Appends ", name value" for a setting that is in use. */
static void add_setting(cli_phrase *phrase, const char *name, double value)
{
    if (value > 0)
        cli_phrase_add(phrase, ", %s %g", name, value);
}

static size_t step_patterns(const nn_train_report *report)
{
    size_t batch = report->settings.batch;
    return batch && batch < report->training_patterns ? batch : report->training_patterns;
}

void cli_training_announce(const nn_fit_report *job)
{
    const nn_design *design = &job->design;
    const nn_train_report *report = &job->training;
    const nn_train_options *settings = &report->settings;
    cli_phrase members = {""};
    if (design->members)
        cli_phrase_add(&members, "%zu members of ", design->members);
    cli_note("Network: %s%s, %s%s%s outputs, %s", members.text, cli_widths_phrase(design).text,
             design->layers > 1 ? nn_activation_names[design->activation] : "",
             design->layers > 1 ? " units, " : "", nn_activation_names[design->output_activation],
             nn_loss_names[design->loss]);

    cli_phrase extras = {""};
    add_setting(&extras, "rate", settings->rate);
    if (settings->schedule != NN_SCHEDULE_CONSTANT)
        cli_phrase_add(&extras, ", %s schedule", nn_schedule_names[settings->schedule]);
    add_setting(&extras, "weight decay", settings->weight_decay);
    add_setting(&extras, "dropout", settings->dropout);
    add_setting(&extras, "lasso", settings->lasso);
    add_setting(&extras, "label smoothing", settings->label_smoothing);
    add_setting(&extras, "folds", (double)settings->folds);
    if (!settings->folds && report->validation_patterns)
        cli_phrase_add(&extras, ", validation rows %zu", report->validation_patterns);
    add_setting(&extras, "pipelining factor", (double)settings->pipelining);
    if (settings->scheme)
        cli_note("Training: %s, up to %zu epochs, the %s of the nodes' changes%s",
                 nn_method_name(settings), settings->epochs,
                 nn_combination_names[settings->combine], extras.text);
    else
        cli_note("Training: %s, up to %zu epochs, %zu rows a step%s", nn_method_name(settings),
                 settings->epochs, step_patterns(report), extras.text);
    cli_note("Machine: %s", cli_machine_phrase(&job->machine, job->layout, precision_of(job)).text);
    if (job->machine.modelled)
        cli_note("note: modelling %s; the MCUPS and the time left below are this computer's",
                 job->machine.model.name);
    if (report->epochs > 0)
        cli_note("Resuming after epoch %zu", report->epochs);
}

/* The first epoch's line and the last one's stay on the screen. */
static ARCH_SHARED struct {
    size_t count;
    cli_phrase latest;
} epoch_lines;

/* As in "0:07" or "2:05:00". */
static void add_clock(cli_phrase *phrase, double seconds)
{
    double whole = ceil(seconds), minutes = floor(fmod(whole, 3600) / 60);
    if (whole >= 3600)
        cli_phrase_add(phrase, "%.6g:%02.0f", floor(whole / 3600), minutes);
    else
        cli_phrase_add(phrase, "%.0f", minutes);
    cli_phrase_add(phrase, ":%02.0f", fmod(whole, 60));
}

static cli_phrase epoch_phrase(const nn_progress *progress, bool with_rate)
{
    cli_phrase phrase = {""};
    cli_phrase_add(&phrase, "epoch %zu/%zu  error %.3g", progress->epoch, progress->epochs,
                   progress->error);
    if (!isnan(progress->validation_error))
        cli_phrase_add(&phrase, "  val %.3g", progress->validation_error);
    if (with_rate)
        cli_phrase_add(&phrase, "  rate %.2g", progress->rate);
    cli_phrase_add(&phrase, "  %.0f MCUPS  ", progress->mcups);
    add_clock(&phrase, progress->seconds_left);
    cli_phrase_add(&phrase, " left");
    return phrase;
}

void cli_training_progress(const nn_progress *progress, void *arg)
{
    (void)arg;
    if (isnan(progress->seconds_left)) { /* no epoch has ended yet */
        cli_progress("training");
        return;
    }
    cli_phrase *line = &epoch_lines.latest;
    *line = epoch_phrase(progress, true);
    if (strlen(line->text) >= CLI_LINE_WIDTH)
        *line = epoch_phrase(progress, false);
    if (epoch_lines.count++ == 0)
        cli_note("%s", line->text);
    cli_progress("%s", progress->epoch == progress->epochs ? "scoring the model" : line->text);
}

static void add_score(json_t **object, const char *part, const nn_score *score)
{
    bool classes = !isnan(score->accuracy);
    char key[32];
    snprintf(key, sizeof key, "%s_loss", part);
    cli_json_set(object, key, cli_json_number(score->loss));
    snprintf(key, sizeof key, "%s_%s", part, classes ? "accuracy" : "rmse");
    cli_json_set(object, key, cli_json_number(classes ? score->accuracy : score->rmse));
}

static void add_method(json_t **object, const nn_train_options *settings)
{
    cli_json_set(object, settings->scheme ? "scheme" : "optimizer",
                 json_string(nn_method_name(settings)));
    if (settings->scheme)
        cli_json_set(object, "combine", json_string(nn_combination_names[settings->combine]));
    if (settings->pipelining)
        cli_json_set(object, "pipelining", cli_json_size(settings->pipelining));
}

static arch_status print_json(const nn_fit_report *job)
{
    const nn_design *design = &job->design;
    const nn_train_report *report = &job->training;
    json_t *object = cli_machine_json(&job->machine, job->layout, precision_of(job));
    cli_json_set(&object, "layers", cli_json_sizes(design->widths, design->layers + 1));
    if (design->members)
        cli_json_set(&object, "members", cli_json_size(design->members));
    add_method(&object, &report->settings);
    cli_json_set(&object, "patterns", cli_json_size(report->training_patterns));
    cli_json_set(&object, "batch", cli_json_size(step_patterns(report)));
    cli_json_set(&object, "strategy", json_string(report->strategy));
    cli_json_set(&object, "epochs", cli_json_size(report->epochs));
    cli_json_set(&object, "ending", json_string(nn_ending_names[report->ending]));
    cli_json_set(&object, "seconds", cli_json_number(report->seconds));
    cli_json_set(&object, "mcups", cli_json_number(report->mcups));
    if (job->machine.modelled) {
        cli_json_set(&object, "model", cli_json_text(job->machine.model.name));
        cli_json_set(&object, "model_seconds", cli_json_number(report->model_seconds));
        cli_json_set(&object, "model_mcups", cli_json_number(report->model_mcups));
    }
    add_score(&object, "train", &job->score);
    if (job->test_rows)
        add_score(&object, "test", &job->test_score);
    cli_json_set(&object, "history", cli_json_numbers(report->history, report->epochs));
    if (report->validation_history) {
        add_score(&object, "held_out", &job->held_out_score);
        add_score(&object, "baseline", &job->guess_score);
        if (report->settings.folds)
            cli_json_set(&object, "folds", cli_json_size(report->settings.folds));
        cli_json_set(&object, "validation_patterns", cli_json_size(report->validation_patterns));
        cli_json_set(&object, "best_epoch", cli_json_size(report->best_epoch));
        cli_json_set(&object, "validation_history",
                     cli_json_numbers(report->validation_history, report->epochs));
    }
    return cli_json_print(object);
}

/* As in "0.25 s", "3 min 20 s" or "2 h 5 min". */
static cli_phrase duration_of(double seconds)
{
    cli_phrase duration = {""};
    double whole = round(seconds);
    if (whole < 60)
        cli_phrase_add(&duration, "%.*f s", seconds < 10 ? 2 : 0, seconds);
    else if (whole < 3600)
        cli_phrase_add(&duration, "%.0f min %.0f s", floor(whole / 60), fmod(whole, 60));
    else
        cli_phrase_add(&duration, "%.6g h %.0f min", floor(whole / 3600),
                       floor(fmod(whole, 3600) / 60));
    return duration;
}

static void print_score(FILE *out, const char *part, size_t rows, const nn_score *score,
                        const char *ending)
{
    if (isnan(score->accuracy))
        fprintf(out, "%s RMSE: %.5g", part, score->rmse);
    else
        fprintf(out, "%s accuracy: %.2f%%", part, 100 * score->accuracy);
    fprintf(out, " on %zu rows, loss %.5g%s\n", rows, score->loss, ending);
}

static void print_text(FILE *out, const nn_fit_report *job)
{
    const nn_train_report *report = &job->training;
    const arch_model *machine = job->machine.modelled ? &job->machine.model : NULL;
    size_t epochs = report->epochs - report->earlier_epochs;
    if (epochs == 0)
        fprintf(out, "Nothing was left to train after epoch %zu\n", report->epochs);
    else
        fprintf(out, "Trained for %zu %sepoch%s in %s, at %.1f MCUPS%s\n", epochs,
                report->earlier_epochs ? "more " : "", epochs == 1 ? "" : "s",
                duration_of(report->seconds).text, report->mcups,
                machine ? ", on this computer while it ran the machine model" : "");
    if (machine) {
        fputs("Modelled time of the steps on ", out);
        nn_text_put_plain(out, machine->name);
        fprintf(out, ": %.4g s, at %.4g MCUPS\n", report->model_seconds, report->model_mcups);
    }
    if (report->ending == NN_END_CONVERGED)
        fputs("Converged: steps no longer changed the weights\n", out);
    if (report->best_epoch)
        fprintf(out, "Kept epoch %zu, whose validation error of %.5g was the lowest\n",
                report->best_epoch, report->validation_history[report->best_epoch - 1]);
    bool mixed = report->best_epoch && !report->settings.folds && report->settings.validation < 1;
    print_score(out, mixed ? "Training and validation" : "Training", job->rows, &job->score, "");
    if (report->validation_patterns) {
        print_score(out, "Held-out", report->validation_patterns, &job->held_out_score, "");
        print_score(out, "Baseline", report->validation_patterns, &job->guess_score,
                    ", from a constant guess");
    }
    if (job->test_rows)
        print_score(out, "Test", job->test_rows, &job->test_score, "");
}

arch_status cli_training_print(const cli_train_request *request, const nn_fit_report *job)
{
    const char *model = request->options.save;
    arch_progress_end();
    if (epoch_lines.count > 1)
        cli_note("%s", epoch_lines.latest.text);
    if (model)
        cli_note("Saved the model as %s", model);
    else
        cli_note("note: the model was not saved; -o FILE does that");
    if (cli_json)
        return print_json(job);
    print_text(cli_path_is_stdout(model) || cli_path_is_stdout(request->plot) ? stderr : stdout,
               job);
    return ARCH_OK;
}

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
