"""Times each job of tests/programs/growth.c at two sizes, the second ten times the first."""

import argparse
import statistics
import subprocess


def output_of(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE,
                          text=True).stdout


def medians(program, job, sizes, rounds):
    """The seconds and the KiB at each size, each run in a process of its own."""
    runs = [[output_of(program, job, size).split() for size in sizes] for _ in range(rounds)]
    return [[statistics.median(map(float, figures)) for figures in zip(*of_size)]
            for of_size in zip(*runs)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    print("Growth of the runtime: a whole run at one size, and at ten times that size")
    print(f"{'':56}{'ms':>8}{'then':>8}{'ratio':>7}{'MB':>6}{'then':>6}")
    for line in output_of(args.program).splitlines():
        job, size, title = line.split(maxsplit=2)
        (short, little), (long, much) = medians(args.program, job, [size, 10 * int(size)],
                                                args.rounds)
        print(f"{size:>5} {title:50}{1e3 * short:8.1f}{1e3 * long:8.1f}{long / short:7.1f}"
              f"{little / 1e3:6.0f}{much / 1e3:6.0f}", flush=True)


if __name__ == "__main__":
    main()
