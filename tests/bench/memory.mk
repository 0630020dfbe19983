# Recall from associative memories beside NumPy, and the paper's table of run times.

bench-memory: $(BUILD)/bench/memory $(BUILD)/bin/nnsim
	@if $(PYTHON) -c 'import numpy' 2>/dev/null; then $(PYTHON) -B tests/bench/memory.py $(BUILD); \
	else echo "The comparison of recalls needs NumPy: set PYTHON to one that has it."; fi
	$(BUILD)/bin/nnsim memory times
