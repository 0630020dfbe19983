"""The wheel installs, and the manual's code runs."""

import contextlib
import importlib.util
import io
import os
import re
import sys
import unittest
from pathlib import Path

import archnn
from common import ROOT, Case

PAGE = (ROOT / "doc/python.md").read_text()


class Package(Case):
    @unittest.skipUnless(importlib.util.find_spec("pip"), "pip is missing")
    def test_the_wheel_installs_and_needs_nothing_else_of_ours(self):
        wheel = self.output_of(sys.executable, "-B", ROOT / "nn/python/backend.py", "wheel",
                               Path(archnn.__file__).parent, ".").strip()
        self.output_of(sys.executable, "-m", "pip", "--isolated", "install", "--no-index",
                       "--no-deps", "--target", "site", wheel)
        maps = self.python("import archnn; archnn.Classifier(epochs=1).fit([[0], [1]], [0, 1]);"
                           "print(open('/proc/self/maps').read())",
                           env=os.environ | {"PYTHONPATH": "site"})
        self.assertIn("/site/archnn/_native", maps)
        self.assertNotRegex(maps, r"libmpi|libarch(nn|blas)?\.so")

    def test_the_code_of_the_manual(self):
        blocks, names = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL), {}
        self.assertGreater(len(blocks), 3)
        for block in blocks:
            needs = [name for name in ("onnx", "onnxruntime") if name in block]
            with self.subTest(block.splitlines()[0]), contextlib.redirect_stdout(io.StringIO()):
                if not all(map(importlib.util.find_spec, needs)):
                    self.skipTest(f"this block needs {needs}")
                exec(block, names)

    def test_the_manual_lists_every_parameter(self):
        parameters = archnn.Classifier().get_params() | archnn.Regressor().get_params()
        self.assertEqual([name for name in parameters if f"`{name}`" not in PAGE], [])
