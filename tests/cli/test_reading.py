"""Files as other programs encode and pack them."""

import bz2
import gzip
import io
import lzma
import subprocess
import zipfile

from nnsim_support import NnsimTest, birds
from support import npy_bytes

TABLE = "".join(",".join(map(str, row)) + "\n" for row in birds()).encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def from_a_mac(content):
    return zipped({"été/": "", "été/.DS_Store": "\0\1", "__MACOSX/été/._鳥.csv": "\0\5",
                   "été/鳥.csv": content, "été/Thumbs.db": "\0"})


PACKERS = [gzip.compress, bz2.compress, lzma.compress, from_a_mac,
           lambda content: zipped({"a": content}, zipfile.ZIP_STORED),
           lambda content: zipped({"a": content}, zipfile.ZIP_BZIP2)]


class Packed(NnsimTest):
    def test_a_packed_file_gives_the_model_of_the_plain_one(self):
        for content in TABLE, npy_bytes([[i % 7, i % 3] for i in range(30)]):
            self.call("train", self.write("data", content), "--epochs", 2, "-o", "plain")
            for pack in PACKERS:
                self.call("train", self.write("data", pack(content)), "--epochs", 2, "-o", "model")
                self.assertEqual(self.read("model"), self.read("plain"))

    def test_it_may_come_through_a_pipe_and_needs_no_other_program(self):
        self.train(birds(), "--epochs", 2)
        want = self.call("predict", "model", "data.csv").stdout
        for pack in PACKERS:
            with subprocess.Popen(["cat", self.write("data", pack(TABLE))], cwd=self.folder,
                                  stdout=subprocess.PIPE) as cat:
                got = self.call("predict", "model", "-", stdin=cat.stdout, env={"PATH": "/none"})
            self.assertEqual(got.stdout, want)

    def test_a_zip_must_hold_one_file(self):
        self.fails("train", self.write("data", zipped({"train.csv": TABLE, "test.csv": TABLE})),
                   saying=["several files", "train.csv", "test.csv"])
        self.fails("train", self.write("data", zipped({"folder/": ""})), saying="without a file")

    def test_a_changed_digit_that_still_unpacks_is_found(self):
        for data in gzip.compress(TABLE, 0), zipped({"a": TABLE}, zipfile.ZIP_STORED):
            self.fails("train", self.write("data", data.replace(b"\n40.", b"\n41.", 1)),
                       saying="damaged")

    def test_the_magic_of_gzip_may_stand_in_the_data(self):
        images = b"\0\0\x08\2\0\0\0\x09\0\0\0\4" + (b"\0" * 8 + b"\x1f\x8b\x08\1") * 3
        self.call("train", self.write("data", gzip.compress(images, 0)), "--epochs", 1)


class Encodings(NnsimTest):
    def test_every_command_that_reads_text_takes_the_flag(self):
        text = "рост,ответ\n" + "".join(f"{i % 2 * 9 + i % 3}.5,{['да', 'нет'][i % 2]}\n"
                                        for i in range(40))
        self.write("data", text.encode("cp1251"))
        self.write("bits", "# узор\n0110\n1001\n".encode("cp1251"))
        for command in ["train data -o model", "eval model data", "predict model data",
                        "memory store bits -o memory", "memory recall memory bits"]:
            self.fails(*command.split(), saying=["line 1", "--encoding"])
            self.call(*command.split(), "--encoding", "windows-1251")
        self.assertEqual(self.predict("data", "--encoding", "cp1251")[:3],
                         [["ответ"], ["да"], ["нет"]])

    def test_the_file_of_targets_has_the_same_encoding(self):
        self.write("x", "".join(f"{i % 2}.5,{i % 3}\n" for i in range(20)))
        self.write("y", ("猫\n犬\n" * 10).encode("shift_jis"))
        self.assertIn("猫", self.call("train", "x", "--targets", "y", "--epochs", 1,
                                     "--encoding", "shift_jis").stderr)
