"""What doc/api.md promises will not change: the names in types, flags, and the keys of JSON.

A line of a list in tests/frozen is a subject and facts about it. Facts may be added, by running
this test with FREEZE=1 in the environment, but none may cease to hold.
"""

import os
import re

from help_support import commands, flags_of
from nnsim_support import NnsimTest, birds, plane
from support import CC, ROOT, output_of


def members(body):
    for declaration in body.split(";")[:-1]:
        pointer = re.search(r"\(\*(\w+)\)", declaration)
        names = [pointer[1]] if pointer else re.findall(r"(\w+)(?:\[.*?\])?\s*(?:,|$)", declaration)
        yield from names


def names_in_types():
    """Yields each constant with its enum, and each member with its struct."""
    text = output_of(*CC, "-I.", "-E", "-P", "nn/nn.h", cwd=ROOT)
    for body, name in re.findall(r"\benum\s*{([^}]*)}\s*(\w*)", text):
        for constant in re.findall(r"(?:^|,)\s*((?:ARCH|SPREAD|NN)_\w+)", body):
            yield name or "constants", constant
    for body, name in re.findall(r"typedef struct[\w\s]*{([^}]*)}\s*((?:arch|spread|nn)_\w+)",
                                 text):
        if name != "arch_request":  # whose members are the runtime's
            yield from ((name, member) for member in members(body))


def keys_of(value, path=""):
    """Yields the path of each key, such as classes[].label."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield path + key
            if key != "kept":  # whose keys are the user's columns
                yield from keys_of(member, f"{path}{key}{'[]' * isinstance(member, list)}.")
    elif isinstance(value, list):
        for element in value:
            yield from keys_of(element, path)


class Frozen(NnsimTest):
    def check(self, name, facts):
        path = ROOT / "tests/frozen" / name
        lines = (line.split(": ") for line in path.read_text().splitlines())
        frozen = {(subject, fact) for subject, listed in lines for fact in listed.split()}
        self.assertEqual(sorted(frozen - set(facts)), [], "programs depend on these")
        if os.environ.get("FREEZE"):
            subjects = {}
            for subject, fact in dict.fromkeys(facts):
                subjects.setdefault(subject, []).append(fact)
            path.write_text("".join(f"{subject}: {' '.join(listed)}\n"
                                    for subject, listed in sorted(subjects.items())))
        else:
            self.assertEqual(sorted(set(facts) - frozen), [],
                             '"FREEZE=1 make test-cli-frozen" makes a promise of these')

    def test_members_and_constants(self):
        self.check("types.txt", list(names_in_types()))

    def test_flags_and_their_choices(self):
        facts = []
        for command in filter(re.compile("nnsim|archbench").match, commands()):
            for flag, form in flags_of(command).items():
                words = [word for word in form.split("|") if word.islower()]
                facts += [(command, flag + "=" * bool(form))]
                facts += [(command, f"{flag}={word}") for word in words]
        self.check("flags.txt", facts)

    def test_keys_of_json(self):
        self.write("classes", birds())
        self.write("numbers", plane())
        self.write("labels", [[i, i % 2, i // 2 % 2] for i in range(8)])
        self.write("bits", "01101001\n")
        runs = {
            "train": ["classes --epochs 1 --test classes -o c", "numbers --epochs 1 --test numbers "
                      "-o n", "classes --epochs 1 --scheme ppsd --grid 1x2 --model ipsc2",
                      "numbers --epochs 1 --loss quantile -o q",
                      "labels --epochs 1 --target 2- -o l"],
            "predict": ["c classes --probabilities --keep 1", "n numbers"],
            "eval": ["c classes --importance", "n numbers", "q numbers", "l labels"],
            "info": ["c", "n", "q"],
            "export": ["c -o c.c"],
            "bench": ["--layers 2,2 --patterns 8 --repetitions 1", "--layers 2,2 --model cm5"],
            "tables": ["--model-only --table 1,3 --widths 256", "--fit",
                       "--table 2 --widths 8 --patterns 8 --repetitions 1 --grid 1x2"],
            "memory store": ["bits -o m", "bits --radius 4 -o m"],
            "memory recall": ["m bits"],
            "memory capacity": ["--bits 32 --noisy-cues", "--bits 32 --kind sdm"],
            "memory times": ["--bits 64 --nodes 2"],
        }
        self.assertEqual([f"nnsim {name}" for name in runs], commands()[:len(runs)])
        self.check("keys.txt", [(f"nnsim {command}", key) for command in runs
                                for line in runs[command]
                                for key in keys_of(self.json(*command.split(), *line.split()))])
