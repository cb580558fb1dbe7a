"""The user's `nightly.toml`, in FORKWISE_HOME."""

from typing import Annotated, Literal
from zoneinfo import available_timezones

from dagster import DagsterInvalidDefinitionError, ScheduleDefinition
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from compilers.registry import COMPILERS, DEFAULT
from corpus.errors import ProgramError
from corpus.fields import one_or_many
from corpus.manifest import read_document
from warehouse import locations
from workflows.budgets import budget_seconds


def _cron(text: str) -> str:
    try:
        ScheduleDefinition(name="probe", job_name="probe", cron_schedule=text)
    except DagsterInvalidDefinitionError as error:
        raise ValueError('needs the five fields of cron, such as "0 2 * * *"') from error
    return text


def _zone(name: str) -> str:
    if name != "UTC" and name not in available_timezones():
        raise ValueError('needs a name such as "Europe/Vienna"')
    return name


def _budget(text: str) -> str:
    try:
        budget_seconds(text)
    except ProgramError as error:
        raise ValueError('needs a time such as "90m" or "2h", of at most 30 days') from error
    return text


def _compiler(name: str) -> str:
    if name not in COMPILERS:
        raise ValueError(f"needs {' or '.join(map(repr, COMPILERS))}")
    return name


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1] = 1
    at: Annotated[str, AfterValidator(_cron)] = "0 2 * * *"
    timezone: Annotated[str, AfterValidator(_zone)] = "UTC"
    budget: Annotated[str, AfterValidator(_budget)] = "2h"
    compilers: Annotated[tuple[Annotated[str, AfterValidator(_compiler)], ...], BeforeValidator(one_or_many)] = (
        DEFAULT,
    )
    layouts: int | None = Field(default=None, ge=6, le=1000)
    networks: bool = False
    min_programs: int = Field(default=3, ge=1)
    max_compile_time: float = Field(default=1.1, ge=1)
    warn_only: Annotated[tuple[Literal["noise", "drift"], ...], BeforeValidator(one_or_many)] = ()


def read_settings() -> Settings:
    if not (path := locations.home() / "nightly.toml").exists():
        return Settings()
    try:
        return Settings.model_validate(read_document(path))
    except ValidationError as error:
        first = error.errors()[0]
        key, problem = first["loc"][0], first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            raise ProgramError(
                f"{path}: has no key {key!r}. The keys are {', '.join(Settings.model_fields)}."
            ) from error
        raise ProgramError(
            f"{path}: {key} is {repr(first['input'])[:80]}: {problem[0].lower()}{problem[1:]}."
        ) from error
