"""The Java corpus as an mx suite. mx imports this from the folder that `forkwise mx suite` writes, without Forkwise."""

import json
from pathlib import Path
from typing import Any

import mx_benchmark

_PROGRAMS: dict[str, dict[str, Any]] = json.loads(Path(__file__).with_name("programs.json").read_text())


class ForkwiseSuite(mx_benchmark.JavaBenchmarkSuite):  # type: ignore[misc]
    """Each program's time for one call of main, once it is compiled."""

    def name(self) -> str:
        return "forkwise"

    def group(self) -> str:
        return "Graal"

    def subgroup(self) -> str:
        return "graal-compiler"

    def benchmarkList(self, arguments: list[str]) -> list[str]:
        return list(_PROGRAMS)

    def workingDirectory(self, benchmarks: list[str] | None, arguments: list[str]) -> str:
        return str(self._program(benchmarks)["folder"])

    def createCommandLineArgs(self, benchmarks: list[str] | None, arguments: list[str]) -> list[str]:
        program = self._program(benchmarks)
        # The last module path counts, so that the user's can name a plug-in with models.
        return [*program["module"], *self.vmArgs(arguments), *program["words"]]

    def successPatterns(self) -> list[str]:
        return ["steady state: "]

    def rules(self, output: str, benchmarks: list[str], arguments: list[str]) -> list[Any]:
        metric = {"name": "time", "value": ("<time>", float), "unit": "ns", "type": "numeric", "better": "lower"}
        fields = {f"metric.{key}": value for key, value in (metric | {"score-function": "id", "iteration": 0}).items()}
        return [mx_benchmark.StdOutRule(r"steady state: (?P<time>\d+) ns", fields | {"benchmark": benchmarks[0]})]

    def _program(self, benchmarks: list[str] | None) -> dict[str, Any]:
        if not benchmarks or len(benchmarks) != 1 or benchmarks[0] not in _PROGRAMS:
            raise SystemExit(f"Name one of {', '.join(_PROGRAMS)} after 'forkwise:', or * for each in turn.")
        return _PROGRAMS[benchmarks[0]]


mx_benchmark.add_bm_suite(ForkwiseSuite())
# Graal's own suite registers its VMs. Without it, mx has none.
if not mx_benchmark.java_vm_registry.get_vms():
    mx_benchmark.add_java_vm(mx_benchmark.DefaultJavaVm("server", "default"))
