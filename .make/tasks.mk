# Running, testing, linting and benchmarking. Each task first installs the packages that it lacks,
# and then starts a second make, which sees them.

.PHONY: help packages run test test-full test-alone test-cli test-ranks test-aarch64
.PHONY: test-cluster test-openmpi5 stress lint lint-checks bench

# Two makes must not build the same files at once, so beside a task the goals are made in turn.
TASKS := run test test-full test-python test-aarch64 stress fuzz lint bench wheel deb
ifneq ($(and $(filter $(TASKS),$(MAKECMDGOALS)),$(word 2,$(MAKECMDGOALS))),)
  .NOTPARALLEL:
endif

help:
	@cat .make/help

packages_for = CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' PYTHON='$(PYTHON)' MPICC='$(MPICC)' \
               MPI='$(MPI)' .make/packages $1 build $2
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

packages:
	@$(call packages_for,check)
$(BUILD)/stamp/compile: | packages

run:
	@$(call packages_for,install,run)
	@$(MAKE) $(PARALLEL) all
	@.make/demo $(BUILD)

# ---- Tests ----

TEST_ENV = BUILD='$(BUILD)' MPIRUN='$(MPIRUN)' CC='$(CC)' \
           TEST_CC=$(call quote,$(CC) $(SANITIZE_FLAGS)) TEST_LIBS=$(call quote,$(LIBS.nn)) \
           ASAN_OPTIONS=allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
           TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1

test:
	@$(call packages_for,install,test mpi $(if $(SANITIZE),sanitize,pblas python reference))
	@$(MAKE) $(PARALLEL) all suites
	@$(MAKE) $(PARALLEL) --output-sync test-alone $(if $(filter thread,$(SANITIZE)),,test-cli)
	@$(if $(SANITIZE),,$(MAKE) test-python)
	@$(MAKE) -j1 test-ranks
	@echo "All tests passed."

ALONE_RUNS := $(SUITE_DIRS:tests/%=test-alone-%)
.PHONY: $(ALONE_RUNS)
test-alone: $(ALONE_RUNS)
$(ALONE_RUNS): test-alone-%: $(BUILD)/tests/%
	@echo "== tests/$*"; $(TEST_ENV) $<

CLI_RUNS := $(patsubst tests/cli/test_%.py,test-cli-%,$(sort $(wildcard tests/cli/test_*.py)))
.PHONY: $(CLI_RUNS)
test-cli: $(CLI_RUNS)
$(CLI_RUNS): test-cli-%: all $(FIXTURES)
	@echo "== tests/cli/test_$*.py"; \
	$(TEST_ENV) $(PYTHON) -m unittest discover -s tests/cli -p test_$*.py 2>&1

test-ranks: $(SUITES)
ifdef MPI_COMMAND
	@for ranks in 2 3; do for transport in shm tcp; do for suite in $(SUITE_DIRS); do \
	    echo "== $$suite on $$ranks ranks over $$transport"; \
	    $(TEST_ENV) tests/support/launch $$ranks $$transport $(BUILD)/$$suite || exit; \
	done; done; done
else
	@echo "== This build has no MPI, so nothing runs on several ranks."
endif

test-full:
	@$(call packages_for,install,test mpi full)
	TEST_FULL=1 $(MAKE) test
	$(MAKE) test-cluster
	$(MAKE) test-openmpi5
	$(MAKE) test BUILD=$(BUILD)/mpich MPICC=mpicc.mpich MPI=1
	$(MAKE) test BUILD=$(BUILD)/no-mpi MPI=0
	$(MAKE) $(PARALLEL) test-alone-arch BUILD=$(BUILD)/ucontext MPI=0 CPPFLAGS=-DARCH_USE_UCONTEXT
ifeq ($(MACHINE),x86_64)
	$(MAKE) test-aarch64
endif

# ONLY=WORD chooses the tests with that word in their names.
test-cluster:
	@$(call packages_for,install,test cluster)
	@tests/cluster/isolate true
	@.make/packages unpack $(BUILD)/slurm slurmctld slurmd slurm-client slurm-wlm-basic-plugins munge
	@$(MAKE) $(PARALLEL) MPI=1 $(BUILD)/bin/nnsim $(BUILD)/tests/arch $(FIXTURES)
	@$(TEST_ENV) SLURM='$(BUILD)/slurm' PYTHONPATH=tests/cli tests/cluster/isolate \
	    $(PYTHON) -B -m unittest discover -v -s tests/cluster $(ONLY:%=-k %) 2>&1

