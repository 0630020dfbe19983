# The tokamak's training on ARCH beside OpenMP, MPI and OpenSHMEM, and the balancing schemes on a
# modelled machine. CONTROL_ARGS goes to control.py, as in "--turns 9 --processors 2";
# CONTROL_MODEL and CONTROL_NODES choose the machine and its sizes.

OSHCC ?= oshcc
OSHRUN ?= oshrun
CONTROL_MODEL ?= cm5

# Open MPI's OpenSHMEM shares that MPI's headers and libraries.
CONTROL_SHMEM = $(and $(findstring openmpi,$(MPI_COMMAND)),$(shell command -v $(OSHCC)))

control_drivers = $(addprefix $(BUILD)/bench/control_,$1)
$(call control_drivers,arch balance openmp mpi shmem): $(BUILD)/obj/examples/tokamak/burn.o
$(BUILD)/obj/tests/bench/control_openmp.o: EXTRA_FLAGS = $(OPENMP)
$(BUILD)/bench/control_openmp: EXTRA_LIBS = $(OPENMP)
$(BUILD)/bench/control_shmem: EXTRA_LIBS = $(filter -L% -l%,$(shell $(OSHCC) -show))

bench-control: $(call control_drivers,arch balance $(if $(MPI_COMMAND),mpi))
	@$(if $(OPENMP),$(MAKE) $(call control_drivers,openmp),echo "$(CC) has no OpenMP.")
	@$(if $(CONTROL_SHMEM),$(MAKE) $(call control_drivers,shmem),echo "There is no OpenSHMEM.")
	$(PYTHON) tests/bench/control.py $(BUILD)/bench $(if $(OPENMP),--openmp) \
	    $(if $(MPI_COMMAND),--mpirun $(MPIRUN)) $(if $(CONTROL_SHMEM),--oshrun $(OSHRUN)) \
	    $(CONTROL_ARGS)
	$(BUILD)/bench/control_balance $(CONTROL_MODEL) $(BUILD)/bench/balance.svg $(CONTROL_NODES)
