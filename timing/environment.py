"""The environment that builds and workloads inherit. On a Dask worker it is that of the machine that asked.

A worker's own has variables from Dask's nanny, such as OMP_NUM_THREADS=1, which change how fast programs run.
"""

import os
import re
from collections.abc import Mapping

# These describe a machine or a login, so each machine keeps its own.
_LOCAL = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|(OLD)?PWD|HOSTNAME|TMPDIR|DISPLAY|LD_LIBRARY_PATH|VIRTUAL_ENV|PYTHON(PATH|HOME)"
    r"|(JAVA|GRAALVM)_HOME|MX_PYTHON|(FORKWISE|DAGSTER|XDG|SSH|CONDA)_.*|.*_PROXY",
    re.IGNORECASE,
)
_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASS|KEY|CREDENTIAL|AUTH|COOKIE|SESSION", re.IGNORECASE)
_SECRET_VALUE = re.compile(r"://[^/\s]*@")
_adopted: Mapping[str, str] | None = None


def shared() -> dict[str, str]:
    """What a worker is sent. Variables that look like secrets stay here."""
    return {name: value for name, value in os.environ.items() if _travels(name, value)}


def adopt(variables: Mapping[str, str]) -> None:
    """From now on, children get these in place of this process's own."""
    global _adopted
    _adopted = variables


def inherited() -> Mapping[str, str]:
    if _adopted is None:
        return os.environ
    return {name: value for name, value in os.environ.items() if not _travels(name, value)} | dict(_adopted)


def _travels(name: str, value: str) -> bool:
    return not (_LOCAL.fullmatch(name) or _SECRET_NAME.search(name) or _SECRET_VALUE.search(value))
