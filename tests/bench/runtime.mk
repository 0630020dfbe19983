# The runtime beside pthreads, OpenMP, MPI and swapcontext.

OPENMP = $(shell echo 'int main(void) { return 0; }' | \
           $(CC) -fopenmp -xc - -o /dev/null 2>/dev/null && echo -fopenmp)
$(BUILD)/obj/tests/bench/runtime_peers.o: private EXTRA_FLAGS = $(OPENMP)
$(BUILD)/bench/runtime_peers: private EXTRA_LIBS = $(OPENMP)

bench-runtime: $(BUILD)/bench/runtime $(BUILD)/bench/runtime_peers
	@MPIRUN='$(MPIRUN)' $(PYTHON) tests/bench/runtime.py $(BUILD)/bench
