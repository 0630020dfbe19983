/* Half the Poisson deviance: the negative log-likelihood of a count, less its least value. */
#include "nn/design/design_impl.h"

#include <math.h>

/* Beyond the largest exponent the exponential goes on along its tangent. So nothing overflows, and
 * the slope still leads back. */
static nn_loss_term term_of(const spread_loss *job, size_t column, double sum, double count)
{
    (void)job, (void)column;
    double excess = sum > SPREAD_LARGEST_EXPONENT ? sum - SPREAD_LARGEST_EXPONENT : 0;
    double mean = exp(excess > 0 ? SPREAD_LARGEST_EXPONENT : sum);
    double surprise = count > 0 ? count * (log(count) - sum) : 0;
    return (nn_loss_term){mean * (1 + excess) - count + surprise, mean - count};
}

static double half_deviance(const spread_loss *job)
{
    return nn_loss_add_terms(job, term_of);
}

static spread_loss_kernel *kernel(const spread_kernels *kernels)
{
    (void)kernels;
    return half_deviance;
}

const nn_loss_class nn_poisson = {
    .kernel = kernel,
    .per_output = true,
    .outputs = NN_OUTPUT(NN_EXPONENTIAL),
    .default_output = NN_EXPONENTIAL,
    .targets = "targets that are not negative",
    .greatest_target = INFINITY,
    .counts = true,
};
