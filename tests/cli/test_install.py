"""make install, uninstall, dist and deb, and what a user then does with their results."""

import os
import re
import shlex
import shutil
import sys
import tarfile
import unittest

import support
from support import ROOT, output_of

CC = os.environ.get("CC") or "cc"
VERSION = re.search(r'ARCH_VERSION "(.*)"', (ROOT / "arch/base/api.h").read_text())[1]
TARBALL = f"arch-{VERSION}.tar.gz"
EXAMPLES = {"arch": "hello", "arch-blas": "matmul", "arch-nn": "fit_and_predict"}

# The settings of the make that runs the tests must not send files outside a test's folder.
PLACES = {"DESTDIR", "PREFIX", "BINDIR", "LIBDIR", "INCLUDEDIR", "DATADIR", "MANDIR", "MAKEFLAGS"}
ENV = {name: value for name, value in os.environ.items() if name not in PLACES}

needs_git = unittest.skipUnless(shutil.which("git") and (ROOT / ".git").exists(), "no repository")


def make(*arguments, tree=ROOT, **settings):
    assignments = [f"{name}={value}" for name, value in settings.items()]
    return output_of("make", "-C", tree, "--no-print-directory", *arguments, *assignments, env=ENV)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@support.unsanitized
class Installation(support.ProgramTest):
    """Uses what is under self.prefix, from a folder that holds nothing of ARCH's."""

    def setUp(self):
        super().setUp()
        self.prefix = self.folder / "prefix"
        self.libdir = self.prefix / "lib"

    def run_here(self, *command, **env):
        return output_of(*command, cwd=self.folder, env={**ENV, "ARCH_GRID": "2x2", **env})

    def pkg_config(self, *arguments):
        return shlex.split(self.run_here("pkg-config", *arguments,
                                         PKG_CONFIG_LIBDIR=str(self.libdir / "pkgconfig")))

    def build(self, package, *options, compiler=CC):
        """Builds the package's example as its user would, and returns the program."""
        source = self.prefix / f"share/doc/arch/examples/{EXAMPLES[package]}.c"
        flags = self.pkg_config("--cflags", "--libs", *options, package)
        self.run_here(*shlex.split(compiler), source, *flags, "-o", package)
        return self.folder / package

    def check_training(self):
        self.write("data.csv", [("x", "side")] + [(x, "ab"[x > 0]) for x in range(-20, 21) if x])
        self.write("new.csv", "x\n-9\n9\n")
        self.run_here(self.prefix / "bin/nnsim", "train", "data.csv", "-o", "model")
        answers = self.run_here(self.prefix / "bin/nnsim", "predict", "model", "new.csv")
        self.assertEqual(answers.split()[1:], ["a", "b"])

    def check_programs(self, *options, compiler=CC):
        """Each example checks its own results. Returns the libraries that the last one loads."""
        for package in EXAMPLES:
            program = self.build(package, *options, compiler=compiler)
            self.assertTrue(self.run_here(program))
        return self.run_here("ldd", program)


