"""Writes down the names that a checkout offers: `python -m tests.release.names CHECKOUT tests/release/RELEASE.json`.

A snapshot has sections, such as the commands. A section has owners, such as `forkwise tune`, and an owner has names,
each with its type, whether it is required, and its default. Jobs that have the same setting share one entry.
"""

import http.client
import importlib
import json
import os
import subprocess
import sys
import tempfile
import tomllib
import types
import typing
from pathlib import Path
from urllib.parse import urlsplit

from tests.release import views

SNAPSHOTS = sorted(Path(__file__).parent.glob("*.json"))
_FORKWISE = [sys.executable, "-m", "forkwise"]


def read(path):
    snapshot = {}
    for section, entries in json.loads(path.read_text()).items():
        for owners, names in entries.items():
            for owner in owners.split(", "):
                snapshot.setdefault(section, {}).setdefault(owner, {}).update(names)
    return snapshot


def write(path, snapshot):
    """A name to a line, so that it can be searched and compared."""

    def block(entries, indent):
        lines = ",\n".join(f"{indent} {json.dumps(key)}: {text}" for key, text in entries.items())
        return f"{{\n{lines}\n{indent}}}" if entries else "{}"

    def section(owners):
        texts = {owner: {name: json.dumps(terms) for name, terms in names.items()} for owner, names in owners.items()}
        return block({owner: block(names, "  ") for owner, names in sorted(texts.items())}, " ")

    snapshot = snapshot | {"jobs": _shared(snapshot["jobs"])}
    path.write_text(block({name: section(owners) for name, owners in snapshot.items()}, "") + "\n")


def _shared(jobs):
    sharing, entries = {}, {}
    for job, settings in sorted(jobs.items()):
        for path, terms in settings.items():
            sharing.setdefault((path, json.dumps(terms)), []).append(job)
    for (path, terms), those in sharing.items():
        entries.setdefault(", ".join(those), {})[path] = json.loads(terms)
    return entries


def losses(released, today):
    """What would break for someone who relies on one section of a snapshot."""
    found = []
    for owner, names in released.items():
        if owner not in today:
            found.append(f"{owner} is gone")
            continue
        for name, now in today[owner].items():
            # A required setting within a new group binds only those who use that group.
            group = name.rpartition(".")[0]
            if now.get("required") and not names.get(name, {}).get("required") and (not group or group in names):
                found.append(f"{owner}: {name} has become required")
        for name, then in names.items():
            if change := _change(then, today[owner].get(name)):
                found.append(f"{owner}: {name} {change}")
    return found


def _change(then, now):
    if now is None:
        return "is gone"
    if not set(then.get("type", "").split(" | ")) <= set(now.get("type", "").split(" | ")):
        return f"had the type {then['type']}, and has {now['type']}"
    if "default" in then and then["default"] != now.get("default", "none"):
        return f"had the default {then['default']!r}, and has {now.get('default', 'none')!r}"
    return None


def _terms(kind, required, **default):
    return {"type": kind, **({"required": True} if required else {}), **default}


def _commands(command, words="forkwise"):
    names, shown = {}, [parameter for parameter in command.params if not parameter.hidden]
    for place, argument in enumerate((p for p in shown if p.param_type_name == "argument"), start=1):
        names[f"argument {place}"] = _terms("value" if argument.nargs == 1 else "value | values", argument.required)
    for option in (p for p in shown if p.param_type_name == "option"):
        kind = "flag" if option.is_flag else "value | values" if option.multiple else "value"
        names |= dict.fromkeys([*option.opts, *option.secondary_opts], _terms(kind, option.required))
    found = {words: names}
    for name, below in getattr(command, "commands", {}).items():
        if not below.hidden:
            found |= _commands(below, f"{words} {name}")
    return found


def _config_type(kind):
    match kind.kind.name:
        case "NONEABLE":
            return f"{_config_type(kind.inner_type)} | None"
        case "ENUM":
            return " | ".join(map(repr, kind.config_values))
        case "ARRAY":
            return f"list[{_config_type(kind.inner_type)}]"
    # The key of a group is a hash of its fields, to which more may be added.
    return "group" if hasattr(kind, "fields") else kind.key


def _settings(path, field):
    kind = getattr(field.config_type, "inner_type", field.config_type)
    has_default = field.default_provided and not hasattr(kind, "fields")
    default = {"default": field.default_value} if has_default else {}
    found = {path: _terms(_config_type(field.config_type), field.is_required, **default)}
    for name, inner in sorted(getattr(kind, "fields", {}).items()):
        below = _settings(f"{path}.{name}", inner)
        has_settings = any(terms["type"] not in ("group", "Any") or "required" in terms for terms in below.values())
        if path != "ops" or has_settings:
            found |= below
    return found


