"""Which trained model is in use, and the history of that. A link is swapped in one step, so it is never half done."""

import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import polars as pl
from filelock import FileLock

from compilers.errors import ToolchainError
from compilers.inline_policy import INLINE_CARD
from warehouse.files import key_of
from warehouse.store import Store
from workflows import policies, wrappers

KIND = "releases"
# Inlining is evolved apart from the other models, and so is promoted apart.
Family = Literal["trained", "inline"]
Action = Literal["made", "promoted", "rolled back"]
_ID_LENGTH = 8
_BY_COMMAND = "by command"


def link(compiler: str, family: str, which: str) -> Path:
    return policies.link(compiler, f"inline-{which}" if family == "inline" else which)


def switch(store: Store, compiler: str, family: str, action: Action, release: str | None, reason: str) -> None:
    """What was made becomes the latest, and the rest the one in use. Without a release, that is the shipped one."""
    target = link(compiler, family, "latest" if action == "made" else "promoted")
    with _lock(store):
        if (previous := _release_at(target)) == release:
            return
        now, event = datetime.now(UTC).replace(tzinfo=None), uuid.uuid4().hex
        row = {"at": now, "compiler": compiler, "family": family, "action": action}
        row |= {"release": release, "previous": previous, "reason": reason}
        # First, so that no model is ever in use without a way back.
        store.tables.write("promotions", event, event, pl.DataFrame([row]))
        if release:
            target.parent.mkdir(exist_ok=True)
            draft = target.with_name(f".draft-{event}")
            draft.symlink_to(Path("..", store.artefacts.path(KIND, release).relative_to(store.home)))
            draft.replace(target)
        else:
            target.unlink()
    if action != "made":
        wrappers.mark_changed()
    store.database.publish()


def refuse(store: Store, release: str, reason: str) -> None:
    """Notes why a release was not promoted."""
    store.tables.write("refusals", release, key_of(reason), pl.DataFrame([{"release": release, "reason": reason}]))


def refusal(store: Store, release: str) -> str | None:
    """Why it was not promoted. The first release noted that only for nights."""
    for rows in (store.tables.read("refusals", [release]), store.tables.read("nights").filter(release=release)):
        if len(reasons := rows["reason"].drop_nulls()):
            return str(reasons[-1])
    return None


def roll_back(store: Store, compiler: str, family: str) -> str | None:
    """To what was in use before the promotion of the present one. Returns that release."""
    with _lock(store):
        if not (current := _release_at(link(compiler, family, "promoted"))):
            raise ToolchainError(f"the shipped model is in use for {compiler}, so there is nothing to roll back.")
        replaced: list[str | None] = []
        events = _history(store).filter(pl.col("action") != "made", compiler=compiler, family=family)
        for event, after in zip(events.to_dicts(), [*events["previous"][1:], current], strict=False):
            # Otherwise its run was stopped before the link changed.
            if event["release"] == after:
                replaced = [*replaced, event["previous"]] if event["action"] == "promoted" else replaced[:-1]
        previous = replaced[-1] if replaced else None
        switch(store, compiler, family, "rolled back", previous and _whole(store, previous), _BY_COMMAND)
    return previous and previous[:_ID_LENGTH]


def use(store: Store, start: str) -> dict[str, Any]:
    """Promote the release whose id starts like this, whatever it measured."""
    if len(found := [row for row in listing(store) if start and row["release"].startswith(start)]) != 1:
        raise ToolchainError(f"{len(found) or 'no'} models have the id {start!r}. `forkwise models list` shows them.")
    (row,) = found
    switch(store, row["compiler"], row["family"], "promoted", _whole(store, row["release"]), _BY_COMMAND)
    return row | {"in_use": True, "rolled_back": False}


def was_rolled_back(store: Store, policy: Path) -> bool:
    """The same policy must not be promoted again the next night."""
    files = (store.artefacts.path(KIND, release) / policy.name for release in _rolled_back(_history(store)))
    return any(file.exists() and file.read_bytes() == policy.read_bytes() for file in files)


def has_passed(store: Store, release: str) -> bool:
    """Whether a run promoted it on its figures, and nobody rolled it back."""
    history = _history(store)
    earned = history.filter(pl.col("reason") != _BY_COMMAND, action="promoted", release=release)
    return not earned.is_empty() and release not in _rolled_back(history)


def listing(store: Store) -> list[dict[str, Any]]:
    """Every release that is still stored, the newest first."""
    history, rows = _history(store), []
    for event in history.drop_nulls("release").unique("release", keep="first", maintain_order=True).to_dicts():
        release, compiler, family = event["release"], event["compiler"], event["family"]
        if store.artefacts.has(KIND, release):
            row = {"id": release[:_ID_LENGTH], "release": release, "compiler": compiler, "family": family}
            row |= {"made": event["at"], "command": event["reason"], **_figures(store, release, family)}
            row |= {"in_use": _release_at(link(compiler, family, "promoted")) == release}
            rows.append(row | {"rolled_back": release in _rolled_back(history)})
    return rows[::-1]


def needed(store: Store) -> set[str]:
    """Those that a link names, or that a rollback could come to."""
    linked = {_release_at(path) for path in (store.home / "models").glob("*")}
    return set(filter(None, linked | set(_history(store).filter(action="promoted")["release"])))


def _figures(store: Store, release: str, family: str) -> dict[str, Any]:
    folder = store.artefacts.path(KIND, release)
    if family == "inline":
        levels = policies.card(folder, INLINE_CARD)["levels"]
        on, mean = [level for level in levels if levels[level]["on"]], list(levels.values())[-1]["held_out"]
    else:
        card = policies.card(folder)
        on, mean = card.get("on", []), card.get("held_out", {}).get("real_programs")
    return {"on": on} | {name: (mean or {}).get(name) for name in ("programs", "speedup", "ci_low", "ci_high")}


def _history(store: Store) -> pl.DataFrame:
    return store.tables.read("promotions").sort("at")


def _rolled_back(history: pl.DataFrame) -> set[str]:
    found: set[str] = set()
    for action, release, previous in history["action", "release", "previous"].rows():
        if action != "made":
            found = (found | {previous} if action == "rolled back" else found) - {release}
    return found


def _release_at(path: Path) -> str | None:
    return path.readlink().name if path.is_symlink() else None


def _whole(store: Store, release: str) -> str:
    if not store.artefacts.has(KIND, release):
        raise ToolchainError(f"the model {release[:_ID_LENGTH]} is damaged. Choose another with `forkwise models use`.")
    return release


def _lock(store: Store) -> Any:
    return FileLock(store.home / "locks" / "_models.lock", is_singleton=True)
