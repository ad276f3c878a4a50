"""Fits a small neural network to a sine wave, with a learning-rate schedule that ruins it partway.

The warm-up never stops, so the loss falls, then overflows. Like most training scripts, this one
does not notice, and runs to its last step. It needs nothing but Python.
"""

import argparse
import math
import random
import time

HIDDEN = 16
DATA = [(x / 10, math.sin(x / 10)) for x in range(-30, 31)]


def loss_and_gradients(units: list[list[float]]) -> tuple[float, list[list[float]]]:
    """Mean squared error of one leaky-ReLU layer. Each unit is [weight in, bias, weight out]."""
    loss, gradients = 0.0, [[0.0] * 3 for _ in units]
    for x, target in DATA:
        sums = [w_in * x + bias for w_in, bias, _ in units]
        slopes = [1.0 if total > 0 else 0.1 for total in sums]
        error = sum(unit[2] * total * slope for unit, total, slope in zip(units, sums, slopes, strict=True)) - target
        loss += error * error / len(DATA)
        for unit, total, slope, gradient in zip(units, sums, slopes, gradients, strict=True):
            scale = 2 * error * slope / len(DATA)
            gradient[0] += scale * unit[2] * x
            gradient[1] += scale * unit[2]
            gradient[2] += scale * total
    return loss, gradients


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--lr", type=float, default=0.02, help="the first step's learning rate")
    parser.add_argument("--warmup", type=float, default=1.22, help="its growth per step; 1 keeps the run healthy")
    parser.add_argument("--pause", type=float, default=0.25, help="seconds per step, so that you can watch")
    options = parser.parse_args()

    rng = random.Random(0)
    units = [[rng.gauss(0, 0.5) for _ in range(3)] for _ in range(HIDDEN)]
    for step in range(1, options.steps + 1):
        rate = options.lr * options.warmup ** (step - 1)
        for _ in range(20):
            loss, gradients = loss_and_gradients(units)
            for unit, gradient in zip(units, gradients, strict=True):
                unit[:] = [weight - rate * slope for weight, slope in zip(unit, gradient, strict=True)]
        print(f"step {step}/{options.steps} lr={rate:.3f} loss={loss:.4g}", flush=True)
        time.sleep(options.pause)
    print("training finished")


if __name__ == "__main__":
    main()
