"""`answerpin text`: what does the bot say to members?"""

import itertools
import json

import click

from ....engine.language import LANGUAGES
from ....engine.text import Catalogue, built_in
from ....models.errors import AnswerpinError
from ..context import CliContext
from ..output import json_option, say, say_json


@click.command("text")
@click.argument("words", nargs=-1)
@click.option("--language", type=click.Choice(LANGUAGES), default="en", show_default=True)
@click.option("--community", metavar="NAME", help="Include this community's own overrides.")
@json_option
@click.pass_obj
def command(context: CliContext, words: tuple[str, ...], language: str, community: str | None, as_json: bool) -> None:
    """List each line that members can see, with its key, as the config takes it. WORDS narrow the list."""
    config = context.config
    if community is not None and community not in config.communities:
        raise AnswerpinError(
            f"the config has no community {community!r}; it has {', '.join(config.communities) or 'none'}"
        )
    text = config.communities[community].catalogue_in(language) if community else config.catalogue_in(language)
    wanted = " ".join(words).casefold()
    keys = [key for key in built_in(language) if wanted in f"{key} {text.template(key)}".casefold()]
    if as_json:
        for key in keys:
            say_json({"key": key, "text": text.template(key), "overridden": key in text.overrides})
    elif keys:
        _print_table(f"communities.{json.dumps(community)}.text" if community else "text", text, keys)
    else:
        say(f"No line holds {wanted!r}.")


def _print_table(name: str, text: Catalogue, keys: list[str]) -> None:
    say(f"[{name}.{text.language}]")
    for _, group in itertools.groupby(keys, lambda key: key.partition(".")[0]):
        say()
        for key in group:
            remark = "  # overridden" if key in text.overrides else ""
            say(f"{key} = {json.dumps(text.template(key), ensure_ascii=False)}{remark}")
