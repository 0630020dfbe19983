"""A cell has one reading: in nnsim predict, in nn_model_predict and in the exported C."""

import csv
import io
import math
import random
import unicodedata
from datetime import datetime, timedelta

from nnsim_support import NnsimTest, encode_value, forward, schema_of, tensors_of
from support import BUILD, CC, output_of

CALLER = r"""
#include "model.c"
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int at = 1; at < argc; at += MODEL_COLUMNS) {
        double output;
        if (model_predict((const char *const *)argv + at, &output) < 0)
            puts("error");
        else
            printf("%.17g\n", output);
    }
    return 0;
}
"""

# A row is a cell and its value. The export must read those without RARE, and may refuse the others.
MISSING, REFUSED, UNSEEN, RARE = None, object(), "no category", "rare"


def nfd(text):
    return unicodedata.normalize("NFD", text)


def seconds(*parts):
    return (datetime(*parts) - datetime(1970, 1, 1)).total_seconds()


POINTS = [
    ("1,200", 1200), ("1.200", 1.2), ("1,234,567.5", 1234567.5), ("$70", 70), ("10%", 0.1),
    ("-$1,000.25", -1000.25), (" +.5e2 ", 50), ("7.", 7), ("007", 7), ("", MISSING),
    ("NA", MISSING), ("None", MISSING), ("-", MISSING), ("-999", MISSING), ("-999.00", MISSING),
    ("1,5", 1.5, RARE), ("(3)", -3, RARE), ("3-", -3, RARE), ("1 234", 1234, RARE),
    ("\u22124", -4, RARE), ("１２", 12, RARE), ("€5", 5, RARE), ("\u00a08", 8, RARE),
    ("inf", REFUSED), ("1e999", REFUSED), ("0x10", REFUSED), ("4 kg", REFUSED), ("1,2,3", REFUSED),
]
COMMAS = [
    ("1,200", 1.2), ("1.200", 1200), ("1.234,5", 1234.5), ("12,5%", 0.125), ("-0,5", -0.5),
    ("1.5", 1.5, RARE), ("1 234,5", 1234.5, RARE),
]
UNMARKED = [("1.5", 1.5), ("1200", 1200), ("1,5", 1.5, RARE), ("1,200", REFUSED)]
PLACES = ["Zürich", "Hà Nội", "Αθήνα", "서울", "NA", "EU", "true", "7", "007", "3.1", "3.10",
          "1234567890123456789", "1234567890123456790", ""]
WORDS = [(place, place) for place in PLACES] + [
    (nfd(place), place, RARE) for place in PLACES[:4]] + [
    (" EU ", "EU"), ("TRUE", "true"), ("?", ""), ("eu", UNSEEN), ("Atlantis", UNSEEN),
    ("ＥＵ", "EU", RARE), ("+7", "7", RARE), ("7.0", "7", RARE), ("8", UNSEEN, RARE),
    ("1234567890123456791", UNSEEN, RARE), ("Zurich", UNSEEN), ("Zürich.", UNSEEN, RARE),
]
DAY_FIRST = [
    ("03/04/2024", seconds(2024, 4, 3)), ("3.4.2024", seconds(2024, 4, 3)),
    ("2024-04-03", seconds(2024, 4, 3)), ("29/02/2024 23:59:30", seconds(2024, 2, 29, 23, 59, 30)),
    ("2024-04-03T10:00:00+02:00", seconds(2024, 4, 3, 8)), ("", MISSING),
    ("1969-12-31T06:00:00.5Z", seconds(1969, 12, 31, 6) + 0.5),
    ("03/04/24", seconds(2024, 4, 3), RARE), ("04/23/2024", seconds(2024, 4, 23), RARE),
    ("April 3, 2024 1:30 PM", seconds(2024, 4, 3, 13, 30), RARE),
    ("30/02/2024", REFUSED), ("45385", REFUSED), ("10:30", REFUSED),
]
ISO = [("2024-04-03", seconds(2024, 4, 3)), ("23/04/2024", seconds(2024, 4, 23), RARE),
       ("03/04/2024", REFUSED)]
CLOCKS = [("9:30", 34200), ("23:59:59", 86399), ("12:15 AM", 900, RARE), ("2024-04-03", REFUSED)]
WILD = [("0.5", 0.5), ("3e38", 3e38), ("-1000", -1000)]


def stamps(pattern):
    return [(datetime(2023, 1, 1) + timedelta(hours=317 * i)).strftime(pattern) for i in range(40)]


