/* Products that visit only the nonzero elements of their rows. */

enum { WIDEST_GROUP = 5 }; /* panels of a row that stay in registers */

static void compress(size_t columns, const void *a, size_t a_stride, const spread_nonzeros *s)
{
    size_t count = 0;
    for (size_t i = 0; i < s->rows; i++) {
        const real *row = (const real *)a + i * a_stride;
        s->starts[i] = count;
        /* A word of flags at a time, since a branch for each vector would often be mispredicted. */
        for (size_t first = 0; first < columns; first += 64) {
            size_t width = smaller(64, columns - first);
            uint64_t flags = 0;
            for (size_t j = 0; j < width; j += LANES)
                flags |= (uint64_t)vec_nonzero(vec_get(row + first + j, width - j)) << j;
            for (; flags; flags &= flags - 1, count++) {
                size_t column = first + (size_t)__builtin_ctzll(flags);
                s->columns[count] = (uint32_t)column;
                ((real *)s->values)[count] = row[column];
            }
        }
    }
    s->starts[s->rows] = count;
}

/* Vector v of a row, counting from panel j. */
static inline real *vector_at(spread_panels m, size_t row, size_t j, size_t v)
{
    return (real *)m.data + (j + v / PANEL_VECTORS) * m.panel_stride + row * m.row_stride +
           v % PANEL_VECTORS * LANES;
}

/* A row of `dense` belongs to a row of S, and a row of `indexed` to a column. */
typedef struct {
    spread_nonzeros s;
    spread_panels dense, indexed;
    size_t panels, bias_row;
} sparse_job;

/* Does all the groups of `group` panels from j on, and returns the first panel that is left. */
SPECIALISED size_t sparse_groups(bool scattering, size_t group, sparse_job job, size_t j)
{
    const size_t width = group * PANEL_VECTORS;
    for (; j + group <= job.panels; j += group) {
        for (size_t i = 0; i < job.s.rows; i++) {
            vec row[WIDEST_GROUP * PANEL_VECTORS];
            UNROLLED
            for (size_t v = 0; v < width; v++)
                row[v] = vec_load(scattering ? vector_at(job.dense, i, j, v)
                                             : vector_at(job.indexed, job.bias_row, j, v));
            for (size_t at = job.s.starts[i]; at < job.s.starts[i + 1]; at++) {
                vec factor = vec_set(((const real *)job.s.values)[at]);
                UNROLLED
                for (size_t v = 0; v < width; v++) {
                    real *other = vector_at(job.indexed, job.s.columns[at], j, v);
                    if (scattering)
                        vec_store(other, vec_fma(factor, row[v], vec_load(other)));
                    else
                        row[v] = vec_fma(factor, vec_load(other), row[v]);
                }
            }
            UNROLLED
            for (size_t v = 0; v < width; v++)
                if (!scattering)
                    vec_store(vector_at(job.dense, i, j, v), row[v]);
        }
    }
    return j;
}

SPECIALISED void sparse_product(bool scattering, sparse_job job)
{
    size_t j = sparse_groups(scattering, WIDEST_GROUP, job, 0);
    j = sparse_groups(scattering, 2, job, j);
    sparse_groups(scattering, 1, job, j);
}

static void gather(const spread_nonzeros *s, size_t n, size_t k, const spread_panels *b,
                   const spread_panels *c)
{
    sparse_product(false, (sparse_job){*s, *c, *b, pieces(n, PANEL), k});
}

static void scatter(const spread_nonzeros *s, size_t n, const spread_panels *b,
                    const spread_panels *c)
{
    sparse_product(true, (sparse_job){*s, *b, *c, pieces(n, PANEL), 0});
}
