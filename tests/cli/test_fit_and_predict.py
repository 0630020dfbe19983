"""The example that trains from arrays and predicts from C."""

import re

from support import ProgramTest


class FitAndPredict(ProgramTest):
    program = "fit_and_predict"

    def test_it_finds_the_rings_and_saves_a_model_for_nnsim(self):
        self.assertEqual(re.findall(r"ring (\d+)", self.call("model").stdout), ["10", "20", "30"])
        self.program = "nnsim"
        self.assertEqual(self.call("predict", "model", "-", input="0,20.5\n").stdout, "class\n20\n")

    def test_a_failure_is_reported(self):
        self.fails("no/model", saying="no/model")
