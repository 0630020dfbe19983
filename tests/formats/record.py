"""Writes a small file of every saved format, and what this build makes of each.

    python3 tests/formats/record.py build tests/formats/2.1

Run it for a release that raises a format's version, and never change a folder afterwards:
tests/cli/test_formats.py holds later releases to them all.
"""

import json
import math
import subprocess
import sys
from pathlib import Path

STOP, END = 4, 9  # a checkpoint's epochs, and those of the unbroken run
NET = "--hidden 3 --seed 7 --precision double --grid 1x2"
MODELS = {
    "classes": "pets.csv --ignore id --missing unknown --hidden 4,3 --activation relu --grid 1x2 "
               "--optimizer vogl",
    "ensemble": "pets.csv --ignore id --missing unknown --hidden 4,3 --folds 2",
    "numbers": f"pets.csv --ignore id --missing unknown --target mass,age {NET} --layout spread",
}
CHECKPOINTS = {
    "vogl": "--optimizer vogl --layout spread",
    "sgd": "--optimizer sgd --batch 5 --class-weights 1,2,3",
    "adam": "--optimizer adam --batch 4 --dropout 0.25 --validation 0.25 --patience 99",
    "rprop": "--optimizer rprop --weight-decay 0.01",
    "cg": "--optimizer cg",
    "ensemble": "--folds 3 --batch 5 --schedule constant --patience 99",
    "ppbp": "--scheme ppbp --pipelining 2 --momentum 0.5",
    "pasd": "--scheme pasd --combine mean --shuffle",
}
MEMORIES = {
    "hopfield": "--diagonal",
    "sdm": "--locations 24 --radius 14 --seed 5",
}


def pets():
    yield "id,mass,coat,age,kind"
    for i in range(18):
        mass = "unknown" if i == 4 else round(4 + 3 * (i % 3) + math.sin(i), 2)
        coat = "" if i == 7 else ["short", "long", "négligé"][i * i % 5 % 3]
        yield f"{100 + i},{mass},{coat},{1 + 7 * i % 11},{['cat', 'dog', 'goat'][i % 3]}"


def record(build, folder):
    def run(program, line):
        return subprocess.run([build / program, *line.split()], cwd=folder, check=True,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True).stdout

    def nnsim(line):
        return json.loads(run("bin/nnsim", line + " --json"))

    folder.mkdir()
    (folder / "pets.csv").write_text("\n".join(pets()) + "\n", "utf-8")
    (folder / "bits.txt").write_text(f"{0x9E3779B9:032b}\n{0x7F4A7C15:032b}\n")
    results = {}
    for name, flags in MODELS.items():
        nnsim(f"train {flags} --epochs 30 -o {name}.model")
        results[f"{name}.model"] = dict(info=nnsim(f"info {name}.model"),
                                        eval=nnsim(f"eval {name}.model pets.csv"))
    for name, flags in CHECKPOINTS.items():
        train = f"train pets.csv --ignore id --missing unknown {NET} {flags}"
        nnsim(f"{train} --epochs {STOP} --checkpoint {name}.checkpoint")
        unbroken = nnsim(f"{train} --epochs {END}")
        results[f"{name}.checkpoint"] = {key: unbroken[key] for key in ["history", "train_loss"]}
    for name, flags in MEMORIES.items():
        results[f"{name}.memory"] = nnsim(f"memory store bits.txt {flags} -o {name}.memory")
    subprocess.run([build / "examples/tokamak", "--iterations", "2", "--grid", "1x2", "--plot",
                    "/dev/null", "-o", "burn.rbf"], cwd=folder, capture_output=True)
    results["burn.rbf"] = run("examples/tokamak", "--check --init burn.rbf")
    (folder / "ipsc2.machine").write_text(run("bin/archbench", "model ipsc2"))
    lines = (f"{json.dumps(name)}: {json.dumps(result)}" for name, result in results.items())
    (folder / "results.json").write_text("{" + ",\n".join(lines) + "}\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
