/* The pinball loss, which is least where an output is the quantile of its level. */
#include "nn/design/design_impl.h"

#include "nn/base/text_impl.h"

arch_status nn_quantiles_check(const nn_quantiles *quantiles)
{
    if (quantiles->count > NN_MAX_QUANTILES)
        return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_QUANTILES),
                       "%zu quantiles are too many; the limit is %d", quantiles->count,
                       NN_MAX_QUANTILES);
    for (size_t i = 0; i < quantiles->count; i++) {
        double level = quantiles->levels[i];
        if (!(level > (i ? quantiles->levels[i - 1] : 0) && level < 1))
            return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_QUANTILES),
                           "the levels of quantiles must rise from above 0 to below 1, but level "
                           "%zu is %g",
                           i + 1, level);
    }
    return ARCH_OK;
}

static nn_loss_term term_of(const spread_loss *job, size_t column, double sum, double target)
{
    double slope = (sum > target) - job->levels[column % job->level_count];
    return (nn_loss_term){slope * (sum - target), slope};
}

static double pinball(const spread_loss *job)
{
    return nn_loss_add_terms(job, term_of);
}

static spread_loss_kernel *kernel(const spread_kernels *kernels)
{
    (void)kernels;
    return pinball;
}

const nn_loss_class nn_pinball = {
    .kernel = kernel,
    .per_output = true,
    .outputs = NN_OUTPUT(NN_LINEAR),
    .default_output = NN_LINEAR,
    .levels = {3, {0.1, 0.5, 0.9}},
};
