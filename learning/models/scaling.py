"""Brings features to the range a network needs, in steps that C repeats bit for bit without libm."""

from dataclasses import dataclass

import numpy as np

from learning.models.examples import Floats

# Unseen programs hold values far outside the training data, where a network's output is arbitrary.
CLIP = 5.0
_BITS_OF_ONE = 0x3F800000
_MIN_DEVIATION = 1e-6


def compress(features: Floats) -> Floats:
    """About sign(x) * log2(1 + |x|): a float's bits, read as an integer, are its piecewise-linear logarithm."""
    bits = (np.abs(features, dtype=np.float32) + np.float32(1)).view(np.int32)
    logarithm = (bits - _BITS_OF_ONE).astype(np.float32) * np.float32(2**-23)
    return np.where(np.isnan(features), features, np.copysign(logarithm, features)).astype(np.float32)


@dataclass(frozen=True)
class Scaling:
    mean: Floats
    scale: Floats

    @classmethod
    def of(cls, features: Floats) -> "Scaling":
        known = ~np.isnan(features)
        counts = np.maximum(known.sum(axis=0), 1)
        values = compress(features).astype(np.float64)
        mean = values.sum(axis=0, where=known) / counts
        deviation = np.sqrt(np.square(values - mean).sum(axis=0, where=known) / counts)
        scale = 1 / np.where(deviation > _MIN_DEVIATION, deviation, np.inf)
        return cls(mean.astype(np.float32), scale.astype(np.float32))

    def apply(self, features: Floats) -> Floats:
        """Standardised features; a missing one takes the mean."""
        standardised: Floats = np.nan_to_num(np.clip((compress(features) - self.mean) * self.scale, -CLIP, CLIP))
        return standardised
