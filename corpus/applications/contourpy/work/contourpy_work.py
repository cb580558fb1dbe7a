"""Contours the data sets of ContourPy's benchmarks: contourpy_work.py lines|filled simple|random ALGORITHM"""

import itertools
import os
import sys

# NumPy's threads would only wait.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from contourpy import contour_generator
from contourpy.util import data

action, name, algorithm = sys.argv[1:]
x, y, z = getattr(data, name)((1000, 1000) if name == "simple" else (350, 350))
levels = np.linspace(z.min(), z.max(), 60 if name == "simple" else 12)
generator = contour_generator(x, y, z, name=algorithm)
for lower, upper in itertools.pairwise(levels):
    found = generator.lines(upper) if action == "lines" else generator.filled(lower, upper)
    pieces = found[0] if isinstance(found, tuple) else found
    print(len(pieces), np.concatenate(pieces).sum() if pieces else 0)
