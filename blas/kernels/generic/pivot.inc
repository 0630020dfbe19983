/* Finding large elements: those that set a matrix's scale, and pivots. Dividing by a pivot. */

static void raise_to_magnitudes(size_t n, const void *x, void *y)
{
    for (size_t i = 0; i < n; i += LANES) {
        vec size = vec_abs(vec_get((const real *)x + i, n - i));
        vec most = vec_get((real *)y + i, n - i);
        vec_put((real *)y + i, n - i, vec_if_less(most, size, size, most));
    }
}

/* Most panels hold no new record, which one comparison of each vector shows. */
static size_t find_largest(size_t n, const spread_panels *x)
{
    const real *panel = x->data;
    real record = 0;
    size_t place = 0;
    for (size_t j = 0; j < n; j += PANEL, panel += x->panel_stride) {
        unsigned beaten = 0;
        UNROLLED
        for (size_t v = 0; v < PANEL; v += LANES) {
            vec excess = vec_abs(vec_load(panel + v)) - vec_set(record);
            beaten |= vec_nonzero(vec_max(vec_set(0), excess));
        }
        for (size_t i = 0; beaten && i < smaller(PANEL, n - j); i++) {
            real magnitude = BY_PRECISION(fabsf, fabs)(panel[i]);
            if (isnan(magnitude))
                return j + i;
            if (magnitude > record) {
                record = magnitude;
                place = j + i;
            }
        }
    }
    return place;
}

static void divide(size_t n, const spread_panels *x, double divisor)
{
    real *panel = x->data;
    for (size_t j = 0; j < n; j += PANEL, panel += x->panel_stride) {
        UNROLLED
        for (size_t v = 0; v < PANEL; v += LANES)
            vec_store(panel + v, vec_load(panel + v) / vec_set((real)divisor));
    }
}
