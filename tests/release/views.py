"""Reads the views through `forkwise sql`. `sql` takes a query and returns its rows."""

import hashlib
import json


def columns(sql):
    """The type of each column, by view."""
    query = (
        "SELECT table_name, column_name, data_type FROM information_schema.columns"
        " WHERE table_schema = 'main' ORDER BY table_name, ordinal_position"
    )
    found = {}
    for row in sql(query):
        found.setdefault(row["table_name"], {})[row["column_name"]] = row["data_type"]
    return found


def rows(sql, views):
    """The sorted rows of each view as text, with only the columns that `views` names."""

    def select(view):
        names = ", ".join(f'"{name}"' for name in views[view])
        return f"SELECT '{view}' AS source, to_json(part) AS cells FROM (SELECT {names} FROM {view}) part"

    found = {view: [] for view in views}
    for row in sql(" UNION ALL ".join(map(select, views))):
        # Written again, so that DuckDB's way of printing a number does not count.
        found[row["source"]].append(json.dumps(json.loads(row["cells"]), sort_keys=True))
    return {view: sorted(texts) for view, texts in found.items()}


def summary(texts):
    return {"rows": len(texts), "digest": hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]}
