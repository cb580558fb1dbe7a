"""Lays out boxes in rows, and changes the layout: kiwisolver_work.py KIND"""

import itertools
import random
import sys

from kiwisolver import Solver, Variable

# The rows, the boxes in each, how often the window is resized, and how often a box gets another width.
WORK = {"row": (1, 220, 1, 0), "grid": (22, 14, 1, 0), "resize": (4, 12, 1500, 0), "rearrange": (5, 12, 1, 3000)}

rows, columns, resizes, changes = WORK[sys.argv[1]]
chance, solver, window = random.Random(1), Solver(), Variable()
edges = [[Variable() for _ in range(columns + 1)] for _ in range(rows)]
wishes = []
for row in edges:
    solver.addConstraint(row[0] == 0)
    solver.addConstraint(row[-1] == window)
    for left, right in itertools.pairwise(row):
        solver.addConstraint(right - left >= chance.randint(5, 20))
        wishes.append((left, right, (right - left == chance.randint(20, 80)) | chance.uniform(1, 9)))
        solver.addConstraint(wishes[-1][2])
for upper, lower in itertools.pairwise(edges):
    solver.addConstraint((upper[columns // 2] == lower[columns // 2]) | "medium")
solver.addEditVariable(window, "strong")
for _ in range(resizes):
    solver.suggestValue(window, chance.randint(25, 90) * columns)
for _ in range(changes):
    left, right, old = wishes.pop(chance.randrange(len(wishes)))
    solver.removeConstraint(old)
    wishes.append((left, right, (right - left == chance.randint(20, 80)) | chance.uniform(1, 9)))
    solver.addConstraint(wishes[-1][2])
solver.updateVariables()
print(f"{sum(edge.value() for row in edges for edge in row):.1f}")
