"""A row in, a row out: empty rows, IDs, totals and live pipes."""

import math
import os
import select
import struct
import subprocess

from nnsim_support import NnsimTest, birds, plane
from support import TIMEOUT


def lines_of(rows):
    return [",".join(map(str, row)) + "\n" for row in rows]


class EmptyRows(NnsimTest):
    def test_they_keep_their_place_in_every_format(self):
        self.train(birds(), "--epochs", 2)
        rows = birds(400)
        want = self.predict(self.write("full", rows), "--probabilities", "--keep", 1)
        places = [1, 7, 8, 193]
        for place in places:
            rows[place], want[place] = [""] * 4, [""] * 5
        self.write("gaps", rows[:50] + [[]] + rows[50:] + [[""] * 4] * 2)
        self.assertEqual(self.predict("gaps", "--probabilities", "--keep", 1), want)
        self.assertEqual(self.predict("gaps"), [row[1:2] for row in want])
        objects = self.json("predict", "model", "gaps", "--probabilities")["predictions"]
        self.assertEqual([row["label"] for row in objects], [row[1] or None for row in want[1:]])
        self.assertIsNone(objects[0]["probabilities"])
        self.call("predict", "model", "gaps", "-o", "out.npy")
        values = struct.unpack("<400d", self.read("out.npy")[-3200:])
        self.assertEqual([i + 1 for i, value in enumerate(values) if math.isnan(value)], places)


class Sheets(NnsimTest):
    def test_totals_are_no_part_of_the_model(self):
        rows = plane()
        self.train(rows, "--epochs", 2, model="plain")
        self.train(rows + [["Total"] + [round(sum(row[j] for row in rows[1:]), 1) for j in (1, 2)]],
                   "--epochs", 2)
        self.assertEqual(self.read("model"), self.read("plain"))

    def test_an_unnamed_column_is_not_guessed_at(self):
        rows = plane()
        beside = [row + ["check" if i == 5 else ""] for i, row in enumerate(rows)]
        self.fails("train", self.write("data", beside), saying=["column 4", "--target"])
        self.call("train", "data", "--ignore", 4, "--epochs", 1)
        joined = [[(i - 1) % 40 if i else ""] + row for i, row in enumerate(rows)]
        self.fails("train", self.write("data", joined), saying="--ignore 1")
        self.call("train", "data", "--ignore", 1, "--epochs", 1)

    def test_ids_in_front_of_rows_without_names(self):
        rows = [[i * 7 % 20, i * 3 % 20, i * 11 % 20 + 0.5] for i in range(40)]
        self.train(rows, "--epochs", 2)
        want = self.predict("data.csv")[:11]
        self.write("ids", [[i + 1] + row[:2] for i, row in enumerate(rows[:10])])
        self.fails("predict", "model", "ids", saying=["line 1", "--ignore"])
        self.assertEqual(self.predict("ids", "--ignore", 1), want)


class LivePipes(NnsimTest):
    """The next row is only written once the last has been answered, so nothing here is timed."""

    def converse(self, pieces, *flags):
        """Each piece is some bytes, and the number of lines that must come out after it."""
        process = self.start("predict", "model", "-", *flags, stdin=subprocess.PIPE)
        got, lines = b"", 0
        for piece, answers in pieces:
            os.write(process.stdin.fileno(), piece)
            lines += answers
            while got.count(b"\n") < lines:
                self.assertTrue(select.select([process.stdout], [], [], TIMEOUT)[0], got)
                more = os.read(process.stdout.fileno(), 4096)
                self.assertTrue(more, got)
                got += more
            if not answers:  # gives it the chance to see a pause here
                self.assertFalse(select.select([process.stdout], [], [], 0.2)[0])
        self.assertEqual(process.communicate(timeout=TIMEOUT)[0], "")
        self.assertEqual(process.returncode, 0)
        return got.decode()

    def check(self, pieces, *flags):
        self.write("all", b"".join(piece for piece, _ in pieces))
        self.assertEqual(self.converse(pieces, *flags),
                         self.call("predict", "model", "all", *flags).stdout)

    def test_each_row_is_answered_before_the_next(self):
        self.train(birds(), "--epochs", 2)
        head, *rows = (line.encode() for line in lines_of(birds(250)))
        later = [(row, 1) for row in rows[1:]]
        self.check([(head + rows[0], 2)] + later, "--probabilities")
        self.check([(rows[0], 2)] + later[:5], "--keep", 1)

    def test_a_pause_may_come_anywhere(self):
        self.train(plane(), "--epochs", 2)
        self.check([(b"My points\n", 0), (b"x,y\r\n", 0), (b"cm,kg\r\n0.5,", 0), (b"3\r", 2),
                    (b"\n1,2\r\n\r\n0.2", 1), (b"5,1\r\n,\r\n", 1), (b"0,0\r\n", 2)])
        wide = "1,2\n3,4\n".encode("utf-16")
        self.check([(wide[:11], 2), (wide[11:], 1)])

    def test_libsvm_too(self):
        self.call("train", self.write("data", "1 1:2 2:1\n-1 2:3\n"), "-o", "model", "--epochs", 1)
        self.check([(b"1 1:3\n", 2), (b"-1 2:1\n", 1)])

    def test_a_late_libsvm_index_is_judged_like_an_early_one(self):
        self.call("train", self.write("data", "1 1:2 2:1\n-1 2:3\n"), "-o", "model", "--epochs", 1)
        for row, status, words in ("1 3:1\n", 0, "index 3 was unseen"), ("1 0:1\n", 1, "--first"):
            process = self.start("predict", "model", "-", stdin=subprocess.PIPE)
            print("1 1:3", file=process.stdin, flush=True)
            self.assertTrue(process.stdout.readline() and process.stdout.readline())
            self.assertRegex(process.communicate(row, timeout=TIMEOUT)[1], f"line 2.*{words}")
            self.assertEqual(process.returncode, status)
