"""The commands of every program that takes flags, and their flags, as --help gives them."""

import functools
import re

from support import ROOT, output_of, program


@functools.cache
def help_of(command):
    name, *words = command.split()
    return output_of(program(name), *words, "--help")


def commands():
    """Each as the words that start it, such as "nnsim memory store"."""
    listed = re.findall(r"^  (\w+(?: \w+)?)  +[A-Z]", help_of("nnsim"), re.M)
    examples = {path.relative_to(ROOT / "examples").with_suffix("").parts[0]
                for path in (ROOT / "examples").rglob("*.c") if '"--' in path.read_text("utf-8")}
    return [f"nnsim {words}" for words in listed] + ["archbench"] + sorted(examples)


def flags_of(command):
    """Each flag, with the form of its value, such as "N|all"; that of a switch is empty."""
    return dict(re.findall(r"^  (?:-\w, )?(--[\w-]+)(?: (\S+))?(?:  |$)", help_of(command), re.M))
