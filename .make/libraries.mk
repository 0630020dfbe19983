# The libraries as users get them, shared and static, in which only the public API is visible.
# Our own programs and tests link the plain archives, in which everything is.

LAYERS := arch blas nn
NAME.arch := arch
NAME.blas := archblas
NAME.nn := archnn
BELOW.blas := arch
BELOW.nn := blas arch

# What a layer uses privately of those below. It links hidden copies, so that they need not export
# them. These sources therefore hold no state that the layers must share.
BORROWED.blas := $(filter arch/file/%,$(SOURCES.arch))
BORROWED.nn := $(BORROWED.blas) $(filter blas/kernels/% blas/file/%,$(SOURCES.blas))

shared = $(foreach l,$1,$(BUILD)/lib/lib$(NAME.$l).so)
sealed = $(foreach l,$1,$(BUILD)/lib/sealed/lib$(NAME.$l).a)
SHARED := $(call shared,$(LAYERS))
SEALED := $(call sealed,$(LAYERS))

ifndef SANITIZE
  libraries: $(SHARED) $(SEALED)
endif

# The layer of the library being made, and its objects.
layer = $(or $(patsubst libarch%,%,$(firstword $(subst ., ,$(@F)))),arch)
layer_objects = $(call objects,$(SOURCES.$(layer)) $(BORROWED.$(layer)))

# A shared library finds the layers below it in its own folder, wherever that is moved.
BESIDE := '-Wl,-rpath,$$ORIGIN'
$(SHARED:=.$(VERSION)): $$(layer_objects) $$(call shared,$$(BELOW.$$(layer))) $(BUILD)/stamp/link
	$(call step,LINK) $(LINK) -shared -Wl,-soname,$(@F:.$(VERSION)=.$(SOVERSION)) \
	    -Wl,-z,defs,-Bsymbolic-functions $(if $(BELOW.$(layer)),$(BESIDE)) \
	    $(filter %.o %.so,$^) $(NEEDS.$(layer)) $(SYSTEM_LIBS) $(LDLIBS) -o $@

$(SHARED): %: %.$(VERSION)
	@ln -sf $(<F) $@.$(SOVERSION) && ln -sf $(<F) $@

# Once a layer is one object its hidden names can be made local, and cannot clash with a user's.
# With -flto that object must be machine code: objcopy cannot hide a name in intermediate code.
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
SEAL_FLAGS = $(if $(filter -flto%,$(CFLAGS)),\
               $(CFLAGS) $(if $(findstring clang,$(CC)),,-flinker-output=nolto-rel))
$(SEALED): $$(layer_objects) $(BUILD)/stamp/link
	$(call step,SEAL) $(CC) $(SEAL_FLAGS) -r -nostdlib $(filter %.o,$^) -o $(@:.a=.o)
	@$(OBJCOPY) --localize-hidden $(@:.a=.o)
	@rm -f $@ && $(AR) qcs $@ $(@:.a=.o) && rm $(@:.a=.o)

# Rewrites the lists of exported names that tests/cli/test_libraries.py holds the libraries to.
.PHONY: symbols
symbols: $(SHARED)
	@for library in $^; do \
	    tests/symbols/list $$library > tests/symbols/$$(basename $$library .so).txt || exit; \
	done
