# The runtime beside pthreads, OpenMP, MPI and swapcontext.

$(BUILD)/obj/tests/bench/runtime_peers.o: private EXTRA_FLAGS = $(OPENMP)
$(BUILD)/bench/runtime_peers: private EXTRA_LIBS = $(OPENMP)

# Five examples, and their plain MPI versions.
PEERED := $(if $(MPI_COMMAND),stencil transpose wavefront random_access sparse_solve)
bench-runtime: $(PEERED:%=$(BUILD)/examples/%) $(PEERED:%=$(BUILD)/bench/programs_%_mpi)

bench-runtime: $(BUILD)/bench/runtime $(BUILD)/bench/runtime_peers
	@MPIRUN='$(MPIRUN)' $(PYTHON) tests/bench/runtime.py $(BUILD)/bench
	@$(if $(PEERED),MPIRUN='$(MPIRUN)' $(PYTHON) tests/bench/programs.py $(BUILD))

# Where its short inner loop happens to lie changes this pair's speed by a third or more.
$(BUILD)/obj/examples/sparse_solve.o $(BUILD)/obj/tests/bench/programs_sparse_solve_mpi.o: \
    private EXTRA_FLAGS = -falign-loops=64
