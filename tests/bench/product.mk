# The spread product beside threaded OpenBLAS and, on two ranks, beside ScaLAPACK.
# PRODUCT_ARGS="TURNS TYPE SHAPE..." chooses the cases, as in "15 float 512 forward".

$(BUILD)/bench/product_ranks: EXTRA_LIBS = $(SCALAPACK_LIBS)

bench-product: $(BUILD)/bench/product $(if $(SCALAPACK_LIBS),$(BUILD)/bench/product_ranks)
	$< $(PRODUCT_ARGS)
ifneq ($(SCALAPACK_LIBS),)
	MPIRUN=$(MPIRUN) tests/support/launch 2 shm $(BUILD)/bench/product_ranks $(PRODUCT_ARGS)
else
	@echo "The comparison on two ranks needs MPI and ScaLAPACK (libscalapack-openmpi-dev)."
endif
