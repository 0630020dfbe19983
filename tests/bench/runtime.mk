# The runtime beside pthreads, OpenMP, MPI and swapcontext.

$(BUILD)/obj/tests/bench/runtime_peers.o: private EXTRA_FLAGS = $(OPENMP)
$(BUILD)/bench/runtime_peers: private EXTRA_LIBS = $(OPENMP)

# Five examples, and their plain MPI versions.
PEERED := $(if $(MPI_COMMAND),stencil transpose wavefront random_access sparse_solve)
bench-runtime: $(PEERED:%=$(BUILD)/examples/%) $(PEERED:%=$(BUILD)/bench/programs_%_mpi)

bench-runtime: $(BUILD)/bench/runtime $(BUILD)/bench/runtime_peers
	@MPIRUN='$(MPIRUN)' $(PYTHON) tests/bench/runtime.py $(BUILD)/bench
	@$(if $(PEERED),MPIRUN='$(MPIRUN)' $(PYTHON) tests/bench/programs.py $(BUILD))
