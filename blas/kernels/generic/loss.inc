/* Output units, loss and deltas in one pass. */

/* Up to LANES outputs of a row. Returns their squared errors. */
SPECIALISED vec squared_misses(spread_unit unit, size_t left, real *y, const real *t, vec gain)
{
    vec output = vec_get(y, left), miss = output - vec_get(t, left);
    vec_put(y, left, vec_derive(unit, output, miss * gain));
    return miss * miss;
}

/* Takes all the rows, which hold outputs by now. Short rows share one sum over the lanes. */
SPECIALISED double squared_rows(spread_unit unit, spread_loss job)
{
    const real *weights = job.weights;
    const size_t n = job.columns, together = pieces(16 * LANES, n);
    double total = 0;
    for (size_t first = 0; first < job.rows; first += together) {
        vec sum = vec_set(0);
        for (size_t i = first; i < smaller(job.rows, first + together); i++) {
            real *y = (real *)job.sums + i * job.sums_stride;
            const real *t = (const real *)job.targets + i * job.targets_stride;
            vec weight = vec_set(weights ? weights[i] : 1), row = vec_set(0);
            vec gain = weight * vec_set((real)(2 * job.scale));
            size_t j = 0;
            for (; j + 2 * LANES <= n; j += 2 * LANES)
                row += squared_misses(unit, LANES, y + j, t + j, gain) +
                       squared_misses(unit, LANES, y + j + LANES, t + j + LANES, gain);
            for (; j < n; j += LANES)
                row += squared_misses(unit, n - j, y + j, t + j, gain);
            sum = vec_fma(weight, row, sum);
        }
        total += vec_total(sum);
    }
    return total;
}

/* Each of the next three takes a row's sums z and targets t, replaces z by gain * d loss / d z,
 * and returns the loss. */

static double softmax_squared_error(size_t n, real *y, const real *t, real gain)
{
    vec mean_miss = vec_set((real)(dot(n, y, y) - dot(n, y, t))), total = vec_set(0);
    for (size_t i = 0; i < n; i += LANES) {
        vec output = vec_get(y + i, n - i), miss = output - vec_get(t + i, n - i);
        vec delta = vec_flush(output, NEGLIGIBLE) * (miss - mean_miss);
        total = vec_fma(miss, miss, total);
        vec_put(y + i, n - i, delta * vec_set(2 * gain));
    }
    return vec_total(total);
}

/* -log y = (top - z) + log sum exp(z - top), and neither term can overflow. */
static double softmax_cross_entropy(size_t n, real *z, const real *t, real gain)
{
    real top = largest(n, z);
    vec shortfall = vec_set(0), masses = vec_set(0);
    for (size_t i = 0; i < n; i += LANES) {
        vec target = vec_get(t + i, n - i);
        shortfall = vec_fma(target, vec_set(top) - vec_get(z + i, n - i), shortfall);
        masses += target;
    }
    real mass = vec_total(masses), total = exponentiate(n, z, top, z);
    for (size_t i = 0; i < n; i += LANES) {
        vec e = vec_flush(vec_get(z + i, n - i), NEGLIGIBLE);
        vec_put(z + i, n - i, (e * vec_set(mass / total) - vec_get(t + i, n - i)) * vec_set(gain));
    }
    return vec_total(shortfall) + mass * log((double)total);
}

/* The loss is max(z, 0) - z t + log(1 + exp(-|z|)). */
static double logistic_cross_entropy(size_t n, real *z, const real *t, real gain)
{
    vec total = vec_set(0);
    for (size_t i = 0; i < n; i += LANES) {
        vec x = vec_get(z + i, n - i), target = vec_get(t + i, n - i);
        vec e = vec_flush(vec_exp(-vec_abs(x)), NEGLIGIBLE);
        vec y = vec_if_less(x, vec_set(0), e, vec_set(1)) / (e + vec_set(1));
        total += vec_pad(vec_max(vec_set(0), x) - x * target + vec_log1p(e), n - i, 0);
        vec_put(z + i, n - i, (y - target) * vec_set(gain));
    }
    return vec_total(total);
}

typedef double row_loss(size_t n, real *z, const real *t, real gain);

SPECIALISED double sum_rows(row_loss *loss, const spread_loss *job)
{
    const real *weights = job->weights;
    double total = 0;
    for (size_t i = 0; i < job->rows; i++) {
        real *z = (real *)job->sums + i * job->sums_stride;
        const real *t = (const real *)job->targets + i * job->targets_stride;
        double weight = weights ? weights[i] : 1;
        total += weight * loss(job->columns, z, t, (real)(weight * job->scale));
    }
    return total;
}

/* Ahead of the rows' losses, so that short rows do not wait for their units one by one. */
static void activate_rows(const spread_loss *job)
{
    real *z = job->sums;
    if (job->sums_stride == job->columns && job->unit != SPREAD_UNIT_SOFTMAX) {
        activate(job->unit, job->rows * job->columns, z, z);
        return;
    }
    for (size_t i = 0; i < job->rows; i++, z += job->sums_stride)
        activate(job->unit, job->columns, z, z);
}

static double squared_error(const spread_loss *job)
{
    if (job->columns == 0)
        return 0;
    if (!job->activated)
        activate_rows(job);
    if (job->unit == SPREAD_UNIT_TANH)
        return squared_rows(SPREAD_UNIT_TANH, *job);
    if (job->unit == SPREAD_UNIT_LINEAR)
        return squared_rows(SPREAD_UNIT_LINEAR, *job);
    if (job->unit == SPREAD_UNIT_SOFTMAX)
        return sum_rows(softmax_squared_error, job);
    return squared_rows(job->unit, *job);
}

static double cross_entropy(const spread_loss *job)
{
    if (job->columns == 0)
        return 0;
    return job->unit == SPREAD_UNIT_SOFTMAX ? sum_rows(softmax_cross_entropy, job)
                                            : sum_rows(logistic_cross_entropy, job);
}
