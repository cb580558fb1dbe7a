"""How well chances were predicted: accuracy, the paper's confusion matrix, and calibration."""

import polars as pl

CLASSES = 11
MODEL, LLVM = "model", "LLVM"
_CELL = ("program", "role", "kind", "true_class", "predicted_class")


def class_of(chance: pl.Expr) -> pl.Expr:
    return (chance * (CLASSES - 1)).round().cast(pl.Int64)


def tally(sites: pl.DataFrame, predicted: str) -> pl.DataFrame:
    """Rows of `branch_quality` for the chances in the column `predicted`. A tie counts as a guess."""
    true, guess, choice = pl.col("taken") / pl.col("executions"), pl.col(predicted), ("program", "choice")
    is_switch = pl.col("kind") == "switch"
    ways = sites.with_columns(
        true_chance=true,
        predicted_chance=pl.when(is_switch).then(guess / guess.sum().over(choice)).otherwise(guess),
    )
    true, guess = pl.col("true_chance"), pl.col("predicted_chance")
    top, likeliest = guess == guess.max().over(choice), true == true.max().over(choice)
    # The predicted way of a two-way choice is +1 for left, -1 for right, and 0 for neither.
    way = (guess - 0.5).sign()
    scored = ways.with_columns(
        right=pl.when(is_switch)
        .then(likeliest.filter(top).mean().over(choice))
        .otherwise(0.5 + way * (true - 0.5).sign() / 2),
        followed=pl.when(is_switch).then(true.filter(top).mean().over(choice)).otherwise(0.5 + way * (true - 0.5)),
        best=pl.when(is_switch).then(true.max().over(choice)).otherwise(0.5 + (true - 0.5).abs()),
        true_class=class_of(true),
        predicted_class=class_of(guess),
    )
    # A switch is one choice, for which its likeliest predicted arm stands.
    choices = scored.sort("predicted_chance", descending=True, maintain_order=True).unique(choice, keep="first")
    executions = pl.col("executions").cast(pl.Float64)
    return (
        choices.group_by(_CELL)
        .agg(
            pl.col("right", "true_chance", "predicted_chance").sum(),
            (pl.col("followed", "best") * executions).sum(),
            choices=pl.len(),
            executions=executions.sum(),
        )
        .sort(_CELL)
    )


def accuracy(quality: pl.DataFrame) -> pl.DataFrame:
    """For each kind, set of programs and predictor. By executions, each program counts once, however long it ran."""
    sums = pl.col("choices", "right", "executions", "followed", "best").sum()
    programs = quality.group_by("kind", "predictor", "program", "role").agg(sums)
    sets = [programs.with_columns(on=pl.lit("all programs"))]
    if (programs["role"] == "counted").any():
        sets.append(programs.filter(role="train").with_columns(on=pl.lit("timed programs")))
    return (
        pl.concat(sets)
        .group_by("kind", "on", "predictor")
        .agg(
            programs=pl.len(),
            choices=pl.col("choices").sum(),
            largest_share=pl.col("choices").max() / pl.col("choices").sum(),
            per_branch=pl.col("right").sum() / pl.col("choices").sum(),
            by_executions=(pl.col("followed") / pl.col("executions")).mean(),
            best_by_executions=(pl.col("best") / pl.col("executions")).mean(),
        )
        .sort("kind", "on", "predictor")
    )


def confusion(quality: pl.DataFrame) -> pl.DataFrame:
    """The model's conditional branches, by true and predicted class."""
    cells = quality.filter(kind="branch", predictor=MODEL).group_by("true_class", "predicted_class")
    return cells.agg(pl.col("choices").sum()).sort("true_class", "predicted_class")


def calibration(quality: pl.DataFrame) -> pl.DataFrame:
    """For each predictor and predicted class of conditional branches: the mean predicted chance, and the true one."""
    classes = quality.filter(kind="branch").group_by("predictor", "predicted_class")
    means = pl.col("predicted_chance", "true_chance").sum() / pl.col("choices").sum()
    return classes.agg(means, pl.col("choices").sum()).sort("predictor", "predicted_class")


def calibration_error(quality: pl.DataFrame) -> dict[str, float]:
    """Each predictor's mean distance from the diagonal."""
    distance = (pl.col("predicted_chance") - pl.col("true_chance")).abs() * pl.col("choices")
    errors = (
        calibration(quality).group_by("predictor", maintain_order=True).agg(distance.sum() / pl.col("choices").sum())
    )
    return dict(errors.rows())
