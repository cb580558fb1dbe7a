"""Compiles exported C or Java, runs it, and compares it with the library that trained the model."""

import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from compilers.export.portable import ExportError, Floats, Trees, parse
from compilers.export.probes import checked_rows
from compilers.export.source import signature

# PyTorch sums in another order and does not fold batch norm, which costs about a hundredth of this.
NETWORK_TOLERANCE = 1e-4
C_FLAGS = ("-std=c99", "-O2", "-ffp-contract=off", "-Wall", "-Wextra", "-Werror", "-pedantic")
_TIMEOUT_SECONDS = 300

_DRIVER = """\
#include <stdio.h>

{signature};

int main(void) {{
  static float fw_in[{features}], fw_out[{outputs}];
  while (fread(fw_in, sizeof fw_in, 1, stdin) == 1) {{
    {symbol}(fw_in, fw_out);
    if (fwrite(fw_out, sizeof fw_out, 1, stdout) != 1)
      return 1;
  }}
  return 0;
}}
"""

_JAVA_DRIVER = """\
package forkwise;

final class Check {{
    public static void main(String[] words) throws java.io.IOException {{
        var rows = java.nio.ByteBuffer.wrap(System.in.readAllBytes()).order(java.nio.ByteOrder.nativeOrder());
        var results = java.nio.ByteBuffer.allocate(rows.remaining() / {features} * {outputs}).order(rows.order());
        float[] in = new float[{features}], out = new float[{outputs}];
        for (var floats = rows.asFloatBuffer(); floats.hasRemaining();) {{
            floats.get(in);
            {symbol}.predict(in, out);
            for (float value : out) results.putFloat(value);
        }}
        System.out.write(results.array());
        System.out.flush();
    }}
}}
"""


@dataclass(frozen=True)
class Equality:
    """`mismatches` counts rows. Differences are absolute up to 1 and relative above; tolerance 0 means same bits."""

    rows: int
    mismatches: int
    largest_difference: float
    tolerance: float

    @property
    def passed(self) -> bool:
        return self.mismatches == 0


def check_equal(
    source: str, symbol: str, portable: dict[str, Any], rows: Floats, expected: Floats, clang: Path
) -> Equality:
    """Whether `source` gives `expected` on `rows`: bit for bit for trees, within `NETWORK_TOLERANCE` for networks."""

    def predict(folder: Path, shape: dict[str, int], inputs: bytes) -> bytes:
        (folder / "model.c").write_text(source)
        (folder / "driver.c").write_text(_DRIVER.format(signature=signature(symbol), symbol=symbol, **shape))
        run_step("compile", [clang, *C_FLAGS, folder / "model.c", folder / "driver.c", "-o", folder / "model"])
        return run_step("run", [folder / "model"], inputs)

    return _compare(predict, portable, rows, expected)


def check_equal_in_java(
    source: str, symbol: str, portable: dict[str, Any], rows: Floats, expected: Floats, jdk: Path
) -> Equality:
    """The same for the class `symbol`."""

    def predict(folder: Path, shape: dict[str, int], inputs: bytes) -> bytes:
        (folder / f"{symbol}.java").write_text(source)
        (folder / "Check.java").write_text(_JAVA_DRIVER.format(symbol=symbol, **shape))
        javac: list[str | Path] = [jdk / "bin" / "javac", "-J-XX:TieredStopAtLevel=1", "-Xlint:all", "-Werror"]
        run_step("compile", [*javac, "-d", folder, *folder.glob("*.java")])
        return run_step(
            "run", [jdk / "bin" / "java", "-XX:+DisplayVMOutputToStderr", "-cp", folder, "forkwise.Check"], inputs
        )

    return _compare(predict, portable, rows, expected)


def _compare(
    predict: Callable[[Path, dict[str, int], bytes], bytes], portable: dict[str, Any], rows: Floats, expected: Floats
) -> Equality:
    model = parse(portable)
    rows = checked_rows(rows, model.features)
    expected = np.asarray(expected, dtype=np.float32)
    if expected.shape != (len(rows), model.outputs):
        raise ExportError(f"the expected outputs have shape {expected.shape}, but need {(len(rows), model.outputs)}")
    with tempfile.TemporaryDirectory(prefix="forkwise-export-") as folder:
        shape = {"features": model.features, "outputs": model.outputs}
        actual = np.frombuffer(predict(Path(folder), shape, rows.tobytes()), dtype=np.float32)
    if actual.size != expected.size:
        raise ExportError(f"the exported model gave {actual.size} outputs instead of {expected.size}")
    actual = actual.reshape(expected.shape)
    with np.errstate(invalid="ignore"):
        differences = np.abs(actual.astype(np.float64) - expected) / np.maximum(1, np.abs(expected))
    differences[np.isnan(differences)] = np.inf
    if isinstance(model, Trees):
        tolerance, wrong = 0.0, actual.view(np.uint32) != expected.view(np.uint32)
    else:
        tolerance, wrong = NETWORK_TOLERANCE, differences > NETWORK_TOLERANCE
    return Equality(len(rows), int(wrong.any(axis=1).sum()), float(differences.max()), tolerance)


def run_step(step: str, command: list[str | Path], stdin: bytes = b"") -> bytes:
    try:
        result = subprocess.run(command, input=stdin, capture_output=True, timeout=_TIMEOUT_SECONDS, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ExportError(f"could not {step} the exported model: {error}") from error
    if result.returncode != 0:
        message = result.stderr.decode(errors="replace")[:2000]
        raise ExportError(f"could not {step} the exported model (status {result.returncode}):\n{message}")
    return result.stdout
