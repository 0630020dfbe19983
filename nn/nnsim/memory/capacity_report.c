/* The tables and the JSON of nnsim memory capacity. */
#include "nn/nnsim/memory/memory_impl.h"

/* Of the failed recalls; NaN if there were none. */
static double share(const cli_case *found, size_t count)
{
    return found->first.failures ? (double)count / (double)found->first.failures : NAN;
}

static double wrong_share(const cli_case *found)
{
    return share(found, found->first.wrong_bits) / (double)cli_case_design(found)->bits;
}

/* ---- JSON ---- */

static json_t *failures_json(const cli_case *found)
{
    static const char *const keys[] = {"fixed_point", "cycle", "unsettled"};
    json_t *object = json_object();
    cli_json_set(&object, "count", cli_json_size(found->first.failures));
    for (int ending = 0; ending < NN_RECALL_READ; ending++)
        cli_json_set(&object, keys[ending], cli_json_size(found->first.endings[ending]));
    cli_json_set(&object, "far", cli_json_size(found->first.far));
    cli_json_set(&object, "wrong_bits", cli_json_number(wrong_share(found)));
    return object;
}

static json_t *case_json(const cli_case *found, size_t seeds)
{
    const nn_capacity *first = &found->first;
    json_t *object = cli_memory_json(&first->info);
    cli_json_set(&object, "capacity", cli_json_size(first->capacity));
    cli_json_set(&object, "reached", json_boolean(found->reached));
    cli_json_set(&object, "capacities", cli_json_sizes(found->capacities, seeds));
    cli_json_set(&object, "mean", cli_json_number(found->mean));
    cli_json_set(&object, "deviation", cli_json_number(found->deviation));
    cli_json_set(&object, "failures", failures_json(found));
    cli_json_set(&object, "exact", cli_json_numbers(first->exact, first->info.stored));
    cli_json_set(&object, "close", cli_json_numbers(first->close, first->info.stored));
    if (found->load) {
        cli_json_set(&object, "load", cli_json_size(found->load));
        cli_json_set(&object, "noise", cli_json_numbers(cli_noise_levels, CLI_NOISE_LEVELS));
        cli_json_set(&object, "restored", cli_json_numbers(found->restored, CLI_NOISE_LEVELS));
    }
    return object;
}

static arch_status print_json(const cli_study *study)
{
    json_t *cases = json_array();
    for (size_t i = 0; i < study->count; i++)
        cli_json_append(&cases, case_json(&study->cases[i], study->seeds));
    json_t *object = study->count == 1 ? case_json(study->cases, study->seeds) : json_object();
    cli_json_set(&object, "cases", cases);
    return cli_json_print(object);
}

/* ---- Tables ---- */

typedef void row_filler(nn_table *table, const cli_study *study, const cli_case *found);

static bool has_sdm(const cli_study *study)
{
    return cli_case_design(&study->cases[study->count - 1])->kind == NN_SDM;
}

/* A blank for a Hopfield network. */
static void add_if_sdm(nn_table *table, const cli_case *found, double value, int decimals)
{
    nn_table_add_number(table, cli_case_design(found)->kind == NN_SDM ? value : NAN, decimals);
}

/* Prints a row for each case: its design, and then what fill adds under headings. */
static arch_status print_cases(const cli_study *study, const char *headings, row_filler *fill,
                               FILE *out)
{
    bool sdm = has_sdm(study), both = sdm && cli_case_design(study->cases)->kind != NN_SDM;
    char all[320];
    snprintf(all, sizeof all, "%sbits|%s%s", both ? "kind|" : "", sdm ? "locations|radius|" : "",
             headings);
    nn_table *table;
    ARCH_TRY(nn_table_create_headed(all, &table));
    for (const cli_case *found = study->cases; found < study->cases + study->count; found++) {
        if (both)
            nn_table_add_text(table, nn_memory_names[cli_case_design(found)->kind]);
        nn_table_add_number(table, (double)cli_case_design(found)->bits, 0);
        if (sdm) {
            add_if_sdm(table, found, (double)cli_case_design(found)->locations, 0);
            add_if_sdm(table, found, (double)cli_case_design(found)->radius, 0);
        }
        fill(table, study, found);
    }
    return cli_table_print(table, out, NN_TABLE_TEXT);
}

static void add_capacity(nn_table *table, const cli_study *study, const cli_case *found)
{
    if (has_sdm(study))
        add_if_sdm(table, found, found->first.info.selection, 1);
    nn_table_add_number(table, (double)found->first.capacity, 0);
    if (study->seeds > 1) {
        nn_table_add_number(table, found->mean, 1);
        nn_table_add_number(table, found->deviation, 1);
    }
    for (int ending = 0; ending < NN_RECALL_READ; ending++)
        nn_table_add_number(table, 100 * share(found, found->first.endings[ending]), 1);
    nn_table_add_number(table, 100 * share(found, found->first.far), 1);
    nn_table_add_number(table, 100 * wrong_share(found), 1);
}

static arch_status print_capacities(const cli_study *study, FILE *out)
{
    char headings[160];
    snprintf(headings, sizeof headings, "%scapacity%s|fixed|cycle|neither|far|wrong",
             has_sdm(study) ? "selected|" : "", study->seeds > 1 ? "|mean|deviation" : "");
    ARCH_TRY(print_cases(study, headings, add_capacity, out));
    fputs(
        "\nThe last five are percentages of the failed recalls at the end: how they ended, those\n"
        "with over 1% of their bits wrong, and their wrong bits.\n",
        out);
    return ARCH_OK;
}

static void add_noise(nn_table *table, const cli_study *study, const cli_case *found)
{
    (void)study;
    nn_table_add_number(table, (double)found->load, 0);
    for (size_t level = 0; level < CLI_NOISE_LEVELS; level++)
        nn_table_add_number(table, 100 * found->restored[level], 0);
}

static arch_status print_noise(const cli_study *study, FILE *out)
{
    cli_phrase headings = {"stored"};
    for (size_t level = 0; level < CLI_NOISE_LEVELS; level++)
        cli_phrase_add(&headings, "|%g%%", 100 * cli_noise_levels[level]);
    fputs("\nThe percentage restored exactly, by the bits flipped in the cue:\n\n", out);
    return print_cases(study, headings.text, add_noise, out);
}

arch_status cli_study_print(const cli_study *study, FILE *out)
{
    for (const cli_case *found = study->cases; found < study->cases + study->count; found++)
        if (!found->reached)
            cli_warning("%s: recall never fell below half, so the capacity is a lower bound",
                        cli_memory_phrase(cli_case_design(found)).text);
    if (cli_json)
        return print_json(study);
    ARCH_TRY(print_capacities(study, out));
    return study->cases->load ? print_noise(study, out) : ARCH_OK;
}
