"""The bench of a program that clang builds, whose functions lld can put into other orders."""

from contextlib import ExitStack
from pathlib import Path

from compilers.bench import Candidate, Rejection
from compilers.cc.bench import CcBench
from compilers.cc.builds import Variant
from compilers.llvm.options import OPENMP
from compilers.llvm.subject import LlvmSubject


class ClangBench(CcBench):
    subject: LlvmSubject

    def __init__(
        self, subject: LlvmSubject, cleanup: ExitStack, ahead: Variant | None = None, peak_tool: Path | None = None
    ) -> None:
        super().__init__(subject, subject.new_build, OPENMP, cleanup, ahead, peak_tool)

    def try_layouts(self) -> list[str]:
        """Keeps every build in its own layout if the plain one cannot be linked in others. Warns of a likely bug."""
        plain = self.builder.plain
        plain.shuffles = plain.shuffles and not self.is_long
        try:
            if (shuffled := plain.layout(1)) != plain.exe:
                self.run(Candidate(shuffled), "train")
        except Rejection as why:
            plain.shuffles = False
            return [
                f"with its functions in another order, {why}\n  Unless the build changes the program after linking it,"
                " look for undefined behaviour, or a printed address."
            ]
        return []
