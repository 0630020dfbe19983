/* A matrix times a vector, from either side or from both in one pass. Memory sets the pace. So the
 * rows are cut into runs that are read side by side, as long streams that the hardware foresees. */

enum { MATVEC_RUNS = 4 * BAND_PANELS };

SPECIALISED void matvec_step(size_t rows, bool right, bool left, const spread_matvec *job,
                             const real *a, size_t apart, size_t j, size_t count,
                             const vec factors[], vec dots[])
{
    vec x = right ? vec_get((const real *)job->x + j, count) : vec_set(0);
    vec sum = left ? vec_get((real *)job->ua + j, count) : vec_set(0);
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        vec element = vec_get(a + i * apart * job->stride + j, count);
        if (right)
            dots[i] = vec_fma(element, x, dots[i]);
        if (left)
            sum = vec_fma(factors[i], element, sum);
    }
    if (left)
        vec_put((real *)job->ua + j, count, sum);
}

/* Short rows would spend longer on their totals than on their terms, if each were summed alone. */
SPECIALISED void store_totals(size_t rows, const vec dots[], real *totals, size_t apart)
{
    UNROLLED
    for (size_t first = 0; first < rows; first += LANES) {
        vec square[LANES];
        real lanes[LANES];
        UNROLLED
        for (size_t i = 0; i < LANES; i++)
            square[i] = first + i < rows ? dots[first + i] : vec_set(0);
        vec_transpose(square);
        UNROLLED
        for (size_t i = 1; i < LANES; i++)
            square[0] += square[i];
        vec_store(lanes, square[0]);
        UNROLLED
        for (size_t i = 0; i < LANES; i++)
            if (first + i < rows)
                totals[(first + i) * apart] = lanes[i];
    }
}

SPECIALISED void matvec_rows(size_t rows, bool right, bool left, const spread_matvec *job,
                             size_t first, size_t apart)
{
    const real *a = (const real *)job->a + first * job->stride;
    vec factors[MATVEC_RUNS], dots[MATVEC_RUNS];
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        factors[i] = vec_set(left ? ((const real *)job->u)[first + i * apart] : 0);
        dots[i] = vec_set(0);
    }
    size_t j = 0;
    for (; j + LANES <= job->columns; j += LANES)
        matvec_step(rows, right, left, job, a, apart, j, LANES, factors, dots);
    if (j < job->columns)
        matvec_step(rows, right, left, job, a, apart, j, job->columns - j, factors, dots);
    if (right)
        store_totals(rows, dots, (real *)job->ax + first, apart);
}

SPECIALISED void matvec_as(bool right, bool left, spread_matvec job)
{
    size_t run = job.rows / MATVEC_RUNS;
    for (size_t i = 0; i < run; i++)
        matvec_rows(MATVEC_RUNS, right, left, &job, i, run);
    for (size_t i = run * MATVEC_RUNS; i < job.rows; i++)
        matvec_rows(1, right, left, &job, i, 0);
}

static void matvec(const spread_matvec *job)
{
    if (job->x && job->u)
        matvec_as(true, true, *job);
    else if (job->x)
        matvec_as(true, false, *job);
    else if (job->u)
        matvec_as(false, true, *job);
}
