"""The side of PyTorch, JAX and NumPy in the comparisons of networks.py.

serve PEER             answers lines "WIDTHS PATTERNS SECONDS" with MCUPS
fashion PEER FOLDER N  trains for N epochs and prints the test accuracy

PEER is torch, jax or numpy. A process imports only its own peer.
"""

import functools
import gzip
import importlib
import statistics
import sys
import time
from pathlib import Path
from typing import Any, Callable

numpy: Any = importlib.import_module("numpy")

RATE, MOMENTUM = 0.01, 0.9
FASHION_WIDTHS, FASHION_BATCH = [784, 256, 128, 10], 128

Step = Callable[[], int]  # trains, and returns the number of steps that it took


def load(name: str) -> Any:
    module = importlib.import_module(name)
    if name == "torch":
        module.set_flush_denormal(True)
    return module


def uniform(*shape: int) -> Any:
    return 2 * numpy.random.default_rng(shape).random(shape, numpy.float32) - 1


def step_seconds(step: Step, seconds: float) -> list[float]:
    """Times at least three calls, and for so long."""
    samples: list[float] = []
    end = time.perf_counter() + seconds
    while len(samples) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        steps = step()
        samples.append((time.perf_counter() - start) / steps)
    return samples


def torch_step(widths: list[int], patterns: int) -> Step:
    torch = load("torch")
    layers = []
    for inputs, units in zip(widths, widths[1:]):
        layers += [torch.nn.Linear(inputs, units), torch.nn.Tanh()]
    net = torch.nn.Sequential(*layers)
    optimizer = torch.optim.SGD(net.parameters(), RATE, MOMENTUM, fused=True)
    x = 2 * torch.rand(patterns, widths[0]) - 1
    targets = 2 * torch.rand(patterns, widths[-1]) - 1

    def step() -> int:
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(net(x), targets).backward()
        optimizer.step()
        return 1

    return step


def numpy_step(widths: list[int], patterns: int) -> Step:
    """The same step by hand, allocating nothing."""
    shapes = list(zip(widths, widths[1:]))
    weights = [uniform(*shape) / shape[0] ** 0.5 for shape in shapes]
    biases = [uniform(units) * 0 for units in widths[1:]]
    planes = [(p, p * 0, p * 0) for p in weights + biases]
    values = [uniform(patterns, width) for width in widths]
    deltas = [uniform(patterns, units) for units in widths[1:]]
    targets = uniform(patterns, widths[-1])
    ones = numpy.ones(patterns, numpy.float32)

    def step() -> int:
        for i, (w, b) in enumerate(zip(weights, biases)):
            y = numpy.matmul(values[i], w, out=values[i + 1])
            y += b
            numpy.tanh(y, out=y)
        miss = numpy.subtract(values[-1], targets, out=deltas[-1])
        numpy.vdot(miss, miss)
        for i in reversed(range(len(weights))):
            y = values[i + 1]
            y *= y
            deltas[i] *= numpy.subtract(1, y, out=y)
            numpy.matmul(values[i].T, deltas[i], out=planes[i][1])
            numpy.matmul(ones, deltas[i], out=planes[len(weights) + i][1])
            if i > 0:
                numpy.matmul(deltas[i], weights[i].T, out=deltas[i - 1])
        for parameters, gradient, velocity in planes:
            gradient *= 2 * RATE / targets.size
            velocity *= MOMENTUM
            velocity -= gradient
            parameters += velocity
        return 1

    return step


