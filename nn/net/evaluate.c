/* A net's outputs and score over a dataset. */
#include "nn/base/base_impl.h"
#include "nn/net/net_impl.h"

#include <math.h>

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
    arch_status status = nn_design_match(design, NULL, data);
    if (status == ARCH_OK)
        status = spread_matrix_create(arch_self(), design->type, patterns.count,
                                      design->widths[design->layers],
                                      &(spread_options){.distribution = SPREAD_ROWS}, outputs);
    if (status == ARCH_OK)
        status = net->layout->ops->forward(net->layout, &patterns, NULL, *outputs,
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

static double count_hits(arch_type type, spread_block y, spread_block t)
{
    double hits = 0;
    for (size_t i = 0; i < y.rows; i++)
        hits += nn_block_class(type, y, i) == nn_block_class(type, t, i);
    return hits;
}

static double sum_squares(arch_type type, spread_block y, spread_block t, const nn_schema *schema)
{
    double sum = 0;
    for (size_t i = 0; i < y.rows; i++)
        for (size_t j = 0; j < y.columns; j++) {
            double miss = spread_load(type, y.data, i * y.stride + j) -
                          spread_load(type, t.data, i * t.stride + j);
            miss *= nn_schema_target_column(schema, j)->scale;
            sum += miss * miss;
        }
    return sum;
}

arch_status(nn_net_evaluate)(nn_net *net, const nn_dataset *data, nn_score *score)
{
    spread_matrix *outputs;
    *score = (nn_score){.loss = NAN, .accuracy = NAN, .rmse = NAN};
    arch_status status = forward(net, data, &outputs, &score->loss);
    if (status != ARCH_OK)
        return status;

    const nn_schema *schema = nn_dataset_schema(data);
    bool classes = nn_schema_task(schema) == NN_TASK_CLASSIFY;
    spread_block y = spread_matrix_local(outputs);
    spread_block t = spread_matrix_local(nn_dataset_targets(data));
    double sum =
        classes ? count_hits(net->design.type, y, t) : sum_squares(net->design.type, y, t, schema);
    arch_allreduce(nn_world(), &sum, &sum, 1, arch_sum(ARCH_DOUBLE));
    spread_matrix_destroy(outputs);

    double mean = sum / (double)nn_dataset_rows(data);
    if (classes)
        score->accuracy = mean;
    else
        score->rmse = sqrt(mean / (double)nn_schema_outputs(schema));
    return ARCH_OK;
}