# For each kind of column: its cells in training, the flags, and the cells to predict.
COLUMNS = {
    "points": ([f"{97.25 * i}" for i in range(20)], ["--missing=-999"], POINTS),
    "commas": ([f"{97 * i},25" for i in range(20)], [], COMMAS),
    "unmarked": ([f"{97 * i}" for i in range(20)], [], UNMARKED),
    "words": (PLACES * 3, ["--categorical", "cell"], WORDS),
    "day first": (stamps("%d/%m/%Y %H:%M"), [], DAY_FIRST),
    "iso": (stamps("%Y-%m-%d"), [], ISO),
    "clocks": (stamps("%H:%M"), [], CLOCKS),
    "wild": ([f"{i / 40}" for i in range(40)] + ["3e38"], [], WILD),
}


class Cells(NnsimTest):
    def save(self, name, rows):
        text = io.StringIO()
        csv.writer(text, delimiter="\t", quoting=csv.QUOTE_ALL).writerows(rows)
        return self.write(name, text.getvalue())

    def prepare(self, cells, flags):
        """A linear model, in which each input shows however large it is, and its export."""
        rows = [["cell", "other", "y"]] + [[cell, i % 3, i * i - 1] for i, cell in enumerate(cells)]
        self.call("train", self.save("data.tsv", rows), "-o", "model", "--hidden", 2, "--epochs", 1,
                  "--activation", "linear", "--precision", "double", "--task", "regress", *flags)
        self.call("export", "model", "-o", "model.c")
        output_of(*CC, "-std=c99", self.write("main.c", CALLER), "-o", "exported", cwd=self.folder)

    def by_program(self, command, cells):
        lines = output_of(*command, *(text for cell in cells for text in (cell, 1))).split()
        self.assertEqual(len(lines), len(cells))
        return [REFUSED if line == "error" else float(line) for line in lines]

    def by_library(self, cells):
        program = BUILD / "tests/programs/predict_cells"
        return self.by_program([program, self.folder / "model"], cells)

    def by_export(self, cells):
        return self.by_program([self.folder / "exported"], cells)

    def by_command(self, cell):
        self.save("new.tsv", [["cell", "other"], [cell, 1]])
        result = self.call("predict", "model", "new.tsv", status=None)
        self.assertIn(result.returncode, (0, 1))
        return REFUSED if result.returncode else float(result.stdout.split()[1])

    def by_hand(self, value):
        if value is REFUSED:
            return REFUSED
        model = self.read("model")
        (cell, other), (target,) = (schema_of(model)[key] for key in ("inputs", "targets"))
        inputs = encode_value(cell, value) + encode_value(other, 1)
        output, = forward(tensors_of(model), inputs, "linear", "linear")
        return output * target["scale"] + target["mean"]

    def assertSame(self, got, want):
        if REFUSED in (got, want):
            self.assertIs(got, want)
        else:
            self.assertTrue(math.isclose(got, want, rel_tol=1e-9, abs_tol=1e-9), (got, want))

    def test_awkward_cells_have_their_values_everywhere(self):
        for kind, (training, flags, table) in COLUMNS.items():
            self.prepare(training, flags)
            cells = [row[0] for row in table]
            for (cell, value, *rare), library, export in zip(table, self.by_library(cells),
                                                             self.by_export(cells)):
                with self.subTest(kind, cell=cell):
                    want = self.by_hand(value)
                    self.assertSame(self.by_command(cell), want)
                    self.assertSame(library, want)
                    if not (rare and export is REFUSED):
                        self.assertSame(export, want)

    def test_the_export_never_differs_silently_on_mistyped_cells(self):
        draw = random.Random(1)

        def mistype(cell):
            for _ in range(draw.randint(1, 3)):
                at = draw.randint(0, len(cell))
                typed = draw.choice(["", *"0001239.,.,+-eE%$ :/TZ'(\t\u0301"])
                cell = cell[:at] + typed + cell[at + draw.randint(0, 1):]
            return cell

        for kind, (training, flags, table) in COLUMNS.items():
            self.prepare(training, flags)
            cells = [mistype(draw.choice(table)[0]) for _ in range(5000)]
            read = [row for row in zip(cells, self.by_library(cells), self.by_export(cells))
                    if row[2] is not REFUSED]
            self.assertGreater(len(read), 50)
            for cell, library, export in read:
                with self.subTest(kind, cell=cell):
                    self.assertSame(export, library)
