"""Files that claim or unpack to more than can be had are refused unread, by every way in."""

import gzip
import io
import resource
import struct
import subprocess
import zipfile

from nnsim_support import NnsimTest, bare_model
from support import full_only, unsanitized

MIB = 1 << 20


def packed(unit, mebibytes, start=b""):
    """A gzip file of about so many MiB of one unit over and over, which is quick to make."""
    member = gzip.compress(unit * (MIB // len(unit)))
    return gzip.compress(start) + member * mebibytes


def idx_header(*shape):
    return bytes([0, 0, 8, len(shape)]) + struct.pack(f">{len(shape)}I", *shape)


def npy_header(shape, order="False"):
    text = f"{{'descr': '<f4', 'fortran_order': {order}, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text


def confine():
    """Reading any of these files to its end would break one of the limits."""
    resource.setrlimit(resource.RLIMIT_AS, (600 * MIB, 600 * MIB))
    resource.setrlimit(resource.RLIMIT_FSIZE, (200 * MIB, 200 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@unsanitized
class Limits(NnsimTest):
    options = dict(preexec_fn=confine, env=dict(ARCH_WORKERS="1"))

    def piped(self, *command):
        writer = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE)
        self.addCleanup(writer.wait)
        self.addCleanup(writer.stdout.close)
        return writer.stdout

    def refuses(self, content, saying, command=("train",)):
        self.write("data", content)
        self.fails(*command, "data", saying=saying, **self.options)
        self.fails(*command, "-", saying=saying, stdin=self.piped("cat", "data"), **self.options)

    def test_gzip_bombs(self):
        self.refuses(packed(b"1,2\n", 10000), "gzip bomb")
        self.refuses(packed(b"5.1,3.5,1.4,0.2,setosa\n", 10000), "gzip bomb")
        self.refuses(packed(b"\0", 10000), "neither text nor")
        self.refuses(packed(b"\n", 200, b"1,2\n"), "limit of 2097152 lines")
        self.refuses(packed(b"a\n", 200, b'1,2\n"'), "line 2: a quote opens here")
        self.refuses(packed(b"1", 200), "longer than the limit")
        self.refuses(packed(b"\0", 10000, idx_header(10 ** 7, 1000)), "MB of memory")
        self.refuses(packed(b"\0", 10000, idx_header(2, 2)), "holds more than the 2 rows")
        self.refuses(packed(b"\0", 10000, npy_header((10 ** 6, 2000), "True")), "gzip bomb")

    def test_a_zip_bomb(self):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            with archive.open("data", "w") as file:
                for _ in range(300):
                    file.write(b"1,2\n" * (MIB // 4))
        self.refuses(buffer.getvalue(), "zip bomb")

    def test_a_bomb_of_patterns(self):
        self.refuses(packed(b"0110\n", 10000), "gzip bomb", ("memory", "store", "-o", "memory"))

    def test_a_bomb_is_no_better_for_a_plain_start(self):
        start = b"".join(b"%d,%d\n" % (i * i % 9973, i % 2) for i in range(200000))
        self.refuses(packed(b"1,0\n", 10000, start), "gzip bomb")

    def test_sparse_data_is_no_bomb(self):
        rows = (b"0," * (i % 2000) + b"1," + b"0," * (2000 - i % 2000) + b"%d\n" % (i % 2)
                for i in range(9000))
        data = gzip.compress(b"".join(rows))
        self.assertGreater(9000 * 4000 / len(data), 500)
        self.write("model", bare_model([2001, 1]))
        self.assertEqual(len(self.predict(self.write("data", data))), 1 + 9000)

    def test_headers_that_promise_too_much(self):
        self.refuses(idx_header(4 * 10 ** 9, 1000) + bytes(5000), "promises 4000000000 rows")
        self.refuses(gzip.compress(idx_header(10 ** 6, 99)), "promises 1000000 rows")
        self.refuses(npy_header((10 ** 6, 9)) + bytes(2 * MIB), "promises 1000000 rows")
        self.refuses(npy_header((10 ** 9, 9), "True") + bytes(2 * MIB), "promises 1000000000 rows")
        self.refuses(b"999999999999 2 1\n0 1\n1\n", "promises 999999999999 patterns")
        self.refuses(b"1 999999999 1\n0 1\n1\n", "from 1 to 1048576")
        self.refuses(b"P4 32768 32768 ", "cut off", ("memory", "store", "-o", "memory"))

    def test_a_model_that_promises_too_much(self):
        text = b'{"0.weight":{"dtype":"F32","shape":[99999,99999],"data_offsets":[0,39999200004]}}'
        self.write("model", struct.pack("<Q", len(text)) + text)
        self.fails("info", "model", saying="cut off", **self.options)
        self.fails("info", "/dev/stdin", saying="cut off", stdin=self.piped("cat", "model"),
                   **self.options)

    def test_endless_input(self):
        self.fails("train", "-", saying="no data from line 1", stdin=self.piped("yes", ""),
                   **self.options)
        self.fails("info", "/dev/stdin", saying="not a model", stdin=self.piped("yes"),
                   **self.options)
        self.fails("train", "/dev/zero", saying="neither text nor", **self.options)

    @full_only
    def test_a_model_of_the_most_columns_loads(self):
        rows = [[f"{(i + j) % 7 / 7:.3}" for j in range((1 << 20) - 1)] + [i] for i in range(2)]
        self.train(rows, "--hidden", "none", "--epochs", 1, "--no-header")
        self.assertEqual(len(self.predict("data.csv")), 1 + 2)

    def test_layers(self):
        self.call("info", self.write("model", bare_model([1] * 257)))
        self.fails("info", self.write("model", bare_model([1] * 258)), saying="than 256 layers")
