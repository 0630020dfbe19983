/* Carries out a plan.
 *
 * Each operand has a panel: room for a round's elements. Cells that lie in this address space are
 * used in place, and only the others pass through the panel. Where some memory is remote, the next
 * round's cells are fetched while this round is multiplied. The nodes of an address space then keep
 * in step, and those that need the same panel share it and fetch different cells. The nodes of a
 * guest, which cannot serve each other while they multiply, fetch and multiply by turns. */
#include <string.h>

#include "blas/product/local_impl.h"
#include "blas/product/plan_impl.h"

enum { SMALL_SUM = 1 << 17 }; /* elements */

typedef struct {
    char *memory; /* for two rounds, when fetching ahead */
    size_t bytes; /* of one round */
    size_t stride;
    int sharers, place; /* how many nodes use it, and which of them this is */
    int host;           /* the member of the local team in whose workspace it lies */
} panel;

typedef struct {
    const spread_plan *plan;
    spread_matrix *c;
    double alpha, beta;
    spread_span mine[SPREAD_DIMENSIONS];
    arch_team *partners; /* that compute other terms of the same sums, if there are any */
    size_t slices;       /* of a sum, each of which one of the first partners stores */
    bool ahead;
    panel panels[SPREAD_OPERANDS];
} product;

/* A round or one of its cells. */
typedef struct {
    size_t number; /* of the round */
    spread_span span[SPREAD_DIMENSIONS];
    size_t at[SPREAD_DIMENSIONS]; /* where it starts in the round */
} box;

static box round_at(const product *p, size_t number)
{
    static const int fastest_first[] = {SPREAD_K, SPREAD_N, SPREAD_M};
    box round = {.number = number};
    for (int i = 0; i < SPREAD_DIMENSIONS; i++) {
        int d = fastest_first[i];
        size_t length = p->plan->round[d];
        round.span[d] = spread_span_slice(p->mine[d], number % p->plan->rounds[d] * length, length);
        number /= p->plan->rounds[d];
    }
    return round;
}

/* Moves a cell along dimension d, to the member `at` of the round; false if that is its end. */
static bool move_cell(const product *p, const box *round, box *cell, int d, size_t at)
{
    if (at == round->span[d].count)
        return false;
    cell->at[d] = at;
    cell->span[d] = spread_plan_cell(p->plan, d, round->span[d], at);
    return true;
}

