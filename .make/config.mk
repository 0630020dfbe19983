# The compiler, its flags and the libraries that ARCH builds on. Any variable set with ?= may be
# given on the command line or in the environment.

PKG_CONFIG ?= pkg-config
PYTHON ?= python3
MPICC ?= mpicc
MPIRUN ?= $(subst mpicc,mpirun,$(MPICC))
CFLAGS ?= -O2 -g
JOBS ?= $(shell nproc)

VERSION := $(shell sed -n 's/^.define ARCH_VERSION "\(.*\)"$$/\1/p' arch/base/api.h)
# A minor release may change the layout of a struct, so the soname holds both numbers.
SOVERSION := $(basename $(VERSION))

ifdef SANITIZE
  sanitize.address := -fsanitize=address,undefined -fno-sanitize-recover=all
  sanitize.thread := -fsanitize=thread
  SANITIZE_FLAGS := $(or $(sanitize.$(SANITIZE)),$(error SANITIZE must be address or thread))
  SANITIZE_FLAGS += -fno-omit-frame-pointer
  ifeq ($(origin CC),default)
    CC := clang
  endif
  MPI := 0
  BUILD ?= build/$(SANITIZE)
endif
BUILD ?= build

TRIPLET := $(shell $(CC) -dumpmachine 2>/dev/null)
MACHINE := $(firstword $(subst -, ,$(TRIPLET)))

# Other people's headers are not held to our warnings.
as_system = $(patsubst -I%,-isystem%,$(filter -I% -D%,$1))
query = $(shell $(PKG_CONFIG) $1 2>/dev/null)

# OpenBLAS is a peer in tests and benchmarks. Debian keeps three builds of it side by side and lets
# the administrator choose a default, so name the threaded one when linking and loading.
BLAS_DIR := $(wildcard /usr/lib/$(MACHINE)-linux-gnu/openblas-pthread)
BLAS_PACKAGE := $(or $(wildcard $(BLAS_DIR:=/pkgconfig/openblas.pc)),openblas)
BLAS_CFLAGS ?= $(call query,--cflags $(BLAS_PACKAGE))
BLAS_LIBS ?= $(call query,--libs $(BLAS_PACKAGE)) $(BLAS_DIR:%=-Wl,-rpath,%)

ifneq ($(MPI),0)
  MPI_COMMAND := $(shell $(MPICC) -show 2>/dev/null)
endif
ifdef MPI_COMMAND
  MPI_CFLAGS := -DARCH_HAVE_MPI $(call as_system,$(MPI_COMMAND))
  MPI_LIBS := $(filter -L% -l% -Wl%,$(MPI_COMMAND))
else ifeq ($(MPI),1)
  $(error MPI=1, but "$(MPICC) -show" does not work)
endif

# Debian has a ScaLAPACK for each MPI.
ifndef MPI_COMMAND
  override SCALAPACK_LIBS :=
else ifeq ($(origin SCALAPACK_LIBS),undefined)
  SCALAPACK_NAME := libscalapack-$(if $(findstring mpich,$(MPI_COMMAND)),mpich,openmpi).so
  SCALAPACK_LIBS := $(filter /%,$(shell $(CC) -print-file-name=$(SCALAPACK_NAME)))
endif

# Other people's libraries: those that a layer calls itself, and those that a program on it links.
SYSTEM_LIBS := -lm -pthread
NEEDS.arch := $(MPI_LIBS)
NEEDS.nn := $(call query,--libs jansson libarchive libutf8proc zlib)
LIBS.arch := $(NEEDS.arch) $(SYSTEM_LIBS)
LIBS.blas := $(LIBS.arch)
LIBS.nn := $(NEEDS.nn) $(LIBS.blas)
CHECK_LIBS := $(call query,--libs check)

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
            -Wformat-security -Wundef -Werror=implicit-function-declaration \
            $(if $(filter 1,$(WERROR)),-Werror)

# Contraction is off because it would let the compiler choose which bits a sum has.
BASE_FLAGS := -std=c11 -D_GNU_SOURCE -I. -pthread -fPIC -fvisibility=hidden \
              -fstack-clash-protection -ffp-contract=off -fno-math-errno $(WARNINGS) $(MPI_CFLAGS) \
              $(call as_system,$(BLAS_CFLAGS) \
                $(call query,--cflags jansson libarchive libutf8proc zlib) \
                $(call query,--cflags check))

# One set of objects serves the static and the shared libraries. These keep the shared ones as fast:
# a library's calls to itself are direct, and a thread-local is one load away.
LIBRARY_FLAGS := -DARCH_LIBRARY -fno-semantic-interposition -ftls-model=initial-exec

# Valgrind 3.19 and gdb 13 cannot read all of the DWARF 5 that clang writes by default.
ifneq ($(findstring clang,$(CC)),)
  BASE_FLAGS += -fdebug-default-version=4
endif

# Instruction sets by the first letters of a file in a typed/ folder, and the machine that has them.
ISAS.x86_64 := avx2 avx512
ISAS.aarch64 := neon
FOREIGN_ISAS := $(filter-out $(ISAS.$(MACHINE)),$(ISAS.x86_64) $(ISAS.aarch64))
ISA_FLAGS.avx2 := -mavx2 -mfma
ISA_FLAGS.avx512 := -mavx512f -mavx512dq -mavx512bw -mavx512vl -mavx2 -mfma

# The context switch keeps no shadow stack. Its object must say so whatever CFLAGS ask for, and then
# so does all that links it.
SWITCH_FLAGS.x86_64 := -fno-lto -fcf-protection=branch
SWITCH_FLAGS.aarch64 := -fno-lto -mbranch-protection=pac-ret+bti

COMPILE = $(CC) $(BASE_FLAGS) $(SANITIZE_FLAGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(SANITIZE_FLAGS) $(CFLAGS) -Wl,--as-needed,-z,relro,-z,now $(LDFLAGS)
