# The Python package: its extension, its wheel, its tests and its lint.

.PHONY: python-package wheel test-python lint-python

# Debian's packages serve its own Python, which need not be the first on the path.
PACKAGE_PYTHON ?= $(if $(filter file,$(origin PYTHON)),$(firstword $(wildcard /usr/bin/python3) $(PYTHON)),$(PYTHON))
export PACKAGE_PYTHON

PACKAGE := $(BUILD)/python/archnn
PACKAGE_FILES := $(patsubst nn/python/%,$(BUILD)/python/%,\
                   $(wildcard nn/python/archnn/*.py nn/python/archnn/*.pyi nn/python/archnn/*.typed))
EXTENSION := $(PACKAGE)/_native.abi3.so

python-package: $(PACKAGE_FILES) $(EXTENSION)

$(PACKAGE_FILES): $(BUILD)/python/%: nn/python/%
	@mkdir -p $(@D) && cp $< $@

# The extension has a runtime of its own: one without MPI, whose thread-locals need none of the
# little room that a process keeps for libraries that are loaded late. The layers above have neither.
LOADABLE_RUNTIME := $(patsubst $(BUILD)/obj/%,$(BUILD)/obj/loadable/%,\
                      $(call objects,$(filter-out arch/mpi/% arch/run/guest.c,$(SOURCES.arch))))
LOADABLE_FLAGS := -UARCH_HAVE_MPI -ftls-model=global-dynamic -g0

$(BUILD)/obj/loadable/%.o: %.c $(BUILD)/stamp/compile
	$(call compile,$(LOADABLE_FLAGS))
$(BUILD)/obj/loadable/%.o: %.S $(BUILD)/stamp/compile
	$(call compile,$(LOADABLE_FLAGS))

$(BUILD)/obj/loadable/libarch.a: $(LOADABLE_RUNTIME) $(BUILD)/stamp/link
	$(call step,AR) rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

$(BUILD)/obj/loadable/native.c: nn/python/native.cdef nn/python/backend.py
	$(call step,CFFI) $(PACKAGE_PYTHON) -B nn/python/backend.py source $@

PYTHON_HEADERS = $(shell $(PACKAGE_PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
$(BUILD)/obj/loadable/native.o: $(BUILD)/obj/loadable/native.c $(BUILD)/stamp/compile
	$(call step,CC) $(CC) -I. -isystem $(PYTHON_HEADERS) -fPIC $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# It exports none of our names, so they cannot clash with those of another copy in the process.
$(EXTENSION): $(BUILD)/obj/loadable/native.o $(call objects,nn/python/watch.c) \
              $(filter-out $(ARCHIVES.arch),$(ARCHIVES.nn)) $(BUILD)/obj/loadable/libarch.a
	$(call step,LINK) $(LINK) -shared -Wl,--exclude-libs,ALL,--strip-debug $^ $(NEEDS.nn) \
	    $(SYSTEM_LIBS) $(LDLIBS) -o $@

wheel:
	@$(call packages_for,install,wheel)
	@$(MAKE) $(PARALLEL) python-package
	@$(PACKAGE_PYTHON) -B nn/python/backend.py wheel $(PACKAGE) $(BUILD)

# What Debian lacks comes from conda-forge, into the build folder.
CONDA = $(BUILD)/conda

test-python:
	@if $(PACKAGE_PYTHON) -c 'import cffi, pandas, sklearn, tomllib' 2>/dev/null && \
	    test -f '$(PYTHON_HEADERS)/Python.h'; then \
	    $(MAKE) $(PARALLEL) python-package $(BUILD)/bin/nnsim || exit; \
	    $(PACKAGE_PYTHON) -c 'import onnxruntime' 2>/dev/null || \
	        .make/packages conda $(CONDA)/onnxruntime onnxruntime; \
	    echo "== tests/python"; \
	    $(TEST_ENV) PYTHONPATH='$(abspath $(BUILD)/python)' \
	        $(PACKAGE_PYTHON) -B -m unittest discover -s tests/python 2>&1; \
	else \
	    echo "== Skipping tests/python: $(PACKAGE_PYTHON) is older than 3.11, or lacks its headers," \
	         "cffi, pandas or scikit-learn."; \
	fi

lint-checks: lint-python
lint-python:
	@echo "== ruff, and mypy on the package"
	@command -v ruff >/dev/null || .make/packages conda $(CONDA)/ruff ruff
	@PATH="$$PATH:$(abspath $(CONDA))/ruff/bin"; if command -v ruff >/dev/null; then \
	    ruff check --quiet --no-cache $(PYTHON_FILES); else echo "Skipping ruff."; fi
	@mypy --config-file nn/python/pyproject.toml --cache-dir=$(BUILD)/mypy-package \
	    nn/python/archnn nn/python/backend.py
