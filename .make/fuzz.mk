# Fuzzing. Each folder in tests/fuzz/inputs/ is a target: it holds seeds and the inputs that once
# found a fault, and the suite tests/nn replays them without libFuzzer.

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(notdir $(wildcard tests/fuzz/inputs/*))
FUZZ_OBJECTS := $(call objects,$(filter-out %/main.c,$(wildcard tests/fuzz/*.c)))

$(BUILD)/tests/nn: $(FUZZ_OBJECTS)

.PHONY: fuzz fuzzer
fuzzer:
	@$(call packages_for,install,sanitize)
	@$(MAKE) $(PARALLEL) SANITIZE=address FUZZING=1 BUILD=$(BUILD)/fuzz $(BUILD)/fuzz/fuzzer

fuzz: fuzzer
	@for target in $(FUZZ_TARGETS); do \
	    tests/fuzz/run $(BUILD)/fuzz $$target -max_total_time=$(FUZZ_SECONDS) || exit; \
	done

ifdef FUZZING
  # Only code that sees input guides the fuzzer. Counting in kernels and the scheduler would slow it.
  GUIDED := arch/run/settings arch/base/text arch/core/model/model_file blas/io/% \
            arch/file/% blas/file/% \
            $(addprefix nn/,read/% data/% file/% model/% memory/% control/rbf_file net/checkpoint \
              net/heritage net/settings net/design)
  $(GUIDED:%=$(BUILD)/obj/%.o): EXTRA_FLAGS += -fsanitize=fuzzer-no-link

  $(BUILD)/fuzzer: $(FUZZ_OBJECTS) $(BUILD)/obj/tests/fuzz/main.o $(ARCHIVES.nn)
	$(call link,nn,-fsanitize=fuzzer)
endif
