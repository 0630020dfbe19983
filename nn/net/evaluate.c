/* A net's outputs and score over a dataset. */
#include "nn/net/net_impl.h"

#include "nn/data/data_impl.h"

arch_status nn_net_match(const nn_net *net, const nn_dataset *data)
{
    ARCH_TRY(nn_design_match(&net->design, NULL, data));
    if (nn_encoding_hash(nn_dataset_schema(data)) == net->encoding)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EINVAL,
                     "the data has other scaling, categories or labels than the net was made for; "
                     "give nn_dataset_options the schema of the first data");
}

/* With error NULL, the targets are left alone. */
static arch_status forward(nn_net *net, const nn_dataset *data, spread_matrix **outputs,
                           double *error)
{
    ARCH_REQUIRE(net);
    ARCH_REQUIRE(data);
    const nn_design *design = &net->design;
    nn_patterns patterns = nn_patterns_of(data);
    if (!error)
        patterns.targets = NULL;

    *outputs = NULL;
    ARCH_TRY(nn_net_match(net, data));
    ARCH_TRY(spread_matrix_create(arch_self(), design->type, patterns.count,
                                  nn_design_outputs(design),
                                  &(spread_options){.distribution = SPREAD_ROWS}, outputs));
    arch_status status = net->layout->ops->forward(net->layout, &patterns, NULL, *outputs,
                                                   error ? error : &(double){0});
    if (status != ARCH_OK) {
        spread_matrix_destroy(*outputs);
        *outputs = NULL;
    }
    return status;
}

arch_status(nn_net_outputs)(nn_net *net, const nn_dataset *data, spread_matrix **outputs)
{
    return forward(net, data, outputs, NULL);
}

/* Scores this node's rows. */
static arch_status score_rows(const nn_dataset *data, const spread_matrix *outputs,
                              nn_scorer *scorer)
{
    const nn_schema *schema = nn_dataset_schema(data);
    arch_type type = spread_matrix_type(outputs);
    spread_block y = spread_matrix_local(outputs),
                 t = spread_matrix_local(nn_dataset_targets(data));
    size_t count = nn_schema_outputs(schema);
    ARCH_TRY(nn_scorer_init(scorer, arch_self(), schema));
    double *row = arch_alloc(arch_self(), 2 * count, sizeof *row);
    if (!row)
        return ARCH_ENOMEM;
    for (size_t i = 0; i < y.rows; i++) {
        for (size_t j = 0; j < count; j++) {
            row[j] = spread_load(type, y.data, i * y.stride + j);
            row[count + j] = spread_load(type, t.data, i * t.stride + j);
        }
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

arch_status(nn_net_evaluate)(nn_net *net, const nn_dataset *data, nn_score *score)
{
    spread_matrix *outputs;
    *score = (nn_score){.loss = NAN, .accuracy = NAN, .rmse = NAN};
    ARCH_TRY(forward(net, data, &outputs, &score->loss));
    nn_scorer scorer;
    arch_status status = arch_agree(nn_world(), score_rows(data, outputs, &scorer));
    if (status == ARCH_OK)
        combine(&scorer, nn_dataset_rows(data), score);
    nn_evaluation_release(&scorer.sums);
    spread_matrix_destroy(outputs);
    return status;
}
