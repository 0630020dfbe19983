# How well a calibrated model predicts this machine.

.PHONY: bench-models
bench-models: $(PROGRAMS) $(BUILD)/examples/matmul $(BUILD)/examples/heat $(BUILD)/bench/models_lu
	@$(PYTHON) tests/bench/models.py $(BUILD)
