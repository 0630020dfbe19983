"""Trains the tokamak's controller with ARCH and with native drivers in turn, and compares them."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

LAUNCH = Path(__file__).resolve().parents[1] / "support" / "launch"


def drivers(folder, count, args):
    """The name, command and environment of each driver that was built, on so many processors."""
    arch, openmp = folder / "control_arch", folder / "control_openmp"
    launch = [LAUNCH, str(count), "shm"]
    threads = dict(OMP_NUM_THREADS=count, OMP_PROC_BIND="spread", OMP_WAIT_POLICY="active")
    yield "ARCH, threads", [arch], dict(ARCH_GRID=f"1x{count}", ARCH_WORKERS=count)
    if args.mpirun:
        yield "ARCH, MPI", [*launch, arch], dict(ARCH_GRID=f"1x{count}", MPIRUN=args.mpirun)
    if args.openmp:
        yield "OpenMP", [openmp], threads
        yield "OpenMP, dynamic", [openmp, "dynamic"], threads
    if args.mpirun:
        yield "MPI", [*launch, folder / "control_mpi"], dict(MPIRUN=args.mpirun)
    if args.oshrun:
        # Debian's OpenSHMEM crashes at exit with its memory patcher.
        yield ("OpenSHMEM", [*launch, "--mca", "memory", "^patcher", folder / "control_shmem"],
               dict(MPIRUN=args.oshrun, UCX_TLS="self,sm", UCX_NET_DEVICES="lo"))


def run(name, command, settings):
    """The seconds that a driver's training took, and the digest of its weights."""
    result = subprocess.run(command, env={**os.environ, **{k: str(v) for k, v in settings.items()}},
                            capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=300)
    if result.returncode:
        sys.exit(f"{name} failed with status {result.returncode}:\n{result.stderr}")
    seconds, digest = result.stdout.split()[-2:]
    return float(seconds), digest


def measure(count, args, digests):
    """Each driver's times. The order rotates, so that none always follows the same other."""
    order = list(drivers(args.folder, count, args))
    times = {name: [] for name, _, _ in order}
    for _ in range(args.turns):
        for name, command, settings in order:
            seconds, digest = run(name, command, settings)
            times[name].append(seconds)
            digests.add(digest)
        order.append(order.pop(0))
    return times


def report(count, times, alone):
    natives = [name for name in times if not name.startswith("ARCH")]
    fastest = min(natives or times, key=lambda name: median(times[name]))
    print(f"\n{count} processor{'s' * (count > 1)}; the ratio is to {fastest}, turn by turn")
    print(f"{'driver':16} {'seconds':>8} {'least':>6} {'ratio':>6} {'speed-up':>9} efficiency")
    for name, seconds in times.items():
        ratio = median(a / b for a, b in zip(seconds, times[fastest]))
        line = f"{name:16} {median(seconds):8.3f} {min(seconds):6.3f} {ratio:6.3f}"
        if alone:
            speed_up = median(alone[name]) / median(seconds)
            line += f" {speed_up:9.2f} {speed_up / count:10.2f}"
        print(line, flush=True)


def main():
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the drivers are")
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--processors", type=int, nargs="+",
                        default=sorted({min(n, cores) for n in (1, 2, 4, 8, 16, 30)}))
    parser.add_argument("--openmp", action="store_true", help="that driver was built")
    parser.add_argument("--mpirun", help="the launcher, if the MPI driver was built")
    parser.add_argument("--oshrun", help="the launcher, if the OpenSHMEM driver was built")
    args = parser.parse_args()

    print(f"30 iterations of training the tokamak's controller; medians of {args.turns} turns")
    alone, digests = None, set()
    for count in sorted(args.processors):
        times = measure(count, args, digests)
        alone = times if count == 1 else alone
        report(count, times, alone)
    if len(digests) > 1:
        sys.exit("The drivers ended with different weights.")
    print("\nEvery run ended with the same weights, bit for bit.")


if __name__ == "__main__":
    main()
