# Builds ARCH under build/. "make help" lists the targets and settings.

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDEXPANSION:
.SUFFIXES:
MAKEFLAGS += --no-builtin-rules --no-print-directory

include .make/config.mk

# ---- Sources ----

find = $(sort $(foreach f,$(wildcard $(1:=/*)),$(filter $2,$f) $(call find,$f,$2)))
typed = $(foreach f,$1,$(if $(findstring /typed/,$f),$f))
isa = $(strip $(foreach i,$2,$(if $(findstring /typed/$i,$1),$i)))
native = $(foreach f,$1,$(if $(call isa,$f,$(FOREIGN_ISAS)),,$f))
sources = $(call native,$(filter-out $(LEFT_OUT),$(call find,$1,%.c %.S)))

# A source in a typed/ folder gives two objects, one for float and one for double.
objects = $(foreach f,$1,$(addprefix $(BUILD)/obj/$(basename $f),\
            $(if $(call typed,$f),.32.o .64.o,.o)))

PROGRAM_DIRS := $(wildcard nn/archbench nn/nnsim)
LEFT_OUT := $(if $(MPI_COMMAND),,arch/mpi/% arch/run/guest.c tests/programs/mpi_%) \
            $(if $(SCALAPACK_LIBS),,blas/pblas/% tests/pblas/%)

SOURCES.arch := $(filter-out $(PROGRAM_DIRS:=/%),$(call sources,arch))
SOURCES.pblas := $(call sources,blas/pblas)
SOURCES.blas := $(filter-out $(SOURCES.pblas),$(call sources,blas))
SOURCES.nn := $(filter-out $(PROGRAM_DIRS:=/%) nn/python/%,$(call sources,nn))
LIBRARY_SOURCES := $(SOURCES.arch) $(SOURCES.blas) $(SOURCES.pblas) $(SOURCES.nn)
SUITE_DIRS := $(wildcard tests/arch tests/blas tests/nn)
SOURCES := $(LIBRARY_SOURCES) \
           $(call sources,$(PROGRAM_DIRS) examples $(SUITE_DIRS) tests/support tests/programs) \
           $(call sources,tests/pblas)

# What a program on each layer links, in order.
ARCHIVES.arch := $(BUILD)/lib/libarch.a
ARCHIVES.blas := $(BUILD)/lib/libarchblas.a $(ARCHIVES.arch)
ARCHIVES.nn := $(BUILD)/lib/libarchnn.a $(ARCHIVES.blas)

PROGRAMS := $(addprefix $(BUILD)/bin/,$(notdir $(PROGRAM_DIRS)))
EXAMPLES := $(addprefix $(BUILD)/,$(sort $(basename $(wildcard examples/*.c)) \
              $(patsubst %/,%,$(dir $(wildcard examples/*/*.c)))))
SUITES := $(addprefix $(BUILD)/,$(SUITE_DIRS))
FIXTURES := $(patsubst %.c,$(BUILD)/%,$(call sources,tests/programs))

.PHONY: all libraries suites clean FORCE
all: libraries $(PROGRAMS) $(EXAMPLES)
libraries: $(ARCHIVES.nn)
suites: $(SUITES) $(FIXTURES)

clean:
	rm -rf $(BUILD)

# ---- Compiling ----

# One short line per step; V=1 shows the commands.
step = @mkdir -p $(@D)$(if $(filter 1,$(V)),; set -x;,; printf '  %-4s %s\n' $1 $@;)

# The flags that depend on where a source lives.
source_flags = $(if $(filter $1,$(LIBRARY_SOURCES)),$(LIBRARY_FLAGS)) \
               $(if $(filter tests/%,$(call typed,$1)),-Wno-psabi) \
               $(if $(filter arch/core/thread/context.c,$1),$(SWITCH_FLAGS.$(MACHINE))) \
               $(ISA_FLAGS.$(call isa,$1,$(ISAS.$(MACHINE))))
compile = $(call step,CC) $(COMPILE) $(call source_flags,$<) $(EXTRA_FLAGS) $1 -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.c $(BUILD)/stamp/compile
	$(call compile)
$(BUILD)/obj/%.o: %.S $(BUILD)/stamp/compile
	$(call compile)
$(BUILD)/obj/%.32.o: %.c $(BUILD)/stamp/compile
	$(call compile,-DSPREAD_BITS=32)
$(BUILD)/obj/%.64.o: %.c $(BUILD)/stamp/compile
	$(call compile,-DSPREAD_BITS=64)

# A stamp changes only when its text does, so that new flags or a removed source rebuild.
STAMP.compile = $(COMPILE) $(LIBRARY_FLAGS) $(ISA_FLAGS.avx2) $(ISA_FLAGS.avx512)
STAMP.link = $(LINK) $(LIBS.nn) $(CHECK_LIBS) $(LDLIBS) $(SOURCES)
quote = '$(subst ','\'',$1)'

$(BUILD)/stamp/compile $(BUILD)/stamp/link: $(BUILD)/stamp/%: FORCE
	@mkdir -p $(@D)
	@printf '%s\n' $(call quote,$(STAMP.$*)) > $@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

# ---- Linking ----

# $(call link,LAYER[,MORE LIBRARIES]) links the objects and archives among the prerequisites.
link = $(call step,LINK) $(LINK) $(filter %.o,$^) $(filter %.a,$^) $2 $(LIBS.$1) $(LDLIBS) -o $@

$(BUILD)/lib/libarch.a: $(call objects,$(SOURCES.arch))
$(BUILD)/lib/libarchblas.a: $(call objects,$(SOURCES.blas))
$(BUILD)/lib/libarchnn.a: $(call objects,$(SOURCES.nn))
$(ARCHIVES.nn): $(BUILD)/stamp/link
	$(call step,AR) rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

# The programs hold the static libraries, so they run wherever they are copied.
$(BUILD)/bin/archbench: $(call objects,$(call sources,nn/archbench)) $(ARCHIVES.nn)
	$(call link,nn)

$(BUILD)/bin/nnsim: $(call objects,$(call sources,nn/nnsim)) $(ARCHIVES.nn)
	$(call link,nn)

$(EXAMPLES) $(FIXTURES): $(BUILD)/%: $$(call objects,$$(wildcard $$*.c $$*/*.c)) $(ARCHIVES.nn)
	$(call link,nn)

WRAPPED := mmap pthread_create # see tests/support/allocation.c
$(SUITES): $(BUILD)/tests/%: $$(call objects,$$(call sources,tests/$$* tests/support)) \
                             $$(ARCHIVES.$$*)
	$(call link,$*,$(CHECK_LIBS) $(WRAPPED:%=-Wl,--wrap=%))

# A benchmark driver is tests/bench/NAME.c. Its .mk file may give $(BUILD)/bench/NAME its own
# EXTRA_LIBS, and $(BUILD)/obj/tests/bench/NAME.o its own EXTRA_FLAGS.
.PRECIOUS: $(BUILD)/obj/%.o
$(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.o $(ARCHIVES.nn)
	$(call link,nn,$(EXTRA_LIBS) $(BLAS_LIBS))

-include $(call find,$(BUILD)/obj,%.d)

include .make/libraries.mk
include .make/pblas.mk
include .make/tasks.mk
include .make/python.mk
include .make/install.mk
