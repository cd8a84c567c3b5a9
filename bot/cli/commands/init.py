"""`answerpin init`: write a starter config."""

import json
import os
import sys
from collections.abc import Mapping, Sequence

import click

from ....adapters.platforms import PLATFORMS, Prompt
from ....models.errors import AnswerpinError
from .. import offers
from ..context import CliContext
from ..output import say

_PLATFORM = click.Choice(list(PLATFORMS), case_sensitive=False)
_HEAD = """# docs/configuration.md explains every key. Secrets go in environment variables, never here.

[defaults]
mode = "pin"  # "observe" posts nothing; "suggest" pins only on a person's mark; "pin_only" never suggests"""
_REPLACE = "  # Replace this example."
_OPTIONS: list[click.Parameter] = [
    click.Option([f"--{prompt.key.replace('_', '-')}"], help=f"The {prompt.noun}.")
    for platform in PLATFORMS.values()
    for prompt in platform.prompts
]


@click.command("init", params=[*_OPTIONS, *(offer.option for offer in offers.OFFERS)])
@click.option("--platform", "names", multiple=True, type=_PLATFORM, help="May be repeated.")
@click.option("--channel", "channels", multiple=True, metavar="ID", help="A help channel or category; may be repeated.")
@click.pass_obj
def command(context: CliContext, /, names: tuple[str, ...], channels: tuple[str, ...], **options: str | None) -> None:
    """Write a starter config.

    In a terminal it asks for what the options leave out, and offers what is off by default. Elsewhere it writes
    examples to replace, and the offers as comments.
    """
    from ...config import DEFAULT_PATH, parse_config

    path = context.config_option or DEFAULT_PATH
    if path.exists():
        raise AnswerpinError(f"{path} exists already: edit it, or name another file with --config")
    if not os.access(path.parent, os.W_OK):
        raise AnswerpinError(f"the folder of {path} must exist and be writable")
    if channels and len(names) > 1:
        raise click.UsageError("--channel goes with one --platform")
    if not names:
        implied = "discourse" if options["url"] else "discord"
        names = (click.prompt("Platform", implied, type=_PLATFORM) if sys.stdin.isatty() else implied,)
    offers.check(options, names)
    answers = {name: _ask_platform(name, options, channels) for name in dict.fromkeys(names)}
    tables = [_community_table(name, its, options) for name, its in answers.items()]
    text = "\n".join([_HEAD, *offers.config_lines(options, names), "", *tables])
    config = parse_config(text, path)
    path.write_text(text, encoding="utf-8")
    say(f"Wrote {path}. Next:")
    for name, settings in config.communities.items():
        say(f"- {PLATFORMS[name].hint(answers[name], settings)}")
        say(f"- Set {' and '.join(settings.variables())} in the environment (docs/{name}.md says where from).")
    if _REPLACE in text:
        say(f"- Replace the examples in {path}.")
    say(f"- More is off until you turn it on, such as reminders and a daily digest: see the comments in {path}.")
    say("- Run `answerpin doctor`, then `answerpin run`.")


def _ask_platform(name: str, options: Mapping[str, str | None], channels: Sequence[str]) -> dict[str, object]:
    platform = PLATFORMS[name]
    answers: dict[str, object] = {}
    for prompt in platform.prompts:
        given = options[prompt.key]
        if values := _ask(prompt, f"The {prompt.noun}", [given] if given else []):
            answers[prompt.key] = values[0]
    question = f"The help {platform.channel.noun}s on {name.title()}"
    return answers | {"channels": _ask(platform.channel, question, channels, many=True)}


def _ask(prompt: Prompt, question: str, texts: Sequence[str], *, many: bool = False) -> list[str | int]:
    """The values in `texts`. In a terminal, ask until there is one and none is wrong, keeping the good ones."""
    values: list[str | int] = []
    while True:
        errors = []
        for text in " ".join(texts).replace(",", " ").split() if many else texts:
            try:
                values.append(prompt.parse(text))
            except ValueError as error:
                errors.append(str(error))
        if errors and not sys.stdin.isatty():
            raise click.BadParameter(errors[0], param_hint=f"--{prompt.key.replace('_', '-')}")
        if not errors and (values or not sys.stdin.isatty()):
            return list(dict.fromkeys(values))
        for line in errors:
            say(line)
        again = f"Kept {', '.join(map(str, values))}. Any more (Enter for none)"
        texts = [click.prompt(again, "", show_default=False) if values else click.prompt(question)]


def _community_table(name: str, answers: Mapping[str, object], options: Mapping[str, object]) -> str:
    """What was not answered is an example, marked for replacing."""
    platform = PLATFORMS[name]
    examples = {its.key: its.example for its in platform.prompts if its.key in platform.settings.__struct_fields__}
    lines = [
        # JSON's strings, numbers and lists are TOML's too.
        f"{key} = {json.dumps(answers.get(key) or example, ensure_ascii=False)}{'' if answers.get(key) else _REPLACE}"
        for key, example in {**examples, "channels": [platform.channel.example]}.items()
    ]
    table = "\n".join([f"[communities.{name}]", f'platform = "{name}"', *lines, *platform.starter])
    return "\n".join([table, *offers.config_lines(options, [name], table), ""])
