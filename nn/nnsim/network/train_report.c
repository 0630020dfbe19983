/* nnsim train: what it says before, during and after training. */
#include "nn/nnsim/network/train_impl.h"

#include "nn/base/text_impl.h"
#include "nn/nnsim/cli/cli_impl.h"
#include "nn/train/train_impl.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Appends ", name value" for a setting that is in use. */
static void add_setting(cli_phrase *phrase, const char *name, double value)
{
    size_t used = strlen(phrase->text);
    if (value > 0)
        snprintf(phrase->text + used, sizeof phrase->text - used, ", %s %g", name, value);
}

static size_t step_patterns(const nn_train_report *report)
{
    size_t batch = report->settings.batch;
    return batch && batch < report->training_patterns ? batch : report->training_patterns;
}

/* Settings that train without complaint, but hardly as their owner hopes. */
static void advise(const cli_training *training)
{
    const cli_train_job *job = training->job;
    const nn_heritage *heritage = &job->heritage;
    const nn_design *design = nn_net_design(training->net);
    const nn_column *target = nn_schema_target_column(nn_dataset_schema(training->data), 0);
    if (design->output_activation != NN_LINEAR && (target->mean != 0 || target->scale != 1))
        cli_warning("%s outputs cannot reach all standardised targets; use linear ones, or "
                    "--scale none",
                    nn_activation_names[design->output_activation]);
    if (job->net.init && !heritage->layout && !job->net.activation && design->layers > 1)
        cli_warning("%s does not name its hidden units; taking %s (see --activation)",
                    job->net.init, nn_activation_names[design->activation]);
    if (job->training.resume && (heritage->layout != nn_net_layout(training->net) ||
                                 heritage->rows != arch_grid_rows(training->node) ||
                                 heritage->columns != arch_grid_columns(training->node)))
        cli_warning("%s was trained in the %s layout on a %dx%d grid, so the model will differ "
                    "from an unbroken run's by rounding",
                    job->training.resume, nn_layout_names[heritage->layout], heritage->rows,
                    heritage->columns);
}

static void announce(const cli_training *training)
{
    const nn_design *design = nn_net_design(training->net);
    const nn_train_report *report = nn_net_report(training->net);
    const nn_train_options *settings = &report->settings;
    cli_note("Network: %s, %s%s%s outputs, %s", cli_widths_phrase(design).text,
             design->layers > 1 ? nn_activation_names[design->activation] : "",
             design->layers > 1 ? " units, " : "", nn_activation_names[design->output_activation],
             nn_loss_names[design->loss]);

    cli_phrase extras = {""};
    add_setting(&extras, "rate", settings->rate);
    add_setting(&extras, "weight decay", settings->weight_decay);
    add_setting(&extras, "dropout", settings->dropout);
    add_setting(&extras, "validation rows", (double)report->validation_patterns);
    add_setting(&extras, "pipelining factor", (double)settings->pipelining);
    if (settings->scheme)
        cli_note("Training: %s, up to %zu epochs, the %s of the nodes' changes%s",
                 nn_settings_method(settings), settings->epochs,
                 nn_combination_names[settings->combine], extras.text);
    else
        cli_note("Training: %s, up to %zu epochs, %zu rows a step%s", nn_settings_method(settings),
                 settings->epochs, step_patterns(report), extras.text);
    cli_note("Machine: %s",
             cli_machine_phrase(training->node, nn_net_layout(training->net), design->type).text);
    if (arch_node_model(training->node))
        cli_note("note: modelling %s; the MCUPS and the time left below are this computer's",
                 arch_node_model(training->node)->name);
    advise(training);
    if (report->epochs > 0)
        cli_note("Resuming after epoch %zu", report->epochs);
}

void cli_training_progress(const nn_progress *progress, void *arg)
{
    cli_training *training = arg;
    if (!training->announced) {
        training->announced = true;
        training->earlier_epochs = progress->epoch;
        announce(training);
        return;
    }
    char validation[40] = "";
    if (!isnan(progress->validation_error))
        snprintf(validation, sizeof validation, "  validation %.4g", progress->validation_error);
    cli_progress("epoch %zu/%zu  error %.4g%s  rate %.3g  %.0f MCUPS  %s left", progress->epoch,
                 progress->epochs, progress->error, validation, progress->rate, progress->mcups,
                 cli_duration_of(progress->seconds_left).text);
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
                 json_string(nn_settings_method(settings)));
    if (settings->scheme)
        cli_json_set(object, "combine", json_string(nn_combination_names[settings->combine]));
    if (settings->pipelining)
        cli_json_set(object, "pipelining", cli_json_size(settings->pipelining));
}

