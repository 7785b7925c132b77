"""Features made from the labels, to run the stages without real ones. They say nothing about real video."""

import zlib

import numpy as np

from declv.sections.video import SimulationParams


def simulate(name: str, labels: np.ndarray, actions: int, params: SimulationParams) -> np.ndarray:
    """Each action's random mean, averaged over neighbouring frames, plus AR(1) noise; shape (width, frames)."""
    means = np.random.default_rng(params.seed).standard_normal((actions, params.width))
    window = 2 * params.blur + 1
    sums = means[np.pad(labels, (params.blur + 1, params.blur), "edge")].cumsum(axis=0)
    signal = (sums[window:] - sums[:-window]) / window

    noise = np.random.default_rng([params.seed, 1, zlib.crc32(name.encode())]).standard_normal(signal.shape)
    noise[1:] *= np.sqrt(1 - params.correlation**2)
    for frame in range(1, len(noise)):
        noise[frame] += params.correlation * noise[frame - 1]
    return (signal + params.noise * noise).T.astype(np.float32, order="C")
