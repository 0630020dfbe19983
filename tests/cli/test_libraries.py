"""What the libraries and headers show to a user's compiler and linker."""

import os
import re
import shlex
import shutil
import tempfile
import unittest

import support
from support import BUILD, ROOT, output_of

LIBRARIES = {"libarch": "arch/arch.h", "libarchblas": "blas/spread.h", "libarchnn": "nn/nn.h"}
CC = shlex.split(os.environ.get("CC") or "cc")
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wundef", "-Werror", "-I.", "-fsyntax-only"]


def exported(library):
    return output_of(ROOT / "tests/symbols/list", library).splitlines()


def declared(header):
    """The functions and variables that a header, with all it includes, leaves to a library."""
    text = output_of(*CC, "-I.", "-E", "-P", "-DARCH_LIBRARY", header, cwd=ROOT)
    name = r"\b((?:arch|spread|nn)_\w+)"
    functions = set(re.findall(name + r"\(", text))
    variables = set(re.findall(rf"\bextern [^;(]*{name}[][\w]*;", text))
    return (functions | variables) - set(re.findall(rf"\b(?:static|typedef) [^;(]*{name}\(", text))


def public_headers():
    return sorted(path.relative_to(ROOT) for layer in ["arch", "blas", "nn"]
                  for path in (ROOT / layer).rglob("*.h") if not path.name.endswith("_impl.h"))


@support.unsanitized
class Symbols(unittest.TestCase):
    def test_both_kinds_of_library_export_what_the_lists_say(self):
        for name in LIBRARIES:
            listed = set((ROOT / f"tests/symbols/{name}.txt").read_text().splitlines())
            for library in [f"{name}.so", f"sealed/{name}.a"]:
                with self.subTest(library):
                    self.assertEqual(set(exported(BUILD / "lib" / library)), listed,
                                     '"make symbols" accepts a change; see doc/install.md')

    def test_a_library_exports_what_its_header_declares_and_no_more(self):
        below = set()
        for name, header in LIBRARIES.items():
            names = set(exported(BUILD / f"lib/{name}.so"))
            with self.subTest(name):
                self.assertEqual(names, declared(header) - below)
            below |= names

    def test_a_shared_library_is_versioned_and_hardened(self):
        for name in LIBRARIES:
            facts = output_of("readelf", "-dlW", BUILD / f"lib/{name}.so")
            self.assertRegex(facts, rf"SONAME.*\[{name}\.so\.\d+\.\d+\]")
            self.assertRegex(facts, r"GNU_STACK.* RW ")
            self.assertIn("BIND_NOW", facts)
            self.assertNotIn("TEXTREL", facts)

    def test_no_library_loads_openblas_and_so_none_can_disturb_a_programs_own(self):
        self.assertNotIn("openblas", output_of("ldd", BUILD / "lib/libarchnn.so"))

    def test_a_cpu_is_asked_for_every_extension_that_the_kernels_are_compiled_for(self):
        flags = " ".join(re.findall(r"^ISA_FLAGS.*", (ROOT / ".make/config.mk").read_text(), re.M))
        source, = (ROOT / "arch").rglob("kernel_sets.c")
        self.assertEqual(set(re.findall(r'cpu_supports\("(\w+)"', source.read_text())),
                         set(re.findall(r" -m(\w+)", flags)))

    def test_the_libraries_variables_do_not_count_as_a_programs_static_data(self):
        for name in LIBRARIES:
            table = output_of("objdump", "-t", BUILD / f"lib/{name}.a")
            self.assertEqual(re.findall(r" O \.(?:data|bss)(?!\.rel\.ro)\S*\s+\w+ (.*)", table), [],
                             "declare these ARCH_SHARED")

    @unittest.skipUnless(os.uname().machine == "x86_64" and "clang" not in CC[0], "gcc's flags")
    def test_the_flags_of_distributions_expose_nothing_and_promise_no_shadow_stack(self):
        with tempfile.TemporaryDirectory() as folder:
            library = f"{folder}/lib/sealed/libarch.a"
            output_of("make", f"BUILD={folder}", "MPI=0", library, cwd=ROOT,
                      env={**os.environ, "MAKEFLAGS": "",
                           "CFLAGS": "-O0 -flto -ffat-lto-objects -fcf-protection"})
            self.assertEqual(exported(library), exported(BUILD / "lib/sealed/libarch.a"))
            self.assertRegex(output_of("readelf", "-n", library), r"x86 feature: IBT\n")


@support.unsanitized
class Headers(unittest.TestCase):
    def compile_each(self, *compiler):
        if not shutil.which(compiler[0]):
            self.skipTest(f"no {compiler[0]}")
        with tempfile.TemporaryDirectory() as folder:
            sources = []
            for index, header in enumerate(public_headers()):
                sources.append(f"{folder}/{index}.c")
                with open(sources[-1], "w") as source:
                    source.write(f"#include <{header}>\n#include <{header}>\n")
            output_of(*compiler, *STRICT, *sources, cwd=ROOT)

    def test_each_compiles_alone_as_c11(self):
        self.compile_each(*CC, "-std=c11")

    def test_each_compiles_alone_as_cxx(self):
        self.compile_each("clang++" if "clang" in CC[0] else "c++", "-xc++", "-std=c++11")

    def test_the_three_main_headers_reach_every_public_one_and_no_other(self):
        rules = output_of(*CC, "-I.", "-MM", *LIBRARIES.values(), cwd=ROOT)
        reached = {os.path.normpath(word) for word in rules.split() if word.endswith(".h")}
        self.assertEqual(reached, set(map(str, public_headers())))


if __name__ == "__main__":
    unittest.main()
