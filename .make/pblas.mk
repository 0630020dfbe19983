# libarchpblas.so, the drop-in for ScaLAPACK's p?gemm, and the programs that test it. They are built
# where this MPI has a ScaLAPACK, and PBLAS_LIBRARY is empty elsewhere.

ifneq ($(SCALAPACK_LIBS),)
PBLAS_LIBRARY := $(BUILD)/lib/libarchpblas.so
libraries: $(PBLAS_LIBRARY)

# It holds hidden copies of what it needs of the archives. It names no BLAS, so that it calls the
# one that ScaLAPACK does and cannot make the program load another. Its ABI is ScaLAPACK's, so
# its name has no version.
$(PBLAS_LIBRARY): $(call objects,$(SOURCES.pblas)) $(ARCHIVES.blas)
	$(call step,LINK) $(LINK) -shared -Wl,-soname,$(@F),--exclude-libs,ALL \
	    $^ $(SCALAPACK_LIBS) $(LIBS.arch) $(LDLIBS) -o $@

PBLAS_HOSTS := $(addprefix $(BUILD)/tests/pblas/,arguments manners products)
PBLAS_WITNESS := $(BUILD)/tests/pblas/witness.so
PBLAS_HOST_LIBS = $(PBLAS_LIBRARY) '-Wl,-rpath,$$ORIGIN/../../lib' $(SCALAPACK_LIBS) $(BLAS_LIBS) -ldl
suites test-cli-pblas: $(PBLAS_HOSTS) $(PBLAS_WITNESS)

$(PBLAS_HOSTS): $(BUILD)/%: $(BUILD)/obj/%.o $(call objects,tests/pblas/host.c) $(PBLAS_LIBRARY)
	$(call link,blas,$(PBLAS_HOST_LIBS))

$(PBLAS_WITNESS): $(call objects,tests/pblas/witness.c)
	$(call step,LINK) $(LINK) -shared $^ -ldl -o $@
endif
