# Installing and packaging; see doc/install.md.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man

HEADERS = $(filter-out %_impl.h,$(call find,$(LAYERS),%.h))
DOCUMENTS = README.md $(call find,doc examples,%.md %.svg %.c %.h)
ARCH_NEEDS = $(NEEDS.arch)
NN_NEEDS = $(NEEDS.nn)

environment = $(foreach v,$1,$v=$(call quote,$(strip $($v))))
WHAT = $(call environment,BUILD VERSION HEADERS DOCUMENTS PBLAS_LIBRARY ARCH_NEEDS NN_NEEDS)
WHERE = $(call environment,DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR MANDIR)

.PHONY: install uninstall dist deb deb-file

INSTALLED = $(SHARED) $(SEALED) $(PBLAS_LIBRARY) $(PROGRAMS)

install: $$(INSTALLED)
install uninstall:
	@$(WHAT) $(WHERE) .make/install $@

dist:
	@.make/dist arch-$(VERSION) $(BUILD)

deb:
	@$(call packages_for,install,mpi deb)
	@$(MAKE) $(PARALLEL) deb-file

deb-file: $$(INSTALLED)
	@$(WHAT) .make/deb