def jax_form(widths: list[int], patterns: int, by_columns: bool, scan: bool, eigen: bool) -> Step:
    """The step under jit, with its state donated.

    by_columns  a pattern is a column, and not a row
    scan        one call takes several steps, about 10^9 multiply-adds forward
    eigen       products go to Eigen, and not to YNNPACK
    """
    jax = load("jax")

    def matrix(rows: int, columns: int) -> Any:
        return jax.numpy.array(uniform(columns, rows) if by_columns else uniform(rows, columns))

    def loss(layers: Any, x: Any, targets: Any) -> Any:
        for w, b in layers:
            x = jax.numpy.tanh((w @ x if by_columns else x @ w) + b)
        return ((x - targets) ** 2).mean()

    def train(state: Any, x: Any, targets: Any) -> Any:
        layers, velocity = state
        error, gradient = jax.value_and_grad(loss)(layers, x, targets)
        velocity = jax.tree.map(lambda v, g: MOMENTUM * v - RATE * g, velocity, gradient)
        return (jax.tree.map(jax.numpy.add, layers, velocity), velocity), error

    def train_often(state: Any, x: Any, targets: Any) -> Any:
        return jax.lax.scan(lambda now, _: train(now, x, targets), state, length=steps)

    steps = max(2, min(100, 10 ** 9 // (count_weights(widths) * patterns))) if scan else 1
    options = {"xla_cpu_experimental_ynn_fusion_type": ""} if eigen else {}
    compiled = jax.jit(train_often if scan else train, donate_argnums=0, compiler_options=options)
    layers = [(matrix(a, b) / a ** 0.5, matrix(1, b) * 0) for a, b in zip(widths, widths[1:])]
    state = layers, jax.tree.map(jax.numpy.zeros_like, layers)
    x, targets = matrix(patterns, widths[0]), matrix(patterns, widths[-1])

    def step() -> int:
        nonlocal state
        state, _ = jax.block_until_ready(compiled(state, x, targets))
        return steps

    return step


def jax_step(widths: list[int], patterns: int) -> Step:
    """No form is the fastest on all nets, so this tries each choice and keeps those that help."""
    choices = dict.fromkeys(("by_columns", "scan", "eigen"), False)
    best = jax_form(widths, patterns, **choices)
    for name in choices:
        other = jax_form(widths, patterns, **(choices | {name: True}))
        if min(step_seconds(other, 0.05)) < min(step_seconds(best, 0.05)):
            best, choices[name] = other, True
    return best


def count_weights(widths: list[int]) -> int:
    return sum(a * b for a, b in zip(widths, widths[1:]))


def serve(peer: str) -> None:
    print(load(peer).__version__, flush=True)
    make = {"torch": torch_step, "jax": jax_step, "numpy": numpy_step}[peer]

    @functools.lru_cache(maxsize=1)
    def prepared(layers: str, patterns: int) -> tuple[Step, int]:
        widths = [int(width) for width in layers.split(",")]
        step = make(widths, patterns)
        step()
        return step, count_weights(widths) * patterns

    for line in sys.stdin:
        layers, patterns, seconds = line.split()
        step, updates = prepared(layers, int(patterns))
        print(updates / statistics.median(step_seconds(step, float(seconds))) / 1e6, flush=True)


def read_fashion(folder: Path) -> list[Any]:
    """The standardised images and the labels, for training and then for the test."""
    def read(name: str, header: int) -> Any:
        data = gzip.decompress((folder / f"{name}-ubyte.gz").read_bytes())
        return numpy.frombuffer(data, numpy.uint8, offset=header)

    arrays = []
    for part in ("train", "t10k"):
        arrays += [read(f"{part}-images-idx3", 16).reshape(-1, 784).astype(numpy.float32),
                   read(f"{part}-labels-idx1", 8).astype(numpy.int64)]
    mean = arrays[0].mean()
    deviation = (numpy.einsum("ij,ij->i", arrays[0], arrays[0]).mean() / 784 - mean ** 2) ** 0.5
    for images in arrays[::2]:
        images -= mean
        images /= deviation
    return arrays


def torch_fashion(folder: Path, epochs: int) -> float:
    torch = load("torch")
    x, labels, test_x, test_labels = map(torch.from_numpy, read_fashion(folder))
    layers = []
    for inputs, units in zip(FASHION_WIDTHS, FASHION_WIDTHS[1:]):
        layers += [torch.nn.Linear(inputs, units), torch.nn.ReLU()]
    net = torch.nn.Sequential(*layers[:-1])
    optimizer = torch.optim.Adam(net.parameters(), fused=True)
    for _ in range(epochs):
        for rows in torch.randperm(len(x)).split(FASHION_BATCH):
            optimizer.zero_grad()
            outputs = net(x.index_select(0, rows))
            torch.nn.functional.cross_entropy(outputs, labels[rows]).backward()
            optimizer.step()
    with torch.no_grad():
        return float((net(test_x).argmax(1) == test_labels).float().mean())


def jax_fashion(folder: Path, epochs: int) -> float:
    """An epoch is one scan, which leaves out the last, short batch."""
    jax = load("jax")
    x, labels, test_x, test_labels = map(jax.device_put, read_fashion(folder))

    def forward(layers: Any, x: Any) -> Any:
        for w, b in layers[:-1]:
            x = jax.nn.relu(x @ w + b)
        return x @ layers[-1][0] + layers[-1][1]

    def loss(layers: Any, x: Any, labels: Any) -> Any:
        chosen = jax.nn.one_hot(labels, FASHION_WIDTHS[-1])
        return -(chosen * jax.nn.log_softmax(forward(layers, x))).sum() / FASHION_BATCH

    def epoch(state: Any, batches: Any, x: Any, labels: Any) -> Any:
        def adam(state: Any, rows: Any) -> Any:
            layers, mean, square, steps = state
            gradient = jax.grad(loss)(layers, x[rows], labels[rows])
            mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
            square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, gradient)
            rate = 0.001 * (1 - 0.999 ** steps) ** 0.5 / (1 - 0.9 ** steps)
            layers = jax.tree.map(lambda p, m, s: p - rate * m / (jax.numpy.sqrt(s) + 1e-8),
                                  layers, mean, square)
            return (layers, mean, square, steps + 1), None

        return jax.lax.scan(adam, state, batches)[0]

    layers = [(uniform(a, b) / a ** 0.5, uniform(b) * 0)
              for a, b in zip(FASHION_WIDTHS, FASHION_WIDTHS[1:])]
    zeros = [jax.tree.map(numpy.zeros_like, layers) for _ in range(2)]
    state = jax.device_put((layers, *zeros, numpy.float32(1)))
    compiled = jax.jit(epoch, donate_argnums=0)
    for _ in range(epochs):
        order = numpy.random.permutation(len(x))[len(x) % FASHION_BATCH:]
        state = compiled(state, order.reshape(-1, FASHION_BATCH), x, labels)
    guesses = numpy.asarray(jax.jit(forward)(state[0], test_x)).argmax(1)
    return float((guesses == numpy.asarray(test_labels)).mean())


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve(sys.argv[2])
    else:
        fashion = {"torch": torch_fashion, "jax": jax_fashion}[sys.argv[2]]
        print(fashion(Path(sys.argv[3]), int(sys.argv[4])))