def _job(job):
    fields = job.run_config_schema.config_type.fields
    return _settings("ops", fields["ops"]) | _settings("resources", fields["resources"])


def _python_type(annotation):
    """Without modules, since a class may move as long as its import path works."""
    origin, inner = typing.get_origin(annotation), [_python_type(part) for part in typing.get_args(annotation)]
    if origin in (typing.Union, types.UnionType):
        return " | ".join(inner)
    if origin is typing.Literal:
        return " | ".join(map(repr, typing.get_args(annotation)))
    return f"{origin.__name__}[{', '.join(inner)}]" if origin else getattr(annotation, "__name__", repr(annotation))


def _fields(resource):
    found = {}
    for name, field in resource.model_fields.items():
        default = {} if field.is_required() else {"default": field.get_default(call_default_factory=True)}
        found[name] = _terms(_python_type(field.annotation), field.is_required(), **default)
    return found


def _classes(resources, released_paths):
    """By the paths of earlier releases. Only a class that none of them leads to is named by its module."""
    found = {}
    for path in released_paths:
        module, _, name = path.rpartition(".")
        try:
            found[path] = getattr(importlib.import_module(module), name)
        except (ImportError, AttributeError) as error:
            print(f"{path}: {error}", file=sys.stderr)
    for resource in resources:
        used = getattr(resource, "resource_cls", type(resource))
        if used not in found.values() and not used.__module__.startswith("dagster"):
            found[f"{used.__module__}.{used.__name__}"] = used
    return {path: _fields(resource) for path, resource in found.items()}


def _scripts():
    project = tomllib.loads(Path("pyproject.toml").read_text())
    shared = project["tool"]["hatch"]["build"]["targets"]["wheel"].get("shared-scripts", {})
    return [*project["project"]["scripts"], *(name for source, name in shared.items() if Path(source).is_file())]


def _routes(released_routes):
    """Those at which `forkwise serve` answers an empty batch, of the one that it prints and the earlier ones."""
    found = []
    with subprocess.Popen([*_FORKWISE, "serve", "shipped", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = urlsplit(server.stdout.readline().split()[-1])
            for route in sorted({f"POST {address.path}", *released_routes}):
                connection = http.client.HTTPConnection("127.0.0.1", address.port, timeout=60)
                connection.request(*route.split(), body="[]")
                found += [route] * (connection.getresponse().status == http.HTTPStatus.OK)
                connection.close()
        finally:
            server.terminate()
    return found


def _sql(query):
    return json.loads(subprocess.check_output([*_FORKWISE, "sql", query, "--json"]))


def offered(earlier):
    """Of the checkout in the working directory. `earlier` are the snapshots whose classes and routes to look for."""
    import typer

    from forkwise.cli import app
    from pipelines.definitions import defs

    graph, repository = defs.resolve_asset_graph(), defs.get_repository_def()
    listed = {
        "assets": [key.to_user_string() for key in graph.get_all_asset_keys()],
        "asset checks": [key.to_user_string() for key in graph.asset_check_keys],
        "schedules": [schedule.name for schedule in repository.schedule_defs],
        "sensors": [sensor.name for sensor in defs.sensors],
        "resource keys": defs.resources,
        "scripts": _scripts(),
        "routes": _routes(route for snapshot in earlier for route in snapshot["names"]["routes"]),
    }
    return {
        "commands": _commands(typer.main.get_command(app)),
        "jobs": {job.name: _job(job) for job in repository.get_all_jobs() if not job.name.startswith("__")},
        "classes": _classes(defs.resources.values(), [path for snapshot in earlier for path in snapshot["classes"]]),
        "views": {
            view: {name: {"type": kind} for name, kind in columns.items()}
            for view, columns in views.columns(_sql).items()
        },
        "names": {kind: {name: {} for name in sorted(names)} for kind, names in listed.items()},
    }


def main():
    checkout, target = (Path(word).resolve() for word in sys.argv[1:])
    earlier = [read(path) for path in SNAPSHOTS if path != target]
    os.chdir(checkout)
    sys.path.insert(0, str(checkout))
    with tempfile.TemporaryDirectory() as home:
        # The jobs depend on the corpus, and on the manifests in the home.
        os.environ.pop("FORKWISE_CORPUS", None)
        os.environ.update(FORKWISE_HOME=home, PYTHONPATH=str(checkout))
        os.environ.update(DAGSTER_DISABLE_TELEMETRY="1", GX_ANALYTICS_ENABLED="false")
        write(target, offered(earlier))


if __name__ == "__main__":
    main()
