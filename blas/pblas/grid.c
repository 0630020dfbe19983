/* A guest for each BLACS context. It hangs on the context's communicator as an attribute, so that
 * it goes when that does, and a later context with the same number starts afresh. */
#include "blas/pblas/pblas_impl.h"

static int key;

static int forget(MPI_Comm communicator, int own_key, void *value, void *extra)
{
    (void)communicator, (void)own_key, (void)extra;
    pblas_grid *grid = value;
    arch_guest_destroy(grid->guest);
    arch_free(grid);
    return MPI_SUCCESS;
}

static void create_key(void)
{
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &key, NULL);
}

static arch_status furnish(arch_node *node, void *arg)
{
    pblas_grid *grid = arg;
    size_t nodes = (size_t)arch_node_count(node);
    grid->notices = spread_alloc(node, nodes * sizeof(pblas_notice));
    for (int i = 0; i < SPREAD_OPERANDS; i++)
        grid->placements[i] = spread_alloc(node, nodes * sizeof(spread_placement));
    return arch_segment_attach(node, (void *)PBLAS_LOWEST_ADDRESS, SIZE_MAX - PBLAS_LOWEST_ADDRESS,
                               &grid->memory);
}

static arch_status create(int context, MPI_Comm communicator, pblas_grid **out)
{
    int rows, columns, row, column, ranks, rank;
    Cblacs_gridinfo(context, &rows, &columns, &row, &column);
    MPI_Comm_size(communicator, &ranks);
    MPI_Comm_rank(communicator, &rank);
    if (ranks != rows * columns || rank != row * columns + column)
        return ARCH_FAIL(ARCH_EUNSUPPORTED,
                         "this BLACS makes process (%d, %d) of a %d x %d grid rank %d of %d", row,
                         column, rows, columns, rank, ranks);
    pblas_grid *grid = arch_alloc(NULL, 1, sizeof *grid);
    if (!grid)
        return ARCH_ENOMEM;
    grid->communicator = communicator;
    MPI_Comm_set_attr(communicator, key, grid);
    *out = grid;
    ARCH_TRY(arch_guest_create(communicator, columns, &grid->guest));
    return arch_guest_call(grid->guest, furnish, grid);
}

arch_status pblas_grid_find(int context, pblas_grid **grid)
{
    static arch_once_flag once;
    arch_once(&once, create_key);
    /* The C form of this query would use up one of BLACS's handles for each context. */
    int handle, found = 0;
    blacs_get_(&context, &(int){PBLAS_GRID_COMMUNICATOR}, &handle);
    MPI_Comm communicator = MPI_Comm_f2c(handle);
    MPI_Comm_get_attr(communicator, key, grid, &found);
    return found ? ARCH_OK : create(context, communicator, grid);
}
