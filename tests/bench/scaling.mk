# How the time and the memory of reading grow with ten times the rows, columns and categories.

.PHONY: bench-scaling
bench-scaling: $(BUILD)/bin/nnsim
	@$(PYTHON) tests/bench/scaling.py $<
