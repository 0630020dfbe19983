"""Generated tables, and a reader and a forward pass for models that share nothing with nnsim."""

import contextlib
import csv
import io
import json
import math
import random
import shlex
import struct
import subprocess
from pathlib import Path

from support import CC, ProgramTest


def birds(count=90, seed=1):
    """A table with a header, a text column, missing values and three classes, sorted by class."""
    draw = random.Random(seed)
    rows = [["length", "island", "mass", "kind"]]
    for i in range(count):
        kind = 3 * i // count
        rows.append([round(draw.gauss(40 + 8 * kind, 1), 2) if i % 17 else "NA",
                     draw.choice(["north", "south", "east"]),
                     round(draw.gauss(4000 + 900 * kind, 100)), ["auk", "gull", "tern"][kind]])
    return rows


def plane(count=80, seed=1):
    """A table whose last column is a linear function of the others, near 1000."""
    draw = random.Random(seed)
    points = [(round(draw.uniform(-1, 1), 3), round(draw.uniform(0, 9), 3)) for _ in range(count)]
    return [["x", "y", "height"]] + [[x, y, round(1000 + 30 * x - 5 * y, 3)] for x, y in points]


def parse_csv(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def split(data):
    """The header and the body of a safetensors file."""
    size, = struct.unpack_from("<Q", data)
    return json.loads(data[8:8 + size]), data[8 + size:]


def join(header, body):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + body


def tensors_of(data):
    """The tensors of a safetensors file: name -> (shape, values)."""
    header, body = split(data)
    tensors = {}
    for name, entry in header.items():
        if name != "__metadata__":
            layout = f"<{math.prod(entry['shape'])}{dict(F32='f', F64='d')[entry['dtype']]}"
            values = struct.unpack_from(layout, body, entry["data_offsets"][0])
            tensors[name] = (entry["shape"], values)
    return tensors


def schema_of(data):
    return json.loads(split(data)[0]["__metadata__"]["arch.schema"])


def encode_value(column, value):
    """A column's inputs by the rules in doc/model-format.md. None is missing."""
    if "categories" in column:
        chosen = column["fill"] if value is None else None
        return [float(text == value or i == chosen) for i, text in enumerate(column["categories"])
                if i not in column.get("rare", [])]
    held = column["fill"] if value is None else value
    held = min(max(held, column.get("least", -math.inf)), column.get("most", math.inf))
    z = (held - column["mean"]) / column["scale"]
    inputs = [z / math.hypot(1, z / 3) if column.get("squashed") else z]
    edges = column.get("edges", [])
    inputs += [(min(max(held, low), high) - min(max(column["mean"], low), high)) / (high - low)
               for low, high in zip(edges, edges[1:])]
    for part in column.get("time", [])[1:]:
        days = (value or 0) / 86400
        angle = 2 * math.pi * (days if part == "hour" else days / 365.2425)
        cycle = ([float((math.floor(days) + 3) % 7 == day) for day in range(7)]
                 if part == "weekday" else [math.sin(angle), math.cos(angle)])
        inputs += [unit * (value is not None) for unit in cycle]
    return inputs + [float(value is None)] * column.get("marks_missing", 0)


def bare_model(widths, seed=1):
    """The bytes of a random model as PyTorch would save it, without metadata."""
    draw = random.Random(seed)
    header, body = {}, b""
    for layer, (inputs, units) in enumerate(zip(widths, widths[1:])):
        for name, shape in (("weight", [units, inputs]), ("bias", [units])):
            data = b"".join(struct.pack("<f", draw.uniform(-1, 1)) for _ in range(math.prod(shape)))
            header[f"{2 * layer}.{name}"] = dict(dtype="F32", shape=shape,
                                                 data_offsets=[len(body), len(body) + len(data)])
            body += data
    return join(header, body)


def activate(name, sums):
    if name == "softmax":
        powers = [math.exp(value - max(sums)) for value in sums]
        return [power / sum(powers) for power in powers]
    unit = dict(tanh=math.tanh, logistic=lambda x: 1 / (1 + math.exp(-x)),
                relu=lambda x: max(x, 0), linear=lambda x: x)[name]
    return [unit(value) for value in sums]


def forward(tensors, values, activation, output_activation):
    members = {name.split(".")[1] for name in tensors if name.startswith("members.")}
    if members:
        sums = [forward({name.split(".", 2)[2]: tensor for name, tensor in tensors.items()
                         if name.startswith(f"members.{member}.")}, values, activation, "linear")
                for member in members]
        return activate(output_activation, [sum(unit) / len(members) for unit in zip(*sums)])
    layers = len(tensors) // 2
    for layer in range(layers):
        (_, inputs), weights = tensors[f"{2 * layer}.weight"]
        sums = [bias + sum(w * x for w, x in zip(weights[unit * inputs:], values))
                for unit, bias in enumerate(tensors[f"{2 * layer}.bias"][1])]
        values = activate(activation if layer + 1 < layers else output_activation, sums)
    return values


CALLER = r"""
#define BIRD_DECLARATIONS_ONLY
#include "bird.c"
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int at = 1; at < argc; at += BIRD_COLUMNS) {
        double outputs[BIRD_OUTPUTS];
        int best = bird_predict((const char *const *)argv + at, outputs);
        printf("%s", best < 0 ? "error" : bird_output_names[best]);
        for (int i = 0; best >= 0 && i < BIRD_OUTPUTS; i++)
            printf("\t%.17g", outputs[i]);
        printf("\n");
    }
    return 0;
}
"""


class NnsimTest(ProgramTest):
    def train(self, rows, *flags, model="model", **options):
        """Trains on these rows, as data.csv, and returns the results."""
        return self.json("train", self.write("data.csv", rows), "-o", model, *flags, **options)

    def predict(self, data, *flags, model="model"):
        """The rows that predict prints, header first."""
        return parse_csv(self.call("predict", model, data, *flags).stdout)

    def exported(self, rows, *flags):
        """What the exported model says of these rows, built strictly and without libm."""
        self.call("export", "model", "--prefix", "bird", "-o", "bird.c", *flags)
        strictly = "-std=c99 -pedantic -Wall -Wextra -Wconversion -Wshadow -Werror"
        self.write("main.c", CALLER)
        subprocess.run(CC + shlex.split(f"{strictly} bird.c main.c -o bird"),
                       cwd=self.folder, check=True)
        printed = subprocess.check_output(["./bird", *(str(cell) for row in rows for cell in row)],
                                          cwd=self.folder, encoding="utf-8")
        return [line.split("\t") for line in printed.splitlines()]

    def assertClose(self, got, want, tolerance=1e-5):
        self.assertEqual(len(got), len(want))
        for a, b in zip(got, want):
            self.assertAlmostEqual(float(a), float(b), delta=tolerance * max(1, abs(float(b))))

    def assertFiles(self, *names):
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), sorted(names))

    def is_writing(self, process):
        """Whether the process has an unfinished file open in the folder, named or nameless."""
        for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                file = descriptor.readlink()
                if file.parent == self.folder.resolve() and file.name.startswith(("#", ".arch-")):
                    return True
        return False

    def await_line(self, process, start):
        for line in process.stderr:
            if line.startswith(start):
                return
        self.fail(f"no line starts with {start!r}")
