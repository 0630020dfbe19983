"""Runs ONNX models for a Python that lacks ONNX Runtime: a pickled request in, an answer out."""

import pickle
import sys

import numpy as np
import onnxruntime

TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(bool)": np.bool_,
         "tensor(string)": object}

while sys.stdin.buffer.peek():
    model, columns = pickle.load(sys.stdin.buffer)
    session = onnxruntime.InferenceSession(model)
    feeds = {each.name: np.array(columns[each.name], TYPES[each.type])
             for each in session.get_inputs()}
    pickle.dump([output.tolist() for output in session.run(None, feeds)], sys.stdout.buffer, 4)
    sys.stdout.flush()
