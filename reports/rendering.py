"""Fills the templates. Every value is escaped, so names from programs stay text."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

# The page's sections in their order. A part's template sets those that it adds to.
SECTIONS = {
    "overview": "Overview",
    "verdict": "Findings",
    "promotion": "Models",
    "speedups": "Speedups",
    "audit": "Audit",
    "noise": "Noise",
    "quality": "Model quality",
    "search": "Search",
    "evolution": "Evolution",
    "nights": "Nightly retraining",
    "failed": "Failures",
}


def part(template: str, values: Mapping[str, Any], figures: Mapping[str, str] | None = None) -> dict[str, str]:
    # Matplotlib has already escaped the text in its SVG.
    plots = {name: Markup(f"<figure>{svg}</figure>") for name, svg in (figures or {}).items()}
    module = _template(template).make_module({**values, "plot": plots, "now": datetime.now(UTC)})
    return {name: text for name in SECTIONS if (text := str(getattr(module, f"{name}_section", "")).strip())}


def origins(rows: pl.DataFrame) -> list[dict[str, Any]]:
    """Each pair of toolchain and machine once, for a caption."""
    pairs = rows.select("toolchain", "machine").unique(maintain_order=True)
    return pairs.sort("machine", maintain_order=True).to_dicts()


def whole_report(parts: Sequence[Mapping[str, str]], title: str = "Forkwise report") -> str:
    sections = {name: [Markup(found[name]) for found in parts if name in found] for name in SECTIONS}
    return _template("page.html").render(
        title=title, titles=SECTIONS, sections={n: s for n, s in sections.items() if s}
    )


def _template(name: str) -> Template:
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True, undefined=StrictUndefined
    )
    pages.filters["ratio"] = lambda value: "-" if value is None else f"{value:.3f}"
    pages.filters["percent"] = lambda value: "-" if value is None else f"{value:.1%}"
    return pages.get_template(name)
