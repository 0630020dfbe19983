"""Each folder of a library uses only those below it, as doc/architecture.md draws them."""

import re
import unittest

from support import BUILD, ROOT, output_of

# All that a library's folder holds, lowest first. Within an entry, anything may use anything.
LAYERS = {
    "arch": ["base", "file", "host", "core", "mpi", "process", "barrier", "collective", "remote",
             "halo", "array", "balance", "run", "arch.h", "debug"],
    "blas": ["element_impl.h", "random_impl.h", "file", "kernels", "matrix", "operators", "product",
             "solve", "qr", "eigen", "io", "spread.h", "pblas"],
    "nn": ["base", "report", "file", "read", "design", "data", "engine", "model", "layout", "net",
           "train", "fit", "control", "memory", "nn.h", "archbench", "nnsim", "python"],
}
ORDER = [(library, entry) for library, entries in LAYERS.items() for entry in entries]


def sources(*endings):
    return [path.relative_to(ROOT) for library in LAYERS
            for path in sorted((ROOT / library).rglob("*")) if path.suffix in endings]


def height(path):
    """What is not listed is above everything that is."""
    place = tuple(str(path).split("/")[:2])
    return ORDER.index(place) if place in ORDER else len(ORDER)


def symbols(source):
    """The names that the objects of a source define, and those that they need."""
    objects = sorted((BUILD / "obj" / source.parent).glob(f"{source.stem}.*o"))
    table = output_of("nm", "--extern-only", "--portability", *objects) if objects else ""
    entries = re.findall(r"^(\w+) (\w)\b", table, re.M)
    return ({name for name, kind in entries if kind not in "Uwv"},
            {name for name, kind in entries if kind == "U"})


class Layers(unittest.TestCase):
    def test_every_folder_has_its_place(self):
        self.assertEqual({path.parts[:2] for path in sources(".c", ".h", ".py")}, set(ORDER))

    def test_no_file_includes_a_higher_one(self):
        includes = [(str(source), name) for source in sources(".c", ".h", ".inc")
                    for name in re.findall(r'^#include "(.*)"', (ROOT / source).read_text(), re.M)]
        self.assertTrue(includes)
        self.assertEqual([(source, name) for source, name in includes
                          if height(name) > height(source)], [])

    def test_no_file_calls_a_higher_one(self):
        tables = {source: symbols(source) for source in sources(".c")}
        homes = {name: height(source) for source, (defined, _) in tables.items()
                 for name in defined}
        self.assertIn("arch_run", homes)
        self.assertEqual([(str(source), name) for source, (_, needed) in tables.items()
                          for name in needed if homes.get(name, 0) > height(source)], [])

    def test_the_diagram_shows_the_same_order(self):
        diagram = (ROOT / "doc/architecture.md").read_text().split("```")[1]
        for library, entries in LAYERS.items():
            box = re.split("\n[├└]", diagram.split(f"\n│ {library}/ ")[1])[0]
            self.assertEqual(re.findall(r"^│ [ ┌] (\w[\w.]*)", box, re.M), entries[::-1])

    def includes_of(self, *folders):
        return {name for source in sources(".c", ".h") if str(source).startswith(folders)
                for name in re.findall(r'^#include "(.*)"', (ROOT / source).read_text(), re.M)
                if not name.startswith(folders)}

    def test_controllers_and_memories_know_nothing_of_dense_nets(self):
        for folder in "nn/control/", "nn/memory/":
            used = {name.split("/")[1] for name in self.includes_of(folder) if name[:3] == "nn/"}
            self.assertLessEqual(used, {"base", "report", "file", "read"})

    def test_the_programs_use_the_public_headers(self):
        for folder in "nn/nnsim/", "nn/archbench/":
            private = {name for name in self.includes_of(folder) if name.endswith("_impl.h")}
            self.assertEqual(private, {"arch/base/try_impl.h"})

    def test_no_flag_is_named_in_the_library(self):
        self.assertEqual([str(source) for source in sources(".c") if source.parts[0] == "nn"
                          and source.parts[1] not in ("nnsim", "archbench")
                          and re.search(r'"[^"\n]*--[a-z]{2}', (ROOT / source).read_text())], [])

    def test_a_folder_has_at_most_two_private_headers(self):
        folders = [str(path.parent) for path in sources(".h") if path.name.endswith("_impl.h")]
        self.assertEqual({folder for folder in folders if folders.count(folder) > 2}, set())


if __name__ == "__main__":
    unittest.main()
