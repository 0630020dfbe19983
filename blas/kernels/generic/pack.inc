/* Transposing, and copying into panels. */

/* Transposes up to LANES x LANES elements, and stores `width` of each new row:
 * zeros beyond `rows`. */
SPECIALISED void transpose_square(size_t rows, size_t columns, const real *a, size_t a_stride,
                                  real *b, size_t b_stride, size_t width)
{
    vec square[LANES];
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        square[i] = i < rows ? vec_get(a + i * a_stride, columns) : vec_set(0);
    vec_transpose(square);
    UNROLLED
    for (size_t j = 0; j < LANES; j++)
        if (j < columns)
            vec_put(b + j * b_stride, width, square[j]);
}

/* The same for any number of columns, and `width` >= rows. */
static void transpose_band(size_t rows, size_t columns, const real *a, size_t a_stride, real *b,
                           size_t b_stride, size_t width)
{
    for (size_t j = 0; j < columns; j += LANES) {
        /* The hardware does not foresee the next band, whose rows may be nothing of ours. */
        for (size_t i = rows; i < 2 * rows && j % LINE == 0 && a_stride > PANEL; i++)
            fetch_soon((uintptr_t)(a + j) + i * a_stride * sizeof(real));
        for (size_t i = 0; i < width; i += LANES) {
            real *to = b + j * b_stride + i;
            if (i + LANES <= rows && j + LANES <= columns)
                transpose_square(LANES, LANES, a + i * a_stride + j, a_stride, to, b_stride, LANES);
            else if (i < rows)
                transpose_square(rows - i, columns - j, a + i * a_stride + j, a_stride, to,
                                 b_stride, width - i);
            else
                transpose_square(0, columns - j, a, a_stride, to, b_stride, width - i);
        }
    }
}

static void transpose(size_t rows, size_t columns, const void *a, size_t a_stride, void *b,
                      size_t b_stride)
{
    /* A band fills whole cache lines of B, and a block keeps to few pages. */
    enum { BAND = 2 * LINE, BLOCK = 64 };
    for (size_t j = 0; j < columns; j += BLOCK) {
        for (size_t i = 0; i < rows; i += BAND) {
            size_t height = smaller(BAND, rows - i);
            transpose_band(height, smaller(BLOCK, columns - j), (const real *)a + i * a_stride + j,
                           a_stride, (real *)b + j * b_stride + i, b_stride, height);
        }
    }
}

static inline void pack_row(size_t n, const real *a, real *b, size_t panel_stride)
{
    size_t j = 0;
    for (; j + PANEL <= n; j += PANEL, b += panel_stride) {
        UNROLLED
        for (size_t v = 0; v < PANEL; v += LANES)
            vec_store(b + v, vec_load(a + j + v));
    }
    for (size_t v = 0; v < PANEL && j < n; v += LANES)
        vec_store(b + v, j + v < n ? vec_get(a + j + v, n - j - v) : vec_set(0));
}

static void pack(bool transposed, size_t k, size_t n, const void *a, size_t a_stride,
                 const spread_panels *b)
{
    const real *from = a;
    real *to = b->data;
    if (transposed) {
        for (size_t j = 0; j < n; j += PANEL, to += b->panel_stride)
            transpose_band(smaller(PANEL, n - j), k, from + j * a_stride, a_stride, to,
                           b->row_stride, PANEL);
    } else {
        for (size_t p = 0; p < k; p++)
            pack_row(n, from + p * a_stride, to + p * b->row_stride, b->panel_stride);
    }
}

static void unpack(bool transposed, size_t k, size_t n, const spread_panels *b, void *a,
                   size_t a_stride)
{
    const real *from = b->data;
    real *to = a;
    if (transposed) {
        for (size_t j = 0; j < n; j += PANEL, from += b->panel_stride)
            transpose_band(k, smaller(PANEL, n - j), from, b->row_stride, to + j * a_stride,
                           a_stride, k);
    } else {
        for (size_t p = 0; p < k; p++, from += b->row_stride, to += a_stride)
            for (size_t j = 0; j < n; j += LANES)
                vec_put(to + j, n - j, vec_load(from + j / PANEL * b->panel_stride + j % PANEL));
    }
}
