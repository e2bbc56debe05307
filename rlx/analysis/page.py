"""`index.html`: one file, with its style, scripts and data inside."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import resources
from typing import Any

import jinja2
import msgspec

import rlx
from rlx.analysis import tables
from rlx.analysis.charts import Exhibit
from rlx.analysis.comparison import Comparison, counted
from rlx.analysis.statistics import FEWEST_SEEDS
from rlx.analysis.variants import Variant, differing, show
from rlx.pictures import PICTURES_FOLDER

GENERATOR = '<meta name="generator" content="rlx report">'
_MOST_PICTURED = 4


def render_page(comparison: Comparison, exhibits: Sequence[Exhibit]) -> str:
    script = _asset("charts.js") + _asset("page.js")
    seeds = sorted({len(entry.final.by_seed) for entry in comparison.entries if entry.final})
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(_asset("index.html.jinja")).render(
        generator=GENERATOR,
        version=rlx.__version__,
        title=_title(comparison),
        comparison=comparison,
        exhibits=exhibits,
        seeds=seeds,
        fewest_seeds=FEWEST_SEEDS,
        statuses=Counter(run.status for run in comparison.runs),
        area_metrics=" or ".join(
            dict.fromkeys(e.area.metric for e in comparison.entries if e.area)
        ),
        differences={
            env: _differences([e.variant for e in es]) for env, es in comparison.envs.items()
        },
        counted=counted,
        columns=tables.headings(comparison),
        shown=tables.shown,
        capped=tables.CAPPED,
        verdict=tables.verdict,
        pictures=list(_pictures(comparison)),
        style=_asset("style.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # With no "<" in it, nothing that a user named can end the element that holds the data.
        data=msgspec.json.encode(exhibits).decode().replace("<", "\\u003c"),
    )


def _title(comparison: Comparison) -> str:
    keys = dict.fromkeys(key for variant in comparison.variants for key in variant.factors)
    subject = " × ".join(list(keys)[:4]) + " × …" * (len(keys) > 4)  # noqa: RUF001
    if (len(keys) < 2 and len(comparison.labels) < 4) or len(comparison.labels) == 1:
        subject = " vs ".join(comparison.labels)
    envs = list(dict.fromkeys(variant.env_name for variant in comparison.variants))
    place = " and ".join(envs) if len(envs) <= 2 else f"{len(envs)} envs"
    return f"{subject} on {place}"


def _differences(variants: Sequence[Variant]) -> dict[str, Any]:
    """The settings of one env's variants: a table of those that differ, and the shared rest."""
    keys = list(dict.fromkeys(key for variant in variants for key in variant.settings))
    varied = differing(variants, keys)

    def cell(variant: Variant, key: str) -> str:
        return show(variant.settings[key]) if key in variant.settings else ""

    table = [["", *varied]]
    table += [[variant.label, *(cell(variant, key) for key in varied)] for variant in variants]
    wide = len(varied) > len(variants)
    return {
        "table": (list(zip(*table, strict=True)) if wide else table) if varied else [],
        "commands": [command for variant in variants for command in variant.commands],
        "shared": {key: cell(variants[0], key) for key in keys if key not in varied},
    }


def _pictures(comparison: Comparison) -> Iterator[tuple[Variant, list[str]]]:
    """What the best variants' first seeds learned, as the runs drew it, in Base64."""
    for entries in comparison.envs.values():
        for variant in (entry.variant for entry in entries[:_MOST_PICTURED]):
            for seed, run in list(variant.finished.items())[:1]:
                paths = sorted(run.directory.glob(f"{PICTURES_FOLDER}/*-seed{seed}.png"))
                files = [
                    data for path in paths if (data := path.read_bytes()).startswith(b"\x89PNG")
                ]
                if files:
                    yield variant, [base64.b64encode(data).decode() for data in files]


def _asset(name: str) -> str:
    return (resources.files("rlx.analysis") / "assets" / name).read_text(encoding="utf-8")
