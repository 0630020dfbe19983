"""A sweep over the commands of all programs, and over every flag that their help lists."""

import re
import shlex

from help_support import commands, flags_of, help_of
from nnsim_support import NnsimTest, birds
from support import ROOT

OPERANDS = {"nettalk": ["data"], "vowels": ["data"], "archbench": ["echo"]}
TEXTS = re.compile(r"FILE.*|DATA|MODEL|MEMORY|MACHINE|COLUMNS?|LIST|MARK|NAME|C")
WRONG = ["banana", "-1", "nan", "1e999", "3q", ",,", "9" * 400]
WRONG_COUNTS = ["1.5", str(2 ** 64), " 1"]


class Flags(NnsimTest):
    def invoke(self, command, *args, **options):
        self.program, *words = command.split()
        return self.call(*words, *args, **options)

    def refuses(self, command, *args, naming):
        with self.subTest(f"{command} {shlex.join(args)}"):
            result = self.invoke(command, *OPERANDS.get(command, []), *args, status=2)
            self.assertEqual(result.stdout, "")
            message = re.search(rf"^({self.program}|usage): .*", result.stderr, re.M)[0]
            for word in naming:
                self.assertIn(word, message)

    def test_the_sweep_finds_the_commands_and_flags(self):
        self.assertLessEqual({"nnsim train", "nnsim memory times", "philosophers", "tokamak"},
                             set(commands()))
        for command in commands():
            self.assertEqual(list(flags_of(command)),
                             re.findall(r"^  (?:-\w, )?(--[\w-]+)", help_of(command), re.M))
        self.assertEqual(flags_of("nnsim train")["--batch"], "N|all")

    def test_every_command_has_help_with_an_example_and_a_version(self):
        for command in ["nnsim", *commands()]:
            with self.subTest(command):
                text = self.invoke(command, "-h").stdout
                self.assertEqual(text, help_of(command))
                self.assertTrue(text.startswith(f"Usage: {command} "))
                examples = text.split("\nExamples:\n")[1]
                self.assertIn(f"{command} ", examples)
                if command != "nnsim":
                    self.assertLessEqual(set(re.findall(r"--[\w-]+", examples)),
                                         set(flags_of(command)))
                self.assertRegex(self.invoke(command, "--version").stdout,
                                 rf"^{self.program} \(ARCH\) \d+\.\d+\.\d+\n$")

    def test_the_manual_lists_every_flag_of_the_programs(self):
        manual = "".join(page.read_text("utf-8") for page in (ROOT / "doc").rglob("*.md"))
        for command in commands():
            for flag in flags_of(command) if command.startswith(("nnsim", "archbench")) else []:
                self.assertTrue(re.search(flag + r"(?![\w-])", manual), f"{command} {flag}")

    def test_unknown_flags_and_spare_arguments_are_named(self):
        for command in commands():
            for flag in ["--frobnicate", "-Z", "--hel"]:
                self.refuses(command, flag, naming=[flag])
            if "..." not in help_of(command).splitlines()[0]:
                self.refuses(command, "spare", "spare", "spare", naming=["spare"])

    def test_a_missing_or_needless_value_is_named(self):
        for command in commands():
            for flag, form in flags_of(command).items():
                self.refuses(command, flag if form else f"{flag}=1", naming=[flag])

    def test_wrong_values_are_named_with_their_flag(self):
        # The commands of a program share their parser, so one of each flag and form will do.
        kinds = {(command.split()[0], flag, form): command
                 for command in commands() for flag, form in flags_of(command).items() if form}
        for (_, flag, form), command in kinds.items():
            if form != "MARK":
                self.refuses(command, flag, "", naming=[flag])
            if not TEXTS.fullmatch(form):
                for value in WRONG + (WRONG_COUNTS if form.startswith("N") else []):
                    self.refuses(command, flag, value, naming=[flag, value[:20]])

    def test_values_that_only_the_work_can_judge_are_named(self):
        self.train(birds(), "--epochs", 1, "--activation", "tanh")
        self.write("bits", "0110\n1010\n")
        cases = {
            "nnsim train data.csv": [
                "--target owl", "--ignore 9", "--categorical 2-9", "--class-weights owl",
                "--separator ab", "--model vax", "--grid 200x200", "--workers 99999",
                "--plot a.png", "--combine sum", "--pipelining 2", "--folds 101",
                "--members 1", "--group owl", "--split-by 1-2", "--row-weights owl", "--keep owl"],
            "nnsim train data.csv --optimizer vogl": ["--patience 3", "--lasso 0.1"],
            "nnsim train": ["--generate 9,2", "--generate 9,2,99999"],
            "nnsim train data.csv --init model": ["--task regress", "--scale none", "--target 1"],
            "nnsim predict model data.csv": ["--keep owl", "--activation relu"],
            "nnsim export model": ["--prefix 9lives"],
            "nnsim bench --layers 2,2": ["--model vax", "--grid 200x200", "--repetitions 9999999"],
            "nnsim tables": ["--table 5", "--model vax", "--plot a.pdf", "--layers 7"],
            "nnsim memory store bits -o m": ["--radius 5", "--locations 9999999999"],
            "nnsim memory capacity": ["--bits 9999999999", "--radius 300", "--plot a.png",
                                      "--seeds 9999999", "--load 9999999999"],
            "nnsim memory times": ["--nodes 99999", "--plot a.png"],
            "archbench": ["--model vax", "--dimension 11", "--dimension 5-2", "--repetitions 0"],
            "tokamak": ["--grid 200x200", "--iterations 0"],
        }
        for command, wrongs in cases.items():
            for wrong in wrongs:
                flag, value = wrong.split()
                self.refuses(command, flag, value, naming=[value if value == "relu" else flag[2:]])

    def test_wrong_commands_are_named(self):
        for line, name in {"frob": "frob", "frob --help": "frob", "help frob": "frob",
                           "memory stoer": "'memory stoer'"}.items():
            self.refuses("nnsim", *line.split(), naming=[name])
        for example in ["matmul", "conjugate_gradient", "fit_and_predict", "solve", "regression",
                        "components"]:
            self.refuses(example, "--frobnicate", naming=["--frobnicate"])
