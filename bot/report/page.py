"""Write the report as one HTML page that loads nothing and runs nothing."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from importlib.resources import files
from typing import Any

import jinja2

from ...engine.predictions import Ranker
from ..config import Config
from ..store import dismissals, model_versions
from ..store.action_log import latest_actions
from ..store.database import Store
from ..store.outcomes import open_questions, outcomes
from ..store.selection import EVERYTHING, Selection
from . import charts
from .accuracy import accuracies


def render(
    store: Store,
    config: Config,
    communities: Sequence[str],
    base: Callable[[], Ranker],
    now: float,
    selection: Selection = EVERYTHING,
) -> str:
    """`base` gives the base model, and is called only if there is history to try it on."""
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: files(__package__).joinpath(name).read_text(encoding="utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "duration": charts.duration,
        "moment": charts.moment,
        "percent": charts.percent,
    }
    style = environment.get_template("style.css").render()
    return environment.get_template("page.html").render(
        style=style,
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        now=now,
        selected=charts.selected(selection),
        communities=[_community(store, config, name, base, selection) for name in communities],
    )


def _community(
    store: Store, config: Config, name: str, base: Callable[[], Ranker], selection: Selection
) -> dict[str, Any]:
    found = outcomes(store, name, selection)
    record, trial = accuracies(store, name, partial(config.channel_settings, name), base, selection)
    return {
        "name": name,
        "outcomes": found,
        "timeline": charts.timeline(found.by_day),
        "first_reply": charts.waits(found.first_reply_waits),
        "solution": charts.waits(found.solution_waits),
        "open": open_questions(store, name, selection),
        "record": record,
        "trial": trial,
        "versions": model_versions.versions(store, name),
        "tips": dismissals.tip_counts(store, name, selection=selection),
        "muted": dismissals.muted(store, name),
        "actions": latest_actions(store, name, selection),
    }
