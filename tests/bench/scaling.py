"""Usage: scaling.py NNSIM [CASE...]

Trains one epoch of a tiny net on a generated file, saves it and scores it, at two sizes that are
ten times apart. Prints the processor time and the peak memory.
"""

import gzip
import os
import random
import struct
import subprocess
import sys
import tempfile
from pathlib import Path


def table(rows, columns):
    draw = random.Random(1)
    lines = [",".join(f"{draw.random():.4f}" for _ in range(columns)) + f",{i % 2}\n"
             for i in range(4)]
    names = ",".join(f"c{j}" for j in range(columns)) + ",y\n"
    return (names + "".join(lines) * (rows // 4)).encode()


def words(categories):
    return ("word,y\n" + "".join(f"w{i % categories},{i % 2}\n" for i in range(20000))).encode()


def labels(classes):
    return ("x,y\n" + "".join(f"{i}.5,w{i % classes}\n" for i in range(20000))).encode()


def arff(rows, columns):
    names = "".join(f"@attribute c{j} numeric\n" for j in range(columns))
    header = f"@relation r\n{names}@attribute y {{0,1}}\n@data\n"
    return header.encode() + table(rows, columns).split(b"\n", 1)[1]


def proben1(rows):
    header = ("bool_in=0\nreal_in=4\nbool_out=2\nreal_out=0\n"
              f"training_examples={rows}\nvalidation_examples=0\ntest_examples=0\n")
    return header.encode() + b"1 2 3 4 0 1\n4 3 2 1 1 0\n" * (rows // 2)


def by_columns(rows, columns):
    text = f"{{'descr': '<f4', 'fortran_order': True, 'shape': ({rows}, {columns})}}\n".encode()
    column = struct.pack(f"<{rows}f", *(i % 2 for i in range(rows)))
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text + column * columns


CASES = {
    "rows": (300000, lambda n: table(n, 10)),
    "gzip-rows": (300000, lambda n: gzip.compress(table(n, 10), 1)),
    "libsvm-rows": (300000, lambda n: b"0 1:0.5 7:2 9:1\n1 2:0.5 4:3 10:1\n" * (n // 2)),
    "fann-rows": (300000, lambda n: b"%d 4 1\n" % n + b"1 2 3 4\n0\n4 3 2 1\n1\n" * (n // 2)),
    "multilabel-rows": (300000, lambda n: b"0,2 1:0.5 7:2 9:1\n1 2:0.5 4:3 10:1\n" * (n // 2)),
    "proben1-rows": (300000, proben1),
    "arff-rows": (300000, lambda n: arff(n, 10)),
    "arff-columns": (20000, lambda n: arff(20, n)),
    "columns": (20000, lambda n: table(20, n)),
    "npy-columns": (10000, lambda n: by_columns(400, n)),
    "categories": (1000, words),
    "classes": (1000, labels),
}


def write(path, make, size):
    """In another process, since a child's peak memory starts at its parent's."""
    if os.fork() == 0:
        path.write_bytes(make(size))
        os._exit(0)
    os.wait()


def cost(nnsim, folder, make, size):
    """Seconds and MB."""
    data, model = folder / "data", folder / "model"
    write(data, make, size)
    train = ["train", data, "-o", model, "--hidden", "2", "--epochs", "1", "--optimizer", "sgd",
             "--batch", "all"]
    seconds = peak = 0
    for command in train, ["eval", model, data]:
        with subprocess.Popen([nnsim, *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                              env={**os.environ, "ARCH_WORKERS": "1"}) as process:
            said = process.stderr.read().decode()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(said)
        seconds += usage.ru_utime + usage.ru_stime
        peak = max(peak, usage.ru_maxrss / 1000)
    return seconds, peak


def main(nnsim, *names):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in names or CASES:
            size, make = CASES[name]
            small, large = (cost(nnsim, folder, make, n) for n in (size, 10 * size))
            print(f"{name:15} {size:7} to {10 * size:8}: "
                  f"{small[0]:5.2f} to {large[0]:5.2f} s ({large[0] / small[0]:4.1f} times), "
                  f"{small[1]:4.0f} to {large[1]:4.0f} MB ({large[1] / small[1]:4.1f} times)",
                  flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
