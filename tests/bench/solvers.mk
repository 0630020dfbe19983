# LU and Cholesky beside ScaLAPACK's, on two ranks.
# SOLVERS_ARGS="TURNS N TYPE" chooses the case, as in "9 2048 float".

$(BUILD)/bench/solvers_ranks: EXTRA_LIBS = $(SCALAPACK_LIBS)

bench-solvers: $(if $(SCALAPACK_LIBS),$(BUILD)/bench/solvers_ranks)
ifneq ($(SCALAPACK_LIBS),)
	MPIRUN=$(MPIRUN) tests/support/launch 2 shm $< $(SOLVERS_ARGS)
else
	@echo "The solvers' benchmark needs MPI and ScaLAPACK (libscalapack-openmpi-dev)."
endif
