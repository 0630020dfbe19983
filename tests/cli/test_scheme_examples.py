"""The nettalk and vowels examples, on generated files and on the public ones."""

import csv
import random
import re
import statistics
from xml.etree import ElementTree

from support import DATA, ProgramTest, full_only, needs_data

HEADER = "  A corpus\n\n\t\tof made-up words\n\n" + "-" * 75 + "\n\n"
SOUNDS = dict(zip("abdegijnost", "@bdEgIJGost"))  # J and G must have different codes


def invented_words(count):
    draw = random.Random(1)
    words = set()
    while len(words) < count:
        words.add("".join(draw.choices(list(SOUNDS), k=draw.randint(2, 4))))
    return sorted(words)


def dictionary(words):
    return HEADER + "".join(f"{word}\t{''.join(SOUNDS[c] for c in word)}\t"
                            f"{''.join('1' if c in 'aeio' else '<' for c in word)}\t0\n"
                            for word in words)


def rows_of(text, title):
    """The cells of the table under a title, whose columns are at least two spaces apart."""
    table = text.split(title)[1].split("\n\n")[1]
    return [re.split(r"  +", line) for line in table.splitlines()[1:]]


class Nettalk(ProgramTest):
    program = "nettalk"

    def original(self, text, listed, **options):
        self.write("nettalk.data", text)
        self.write("nettalk_1000_words.txt", listed)
        return self.call(".", "--original", **options)

    def test_it_learns_the_list_and_pronounces_what_is_typed(self):
        words = invented_words(150)
        result = self.original(dictionary(words), "\n".join(words[::2]),
                               input=f"{words[0].upper()}, jan\r\nna\u00efve\n")
        self.assertRegex(result.stdout, r"75 trained words, \d+ letters: 100.0% of phonemes")
        self.assertIn("75 other words", result.stdout)
        self.assertRegex(result.stdout, rf"\n{words[0]}  (\S+  \S+)  \(dictionary: \1\)\n")
        self.assertIn("\njan  J@G  <1<", result.stdout)
        self.assertIn("skipped a word", result.stderr)

    def test_quirks_and_line_endings_change_nothing(self):
        words = invented_words(20)
        plain, listed = dictionary(words), "\n".join(words[:9]) + "\n"
        want = self.original(plain, listed).stdout
        again = f"{words[0]}\t{'k' * len(words[0])}\t{'0' * len(words[0])}\t1\n"
        for change in (lambda text: text.replace("\n", "\r\n"),
                       lambda text: text.replace("\n", "\r"),
                       lambda text: text.replace("\n", " \n") + "\n",
                       lambda text: "\ufeff" + text.replace(HEADER, "").rstrip()):
            self.assertEqual(self.original(change(plain + again), change(listed)).stdout, want)
        got = self.original(plain + "powder\tpW-d-R\t0\t\n", listed).stdout
        self.assertEqual(got, want.replace("stresses: 0", "stresses: 1"))

    def test_bad_files_are_named_with_the_line(self):
        good = dictionary(["bat", "dog"])
        self.write("list", "bat\ncat\n")
        for text, saying in [(good + "ten\ttE\t<1<\t0\n", ["bad, line 9", "phoneme"]),
                             (good + "ten\ttEn\t<1\t0\n", ["bad, line 9", "stress"]),
                             (good + "t3n\ttEn\t<1<\t0\n", ["bad, line 9", "letters"]),
                             (good.encode("utf-16"), "not plain"), (HEADER, "no words"),
                             ("", "empty"), (good, "list, line 2")]:
            self.fails(self.write("bad", text), "--words", "list", saying=saying)
        self.fails("bad", saying="--words")
        self.fails("bad", "--table", saying="takes 100 words")
        self.fails("absent", saying="cannot open absent")
        self.fails("bad", "--seeds", 0, saying="--seeds", status=2)
        self.fails(saying="usage", status=2)

    def test_table_9(self):
        name = self.write("words", dictionary(invented_words(100)))
        rows = {row[0]: row for row in rows_of(self.call(name, "--table", "--seeds", 1).stdout,
                                               "Table 9")}
        self.assertEqual(len(rows), 12)
        self.assertGreater(float(rows["psbp"][3]), 90)
        self.assertEqual(rows["psbp"][1:], rows["pabp"][1:])

    def records(self, *flags):
        name = self.write("words", dictionary(invented_words(100)))
        said = self.call(name, "--seeds", 1, "--format", "csv", *flags).stdout
        return list(csv.DictReader(said.splitlines()))

    def test_flags_replace_the_papers_settings_and_figures(self):
        usual, = self.records("--table", "--scheme", "psbp")
        self.assertEqual([usual[key] for key in ("hidden", "rate", "epochs", "paper_percent")],
                         ["30", "1", "30", "91.4"])
        for flag, value in [("hidden", "2"), ("rate", "0.001"), ("epochs", "1")]:
            row, = self.records("--table", "--scheme", "psbp", f"--{flag}", value)
            self.assertEqual((row[flag], row["paper_percent"]), (value, ""))
            self.assertLess(float(row["median_percent"]), float(usual["median_percent"]) - 20)
        for flags, saying in {"--scheme none": "psbp", "--pipelining 2": "ppbp",
                              "--original --format csv": "--format", "--table --plot p": "--cubes",
                              "--saturation --scheme pabp": "ppbp"}.items():
            self.fails("words", *flags.split(), saying=saying, status=2)

    def test_cubes_and_saturation_are_tabled_and_drawn(self):
        rows = self.records("--cubes", "--saturation", "--scheme", "ppbp", "--pipelining", 4,
                            "--epochs", 2, "--hidden", 8, "--plot", "p.svg")
        of = {name: [row for row in rows if row["experiment"] == name]
              for name in ("cubes", "factors", "epochs")}
        self.assertEqual([row["nodes"] for row in of["cubes"]], ["2", "4", "8", "16", "32"])
        self.assertEqual([row["epochs"] for row in of["epochs"]], ["1", "2"] * 2)
        # One setting is in all three, and being scored on the way changes no training.
        self.assertEqual(len({row["median_percent"] for row in rows if (
            row["pipelining"], row["nodes"], row["epochs"]) == ("4", "2", "2")}), 1)
        self.assertLessEqual({"dimension", "pipelining factor", "pf=4, 2-cube"},
                             set(ElementTree.fromstring(self.read("p.svg")).itertext()))

    def test_the_exported_patterns_are_windows_on_a_text(self):
        self.call(self.write("words", dictionary(invented_words(100))), "--export", "out.csv")
        header, *rows = csv.reader(self.read("out.csv").decode().splitlines())
        self.assertEqual((len(header), header[188], header[189]), (215, "in189", "out1"))
        self.assertEqual(len(rows), sum(len(word) + 1 for word in invented_words(100)) - 7)
        for row, after in zip(rows, rows[1:]):
            self.assertEqual((row[:189].count("1"), row[27:189]), (7, after[:162]))

    @needs_data
    def test_the_original_task_on_the_public_data(self):
        found = re.search(r"1000 trained words, 5438 letters: ([\d.]+)%",
                          self.call(DATA / "nettalk", "--original").stdout)
        self.assertGreaterEqual(float(found[1]), 95)

    @needs_data
    @full_only
    def test_the_papers_task_on_the_public_data(self):
        text = self.call(DATA / "nettalk", "--table", "--cubes").stdout
        median = {row[0]: float(row[3]) for row in rows_of(text, "Table 9")}
        self.assertGreaterEqual(median["psbp"], 88)
        self.assertGreater(median["ppbp pf=6"], median["ppbp pf=1"])
        self.assertLess(median["pssd"], 5)
        standard = [float(cell) for cell in rows_of(text, "cube size")[0][2:]]
        self.assertGreater(standard[0], standard[2] + 30)


