"""One file a stage of the chain."""

# Dagster restores sys.path after loading the definitions, so a package that is imported lazily must be known by then.
import reports  # noqa: F401
