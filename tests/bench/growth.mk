# How the runtime's time and memory grow with the number of messages, channels, threads and nodes.

bench-growth: $(BUILD)/tests/programs/growth
	@$(PYTHON) tests/bench/growth.py $<