def vowel_rows(speakers=6):
    """Eleven clouds, in the form of Deterding's file."""
    draw = random.Random(1)
    centres = [[draw.gauss(0, 1) for _ in range(10)] for _ in range(11)]
    return [f"0 {speaker} 0 {' '.join(f'{x + draw.gauss(0, 0.1):.3f}' for x in centre)} {vowel:2}"
            for speaker in range(speakers) for _ in range(6)
            for vowel, centre in enumerate(centres)]


class Vowels(ProgramTest):
    program = "vowels"

    def check_tables(self, text):
        best, cubes = rows_of(text, "Table 7"), rows_of(text, "Table 8")
        self.assertEqual([row[-2] for row in best],
                         "21 18 19 19 20 27 24 22 27 26 26 16 21".split())
        self.assertLessEqual(int(best[0][5]), 22)  # a tenth of the patterns
        self.assertEqual([row[1] for row in best if row[0] == "psbp"][1], "4")
        self.assertEqual(len(cubes), 4 * 6 + 6 * 5)
        epochs, minutes, times, efficiency = zip(*(map(float, row[2:6]) for row in cubes[:6]))
        self.assertEqual(set(epochs), {float(best[0][3])})  # pssd is the same on any cube
        for cube in range(6):
            self.assertAlmostEqual(efficiency[cube], 100 * times[0] / times[cube] / 2 ** cube,
                                   delta=1)
            self.assertAlmostEqual(minutes[cube], epochs[cube] * times[cube] / 60e3, delta=0.02)
        self.assertEqual(efficiency, tuple(sorted(efficiency, reverse=True)))

    def test_the_tables_depend_on_the_chosen_frames_alone(self):
        rows = vowel_rows()
        text = self.call(self.write("data", "\n".join(rows) + "\n"), "--epochs", 60).stdout
        self.assertIn("Deterding", text)
        self.check_tables(text)
        chosen = [row for i, row in enumerate(rows[:330]) if i % 11 < 9 and i % 66 < 55]
        self.write("vowel-context-train.data", "".join(row + " \r\n" for row in chosen))
        self.assertEqual(self.call(".", "--epochs", 60).stdout, text)

    def test_flags_fix_the_setting_and_a_failure_leaves_many_patterns_unlearned(self):
        said = self.call(self.write("data", "\n".join(vowel_rows())), "--scheme", "pabp", "--rate",
                         0.001, "--hidden", 3, "--epochs", 2, "--format", "csv").stdout
        rows = list(csv.DictReader(said.splitlines()))
        self.assertEqual([row["table"] + row["cube"] for row in rows],
                         ["74", "80", "81", "82", "83", "84", "85"])
        for row in rows:
            self.assertEqual([row[key] for key in ("scheme", "rate", "hidden", "epochs")],
                             ["pabp", "0.001", "3", ""])
            self.assertGreater(int(row["unlearned"]), 100)

    def test_the_exported_patterns_are_standardised(self):
        self.call(self.write("data", "\n".join(vowel_rows())), "--export", "out.csv")
        _, *rows = csv.reader(self.read("out.csv").decode().splitlines())
        columns = [list(map(float, column)) for column in zip(*rows)]
        self.assertEqual([sum(column) for column in columns[10:]], [25] * 9)
        for column in columns[:10]:
            self.assertAlmostEqual(statistics.mean(column), 0, places=5)
            self.assertAlmostEqual(statistics.pstdev(column), 1, places=2)

    def test_bad_files_are_named(self):
        rows = vowel_rows()
        for lines, saying in [(vowel_rows(4), ["0 frames", "speaker 4"]),
                              (["1 2 3", "4 5 6"], "3 columns, not 14"),
                              (rows + ["0 -1" + " 1" * 12], "row 397, column 2"),
                              (rows + ["0 1 0 ?" + " 1" * 10], "row 397, column 4")]:
            self.fails(self.write("bad", "\n".join(lines)), saying=saying)
        self.fails("bad", "--epochs", "many", saying="many", status=2)
        self.fails(saying="usage", status=2)

    @needs_data
    @full_only
    def test_the_public_data(self):
        self.check_tables(self.call(DATA / "vowel").stdout)
