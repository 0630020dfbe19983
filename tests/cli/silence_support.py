"""What the tests of lost ranks share, on one host and on several."""

import re
import time
from pathlib import Path

from support import BUILD

SILENCE = BUILD / "tests/programs/mpi_silence"
LIMIT = 2  # seconds; that program's computations take longer
IMPATIENT = {"ARCH_RANK_TIMEOUT": str(LIMIT)}
HANG = 120  # seconds, after which something that should have happened never will


def await_true(condition, what):
    deadline = time.monotonic() + HANG
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"waited in vain until {what}")
        time.sleep(0.05)


def state_of(pid):
    """The letter that ps shows. A process that is gone counts as a zombie."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def await_end(*pids):
    await_true(lambda: all(state_of(pid) == "Z" for pid in pids), f"processes {pids} had ended")


def talkers(job, ranks):
    """The process of each rank, once the step "talk" has begun."""
    return [int(job.stdout.readline().split()[0]) for _ in range(ranks)]


def reports(stderr):
    return re.findall(r"^ARCH: .*", stderr, re.MULTILINE)
