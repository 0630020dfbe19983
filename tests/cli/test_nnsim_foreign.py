"""Models and sparse files that other programs wrote."""

from nnsim_support import NnsimTest, bare_model, forward, tensors_of

ROWS = [[0.5, -1, 2], [3, 0.25, -4], [-1, 1, 0]]


class LayerOrder(NnsimTest):
    def test_every_command_asks_for_an_open_order_and_follows_it(self):
        numbered = bare_model([3, 2, 3])
        self.write("model", numbered.replace(b'"0.', b'"e.').replace(b'"2.', b'"d.'))
        self.write("data.csv", [row + row for row in ROWS])
        tanh, order = ["--activation", "tanh"], ["--layer-order", "e,d"]
        train = ["train", "data.csv", "--target", "4-6", "--epochs", 1, "--init", "model"]
        for command in (["predict", "model", "data.csv", *tanh],
                        ["eval", "model", "data.csv", *tanh],
                        ["export", "model", *tanh], ["info", "model"], train + tanh):
            self.fails(*command, saying=["d, e", "--layer-order"], status=2)
            self.call(*command, *order)
        self.assertEqual(self.json("info", "model", *order)["layers"], [3, 2, 3])
        for row, values in zip(self.predict("data.csv", *tanh, *order)[1:], ROWS):
            self.assertClose(row, forward(tensors_of(numbered), values, "tanh", "linear"))

    def test_an_order_cannot_rearrange_a_model_of_ours(self):
        self.train([[i, i % 3, i / 7] for i in range(9)], "--hidden", "2,2", "--epochs", 1,
                   "--optimizer", "vogl")
        self.fails("info", "model", "--layer-order", "2,0,4", saying="own order", status=2)


class Libsvm(NnsimTest):
    def test_a_file_that_counts_from_0_predicts_as_its_twin_from_1(self):
        for first in 0, 1:
            self.write(f"from{first}", "".join(f"{i % 2} {first}:{i} {first + 1}:{i % 2 + 1}\n"
                                               for i in range(20)))
        self.call("train", "from1", "--epochs", 5, "-o", "model")
        self.fails("predict", "model", "from0", saying=["line 1", "--first-index"])
        self.assertEqual(self.predict("from0", "--first-index", 0, "--probabilities"),
                         self.predict("from1", "--probabilities"))
