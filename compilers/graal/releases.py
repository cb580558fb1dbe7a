"""The releases of Graal that the plug-in supports. It uses Graal's internal classes, which change with each."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

_JARS_25 = {
    "org.graalvm.compiler:compiler:25.0.2": "475eae6a53f30e358e1849384e305281f3e1d0e13f69182bc7621c70839c1b7f",
    "org.graalvm.sdk:collections:25.0.2": "248e08c3ce02e47746f4697d0127f7142add99474ae31e7dea95e7da9823aacf",
    "org.graalvm.sdk:word:25.0.2": "1e616c48deed3b5f855227a88ccfe9c5a71f0ead6422f9c41cd853f584abfa88",
    "org.graalvm.truffle:truffle-compiler:25.0.2": "e74384ef882d7867fe02be57907909cd9137f763b3c8c5242cdd3ea7970b6933",
}


@dataclass(frozen=True)
class Release:
    """Without `jars` from Maven Central, the JDK must be a GraalVM that has this release in it."""

    name: str
    java: str
    module: str
    # What the names of Graal's options begin with.
    options: str
    # From conda-forge.
    package: str
    jars: Mapping[str, str] = field(default_factory=dict)
    # The plug-in is written for the newest release. These patterns and their replacements make it fit this one.
    renames: Mapping[str, str] = field(default_factory=dict)

    def ported(self, source: str) -> str:
        for pattern, replacement in self.renames.items():
            source = re.sub(pattern, replacement, source)
        return source

    def option(self, name: str, value: object) -> str:
        return f"-D{self.options}.{name}={value}"


NEWEST = Release("25.0", "25", "jdk.graal.compiler", "jdk.graal", "openjdk ==25.0.2", _JARS_25)
GRAALVM_23 = Release(
    "23.0",
    "17",
    "jdk.internal.vm.compiler",
    "graal",
    # conda-forge's only package with this JDK and its compiler.
    "graalpy ==23.0.0 0_graalvm_native",
    renames={
        r"\bjdk\.graal\.compiler\.": "org.graalvm.compiler.",
        r"\bLoop\b": "LoopEx",
        r"\bgetCFGLoop\b": "loop",
        r"\.FinalSchedulePhase\b": "",
        r"(\w+)\.maybeMarkUnsafeAccess\((\w+)\)": r"if (\2.hasUnsafeAccess()) \1.markUnsafeAccess()",
    },
)
RELEASES = {release.name: release for release in (NEWEST, GRAALVM_23)}
