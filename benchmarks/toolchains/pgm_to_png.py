"""Turns the plain PGM on standard input into a coloured PNG."""

import sys

import numpy as np
from matplotlib.image import imsave

if __name__ == "__main__":
    _, width, height, _, *greys = sys.stdin.read().split()
    grey = np.array(greys, dtype=np.uint8).reshape(int(height), int(width))
    imsave(sys.stdout.buffer, np.dstack([grey, grey.T, grey[::-1]]), format="png")
