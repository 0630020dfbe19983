/* The optimizers' element-wise rules. */

/* An update's constants, in every lane. */
typedef struct {
    vec rate, momentum, momentum2, fresh, fresh2, epsilon, decay, keep, pull;
} rule_constants;

static rule_constants constants_of(const spread_update *update)
{
    double rate = update->rate, epsilon = update->epsilon;
    if (update->rule == SPREAD_RULE_ADAM) {
        /* Both corrections move into the constants, out of the loop. */
        double root = sqrt(1 - pow(update->momentum2, (double)update->step));
        rate *= root / (1 - pow(update->momentum, (double)update->step));
        /* The floor keeps the step finite where s1 was flushed before s0. */
        epsilon = fmax(epsilon * root, NEGLIGIBLE);
    }
    return (rule_constants){
        .rate = vec_set((real)rate),
        .momentum = vec_set((real)update->momentum),
        .momentum2 = vec_set((real)update->momentum2),
        .fresh = vec_set((real)(1 - update->momentum)),
        .fresh2 = vec_set((real)(1 - update->momentum2)),
        .epsilon = vec_set((real)epsilon),
        .decay = vec_set((real)update->decay),
        .keep = vec_set((real)(1 - update->rate * update->shrink)),
        .pull = vec_set((real)(update->rate * update->lasso)),
    };
}

SPECIALISED void change_weights(const rule_constants *c, bool pulled, size_t left, real *w,
                                vec change)
{
    vec changed = vec_fma(c->keep, vec_get(w, left), change);
    if (pulled)
        changed -= vec_min(c->pull, vec_max(-c->pull, changed));
    vec_put(w, left, vec_flush(changed, NEGLIGIBLE * NEGLIGIBLE));
}

/* Each of these two advances its state and returns the change of the weights. */

SPECIALISED vec momentum_change(const rule_constants *c, vec g, vec *velocity)
{
    *velocity = vec_flush(vec_fma(c->momentum, *velocity, -(c->rate * g)), NEGLIGIBLE * NEGLIGIBLE);
    return *velocity;
}

SPECIALISED vec rprop_change(const rule_constants *c, vec g, vec *last, vec *size)
{
    const vec zero = vec_set(0), one = vec_set(1);
    /* The product of the gradients themselves could underflow. */
    vec sign = vec_if_less(zero, g, one, vec_if_less(g, zero, -one, g));
    vec trend = sign * *last;
    vec factor = vec_if_less(zero, trend, vec_set((real)1.2), one);
    factor = vec_if_less(trend, zero, vec_set((real)0.5), factor);
    vec grown = vec_if_less(zero, *size, *size, c->rate) * factor;
    *size = vec_min(vec_set(50), vec_max(vec_set((real)1e-6), grown));
    *last = vec_if_less(trend, zero, zero, g);
    return vec_if_less(trend, zero, zero, -sign * *size);
}

SPECIALISED void update_as(spread_rule rule, const rule_constants *c, size_t n, const real *g,
                           real *w, real *s0, real *s1)
{
    for (size_t i = 0; i < n; i += LANES) {
        size_t left = n - i;
        vec first = vec_get(s0 + i, left), change;
        vec slope = vec_fma(c->decay, vec_get(w + i, left), vec_get(g + i, left));
        if (rule == SPREAD_RULE_MOMENTUM) {
            change = momentum_change(c, slope, &first);
        } else {
            vec second = vec_get(s1 + i, left);
            change = rprop_change(c, slope, &first, &second);
            vec_put(s1 + i, left, second);
        }
        vec_put(s0 + i, left, first);
        change_weights(c, false, left, w + i, change);
    }
}

SPECIALISED void adam_average(const rule_constants *c, size_t left, const real *g, const real *w,
                              real *means, real *squares)
{
    vec slope = vec_flush(vec_fma(c->decay, vec_get(w, left), vec_get(g, left)), NEGLIGIBLE);
    vec mean = vec_fma(c->momentum, vec_get(means, left), c->fresh * slope);
    vec square = vec_fma(c->momentum2, vec_get(squares, left), c->fresh2 * slope * slope);
    vec_put(means, left, vec_flush(mean, NEGLIGIBLE));
    vec_put(squares, left,
            vec_if_less(square, vec_set(NEGLIGIBLE * NEGLIGIBLE), vec_set(0), square));
}

/* The steps follow some way behind the averages. In one chain, too few vectors would be under way
 * to keep the divider busy. */
SPECIALISED void adam(const rule_constants *c, bool pulled, size_t n, const real *g, real *w,
                      real *means, real *squares)
{
    enum { LAG = 8 * LANES };
    for (size_t ahead = 0; ahead < n + LAG; ahead += LANES) {
        if (ahead >= LAG) {
            size_t i = ahead - LAG, left = n - i;
            vec root = vec_sqrt(vec_get(squares + i, left)) + c->epsilon;
            change_weights(c, pulled, left, w + i, -c->rate * vec_get(means + i, left) / root);
        }
        if (ahead < n)
            adam_average(c, n - ahead, g + ahead, w + ahead, means + ahead, squares + ahead);
    }
}

static void update(const spread_update *job, size_t n, const void *g, void *w, void *s0, void *s1)
{
    rule_constants c = constants_of(job);
    if (job->rule == SPREAD_RULE_MOMENTUM)
        update_as(SPREAD_RULE_MOMENTUM, &c, n, g, w, s0, s1);
    else if (job->rule == SPREAD_RULE_ADAM && job->lasso > 0)
        adam(&c, true, n, g, w, s0, s1);
    else if (job->rule == SPREAD_RULE_ADAM)
        adam(&c, false, n, g, w, s0, s1);
    else
        update_as(SPREAD_RULE_RPROP, &c, n, g, w, s0, s1);
}