#define FOR_CELLS(p, round, cell, d)                                \
    for (bool more_##d = move_cell(p, round, cell, d, 0); more_##d; \
         more_##d = move_cell(p, round, cell, d, (cell)->at[d] + (cell)->span[d].count))

static spread_patch patch_of(const product *p, int operand, const box *cell)
{
    const int *dimension = p->plan->operands[operand].dimension;
    return (spread_patch){cell->span[dimension[SPREAD_ROW]], cell->span[dimension[SPREAD_COLUMN]]};
}

static spread_block in_place(const product *p, int operand, const box *cell)
{
    if (operand == SPREAD_C && p->partners)
        return (spread_block){0};
    return spread_patch_direct(p->plan->operands[operand].matrix, patch_of(p, operand, cell));
}

/* A factor's cells are each stored in one piece, which a transport can fill without unpacking. */
static spread_block in_panel(const product *p, int operand, const box *cell)
{
    const panel *room = &p->panels[operand];
    int down = p->plan->operands[operand].dimension[SPREAD_ROW];
    int across = p->plan->operands[operand].dimension[SPREAD_COLUMN];
    spread_block block = {room->memory, cell->span[down].count, cell->span[across].count,
                          room->stride};
    size_t index = cell->at[down] * room->stride;
    if (operand == SPREAD_C) {
        index += cell->at[across];
    } else {
        index += cell->at[across] * block.rows;
        block.stride = block.columns;
        block.data = room->memory + (p->ahead ? cell->number % 2 * room->bytes : 0);
    }
    block.data = spread_at(p->c, block.data, index);
    return block;
}

static spread_block locate(const product *p, int operand, const box *cell)
{
    spread_block block = in_place(p, operand, cell);
    return block.data ? block : in_panel(p, operand, cell);
}

/* Starts to get this node's share of the cells that are not in place. */
static void fetch(const product *p, int operand, const box *round, arch_request *request)
{
    const spread_operand *source = &p->plan->operands[operand];
    const panel *room = &p->panels[operand];
    int down = source->dimension[SPREAD_ROW], across = source->dimension[SPREAD_COLUMN];
    size_t turn = round->number;
    box cell = *round;
    FOR_CELLS(p, round, &cell, down)
    {
        FOR_CELLS(p, round, &cell, across)
        {
            if (in_place(p, operand, &cell).data ||
                turn++ % (size_t)room->sharers != (size_t)room->place)
                continue;
            spread_block block = in_panel(p, operand, &cell);
            spread_patch_get(source->matrix, patch_of(p, operand, &cell), block.data, block.stride,
                             request);
        }
    }
}

static void fetch_factors(const product *p, size_t number, arch_request *request)
{
    box round = round_at(p, number);
    fetch(p, SPREAD_A, &round, request);
    fetch(p, SPREAD_B, &round, request);
}

/* The first term that reaches a cell of C brings beta with it. Each product is held back until the
 * next is known, so that it can prefetch for that one. */
static void multiply(const product *p, const box *round, bool first)
{
    const int m = SPREAD_M, n = SPREAD_N, k = SPREAD_K;
    spread_local_gemm gemm = {
        .transpose_a = p->plan->operands[SPREAD_A].dimension[SPREAD_ROW] == k,
        .transpose_b = p->plan->operands[SPREAD_B].dimension[SPREAD_ROW] == n,
        .alpha = p->alpha,
        .in_order = p->plan->in_order,
    };
    spread_local_gemm held = {0};
    box cell = *round;
    FOR_CELLS(p, round, &cell, m)
    {
        FOR_CELLS(p, round, &cell, n)
        {
            spread_block c = locate(p, SPREAD_C, &cell);
            FOR_CELLS(p, round, &cell, k)
            {
                spread_block a = locate(p, SPREAD_A, &cell), b = locate(p, SPREAD_B, &cell);
                gemm.m = c.rows, gemm.n = c.columns, gemm.k = cell.span[k].count;
                gemm.a = a.data, gemm.a_stride = a.stride;
                gemm.b = b.data, gemm.b_stride = b.stride;
                gemm.c = c.data, gemm.c_stride = c.stride;
                gemm.beta = !first || cell.at[k] > 0 ? 1 : p->partners ? 0 : p->beta;
                held.next_a = a.data;
                if (held.a)
                    spread_local_product(p->c, &held);
                held = gemm;
                if (!p->plan->by_blocks)
                    spread_charge_multiplying(p->c, gemm.m, gemm.n, gemm.k);
            }
        }
    }
    if (!held.a)
        return;
    spread_local_product(p->c, &held);
    if (p->plan->by_blocks)
        spread_charge_block_round(p->plan, round->span);
}

static void store(const product *p, const box *round)
{
    const int m = SPREAD_M, n = SPREAD_N;
    box cell = *round;
    FOR_CELLS(p, round, &cell, m)
    {
        FOR_CELLS(p, round, &cell, n)
        {
            spread_block block = in_panel(p, SPREAD_C, &cell);
            if (!in_place(p, SPREAD_C, &cell).data)
                spread_patch_put(p->c, patch_of(p, SPREAD_C, &cell), block.data, block.stride);
        }
    }
}

/* Adds up the partners' tiles. The total is then stored in slices, with beta C added. */
static void sum_and_store(const product *p, const box *round)
{
    const spread_matrix *c = p->c;
    spread_block tile = in_panel(p, SPREAD_C, round);
    if (tile.rows == 0 || tile.columns == 0)
        return;
    if (p->mine[SPREAD_K].count == 0)
        memset(tile.data, 0, p->panels[SPREAD_C].bytes);
    spread_charge_crossing(c, tile.rows * tile.columns);
    size_t count = tile.rows * tile.stride;
    if (p->slices == 1)
        arch_reduce(p->partners, tile.data, tile.data, count, arch_sum(c->type), 0);
    else
        arch_allreduce(p->partners, tile.data, tile.data, count, arch_sum(c->type));

    size_t height = spread_divide_up(tile.rows, p->slices);
    size_t top = height * (size_t)p->plan->split[SPREAD_K].mine;
    spread_patch slice = {spread_span_slice(round->span[SPREAD_M], top, height),
                          round->span[SPREAD_N]};
    if (slice.rows.count == 0)
        return;
    void *total = spread_block_at(c, tile, top, 0);
    if (p->beta != 0) {
        count = slice.rows.count * tile.stride;
        void *old = p->panels[SPREAD_C].memory + p->panels[SPREAD_C].bytes;
        spread_patch_get(c, slice, old, tile.stride, NULL);
        c->kernels->combine(count, p->beta, old, 1, total, total);
        spread_charge(c, 2 * (double)count, count, 2 * (double)count);
    }
    spread_patch_put(p->c, slice, total, tile.stride);
}

/* Gets the old elements of C, if the round is the first to add to them. */
static void fetch_result(const product *p, size_t number)
{
    if (number % p->plan->rounds[SPREAD_K] != 0 || p->partners || p->beta == 0)
        return;
    box round = round_at(p, number);
    fetch(p, SPREAD_C, &round, NULL);
}

static void compute(const product *p, size_t number)
{
    box round = round_at(p, number);
    size_t terms = p->plan->rounds[SPREAD_K];
    bool first = number % terms == 0, last = number % terms == terms - 1;
    multiply(p, &round, first);
    if (last && p->partners)
        sum_and_store(p, &round);
    else if (last)
        store(p, &round);
}

/* ---- Setting up ---- */

/* Nodes that share their cores would take turns to copy a small total, so one stores all of it. */
static size_t count_slices(const spread_plan *plan)
{
    bool is_small = plan->round[SPREAD_M] * plan->round[SPREAD_N] <= SMALL_SUM;
    bool by_one = is_small && spread_pools(plan->operands->matrix->node);
    return by_one ? 1 : (size_t)plan->split[SPREAD_K].parts;
}

static void find_sharers(const product *p, const spread_operand *operand, panel *room)
{
    arch_team *team = arch_local_team(p->c->node);
    const spread_axis *rows = &p->plan->split[operand->dimension[SPREAD_ROW]];
    const spread_axis *columns = &p->plan->split[operand->dimension[SPREAD_COLUMN]];
    room->sharers = 0;
    for (int i = 0; i < arch_team_size(team); i++) {
        int node = arch_team_member(team, i);
        if (spread_axis_part_of(rows, node) != rows->mine ||
            spread_axis_part_of(columns, node) != columns->mine)
            continue;
        if (room->sharers == 0)
            room->host = i;
        if (i == arch_team_index(team))
            room->place = room->sharers;
        room->sharers++;
    }
}

/* Whether the node's whole share of an operand can be used in place, so that it needs no panel. */
static bool all_in_place(const product *p, int operand)
{
    box all = {.span = {p->mine[SPREAD_M], p->mine[SPREAD_N], p->mine[SPREAD_K]}};
    return (operand == SPREAD_C && p->plan->keeps_c) || in_place(p, operand, &all).data != NULL;
}

/* Describes a panel, and returns the bytes that it takes in this node's workspace. */
static size_t measure_panel(const product *p, int operand, panel *room)
{
    const spread_operand *source = &p->plan->operands[operand];
    size_t rows = p->plan->round[source->dimension[SPREAD_ROW]];
    *room = (panel){.stride = p->plan->round[source->dimension[SPREAD_COLUMN]], .sharers = 1};
    room->bytes = spread_stage_bytes(p->c, rows, room->stride);
    if (operand != SPREAD_C && p->ahead)
        find_sharers(p, source, room);
    bool is_unused = p->c->storage->hollow && (operand != SPREAD_C || !p->partners);
    if (room->place != 0 || is_unused || all_in_place(p, operand))
        return 0;
    if (operand != SPREAD_C)
        return (p->ahead ? 2 : 1) * room->bytes;
    size_t slice = p->partners ? spread_divide_up(rows, p->slices) : 0;
    return room->bytes + spread_stage_bytes(p->c, slice, room->stride);
}

static void place_panels(product *p)
{
    arch_node *node = p->c->node;
    arch_team *team = arch_local_team(node);
    char *own[SPREAD_OPERANDS];
    size_t start[SPREAD_OPERANDS + 1] = {0};
    for (int i = 0; i < SPREAD_OPERANDS; i++)
        start[i + 1] = start[i] + measure_panel(p, i, &p->panels[i]);

    size_t directory = p->ahead ? (size_t)arch_team_size(team) * sizeof own : 0;
    char *memory = spread_workspace(node, start[SPREAD_OPERANDS] + directory);
    for (int i = 0; i < SPREAD_OPERANDS; i++)
        p->panels[i].memory = own[i] = memory + start[i];
    if (p->ahead) {
        char *(*all)[SPREAD_OPERANDS] = (void *)(memory + start[SPREAD_OPERANDS]);
        arch_allgather(team, own, all, sizeof own);
        for (int i = SPREAD_A; i <= SPREAD_B; i++)
            p->panels[i].memory = all[p->panels[i].host][i];
    }
}

/* ---- Going through the rounds ---- */

static void run_freely(const product *p, size_t rounds)
{
    arch_barrier(arch_world(p->c->node));
    for (size_t number = 0; number < rounds; number++) {
        fetch_factors(p, number, NULL);
        fetch_result(p, number);
        compute(p, number);
    }
    arch_barrier(arch_world(p->c->node));
}

static void run_ahead(const product *p, size_t rounds)
{
    arch_node *node = p->c->node;
    arch_request request = {0};
    arch_barrier(arch_world(node));
    fetch_factors(p, 0, &request);
    for (size_t number = 0; number < rounds; number++) {
        /* Then this round's panels are full, and nobody still reads the last round's. */
        arch_wait(node, &request);
        arch_barrier(arch_local_team(node));
        if (number + 1 < rounds)
            fetch_factors(p, number + 1, &request);
        fetch_result(p, number);
        compute(p, number);
        arch_yield(node); /* serves other ranks, more cheaply than the transport's own thread */
    }
    arch_barrier(arch_world(node));
}

/* A guest's node answers only while it waits, so all fetch before any multiplies. */
static void run_in_step(const product *p, size_t rounds)
{
    arch_node *node = p->c->node;
    for (size_t number = 0; number < rounds; number++) {
        arch_request request = {0};
        fetch_factors(p, number, &request);
        fetch_result(p, number);
        arch_wait(node, &request);
        arch_barrier(arch_world(node));
        compute(p, number);
    }
    if (!p->plan->keeps_c)
        arch_barrier(arch_world(node));
}

void spread_plan_run(const spread_plan *plan, double alpha, double beta)
{
    spread_matrix c = *plan->operands[SPREAD_C].matrix;
    arch_team *local = arch_local_team(c.node);
    product p = {
        .plan = plan,
        .c = &c,
        .alpha = alpha,
        .beta = beta,
        .partners = spread_axis_team(&plan->split[SPREAD_K], c.node),
        .slices = count_slices(plan),
        .ahead =
            !plan->in_step && !plan->by_blocks && arch_team_size(local) < arch_node_count(c.node),
    };
    size_t rounds = 1;
    for (int d = 0; d < SPREAD_DIMENSIONS; d++) {
        p.mine[d] = spread_axis_span(&plan->split[d], plan->split[d].mine);
        rounds *= plan->rounds[d];
    }
    place_panels(&p);
    if (!plan->by_blocks)
        spread_charge_product(&c);

    if (plan->in_step)
        run_in_step(&p, rounds);
    else if (p.ahead)
        run_ahead(&p, rounds);
    else
        run_freely(&p, rounds);
}