# The tests that use MPI, under an Open MPI that is newer than Debian's. Debian's ScaLAPACK does
# not fit it.
OPENMPI5 = $(abspath $(CONDA))/openmpi
WITH_OPENMPI5 = BUILD=$(BUILD)/openmpi5 MPI=1 MPICC=$(OPENMPI5)/bin/mpicc SCALAPACK_LIBS=
test-openmpi5:
	@$(call packages_for,install,test)
	@.make/packages conda $(OPENMPI5) openmpi=5
	@if [ -e $(OPENMPI5)/installed ]; then \
	    $(MAKE) $(WITH_OPENMPI5) $(PARALLEL) all suites && \
	    $(MAKE) $(WITH_OPENMPI5) -j1 test-ranks $(addprefix test-cli-,launcher nnsim_ranks silence); \
	fi

STRESS_SECONDS ?= 1800
stress:
	@$(call packages_for,install,test mpi)
	@$(MAKE) $(PARALLEL) $(BUILD)/tests/arch
	@$(TEST_ENV) $(PYTHON) tests/stress/run.py $(BUILD)/tests/arch --seconds $(STRESS_SECONDS) \
	    $(if $(MPI_COMMAND),--ranks)

test-aarch64:
	@$(call packages_for,install,cross)
	tests/cross/neon $(BUILD)
	+tests/cross/runtime $(BUILD)

# ---- Lint ----

TREE := arch blas nn tests examples doc
C_FILES = $(call find,$(TREE),%.c %.h %.inc)
PYTHON_FILES = $(call find,$(TREE),%.py)
TYPED_PYTHON_FILES = $(filter-out tests/% nn/python/%,$(PYTHON_FILES))
SHELL_FILES = $(shell grep -rlIE --exclude='*.md' '^\#!(/usr)?/bin/(env )?(ba)?sh' .ci .make $(wildcard $(TREE))) \
              .make/completion/functions.bash
NEEDS_MPI := tests/bench/%_mpi.c tests/bench/%_shmem.c tests/bench/%_ranks.c
DRIVERS = $(filter-out $(if $(MPI_COMMAND),,$(NEEDS_MPI)),$(wildcard tests/bench/*.c tests/cross/*.c)) \
          $(wildcard tests/fuzz/*.c nn/python/*.c)
TIDIED = $(patsubst %.c,$(BUILD)/lint/%.ok,$(filter %.c,$(SOURCES)) $(DRIVERS))

lint:
	@$(call packages_for,install,test mpi lint)
	@$(MAKE) $(PARALLEL) --output-sync --keep-going lint-checks

.PHONY: lint-format lint-scripts
lint-checks: lint-format lint-scripts $(TIDIED)

lint-format:
	@echo "== clang-format"; clang-format --dry-run --Werror $(C_FILES)

lint-scripts:
	@echo "== shellcheck, flake8, mypy"; shellcheck $(SHELL_FILES)
	@$(if $(PYTHON_FILES),flake8 $(PYTHON_FILES))
	@$(if $(TYPED_PYTHON_FILES),mypy --strict --cache-dir=$(BUILD)/mypy $(TYPED_PYTHON_FILES))

# A mark per source, so that only what changed is checked again. A typed source is checked for
# float, where a careless promotion shows.
tidy_flags = $(BASE_FLAGS) $(call source_flags,$<) $(if $(call typed,$<),-DSPREAD_BITS=32)
$(BUILD)/lint/%.ok: %.c .clang-tidy tests/.clang-tidy
	$(call step,TIDY) clang-tidy --quiet $< -- $(tidy_flags) -fno-caret-diagnostics
	@$(CC) $(tidy_flags) -MM -MP -MT $@ -MF $(@:.ok=.d) $< && touch $@

-include $(call find,$(BUILD)/lint,%.d)

# ---- Benchmarks: tests/bench/NAME.mk defines bench-NAME ----

# The flag for OpenMP, if the compiler has both its header and its library.
OPENMP = $(shell echo 'int main(void) { return 0; }' | \
           $(CC) -fopenmp -include omp.h -xc - -o /dev/null 2>/dev/null && echo -fopenmp)

BENCHES := $(patsubst tests/bench/%.mk,bench-%,$(sort $(wildcard tests/bench/*.mk)))
include $(BENCHES:bench-%=tests/bench/%.mk)
.PHONY: $(BENCHES)

bench:
	@$(call packages_for,install,mpi bench)
	@$(MAKE) $(PARALLEL) all
	@$(MAKE) -j1 --keep-going $(BENCHES)

include .make/fuzz.mk
