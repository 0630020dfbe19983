# The solvers on the default grid: beside threaded OpenBLAS and, on two ranks, beside ScaLAPACK.
# SOLVERS_ARGS="TURNS WORK..." chooses the cases, as in "9 lu qr".

$(BUILD)/bench/solvers_ranks: EXTRA_LIBS = $(SCALAPACK_LIBS)

bench-solvers: $(BUILD)/bench/solvers $(if $(SCALAPACK_LIBS),$(BUILD)/bench/solvers_ranks)
	$< $(SOLVERS_ARGS)
ifneq ($(SCALAPACK_LIBS),)
	MPIRUN=$(MPIRUN) tests/support/launch 2 shm $(BUILD)/bench/solvers_ranks $(SOLVERS_ARGS)
else
	@echo "The comparison on two ranks needs MPI and ScaLAPACK (libscalapack-openmpi-dev)."
endif
