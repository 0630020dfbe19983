"""The nnsim memory commands, and the example that restores images."""

import gzip
import json
import random
import re
import struct
import xml.etree.ElementTree as ElementTree

from support import ProgramTest, full_only, needs_mpi, npy_bytes


def strings(count, bits, seed=1):
    draw = random.Random(seed)
    return [format(draw.getrandbits(bits), f"0{bits}b") for _ in range(count)]


def raw_pbm(pixels, width):
    rows = [pixels[at:at + width] + "0" * (-width % 8) for at in range(0, len(pixels), width)]
    raster = b"".join(int(row, 2).to_bytes(len(row) // 8, "big") for row in rows)
    return f"P4\n{width} {len(rows)}\n".encode() + raster


class MemoryTest(ProgramTest):
    def lines(self, name, patterns):
        return self.write(name, "\n".join(patterns) + "\n")

    def store(self, patterns, *flags, **options):
        return self.json("memory", "store", self.lines("in.txt", patterns), "-o", "m", *flags,
                         **options)

    def texts(self, plot):
        return list(ElementTree.fromstring(self.read(plot)).itertext())


class StoreAndRecall(MemoryTest):
    def test_a_smudged_image_is_restored(self):
        images = strings(5, 13 * 11)
        names = [self.write(f"{k}.pbm", raw_pbm(image, 13)) for k, image in enumerate(images)]
        self.call("memory", "store", *names, "-o", "m")
        self.write("cue.pbm", raw_pbm("1" * 26 + images[3][26:], 13))
        told = self.call("memory", "recall", "m", "cue.pbm", "-o", "out.pbm").stderr
        self.assertEqual(self.read("out.pbm"), self.read("3.pbm"))
        self.assertIn(f"fixed point after 2 steps, {images[3][:26].count('0')} bits changed", told)
        shown = self.call("memory", "recall", "m", "cue.pbm", "--asynchronous").stdout
        self.assertEqual("".join(shown.split()), "P11311" + images[3])
        self.write("turned.pbm", raw_pbm(images[3], 11))
        self.fails("memory", "recall", "m", "turned.pbm", saying=["turned.pbm", "11x13", "13x11"])

    def test_the_file_holds_the_hebbian_weights(self):
        patterns = strings(3, 21)
        self.store(patterns)
        data = self.read("m")
        size, = struct.unpack_from("<Q", data)
        entry = json.loads(data[8:8 + size])["counters"]
        self.assertEqual((entry["dtype"], entry["shape"]), ("I16", [21, 21]))
        weights = [sum(1 if p[i] == p[j] else -1 for p in patterns) * (i != j)
                   for i in range(21) for j in range(21)]
        self.assertEqual(list(struct.unpack("<441h", data[8 + size:])), weights)

    def test_every_form_of_input_gives_one_memory(self):
        patterns = strings(4, 400)
        self.store(patterns)
        text = self.read("in.txt")
        forms = [gzip.compress(text), text.decode().encode("utf-16"), [list(p) for p in patterns],
                 npy_bytes([[2 * int(bit) - 1 for bit in p] for p in patterns])]
        for form in forms:
            self.call("memory", "store", self.write("form", form), "-o", "other")
            self.assertEqual(self.read("other"), self.read("m"))
        for piped in (text, self.read(self.write("form", forms[2]))):
            answer = self.call("memory", "recall", "m", "-", "--noise", "10%", input=piped.decode())
            self.assertEqual(answer.stdout.split(), patterns)

    def test_a_column_is_one_pattern_or_a_bit_for_each_address(self):
        patterns = strings(3, 70)
        self.store(patterns)
        columns = [self.lines(str(k), pattern) for k, pattern in enumerate(patterns)]
        self.call("memory", "store", *columns, "-o", "other")
        self.assertEqual(self.read("other"), self.read("m"))
        self.assertEqual(self.call("memory", "recall", "m", columns[1]).stdout.strip(), patterns[1])

        keys = self.lines("keys", strings(4, 300))
        self.store("0110", "--addresses", keys)
        self.store("0110", "--addresses", keys, "--init", "m")
        self.assertEqual(self.call("memory", "recall", "m", keys).stdout.split(), list("0110"))

    def test_data_is_read_under_its_address_and_can_be_added_to(self):
        keys, values = strings(6, 300), strings(6, 10, seed=2)
        self.store(values[:4], "--addresses", self.lines("keys", keys[:4]))
        about = self.store(values[4:], "--addresses", self.lines("keys", keys[4:]), "--init", "m")
        self.assertEqual((about["kind"], about["stored"], about["stable"]), ("sdm", 6, 2))
        recalls = self.json("memory", "recall", "m", self.lines("keys", keys))["recalls"]
        self.assertEqual([(r["ending"], r["pattern"]) for r in recalls],
                         [("read", value) for value in values])
        before = self.read("m")
        self.fails("memory", "store", "in.txt", "--init", "m", "-o", "m", status=2,
                   saying="--addresses")
        self.fails("memory", "store", "in.txt", "--addresses", "keys", "-o", "m",
                   saying=["2 patterns", "6 addresses"])
        self.assertEqual(self.read("m"), before)

    def test_a_cycle_is_told_from_running_out_of_steps(self):
        self.store(["10"])
        for flags, ending in (([], "cycle"), (["--steps", 1], "unsettled"),
                              (["--asynchronous"], "fixed point")):
            result = self.json("memory", "recall", "m", "-", *flags, input="11\n")
            self.assertEqual(result["recalls"][0]["ending"], ending)

    def test_patterns_that_do_not_hold_get_a_warning(self):
        self.lines("in.txt", strings(30, 40))
        for flags, words in (([], "do not come back"), (["--radius", 2], "30 of the patterns")):
            told = self.call("memory", "store", "in.txt", "-o", "m", "--quiet", *flags).stderr
            self.assertIn(words, told)

    def test_a_new_sdm_loses_no_pattern_unless_its_addresses_are_given(self):
        draws = (strings(20, 256, seed) for seed in range(100))
        patterns = next(p for p in draws if self.store(p, "--kind", "sdm", "--seed", 1)["lost"])
        told = self.call("memory", "store", "in.txt", "--kind", "sdm", "-o", "found").stderr
        self.assertNotIn("no trace", told)
        seed = re.search(r"took --seed (\d+)", told)[1]
        self.assertEqual(self.store(patterns, "--kind", "sdm", "--seed", seed)["lost"], 0)
        self.assertEqual(self.read("found"), self.read("m"))

    def test_wrong_usage_is_named(self):
        cases = {
            "store a": "-o MEMORY",
            "store a b -o b": "would overwrite b",
            "store a -o m --kind hopfield --radius 3": "--radius needs --kind sdm",
            "store a -o m --init m --seed 3": "--seed cannot change",
            "recall m c -o m": "would overwrite m",
            "recall m c -o restored.PNG": "does not write .PNG",
            "capacity --kind sdm --asynchronous": "--asynchronous needs --kind hopfield",
            "capacity --bits 64,256 --radius 111": "--radius 111 exceeds --bits 64",
        }
        for arguments, words in cases.items():
            self.fails("memory", *arguments.split(), saying=words, status=2)

    def outcome(self, kind, **options):
        self.store(strings(45, 390), "--kind", kind, **options)
        recalls = self.json("memory", "recall", "m", "in.txt", "--noise", 0.1, **options)
        return self.read("m"), recalls

    def test_results_do_not_depend_on_the_grid(self):
        for kind in ("hopfield", "sdm"):
            self.assertEqual(self.outcome(kind, env={"ARCH_GRID": "1x1"}),
                             self.outcome(kind, env={"ARCH_GRID": "3x5"}))

    @needs_mpi
    def test_results_do_not_depend_on_ranks(self):
        for kind in ("hopfield", "sdm"):
            self.assertEqual(self.outcome(kind), self.outcome(kind, ranks=2))


class Experiments(MemoryTest):
    def capacities(self, flags):
        cases = self.json("memory", "capacity", "--seed", 1, *flags.split())["cases"]
        return [case["capacity"] for case in cases]

    def test_seed_one_gives_the_reference_capacities(self):
        self.assertEqual(self.json("memory", "capacity", "--bits", 512)["capacity"], 58)
        self.assertEqual(self.capacities("--radius 115,111,110 --steps 1"), [24, 39, 62])

    @full_only
    def test_the_larger_reference_capacities(self):
        self.assertEqual(self.capacities("--bits 256,1024"), [35, 107])
        self.assertEqual(self.capacities("--bits 256,512,1024 --diagonal"), [47, 81, 128])
        self.assertEqual(self.capacities("--bits 512 --radius 236,229"), [38, 98])
        self.assertEqual(self.capacities("--bits 1024 --radius 482,471"), [59, 158])

    def test_a_sweep_with_noise_is_tabled_and_drawn(self):
        flags = ["memory", "capacity", "--bits", "64,128", "--seeds", 2, "--load", 3]
        for case in self.json(*flags, "--plot", "p.svg")["cases"]:
            self.assertEqual(case["mean"], sum(case["capacities"]) / 2)
            self.assertEqual(len(case["exact"]), case["capacity"] + 1)
            self.assertEqual(case["restored"][0], 1)
            self.assertLess(case["restored"][-1], 0.9)
        self.assertLessEqual({"Hopfield m=128", "Capacity; mean of 2 seeds",
                              "share of bits flipped"}, set(self.texts("p.svg")))
        self.assertRegex(self.call(*flags).stdout, r"\n +128 +3 +100 ")

    def test_a_sweep_of_two_parameters_has_a_line_for_each_value_of_the_second(self):
        result = self.call("memory", "capacity", "--bits", 32, "--locations", "32,16", "--radius",
                           "11,12", "--steps", 1, "--plot", "-")
        self.assertLessEqual({"r=11", "r=12", "locations"},
                             set(ElementTree.fromstring(result.stdout).itertext()))
        self.assertIn("selected", result.stderr)

    def test_both_kinds_share_a_plot_and_keep_their_capacities(self):
        self.assertEqual(self.capacities("--kind both --bits 32,64 --diagonal --plot p.svg"),
                         self.capacities("--bits 32,64 --diagonal")
                         + self.capacities("--bits 32,64 --kind sdm"))
        self.assertLessEqual({"Hopfield m=64", "Hopfield", "SDM", "Capacity; seed 1"},
                             set(self.texts("p.svg")))
        self.assertRegex(self.call("memory", "capacity", "--kind", "both", "--bits", 32).stdout,
                         r"\nhopfield +32 .*\nsdm +32 +32 ")

    def test_the_transputer_is_a_machine_like_any_other(self):
        flags = ["memory", "times", "--bits", 64, "--nodes", 1, "--model-only"]
        self.write("quick", "base = transputer\nscalar_rate = 2e6\n")
        usual, quick = (self.json(*flags, *more)["times"][0]["model"]["seconds"]
                        for more in ([], ["--model", "quick"]))
        self.assertAlmostEqual(usual / quick, 10)
        self.fails(*flags, "--model", "vax", saying="vax", status=2)

    def test_a_plot_on_stdout_stands_alone(self):
        result = self.call("memory", "times", "--bits", 64, "--model-only", "--plot", "-")
        self.assertIn("speed-up", ElementTree.fromstring(result.stdout).itertext())

    def test_the_model_charges_the_papers_constants(self):
        rows = self.json("memory", "times", "--bits", 1024, "--nodes", "4,1", "--model-only",
                         "--plot", "p.svg")["times"]
        alone, four = rows[:2]
        # Ten stores, the sum of all rows, and fifty steps that each read nearly half of them.
        self.assertAlmostEqual(alone["model"]["seconds"] / (36 * 1024 ** 2 * 5e-6), 1, delta=0.03)
        # In each of those steps, three packets of 256 words leave a node.
        ring = 50 * 3 * 256 * 150e-6
        self.assertGreater(four["model"]["seconds"], alone["model"]["seconds"] / 4 + 0.8 * ring)
        self.assertGreater(four["model"]["speedup"], 3)
        self.assertAlmostEqual(four["paper"]["overhead"], 0.45, places=2)
        self.assertIsNone(four["measured"]["seconds"])
        self.assertIn("SDM, modelled", self.texts("p.svg"))

    def test_times_are_measured(self):
        for row in self.json("memory", "times", "--bits", 64, "--nodes", 2)["times"]:
            self.assertGreater(row["measured"]["speedup"], 0)


class Example(ProgramTest):
    program = "restore"

    def test_all_images_are_restored(self):
        self.assertEqual(self.call().stdout.count("144 wrong pixels before, 0 after"), 4)
