# Loading a large CSV file: speed, and peak memory beside the size of the matrices.

LOAD_MEGABYTES ?= 1000

.PHONY: bench-load
bench-load: $(BUILD)/bench/load
	@for kind in decimals long pixels mixed; do \
	    $< $$kind $(LOAD_MEGABYTES) $(BUILD)/bench/load.csv || exit; \
	done
