# Installing and packaging; see doc/install.md.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man

files = $(foreach f,$(call find,$1,%),$(if $(wildcard $f/.),,$f))
HEADERS = $(filter-out %_impl.h,$(call find,$(LAYERS),%.h))
DOCUMENTS = README.md $(filter-out doc/libarch.7 %.pyc,$(call files,doc examples))
MACHINES = $(shell sed -n 's/^ *\.name = "\(.*\)",$$/\1/p' arch/core/model/machines.c)
ARCH_NEEDS = $(NEEDS.arch)
NN_NEEDS = $(NEEDS.nn)

environment = $(foreach v,$1,$v=$(call quote,$(strip $($v))))
WHAT = $(call environment,BUILD VERSION HEADERS DOCUMENTS MACHINES PBLAS_LIBRARY \
                          ARCH_NEEDS NN_NEEDS)
WHERE = $(call environment,DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR MANDIR)

.PHONY: install uninstall dist deb deb-file reference-tools

INSTALLED = $(SHARED) $(SEALED) $(PBLAS_LIBRARY) $(PROGRAMS)

install: $$(INSTALLED) | reference-tools
install uninstall:
	@$(WHAT) $(WHERE) .make/install $@

# Installing is no reason to ask for a password, and staging must leave the system alone.
reference-tools:
	@[ -n $(call quote,$(DESTDIR)) ] || [ "$$(id -u)" != 0 ] || .make/packages install reference

dist:
	@.make/dist arch-$(VERSION) $(BUILD)

deb:
	@$(call packages_for,install,mpi deb)
	@$(MAKE) $(PARALLEL) deb-file

deb-file: $$(INSTALLED)
	@$(WHAT) .make/deb
