/* A net's outputs and score over a dataset. */
#include "nn/net/net_impl.h"

arch_status nn_net_match(const nn_net *net, const nn_dataset *data)
{
    ARCH_TRY(nn_design_match(&net->design, NULL, data));
    if (nn_encoding_hash(nn_dataset_schema(data)) == net->encoding)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EINVAL,
                     "the data has other scaling, categories or labels than the net was made for; "
                     "give nn_dataset_options the schema of the first data");
}

/* Sets *error too, if the patterns have targets. */
static arch_status forward(nn_net *net, nn_patterns patterns, spread_matrix **outputs,
                           double *error)
{
    const nn_design *design = &net->design;
    patterns.weights = NULL;
    patterns.smoothing = 0;
    ARCH_TRY(spread_matrix_create(arch_self(), design->type, patterns.count,
                                  nn_design_outputs(design),
                                  &(spread_options){.distribution = SPREAD_ROWS}, outputs));
    arch_status status = net->layout->ops->forward(net->layout, &patterns, NULL, *outputs, error);
    if (status != ARCH_OK) {
        spread_matrix_destroy(*outputs);
        *outputs = NULL;
    }
    return status;
}

arch_status(nn_net_outputs)(nn_net *net, const nn_dataset *data, spread_matrix **outputs)
{
    ARCH_REQUIRE(net);
    ARCH_REQUIRE(data);
    *outputs = NULL;
    ARCH_TRY(nn_net_match(net, data));
    return forward(net, (nn_patterns){data->inputs, .count = data->rows}, outputs, &(double){0});
}

/* Scores this node's rows. The outputs, like the targets, have the given type. */
static arch_status score_rows(const nn_schema *schema, spread_block y, const spread_matrix *targets,
                              nn_scorer *scorer)
{
    const nn_precision *precision = nn_precision_of(spread_matrix_type(targets));
    spread_block t = spread_matrix_local(targets);
    size_t count = nn_schema_outputs(schema);
    ARCH_TRY(nn_scorer_init(scorer, arch_self(), schema));
    double *row = arch_alloc(arch_self(), 2 * count, sizeof *row);
    if (!row)
        return ARCH_ENOMEM;
    for (size_t i = 0; i < t.rows; i++) {
        precision->to_doubles(count, nn_block_row(precision->type, y, i), row);
        precision->to_doubles(count, nn_block_row(precision->type, t, i), row + count);
        nn_scorer_add(scorer,
                      &(nn_prediction){.outputs = row,
                                       .index = nn_schema_decode(schema, row),
                                       .targets = row + count,
                                       .actual = nn_schema_decode_targets(schema, row + count)});
    }
    arch_free(row);
    return ARCH_OK;
}

/* Adds up the nodes' scores of so many rows in all. */
static void combine(const nn_scorer *scorer, size_t rows, nn_score *score)
{
    double sums[2] = {(double)scorer->correct, 0};
    for (size_t j = 0; j < scorer->numbers; j++)
        sums[1] += scorer->sums.residuals[j].squared;
    arch_allreduce(nn_world(), sums, sums, 2, arch_sum(ARCH_DOUBLE));
    nn_residuals all = {.rows = rows * scorer->numbers, .squared = sums[1]};
    score->accuracy = scorer->numbers ? NAN : sums[0] / (double)rows;
    score->rmse = nn_residuals_score(&all, 1).rmse;
}

static arch_status score_outputs(const nn_schema *schema, spread_block outputs,
                                 const spread_matrix *targets, nn_score *score)
{
    nn_scorer scorer;
    arch_status status = arch_agree(nn_world(), score_rows(schema, outputs, targets, &scorer));
    if (status == ARCH_OK)
        combine(&scorer, spread_matrix_rows(targets), score);
    nn_evaluation_release(&scorer.sums);
    return status;
}

arch_status nn_net_score(nn_net *net, const nn_schema *schema, nn_patterns patterns,
                         nn_score *score)
{
    spread_matrix *outputs;
    ARCH_TRY(forward(net, patterns, &outputs, &score->loss));
    arch_status status =
        score_outputs(schema, spread_matrix_local(outputs), patterns.targets, score);
    spread_matrix_destroy(outputs);
    return status;
}

arch_status(nn_net_evaluate)(nn_net *net, const nn_dataset *data, nn_score *score)
{
    ARCH_REQUIRE(net);
    ARCH_REQUIRE(data);
    *score = (nn_score){.loss = NAN, .accuracy = NAN, .rmse = NAN};
    ARCH_TRY(nn_net_match(net, data));
    return nn_net_score(net, data->schema, nn_patterns_of(data), score);
}

/* ---- Guessing ---- */

/* The sum that makes an output unit give y, or as near to it as is finite. */
static double sum_for(nn_activation unit, double y)
{
    const double tiny = 1e-12;
    if (unit == NN_LINEAR || unit == NN_RELU)
        return y;
    if (unit == NN_TANH)
        return atanh(nn_clamp(y, tiny - 1, 1 - tiny));
    return log(fmax(y, tiny) / (unit == NN_LOGISTIC ? fmax(1 - y, tiny) : 1));
}

/* sums has room for two rows. */
static double guess_loss(const nn_net *net, const double *guess, const spread_matrix *targets,
                         void *sums)
{
    const nn_design *design = &net->design;
    spread_block block = spread_matrix_local(targets);
    size_t count = nn_design_outputs(design), size = arch_type_size(design->type);
    spread_loss_kernel *kernel = nn_loss_class_of(design->loss)->kernel(net->layout->kernels);
    spread_loss loss = {.unit = nn_design_unit(design, design->layers - 1),
                        .type = design->type,
                        .rows = 1,
                        .columns = count,
                        .levels = design->quantiles.levels,
                        .level_count = design->quantiles.count,
                        .sums = (char *)sums + count * size};
    for (size_t j = 0; j < count; j++)
        spread_store(design->type, sums, j, sum_for(design->output_activation, guess[j]));
    double total = 0;
    for (size_t i = 0; i < block.rows; i++) {
        memcpy(loss.sums, sums, count * size);
        loss.targets = nn_block_row(design->type, block, i);
        total += kernel(&loss);
    }
    arch_allreduce(nn_world(), &total, &total, 1, arch_sum(ARCH_DOUBLE));
    return total / nn_loss_divisor(design, spread_matrix_rows(targets));
}

arch_status nn_guess_score(const nn_net *net, const nn_schema *schema, const double *guess,
                           const spread_matrix *targets, nn_score *score)
{
    size_t count = nn_schema_outputs(schema);
    void *row = nn_alloc_everywhere(2 * count, arch_type_size(net->design.type));
    if (!row)
        return ARCH_ENOMEM;
    score->loss = guess_loss(net, guess, targets, row);
    nn_precision_of(net->design.type)->from_doubles(count, guess, row);
    arch_status status = score_outputs(schema, (spread_block){row, 1, count, 0}, targets, score);
    arch_free(row);
    return status;
}
