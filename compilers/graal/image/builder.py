"""Runs the builder as its driver would, which is not published."""

import json
import re
import shutil
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from compilers.graal import plugin, policy
from compilers.graal.calls import CALL_FEATURES, NODE_TYPES
from compilers.graal.image.installation import BUILDER, Installation
from compilers.graal.image.libraries import build_libraries
from corpus.errors import ProgramError
from learning.inlining.calls import Calls
from learning.inlining.initial_population import ADVICE
from timing import process

# Each needs a C library of the builder's, which is not published.
_WITHOUT = ("-H:-UseContainerSupport", "-H:-UseSystemLocale")
_JVM = (
    plugin.UNLOCK,
    "-XX:+EnableJVMCI",
    "-XX:-UseJVMCICompiler",
    # With few cores, the optimising JIT costs more than it saves in a build's time.
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseParallelGC",
    "-XX:-UsePerfData",
    "-Xms2g",
    "-Xss10m",
    "-Xshare:off",
    "--add-modules=ALL-DEFAULT",
    f"--enable-native-access={BUILDER}",
    "-Djava.system.class.loader=com.oracle.svm.hosted.NativeImageSystemClassLoader",
    "-Dcom.oracle.graalvm.isaot=true",
    "-Dorg.graalvm.nativeimage.imagecode=buildtime",
    "-Djava.awt.headless=true",
    # Lambdas must not be initialised or specialised in the builder's own JVM.
    "-Djdk.internal.lambda.disableEagerInitialization=true",
    "-Djdk.internal.lambda.eagerlyInitialize=false",
    "-Djava.lang.invoke.InnerClassLambdaMetafactory.initializeLambdas=false",
    "-Djava.lang.invoke.MethodHandle.DONT_INLINE_THRESHOLD=-1",
    "-Djava.lang.invoke.MethodHandle.PROFILE_GWT=false",
)
_TIMEOUT_SECONDS = 3600


@dataclass(frozen=True)
class Report:
    """What our feature wrote."""

    text: str

    @property
    def figures(self) -> dict[str, int]:
        rows = (line.split("\t") for line in self.text.splitlines())
        return {name: int(value) for name, value, *rest in rows if not rest}

    @property
    def calls(self) -> Calls:
        rows = [line.split("\t")[1:] for line in self.text.splitlines() if line.startswith("call\t")]
        names, answers = list(CALL_FEATURES), np.array([row[0] == "1" for row in rows], np.bool_)
        features = np.array([json.loads(row[1]) for row in rows], np.float32).reshape(-1, len(names))
        features[:, names.index(ADVICE)] = np.where(answers, 1, -1)
        return Calls(names, len(NODE_TYPES), features, [np.array(json.loads(r[2]), np.int32) for r in rows], answers)


def with_network(installed: Installation, network: Mapping[str, Any]) -> Installation:
    """The builder, with this network as a Java class in our feature."""
    jar = policy.inlining_jar(installed.toolchain, installed.build_cache, installed.feature, network)
    return replace(installed, feature=jar)


def build(installed: Installation, class_path: str, main: str, flags: Sequence[str], image: Path | None) -> Report:
    """Writes the executable to `image`, or without one stops after the analysis. Raises ProgramError.

    `flags` are the builder's options if they begin with -H:, and else its JVM's.
    """
    if image:
        build_libraries(installed.toolchain, installed.libraries, installed.build_cache)
    options, toolchain = [flag for flag in flags if flag.startswith("-H:")], installed.toolchain
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch, installed.build_cache.cores.all():
        figures = Path(scratch, "figures")
        jvm = [*_JVM, f"@{installed.modules}", *(flag for flag in flags if flag not in options)]
        jvm += [f"-Dorg.graalvm.version={toolchain.version}", f"-Dforkwise.figures={figures}"]
        jvm += ["--module", f"{BUILDER}/com.oracle.svm.hosted.NativeImageGeneratorRunner"]
        words = ["-imagecp", f"{class_path}:{installed.feature}", f"-H:Class={main}", "-H:Name=image"]
        words += [f"-H:Path={scratch}", f"-H:CLibraryPath={installed.libraries}", "-H:Features=forkwise.ImageInlining"]
        # Without this, a program that uses reflection would get an image that starts a JVM.
        words += ["-H:FallbackThreshold=0", f"-H:ImageBuildID={uuid.UUID(int=0)}", *_WITHOUT, *options]
        words += [] if image else ["-H:+ReturnAfterAnalysis"]
        finished = process.run([toolchain.java, *jvm, *words], cwd=Path(scratch), timeout=_TIMEOUT_SECONDS)
        if not (finished.ok and figures.exists()):
            cause = "".join(
                f"\n    {line}" for line in re.findall("^Caused by: .*", finished.output, re.MULTILINE)[-1:]
            )
            raise ProgramError(f"the Native Image builder {finished.ending()}:{finished.excerpt()}{cause}")
        if image:
            shutil.move(Path(scratch, "image"), image)
        return Report(figures.read_text())
