"""Files that earlier releases wrote, in tests/formats, and files from later ones."""

import json
import re
import sys

from nnsim_support import NnsimTest, encode_value, forward, join, parse_csv, split, tensors_of
from support import BUILD, ROOT, output_of

FORMATS = ROOT / "tests/formats"


def kept(ending):
    """Each file of this kind, with what its own release made of it."""
    paths = sorted(FORMATS.glob(f"*/*.{ending}"))
    assert paths, f"no file ends in {ending}"
    if ending == "machine":  # which is its own result
        return [(path, None) for path in paths]
    return [(path, json.loads((path.parent / "results.json").read_text()).get(path.name))
            for path in paths]


def encode(columns, row):
    for column in columns:
        cell = row[column["column"] - 1]
        value = None if cell in ("", "unknown") else cell if "categories" in column else float(cell)
        yield from encode_value(column, value)


def outline(path):
    """What a reader depends on, short of the values: versions, keys and tensors."""
    if path.suffix == ".machine":
        return re.findall(r"^version = \d+|^\w+", path.read_text(), re.M)
    header, _ = split(path.read_bytes())
    metadata = header.pop("__metadata__")
    return ({name: (entry["dtype"], entry["shape"]) for name, entry in header.items()},
            {key: text if key.endswith("version") else text[:1] == "{" and sorted(json.loads(text))
             for key, text in metadata.items()})


class Formats(NnsimTest):
    def assertHolds(self, got, want, tolerance):
        """Later releases may add keys, and other processors round otherwise."""
        if isinstance(want, dict):
            for key in want:
                self.assertHolds(got[key], want[key], tolerance)
        elif isinstance(want, list):
            self.assertEqual(len(got), len(want))
            for pair in zip(got, want):
                self.assertHolds(*pair, tolerance)
        elif isinstance(want, float):
            self.assertClose([got], [want], tolerance)
        else:
            self.assertEqual(got, want)

    def test_models_are_described_and_scored_as_they_were(self):
        for path, want in kept("model"):
            with self.subTest(path):
                self.assertHolds(self.json("info", path), want["info"], 0)
                self.assertHolds(self.json("eval", path, path.parent / "pets.csv"), want["eval"],
                                 1e-4)

    def test_models_predict_what_their_documented_contents_say(self):
        for path, _ in kept("model"):
            metadata = split(path.read_bytes())[0]["__metadata__"]
            schema = json.loads(metadata["arch.schema"])
            classes = schema["task"] == "classify"
            data = path.parent / "pets.csv"
            rows = parse_csv(data.read_text("utf-8"))[1:]
            answers = self.predict(data, *["--probabilities"] * classes, model=path)[1:]
            self.assertEqual(len(answers), len(rows))
            for row, answer in zip(rows, answers):
                want = forward(tensors_of(path.read_bytes()), list(encode(schema["inputs"], row)),
                               metadata["arch.activation"], metadata["arch.output_activation"])
                if not classes:
                    want = [min(max(y * t["scale"] + t["mean"], t.get("least", -1e99)),
                                t.get("most", 1e99)) for y, t in zip(want, schema["targets"])]
                self.assertClose(answer[classes:], want, 1e-4)

    def test_checkpoints_go_on_as_their_unbroken_runs_did(self):
        for path, want in kept("checkpoint"):
            with self.subTest(path):
                got = self.json("train", path.parent / "pets.csv", "--resume", path, "--epochs",
                                len(want["history"]))
                self.assertHolds(got, want, 1e-8)

    def test_memories_recall_their_patterns_and_take_more(self):
        for path, want in kept("memory"):
            with self.subTest(path):
                patterns = (path.parent / "bits.txt").read_text().split()
                cues = self.write("cues", "".join("10"[int(p[0])] + p[1:] + "\n" for p in patterns))
                self.assertEqual(self.call("memory", "recall", path, cues).stdout.split(), patterns)
                got = self.json("memory", "store", path.parent / "bits.txt", "--init", path,
                                "-o", "more")
                self.assertHolds(got, {**want, "stored": 2 * want["stored"]}, 1e-9)

    def test_radial_basis_nets_control_as_they_did(self):
        self.program = "tokamak"
        for path, want in kept("rbf"):
            got = self.call("--check", "--init", path).stdout
            self.assertClose(*(re.findall(r"[\d.]+", text) for text in (got, want)))
            self.assertNotEqual(got, self.call("--check").stdout)

    def test_machines_keep_their_constants(self):
        self.program = "archbench"
        for path, _ in kept("machine"):
            got, want = (dict(re.findall(r"^(?!version)(\w+) *= (\S+)", text, re.M))
                         for text in (self.call("model", path).stdout, path.read_text()))
            self.assertGreater(len(want), 10)
            self.assertHolds(got, want, 0)

    def test_what_is_written_today_has_the_form_of_a_kept_file(self):
        output_of(sys.executable, FORMATS / "record.py", BUILD, self.folder / "today")
        for path in (self.folder / "today").iterdir():
            if path.suffix not in (".csv", ".txt", ".json"):
                self.assertIn(outline(path), list(map(outline, FORMATS.glob(f"*/{path.name}"))),
                              f"the format of {path.name} has changed; see doc/model-format.md")

    def newer(self, ending, key):
        """Writes a kept file as version 99, with a tensor of a kind that nobody knows yet."""
        path, _ = kept(ending)[-1]
        header, body = split(path.read_bytes())
        self.assertIn(key, header["__metadata__"])
        header["__metadata__"][key] = "99"
        header["novel"] = dict(dtype="F4", shape=[0, 0, 0], data_offsets=[len(body)] * 2)
        return self.write(f"later.{ending}", join(header, body))

    def refuses(self, name, *lines):
        for line in lines:
            with self.subTest(line):
                self.program, *args = line.format(name).split()
                self.fails(*args, saying=[name, "version 99", "newer"])

    def test_a_newer_file_is_refused_by_name(self):
        for name in ["pets.csv", "bits.txt"]:
            self.write(name, (FORMATS / "1.0" / name).read_bytes())
        self.refuses(self.newer("model", "arch.version"), "nnsim info {}", "nnsim export {}",
                     "nnsim predict {} pets.csv", "nnsim eval {} pets.csv",
                     "nnsim train pets.csv --init {}")
        self.refuses(self.newer("checkpoint", "arch.version"), "nnsim train pets.csv --resume {}")
        self.refuses(self.newer("memory", "arch.memory.version"), "nnsim memory recall {} bits.txt",
                     "nnsim memory store bits.txt --init {} -o more")
        self.refuses(self.newer("rbf", "arch.rbf.version"), "tokamak --check --init {}")
        self.refuses(self.write("later.machine", "version = 99\nwarp = 9\n"), "archbench model {}",
                     "nnsim bench --layers 2,2 --model {}", "nnsim tables --model {}")

        header, body = split(kept("model")[-1][0].read_bytes())
        header["__metadata__"]["arch.schema"] = '{"version": 99}'
        self.refuses(self.write("later.schema", join(header, body)), "nnsim predict {} pets.csv")
