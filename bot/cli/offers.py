"""The behaviour that is off until an admin turns it on, as `init` offers it."""

import json
import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import click

from ...adapters.platforms import PLATFORMS
from ...engine.policy.settings import ChannelSettings
from ...models.errors import AnswerpinError

Value = bool | float | str | list[str]

_DEFAULTS = "[defaults]"
_HOURS = click.FloatRange(0, 720, min_open=True)


@dataclass(frozen=True)
class Offer:
    """A config key and what it does. `examples` has a value for each platform on which it is offered."""

    key: str
    effect: str
    examples: Mapping[str, Value]

    @property
    def kind(self) -> type:
        return type(next(iter(self.examples.values())))

    @property
    def option(self) -> click.Option:
        name, text = f"--{self.key.replace('_', '-')}", f"{self.effect}."
        if self.kind is bool:
            return click.Option([name], is_flag=True, help=text)
        if self.kind is float:
            return click.Option([name], type=_HOURS, metavar="HOURS", help=text)
        return click.Option([name], multiple=self.kind is list, help=text)

    def line(self, value: object) -> str:
        """JSON's strings, numbers and lists are TOML's too."""
        return f"{self.key} = {json.dumps(value, ensure_ascii=False)}  # {self.effect}."

    def ask(self, example: Value, table: str) -> object:
        """It asks until the answer would be valid in `table`, so that a bad one does not cost the others."""
        from ..config import DEFAULT_PATH, parse_config

        def checked(text: str) -> object:
            try:
                if value := self._parse(text):
                    parse_config(f"{table}\n{self.line(value)}", DEFAULT_PATH)
            except AnswerpinError as error:
                raise click.BadParameter(str(error).split(": ", 2)[-1]) from None
            return value

        if self.kind is bool:
            return click.confirm(f"{self.effect}?", default=False)
        shown = example[0] if isinstance(example, list) else f"{example:g}" if self.kind is float else example
        return click.prompt(
            f"{self.effect}, such as {shown} (Enter to skip)", "", show_default=False, value_proc=checked
        )

    def _parse(self, text: str) -> object:
        if self.kind is list:
            return text.replace(",", " ").split()
        return _HOURS(text) if self.kind is float and text.strip() else text.strip()


OFFERS = (
    Offer("solved_tag", "Put this tag on solved threads", {"discord": "Solved", "discourse": "solved"}),
    Offer("solved_reaction", "Put this reaction on solved questions", {"slack": "white_check_mark"}),
    Offer("accept_answers", "Accept the answers that the bot is sure of", {"discourse": True}),
    Offer("form_bots", "Take these bots' posts as members' questions", {"slack": ["B0123456789"]}),
    Offer(
        "helpers",
        "Let these members, roles or groups see the queue and mark solutions",
        {"discord": ["100000000000000003"], "slack": ["S0123456789"], "discourse": ["trust_level_3"]},
    ),
    Offer(
        "digest_channel",
        "Post a daily list of unanswered threads in this staff channel or topic",
        {"discord": "100000000000000004", "slack": "C0987654321", "discourse": "42"},
    ),
    Offer(
        "solved_emoji",
        "Count these reactions on a question as solved",
        {"discord": ["✅"], "slack": ["white_check_mark"], "discourse": ["white_check_mark"]},
    ),
    Offer("open_threads", "Open a thread on each question in a text channel", {"discord": True}),
    Offer("close_solved", "Close a thread once a person says it is solved", {"discord": True, "discourse": True}),
    Offer("remind_after_hours", "Remind a quiet asker once, after this many hours", dict.fromkeys(PLATFORMS, 24.0)),
)


def check(options: Mapping[str, object], platforms: Collection[str]) -> None:
    for offer in OFFERS:
        if options[offer.key] and not offer.examples.keys() & platforms:
            raise click.UsageError(f"{offer.option.opts[0]} goes with --platform {' or '.join(offer.examples)}")


def config_lines(options: Mapping[str, object], platforms: Collection[str], table: str = _DEFAULTS) -> Iterator[str]:
    """The lines to add to `[defaults]`, or to a community's `table`. What was not chosen is a comment.

    In a terminal, it asks about what `options` leaves out.
    """
    for offer in OFFERS:
        example = next((offer.examples[name] for name in platforms if name in offer.examples), None)
        if example is None or (table == _DEFAULTS) != (offer.key in ChannelSettings.__struct_fields__):
            continue
        chosen = options[offer.key] or (sys.stdin.isatty() and offer.ask(example, table))
        yield offer.line(chosen) if chosen else f"# {offer.line(example)}"
