/* LU with partial pivoting. Once a leaf has found its pivots, their rows move up across the whole
 * matrix, so no exchange is ever left pending. */
#include "blas/solve/solve_impl.h"

typedef struct {
    spread_matrix *a;
    size_t *order;
    size_t leaf, widest; /* of a panel, and of the columns that are eliminated at once */
    spread_crew crew;
    arch_team *team; /* of the crew; NULL on other nodes */
} factoring;

static arch_status factor_leaf(const factoring *f, size_t first, size_t count)
{
    arch_node *node = f->a->node;
    spread_matrix leaf = spread_matrix_part(f->a, first, first, spread_rows(f->a) - first, count);
    size_t *pivot_rows = spread_alloc(node, count * sizeof *pivot_rows);

    arch_barrier(arch_world(node));
    arch_status status =
        f->team ? spread_panel_factor(&leaf, first, f->crew, f->team, pivot_rows) : ARCH_OK;
    status = arch_agree(arch_world(node), status);
    if (status == ARCH_OK) {
        arch_broadcast(arch_world(node), pivot_rows, count * sizeof *pivot_rows, 0);
        spread_matrix rows =
            spread_matrix_part(f->a, first, 0, spread_rows(&leaf), spread_columns(f->a));
        spread_raise_rows(&rows, f->order + first, pivot_rows, count);
    }
    arch_free(pivot_rows);
    return status;
}

/* Eliminates `head` factored columns, from `first` on, from the `tail` that follow them. */
static void eliminate(spread_matrix *a, size_t first, size_t head, size_t tail)
{
    size_t next = first + head, below = spread_rows(a) - next;
    spread_matrix top = spread_matrix_part(a, first, first, head, head);
    spread_matrix u = spread_matrix_part(a, first, next, head, tail);
    spread_matrix l = spread_matrix_part(a, next, first, below, head);
    spread_matrix rest = spread_matrix_part(a, next, next, below, tail);
    spread_substitute(SPREAD_LEFT, (spread_form){.unit = true}, &top, &u);
    spread_gemm(&rest, 1, &rest, -1, SPREAD_PLAIN, &l, SPREAD_PLAIN, &u);
}

/* Factors the columns from `first` up to `end`, from which all earlier ones have been eliminated.
 */
static arch_status factor_columns(const factoring *f, size_t first, size_t end)
{
    for (size_t head; end - first > f->leaf; first += head) {
        head = spread_min(spread_halve(end - first, f->leaf), f->widest);
        ARCH_TRY(factor_columns(f, first, first + head));
        eliminate(f->a, first, head, end - first - head);
    }
    return factor_leaf(f, first, end - first);
}

/* In a well mixed matrix, each node updates its own elements, and short steps keep the triangular
 * solves small. In any other the elements must move to be updated, and halves move them least. */
arch_status spread_lu(spread_matrix *a, size_t *order)
{
    size_t n = spread_rows(a);
    if (n == 0)
        return ARCH_OK;
    const spread_grain *grain = spread_grain_of(a->node);
    bool mixed =
        spread_is_well_mixed(&a->axis[SPREAD_ROW]) && spread_is_well_mixed(&a->axis[SPREAD_COLUMN]);
    factoring f = {.a = a,
                   .leaf = grain->leaf / 2,
                   .widest = mixed ? grain->leaf : n,
                   .crew = spread_crew_make(a->node, n, grain->panel_share)};
    f.order = order;
    ARCH_TRY(arch_team_split(arch_world(a->node), f.crew.member == ARCH_NONE ? -1 : 0, 0, &f.team));
    arch_status status = factor_columns(&f, 0, n);
    arch_team_destroy(f.team);
    return status;
}
