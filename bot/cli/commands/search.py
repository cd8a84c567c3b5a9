"""`answerpin search`: which solved threads are about this?"""

from typing import TYPE_CHECKING

import click

from ....models.errors import AnswerpinError
from ...service.logs import printable
from ..context import CliContext
from ..output import community_option, json_option, say, say_card, say_json

if TYPE_CHECKING:
    from ....models.sentence_encoder import Encode


@click.command("search")
@click.argument("words", nargs=-1, required=True)
@community_option
@click.option("--channel", "channels", multiple=True, metavar="ID", help="Only this channel; may be repeated.")
@click.option("--limit", default=5, show_default=True, type=click.IntRange(1, 1000))
@json_option
@click.pass_obj
def command(
    context: CliContext,
    words: tuple[str, ...],
    community: str | None,
    channels: tuple[str, ...],
    limit: int,
    as_json: bool,
) -> None:
    """Find solved threads by meaning, with their solutions."""
    from ....engine.progress import progress
    from ...chat.search import read_query, results_card
    from ...store import similar, solved

    if not (query := " ".join(words).strip()):
        raise AnswerpinError("say what to search for")
    read_query(query, lambda: None)  # What is past the limit is refused before any slow work.
    store = context.store()
    stored = {name: solved.channels_of(store, name) for name in context.communities(store, community)}
    for channel in set(channels).difference(known := set[str]().union(*stored.values())):
        raise AnswerpinError(f"there is no channel {channel!r}; there are: {', '.join(sorted(known)) or 'none'}")
    while solved.index_upgraded(store):
        pass
    if encode := _load_encoder(context):
        for _ in progress(solved.encode_missing(store, encode), "threads indexed", solved.count_unencoded(store)):
            pass
    question = read_query(query, lambda: encode)
    for name, its_channels in (stored or {"": set()}).items():
        found = similar.search(store, name, channels or its_channels, question, limit)
        if not as_json:
            if len(stored) > 1:
                say(name)
            say_card(results_card(found))
        for thread in found if as_json else ():
            row = {"community": name, "channel": thread.channel, "thread": thread.key, "title": thread.title}
            row |= {"question": thread.body, "url": thread.url}
            say_json(row | {"solution": thread.solution, "solution_url": thread.solution_url})


def _load_encoder(context: CliContext) -> "Encode | None":
    if (source := context.config.models.encoder_source) is None:
        return None
    try:
        return source.get() or source.load(download=True)
    except AnswerpinError as error:
        click.echo(printable(f"Matching words only, as {error}"), err=True)
        return None
