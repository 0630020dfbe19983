# The runtime beside pthreads, OpenMP, MPI and swapcontext.

$(BUILD)/obj/tests/bench/runtime_peers.o: private EXTRA_FLAGS = $(OPENMP)
$(BUILD)/bench/runtime_peers: private EXTRA_LIBS = $(OPENMP)

bench-runtime: $(BUILD)/bench/runtime $(BUILD)/bench/runtime_peers
	@MPIRUN='$(MPIRUN)' $(PYTHON) tests/bench/runtime.py $(BUILD)/bench
