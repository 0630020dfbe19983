#include "blas/operators/operators_impl.h"

bool spread_alike(const spread_matrix *a, const spread_matrix *b)
{
    return spread_axis_alike(&a->axis[SPREAD_ROW], &b->axis[SPREAD_ROW]) &&
           spread_axis_alike(&a->axis[SPREAD_COLUMN], &b->axis[SPREAD_COLUMN]);
}

/* The three blocks have the lead's shape. */
static void visit_blocks(spread_zip *zip, spread_block lead, spread_block a, spread_block b)
{
    const spread_matrix *m = zip->lead;
    if (m->storage->hollow)
        return;
    if (lead.stride == lead.columns && a.stride == lead.columns && b.stride == lead.columns) {
        lead.columns *= lead.rows;
        lead.rows = 1;
    }
    for (size_t i = 0; i < lead.rows; i++)
        zip->visit(zip, lead.columns, spread_block_at(m, lead, i, 0), spread_block_at(m, a, i, 0),
                   spread_block_at(m, b, i, 0));
}

static spread_block tile_of(const spread_matrix *a, const spread_matrix *lead, spread_patch patch,
                            void *stage, arch_request *request)
{
    if (spread_alike(a, lead))
        return spread_patch_direct(a, patch);
    spread_patch_get(a, patch, stage, patch.columns.count, request);
    return (spread_block){stage, patch.rows.count, patch.columns.count, patch.columns.count};
}

static void visit_tiles(spread_zip *zip, const spread_matrix *a, const spread_matrix *b)
{
    const spread_matrix *lead = zip->lead;
    spread_patch mine = spread_matrix_mine(lead);
    size_t width = spread_min(mine.columns.count, SPREAD_TILE);
    size_t height = spread_min(mine.rows.count, SPREAD_TILE / width);
    void *stage = spread_workspace(lead->node, 2 * height * width * lead->element_size);
    for (size_t i = 0; i < mine.rows.count; i += height) {
        for (size_t j = 0; j < mine.columns.count; j += width) {
            spread_patch patch = {spread_span_slice(mine.rows, i, height),
                                  spread_span_slice(mine.columns, j, width)};
            arch_request request = {0};
            spread_block x = tile_of(a, lead, patch, stage, &request);
            spread_block y =
                tile_of(b, lead, patch, spread_at(lead, stage, height * width), &request);
            arch_wait(lead->node, &request);
            visit_blocks(zip, spread_patch_direct(lead, patch), x, y);
        }
    }
}

void spread_zip_run(spread_zip *zip)
{
    const spread_matrix *lead = zip->lead;
    const spread_matrix *a = zip->a ? zip->a : lead, *b = zip->b ? zip->b : lead;
    bool local = spread_alike(a, lead) && spread_alike(b, lead);
    size_t count = lead->local.rows * lead->local.columns;

    if (!local)
        arch_barrier(arch_world(lead->node));
    if (count > 0) {
        if (local)
            visit_blocks(zip, lead->local, a->local, b->local);
        else
            visit_tiles(zip, a, b);
        int arrays = 1 + !spread_matrix_same(a, lead) + !spread_matrix_same(b, lead);
        spread_charge(lead, zip->flops * (double)count, count, arrays * (double)count);
    }
    if (!local)
        arch_barrier(arch_world(lead->node));
}
