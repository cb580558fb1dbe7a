"""An inlining policy is a file of networks, with the one that applies at each level of optimisation."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from compilers.errors import ToolchainError
from corpus.errors import ProgramError
from corpus.text import read_text

INLINE = "inline"
INLINE_FILE, INLINE_CARD = "inline.json", "inline-card.json"
FORMAT = 1
LEVELS = {"llvm": ("O3", "Os", "Oz"), "graal": ("jit",), "native-image": ("image",)}
# forkwise_network.h and Network.java have room for no more.
MAX_VALUES, MAX_HIDDEN = 512, 32
_MAX_BYTES = 20_000_000

Number = Annotated[float, Field(allow_inf_nan=False, gt=-1e9, lt=1e9)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class _Input(_Part):
    """Its value is the feature's signed log(1 + |x|), less `mean`, times `scale`."""

    name: str
    mean: Number
    scale: Number


class _Node(_Part):
    """A link's source counts through the inputs and then the nodes."""

    bias: Number
    links: list[tuple[int, Number]]


class _FeedForward(_Part):
    """The last node is the logit, and the others are rectified."""

    kind: Literal["feed-forward"]
    inputs: list[_Input]
    nodes: list[_Node] = Field(min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.inputs) + len(self.nodes) > MAX_VALUES:
            raise ValueError(f"it has over {MAX_VALUES} inputs and nodes")
        for place, node in enumerate(self.nodes, start=len(self.inputs)):
            if not all(0 <= source < place for source, _ in node.links):
                raise ValueError("a node has a link that comes from neither an input nor an earlier node")
        return self


class _Graph(_Part):
    """`first` has a row for each type of node."""

    kind: Literal["graph"]
    first: list[list[Number]] = Field(min_length=1)
    first_bias: list[Number]
    second: list[Number] = Field(min_length=1, max_length=MAX_HIDDEN)
    second_bias: Number

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(len(row) != len(self.second) for row in (*self.first, self.first_bias)):
            raise ValueError("its layers differ in width")
        return self


class InlinePolicy(_Part):
    format: Literal[1] = 1
    compiler: Literal["llvm", "graal", "native-image"]
    networks: dict[str, Annotated[_FeedForward | _Graph, Field(discriminator="kind")]] = Field(min_length=1)
    levels: dict[str, str]

    @model_validator(mode="after")
    def _check(self) -> Self:
        for level, name in self.levels.items():
            if level not in LEVELS[self.compiler] or name not in self.networks:
                raise ValueError(f"it has no network {name!r}, or {self.compiler} has no level {level!r}")
        return self

    def network(self, name: str) -> dict[str, Any]:
        return self.networks[name].model_dump(mode="json")


def levels_of(compiler: str) -> tuple[str, ...]:
    """Raises ToolchainError for a compiler that has no inlining policies."""
    if compiler not in LEVELS:
        raise ToolchainError(f"there is no compiler {compiler!r}. The choices are {', '.join(LEVELS)}.")
    return LEVELS[compiler]


def read_inline_policy(path: Path) -> InlinePolicy:
    try:
        return InlinePolicy.model_validate_json(read_text(path, _MAX_BYTES))
    except ValidationError as error:
        first = error.errors()[0]
        newer = " Upgrade Forkwise." if first["loc"] == ("format",) else ""
        where = "".join(f"{part}: " for part in first["loc"])
        raise ToolchainError(f"{path}: is not a usable inlining policy: {where}{first['msg']}.{newer}") from error
    except ProgramError as error:
        raise ToolchainError(str(error)) from error