static arch_status print_json(const cli_training *training)
{
    const nn_design *design = nn_net_design(training->net);
    const nn_train_report *report = nn_net_report(training->net);
    json_t *object = cli_machine_json(training->node, nn_net_layout(training->net), design->type);
    cli_json_set(&object, "layers", cli_json_sizes(design->widths, design->layers + 1));
    add_method(&object, &report->settings);
    cli_json_set(&object, "patterns", cli_json_size(report->training_patterns));
    cli_json_set(&object, "batch", cli_json_size(step_patterns(report)));
    cli_json_set(&object, "epochs", cli_json_size(report->epochs));
    cli_json_set(&object, "ending", json_string(nn_ending_names[report->ending]));
    cli_json_set(&object, "seconds", cli_json_number(report->seconds));
    cli_json_set(&object, "mcups", cli_json_number(report->mcups));
    if (arch_node_model(training->node)) {
        cli_json_set(&object, "model", cli_json_text(arch_node_model(training->node)->name));
        cli_json_set(&object, "model_seconds", cli_json_number(report->model_seconds));
    }
    add_score(&object, "train", &training->data_score);
    if (training->test)
        add_score(&object, "test", &training->test_score);
    cli_json_set(&object, "history", cli_json_numbers(report->history, report->epochs));
    if (report->validation_history) {
        cli_json_set(&object, "validation_patterns", cli_json_size(report->validation_patterns));
        cli_json_set(&object, "best_epoch", cli_json_size(report->best_epoch));
        cli_json_set(&object, "validation_history",
                     cli_json_numbers(report->validation_history, report->epochs));
    }
    return cli_json_print(object);
}

static void print_score(FILE *out, const char *part, const nn_dataset *data, const nn_score *score)
{
    if (isnan(score->accuracy))
        fprintf(out, "%s RMSE: %.5g", part, score->rmse);
    else
        fprintf(out, "%s accuracy: %.2f%%", part, 100 * score->accuracy);
    fprintf(out, " on %zu rows, loss %.5g\n", nn_dataset_rows(data), score->loss);
}

static void print_text(FILE *out, const cli_training *training)
{
    const nn_train_report *report = nn_net_report(training->net);
    const arch_model *machine = arch_node_model(training->node);
    size_t epochs = report->epochs - training->earlier_epochs;
    if (epochs == 0)
        fprintf(out, "Nothing was left to train after epoch %zu\n", report->epochs);
    else
        fprintf(out, "Trained for %zu %sepoch%s in %s, at %.1f MCUPS%s\n", epochs,
                training->earlier_epochs ? "more " : "", epochs == 1 ? "" : "s",
                cli_duration_of(report->seconds).text, report->mcups,
                machine ? ", on this computer while it ran the machine model" : "");
    if (machine) {
        fputs("Modelled time of the steps on ", out);
        nn_text_put_plain(out, machine->name);
        fprintf(out, ": %.4g s\n", report->model_seconds);
    }
    if (report->ending == NN_END_CONVERGED)
        fputs("Converged: steps no longer changed the weights\n", out);
    if (report->best_epoch)
        fprintf(out, "Kept epoch %zu, whose validation error of %.5g was the lowest\n",
                report->best_epoch, report->validation_history[report->best_epoch - 1]);
    print_score(out, report->best_epoch ? "Training and validation" : "Training", training->data,
                &training->data_score);
    if (training->test)
        print_score(out, "Test", training->test, &training->test_score);
}

arch_status cli_training_print(const cli_training *training)
{
    const cli_train_job *job = training->job;
    cli_progress_end();
    if (job->model)
        cli_note("Saved the model as %s", job->model);
    else
        cli_note("note: the model was not saved; -o FILE does that");
    if (cli_json)
        return print_json(training);
    print_text(cli_path_is_stdout(job->model) || cli_path_is_stdout(job->plot) ? stderr : stdout,
               training);
    return ARCH_OK;
}
