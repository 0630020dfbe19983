# Networks against PyTorch, JAX, NumPy and FANN; see doc/performance.md.
# NETWORKS="batch online" chooses sections, and NETWORKS=--help lists them.

HAVE_FANN = $(shell $(CC) -E -include floatfann.h -x c /dev/null >/dev/null 2>&1 && echo yes)

$(BUILD)/bench/network_fann: EXTRA_LIBS = -lfloatfann

bench-networks: $(BUILD)/bin/nnsim $(BUILD)/bench/network_peak
	@$(if $(HAVE_FANN),$(MAKE) $(BUILD)/bench/network_fann)
	@$(PYTHON) -B tests/bench/networks.py --build $(BUILD) $(NETWORKS)
