/* An MPI program that runs ARCH on communicators of its own, and goes on using MPI afterwards:
 * mpi_host single|multiple, for the level of thread support that it asks for. Needs 3 ranks. */
#include <arch/arch.h>

#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : give_up(#condition))

static void give_up(const char *condition)
{
    fprintf(stderr, "mpi_host: expected %s: %s\n", condition, arch_error_message());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

typedef struct {
    MPI_Comm communicator;
    int nodes, ranks;
    bool fail;
} job;

static arch_status use_every_rank(arch_node *node, void *arg)
{
    const job *j = arg;
    arch_segment *segment;
    arch_segment_create(node, sizeof(int64_t), &segment);
    arch_address ranks = arch_at(segment, 0, 0);
    arch_fetch_add(ranks, arch_team_index(arch_local_team(node)) == 0);
    arch_barrier(arch_world(node));
    if (arch_fetch_add(ranks, 0) != j->ranks || arch_rank_count() != j->ranks)
        return ARCH_FAIL(ARCH_EFAIL, "the run is not on %d ranks", j->ranks);
    if (j->fail && arch_node_id(node) == j->nodes - 1)
        return ARCH_FAIL(ARCH_EIO, "on purpose");
    arch_segment_destroy(segment);
    return ARCH_OK;
}

static void *run(void *arg)
{
    job *j = arg;
    arch_options options = {.rows = j->nodes, .communicator = &j->communicator};
    CHECK(arch_run(&options, use_every_rank, j) == (j->fail ? ARCH_EIO : ARCH_OK));
    CHECK(!j->fail || strstr(arch_error_message(), "on purpose"));
    return NULL;
}

static void run_two_at_once(void)
{
    job jobs[] = {{.nodes = 5, .ranks = 3}, {.nodes = 9, .ranks = 3, .fail = true}};
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &jobs[i].communicator);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&threads[i], NULL, run, &jobs[i]) == 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 2; i++)
        MPI_Comm_free(&jobs[i].communicator);
}

int main(int argc, char **argv)
{
    bool multiple = argc == 2 && strcmp(argv[1], "multiple") == 0;
    int provided = MPI_THREAD_SINGLE, rank, heard = -1;
    if (multiple)
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    else
        MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    /* A wildcard receive is open throughout, and must catch none of the runtime's messages. */
    MPI_Request request;
    MPI_Irecv(&heard, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    run(&(job){MPI_COMM_WORLD, 7, 3, false});
    run(&(job){MPI_COMM_WORLD, 7, 3, true});

    job part = {.nodes = 4 + rank % 2, .ranks = 2 - rank % 2};
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &part.communicator);
    run(&part);
    MPI_Comm_free(&part.communicator);
    if (provided == MPI_THREAD_MULTIPLE)
        run_two_at_once();

    MPI_Send(&rank, 1, MPI_INT, (rank + 1) % 3, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(heard == (rank + 2) % 3);
    MPI_Finalize();
    if (rank == 0)
        puts("MPI still works");
    return 0;
}
