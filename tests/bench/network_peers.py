"""PyTorch's and NumPy's side of the comparisons in networks.py.

serve             answers lines "PEER WIDTHS PATTERNS SECONDS" with MCUPS
fashion FOLDER N  trains for N epochs and prints the test accuracy
"""

import gzip
import importlib
import statistics
import sys
import time
from pathlib import Path
from typing import Any, Callable

torch: Any = importlib.import_module("torch")
numpy: Any = importlib.import_module("numpy")

RATE, MOMENTUM = 0.01, 0.9

Step = Callable[[], None]


def torch_step(widths: list[int], patterns: int) -> Step:
    layers = []
    for inputs, units in zip(widths, widths[1:]):
        layers += [torch.nn.Linear(inputs, units), torch.nn.Tanh()]
    net = torch.nn.Sequential(*layers)
    optimizer = torch.optim.SGD(net.parameters(), RATE, MOMENTUM, fused=True)
    x = 2 * torch.rand(patterns, widths[0]) - 1
    targets = 2 * torch.rand(patterns, widths[-1]) - 1

    def step() -> None:
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(net(x), targets).backward()
        optimizer.step()

    return step


def numpy_step(widths: list[int], patterns: int) -> Step:
    """The same step by hand, allocating nothing."""
    random = numpy.random.default_rng(1)

    def uniform(*shape: int) -> Any:
        return random.uniform(-1, 1, shape).astype(numpy.float32)

    shapes = list(zip(widths, widths[1:]))
    weights = [uniform(*shape) / shape[0] ** 0.5 for shape in shapes]
    biases = [uniform(units) * 0 for units in widths[1:]]
    planes = [(p, p * 0, p * 0) for p in weights + biases]
    values = [uniform(patterns, width) for width in widths]
    deltas = [uniform(patterns, units) for units in widths[1:]]
    targets = uniform(patterns, widths[-1])
    ones = numpy.ones(patterns, numpy.float32)

    def step() -> None:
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

    return step


def median_seconds(step: Step, seconds: float) -> float:
    step()
    samples: list[float] = []
    while len(samples) < 3 or sum(samples) < seconds:
        start = time.perf_counter()
        step()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def serve() -> None:
    print(f"PyTorch {torch.__version__}, NumPy {numpy.__version__}", flush=True)
    makers = {"torch": torch_step, "numpy": numpy_step}
    for line in sys.stdin:
        peer, layers, patterns, seconds = line.split()
        widths = [int(width) for width in layers.split(",")]
        took = median_seconds(makers[peer](widths, int(patterns)), float(seconds))
        weights = sum(a * b for a, b in zip(widths, widths[1:]))
        print(weights * int(patterns) / took / 1e6, flush=True)


def read_images(folder: Path, part: str) -> tuple[Any, Any]:
    def read(name: str, header: int) -> Any:
        data = gzip.decompress((folder / f"{part}-{name}-ubyte.gz").read_bytes())
        return torch.frombuffer(bytearray(data), dtype=torch.uint8, offset=header)

    return read("images-idx3", 16).view(-1, 784).float(), read("labels-idx1", 8).long()


def fashion(folder: Path, epochs: int) -> None:
    x, labels = read_images(folder, "train")
    test_x, test_labels = read_images(folder, "t10k")
    mean, deviation = x.mean(), x.std()
    x.sub_(mean).div_(deviation)
    test_x.sub_(mean).div_(deviation)
    linear, relu = torch.nn.Linear, torch.nn.ReLU
    net = torch.nn.Sequential(linear(784, 256), relu(), linear(256, 128), relu(), linear(128, 10))
    optimizer = torch.optim.Adam(net.parameters(), fused=True)
    for _ in range(epochs):
        for rows in torch.randperm(len(x)).split(128):
            optimizer.zero_grad()
            outputs = net(x.index_select(0, rows))
            torch.nn.functional.cross_entropy(outputs, labels[rows]).backward()
            optimizer.step()
    with torch.no_grad():
        print((net(test_x).argmax(1) == test_labels).float().mean().item())


if __name__ == "__main__":
    torch.set_flush_denormal(True)
    if sys.argv[1] == "serve":
        serve()
    else:
        fashion(Path(sys.argv[2]), int(sys.argv[3]))