class Install(Installation):
    def test_programs_run_on_the_shared_libraries_and_without_them_on_the_static(self):
        make("install", PREFIX=self.prefix)
        self.check_training()
        soname = f"libarchnn.so.{VERSION.rpartition('.')[0]}"
        self.assertIn(f"{self.libdir}/{soname} ", self.check_programs())
        for library in self.libdir.glob("*.so*"):
            library.unlink()
        self.assertNotRegex(self.check_programs("--static"), r"libarch(?!ive)")

    def test_a_cxx_program_links_and_another_language_loads_the_libraries(self):
        make("install", PREFIX=self.prefix)
        script = ("import ctypes, sys; name = ctypes.CDLL(sys.argv[1]).arch_status_name; "
                  "name.restype = ctypes.c_char_p; print(name(0).decode())")
        self.assertEqual(self.run_here(sys.executable, "-c", script, self.libdir / "libarchnn.so"),
                         "ARCH_OK\n")
        if not shutil.which("c++"):
            self.skipTest("no c++")
        # Without C linkage, a name would be mangled and not found.
        names = [name for listed in (ROOT / "tests/symbols").glob("*.txt")
                 for name in re.findall(r"^(?:arch|spread|nn)_\w+", listed.read_text(), re.M)]
        self.assertIn("nn_fit", names)
        self.write("all.cc", "#include <blas/spread.h>\n#include <nn/nn.h>\nint main() {}\n"
                   + "".join(f"auto *at_{name} = &{name};\n" for name in names))
        self.run_here("c++", "all.cc", *self.pkg_config("--cflags", "--libs", "arch-nn"))

    def test_a_staged_tree_names_its_final_place_and_is_removed_whole(self):
        places = dict(DESTDIR=self.folder, PREFIX="/prefix", LIBDIR="/prefix/lib64")
        self.libdir = self.prefix / "lib64"
        (self.prefix / "include/nn").mkdir(parents=True)
        self.write("prefix/include/nn/theirs.h", "")
        make("install", **places)
        self.assertLessEqual({"-I/prefix/include", "-L/prefix/lib64", "-fstack-clash-protection"},
                             set(self.pkg_config("--cflags", "--libs", "arch-nn")))
        script, = self.pkg_config("--variable=gdb_script", "arch")
        self.assertIn(script[1:], files_under(self.folder))
        self.assertFalse([name for name in files_under(self.prefix) if "_impl" in name])
        make("uninstall", **places)
        self.assertEqual(files_under(self.folder), {"prefix/include/nn/theirs.h"})
        self.assertEqual(list(self.prefix.rglob("*arch*")), [])

    def test_a_prefix_may_hold_spaces_and_must_be_absolute(self):
        self.prefix = self.folder / "Ann's tools"
        self.libdir = self.prefix / "lib"
        make("install", PREFIX=self.prefix)
        self.assertIn("Hello", self.run_here(self.build("arch")))
        with self.assertRaisesRegex(AssertionError, "absolute, unlike here/bin"):
            make("install", DESTDIR=f"{self.folder}/", PREFIX="here")

    def test_the_man_pages_hold_every_word_of_the_help_and_every_setting(self):
        make("install", PREFIX=self.prefix)
        overview = self.call("--help").stdout
        commands = re.findall(r"^  (\w+(?: \w+)*)  ", overview.split("Commands:")[1], re.M)
        self.assertIn("memory store", commands)
        said = {
            "man1/nnsim.1": overview + "".join(self.call(*command.split(), "--help").stdout
                                               for command in commands),
            "man1/archbench.1": output_of(support.program("archbench"), "--help"),
            "man7/libarch.7": " ".join(re.findall(r'"(ARCH_[A-Z_]+)"',
                                                  (ROOT / "arch/run/settings.c").read_text())),
        }
        for name, text in said.items():
            path = self.prefix / "share/man" / name
            page = re.sub(r"\\(&|f.|\(..)", " ", path.read_text().replace("\\-", "-"))
            words, written = (set(re.findall(r"[-\w]+", it.lower(), re.A)) for it in (text, page))
            self.assertGreater(len(words), 5)
            self.assertEqual(words - written - {"usage"}, set(), name)
            if shutil.which("groff"):
                self.assertEqual(self.run_here("sh", "-c", 'groff -man -ww -z "$0" 2>&1', path), "")


class Packages(Installation):
    def unpacked_tarball(self):
        make("dist", BUILD=self.folder)
        self.run_here("tar", "-xf", TARBALL)
        return self.folder / f"arch-{VERSION}"

    def check_installing(self, tree, compiler):
        make(f"-j{os.cpu_count()}", "install", tree=tree, BUILD="build", CC=compiler, WERROR=1,
             PREFIX=self.prefix)
        shutil.rmtree(tree)
        self.check_training()
        self.check_programs(compiler=compiler)

    def test_the_tarball_makes_the_same_tarball(self):
        tree = self.unpacked_tarball()
        make("dist", tree=tree, BUILD="build")
        with tarfile.open(self.folder / TARBALL) as first, \
                tarfile.open(tree / "build" / TARBALL) as second:
            self.assertEqual(first.getnames(), second.getnames())
            self.assertEqual(first.getmember(f"{tree.name}/.make/packages").mode, 0o755)
        self.assertTrue(self.read(TARBALL) == (tree / "build" / TARBALL).read_bytes())

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps") and shutil.which("doxygen"),
                         "no dpkg-dev or doxygen")
    def test_the_debian_package_works_and_names_what_it_loads(self):
        package = ROOT / make("deb-file").splitlines()[-1]
        depends = self.run_here("dpkg-deb", "--field", package, "Depends")
        for name in ["libc6", "libjansson4", "libarchive13", "libutf8proc2", "zlib1g"]:
            self.assertIn(name, depends)
        self.assertEqual("mpi" in depends, support.built_with_mpi())

        self.run_here("dpkg-deb", "--extract", package, ".")
        self.prefix = self.folder / "usr"
        self.libdir, = self.prefix.glob("lib/*")
        self.check_training()
        self.assertIn("arch_run", self.run_here("zcat", "usr/share/man/man3/arch-run.3arch.gz"))
        if shutil.which("man"):
            self.assertIn("arch_run", self.run_here("man", "-M", "usr/share/man", "arch_run"))
        program = self.build("arch-nn", f"--define-variable=prefix={self.prefix}")
        self.assertTrue(self.run_here(program, LD_LIBRARY_PATH=str(self.libdir)))

    @support.full_only
    def test_clang_builds_the_tarball(self):
        self.check_installing(self.unpacked_tarball(), "clang")

    @support.full_only
    @needs_git
    def test_gcc_builds_a_clone(self):
        self.run_here("git", "clone", ROOT.as_uri(), "clone")
        self.check_installing(self.folder / "clone", "gcc")


if __name__ == "__main__":
    unittest.main()
