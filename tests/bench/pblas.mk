# The drop-in p?gemm beside ScaLAPACK's, on two ranks.
# PBLAS_ARGS="TURNS TYPE SHAPE..." chooses the cases, as in "15 float 64 update".
# PILAENV=256 makes ScaLAPACK act as if it had been rebuilt with that logical block size.

PBLAS_ARGS ?= 5 double

$(BUILD)/bench/pblas_ranks: EXTRA_LIBS = $(SCALAPACK_LIBS) -ldl

bench-pblas: $(if $(PBLAS_LIBRARY),$(BUILD)/bench/pblas_ranks $(PBLAS_LIBRARY))
ifneq ($(PBLAS_LIBRARY),)
	MPIRUN=$(MPIRUN) tests/support/launch 2 shm $^ $(PBLAS_ARGS)
else
	@echo "The drop-in p?gemm needs MPI and ScaLAPACK (libscalapack-openmpi-dev)."
endif
