"""The tokamak example: its reference figures, its convergence, and the same bits everywhere."""

import json
import math
import re
import struct
import unittest
from xml.etree import ElementTree

from support import FULL, ProgramTest, needs_mpi

SCHEMES = ["predictive", "block", "cyclic"]


def tensors(data):
    """The tensors of a safetensors file of doubles, as flat tuples."""
    start = 8 + struct.unpack_from("<Q", data)[0]
    entries = json.loads(data[8:start])
    entries.pop("__metadata__")
    return {name: struct.unpack_from(f"<{math.prod(entry['shape'])}d", data,
                                     start + entry["data_offsets"][0])
            for name, entry in entries.items()}


def act(net, x):
    units = [math.exp(-math.dist(x, net["centers"][4 * j:4 * j + 4]) ** 2 / 4.5) for j in range(81)]
    sums = [bias + sum(w * u for w, u in zip(net["weight"][81 * o:], units))
            for o, bias in enumerate(net["bias"])]
    return [most / (1 + math.exp(-total)) for most, total in zip([0.15, 0.02, 6.25], sums)]


def burn(net, n, f, T, tau, seconds, h=0.05):
    """The last deviations of the closed loop, by Euler's method on the equations in the manual."""
    for _ in range(round(seconds / h)):
        e = [n - 1, f / 0.09 - 1, T / 12 - 1]
        fuel, helium, heating = act(net, [x / 0.1 for x in e] + [(tau - 4.6) / 0.6])
        theta = T / (1 - T * (1.51361e-2 + T * (4.60643e-3 - 1.0675e-4 * T))
                     / (1 + T * (7.51886e-2 + T * (1.35e-2 + 1.366e-5 * T))))
        xi = (34.3827 ** 2 / (4 * theta)) ** (1 / 3)
        s = 1.17302e5 * theta * math.sqrt(xi / (1124656 * T ** 3)) * math.exp(-3 * xi)
        a = n * f
        d = n - 2 * a - 0.098
        N, R = n + d + a + 0.007, d * d * s / 4
        D, A = fuel - 2 * R - d / (3 * tau), helium + R - a / (4.5 * tau)
        H = heating + 3520 * R - 0.334 * n * (d + 4 * a + 1.372) * T ** 0.5 - 1.5 * N * T / tau
        n, f, T = (n + h * (D + 2 * A), f + h * (A - f * (D + 2 * A)) / n,
                   T + h * (H / 1.5 - T * (2 * D + 3 * A)) / N)
    return e


class Tokamak(ProgramTest):
    program = "tokamak"

    def weights(self, *args, **options):
        """The file after a whole training, or in the quick tests after three iterations."""
        length = [] if FULL else ["--iterations", 3]
        self.call("-o", "weights", *length, *args, status=0 if FULL else 1, **options)
        weights = self.read("weights")
        (self.folder / "weights").unlink()
        return weights

    def test_zero_weights_give_the_reference_figures(self):
        self.assertEqual(self.call("--check").stdout,
                         "error 10398.2896, gradient norm 27373.486, 32400 steps\n")

    def test_training_converges(self):
        for seed in range(1, 6 if FULL else 2):
            out = self.call("--seed", seed, "-o", "weights").stdout
            self.assertIn("not the paper's", out)
            iterations = re.search(r"108 of 108 trajectories .* after (\d+) iterations", out)
            self.assertLessEqual(int(iterations[1]), 200)
            self.assertGreater(int(re.search(r"(\d+) of 2160 fresh", out)[1]), 0.95 * 2160)

        texts = list(ElementTree.fromstring(self.read("tokamak.svg")).itertext())
        for text in ["temperature T (keV)", "n and T +5%, controlled", "n and T +5%, no control"]:
            self.assertIn(text, texts)

        net = tensors(self.read("weights"))
        for deviation in burn(net, 1.05, 0.085, 12.6, tau=4.4, seconds=30):
            self.assertLess(abs(deviation), 0.01)

        resumed = self.call("--init", "weights", "--iterations", 1, "--seed", 9, status=None)
        self.assertGreater(int(re.search(r"(\d+) of 108", resumed.stdout)[1]), 100)

    def test_the_same_bits_on_any_nodes_under_any_scheme(self):
        want = self.weights("--grid", "1x1")
        grids = ["1x7", "4x8", "1x2"]
        pairs = [(g, s) for g in grids for s in SCHEMES] if FULL else zip(grids, SCHEMES)
        for grid, scheme in pairs:
            self.assertEqual(self.weights("--grid", grid, "--balance", scheme), want)
        self.assertNotEqual(self.weights("--seed", 2), want)

    @needs_mpi
    def test_the_same_bits_over_mpi(self):
        self.assertEqual(self.weights("--grid", "1x7", ranks=2), self.weights())

    def test_scaling_is_modelled_and_a_slow_network_holds_back_only_messages(self):
        self.write("slow", "base = cm5\nlatency = 1\n")
        said = self.call("--scaling", "--iterations", 1, "--plot", "p.svg",
                         env={"ARCH_MODEL": "slow"}).stdout
        rows = {int(row[0]): list(map(float, row[1:]))
                for row in map(str.split, said.split("efficiency\n")[1].splitlines())}
        messages, _, shared, efficiency, estimate, _ = rows[27]
        self.assertAlmostEqual(shared / estimate, 1, delta=0.05)
        self.assertAlmostEqual(efficiency, shared / 27, delta=0.01)
        self.assertLess(messages, shared / 2)
        self.assertIn(b"Efficiency, modelled on slow", self.read("p.svg"))

    def test_mistakes_are_named(self):
        self.fails("--scaling", "--grid", "1x2", saying="--grid", status=2)
        self.fails("--seed", "-1", saying=["--seed", "'-1'"], status=2)
        self.fails("--iterations", 0, saying="--iterations", status=2)
        self.fails("--balance", "fair", saying=["'fair'", "cyclic"], status=2)
        self.fails("--seed", saying="--seed needs a value", status=2)
        self.fails("--fast", saying="unknown flag --fast", status=2)
        self.fails("-xy", saying="unknown flag -xy", status=2)
        self.fails("-o", "w", "--plot", "w", saying="overwrite the weights", status=2)
        self.fails("--init", "absent", saying="absent")
        self.fails("--iterations", 1, saying="not converged")


if __name__ == "__main__":
    unittest.main()
