"""Usage: models.py BUILD

Calibrates this machine alone and on two ranks, and sets what each file predicts beside the median
of some measurements. None of the cases is a probe of the calibration. Needs an idle machine.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

LAUNCH = str(Path(__file__).resolve().parents[1] / "support/launch")
REPETITIONS = 7


class Setting(NamedTuple):
    name: str
    launcher: list[str]
    env: dict[str, str]
    machine: str


SETTINGS = [Setting("one core", [], {"ARCH_WORKERS": "1"}, "alone"),
            Setting("two cores", [], {"ARCH_WORKERS": "2"}, "alone"),
            Setting("two ranks", [LAUNCH, "2", "shm"], {}, "shm"),
            Setting("TCP", [LAUNCH, "2", "tcp"], {}, "tcp")]

Case = tuple[str, str]  # a command, and a grid
STEP = "bin/nnsim bench --json --seconds 0.08 --layers"
CASES = [("examples/matmul 1300", "4x8"), ("examples/matmul 2100", "auto"),
         ("bench/models_lu 1800", "4x8"), ("bench/models_lu 2600", "auto"),
         ("examples/heat 96 150", "4x8"), ("examples/heat 700 80", "auto"),
         (f"{STEP} 234,1024,61 --patterns 4096 --layout spread", "4x8"),
         (f"{STEP} 384,384,384 --patterns 2048 --layout spread", "auto"),
         (f"{STEP} 234,1024,61 --patterns 4096 --layout replicated", "4x8"),
         (f"{STEP} 384,384,384 --patterns 2048 --layout replicated", "auto")]


def run(build: Path, line: str, launcher: list[str], env: dict[str, str]) -> str:
    program, *arguments = line.split()
    return subprocess.run([*launcher, str(build / program), *arguments], env={**os.environ, **env},
                          capture_output=True, text=True, check=True).stdout


def seconds_in(said: str) -> float:
    """What a program gives for its timed part, whether it measured or modelled that."""
    if said.startswith("{"):
        result = json.loads(said)
        return float(result.get("step_seconds") or result["model_step_seconds"])
    if product := re.search(r"^(\d+) x .* ([\d.]+) GFLOP/s", said):
        return 2e-9 * int(product[1]) ** 3 / float(product[2])
    return float(re.findall(r"took ([\d.]+) s", said)[0])


def measure(build: Path, cases: list[Case], folder: Path) -> dict[str, list[float]]:
    """The repetitions take turns, around the calibrations, so that all see the same spells."""
    samples: dict[str, list[float]] = {}
    for repetition in range(REPETITIONS):
        for setting in SETTINGS:
            if repetition == REPETITIONS // 2 and not (folder / setting.machine).exists():
                run(build, f"bin/archbench calibrate -o {folder / setting.machine}",
                    setting.launcher, {})
            for line, grid in cases:
                env = {**setting.env, "ARCH_GRID": grid_of(setting, grid)}
                samples.setdefault(f"{setting.name} {line} {grid}", []).append(
                    seconds_in(run(build, line, setting.launcher, env)))
    return samples


def predict(build: Path, setting: Setting, line: str, grid: str, folder: Path) -> float:
    env = {**setting.env, "ARCH_GRID": grid_of(setting, grid),
           "ARCH_MODEL": str(folder / setting.machine)}
    return seconds_in(run(build, line, [], env))


def grid_of(setting: Setting, grid: str) -> str:
    """Without a model, an automatic grid has a node for each core, however few the workers."""
    workers = setting.env.get("ARCH_WORKERS")
    return f"1x{workers}" if grid == "auto" and workers else grid


def report(build: Path, cases: list[Case], samples: dict[str, list[float]], folder: Path) -> None:
    print("Each cell: the median in ms, the range as a share of it, and the model's error")
    print(f"{'':50}" + "".join(f"{setting.name:>20}" for setting in SETTINGS))
    for line, grid in cases:
        name = re.sub(r"^\w+/|--\w+ ", "", line.replace(STEP, "step"))
        print(f"{name + ', ' + grid:50}", end="")
        for setting in SETTINGS:
            times = samples[f"{setting.name} {line} {grid}"]
            median = statistics.median(times)
            error = predict(build, setting, line, grid, folder) / median - 1
            print(f"{1e3 * median:9.1f} {(max(times) - min(times)) / median:4.0%} {error:+5.0%}",
                  end="")
        print(flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        built, machines = Path(sys.argv[1]), Path(scratch)
        report(built, CASES, measure(built, CASES, machines), machines)
