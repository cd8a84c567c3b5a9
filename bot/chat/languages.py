"""Which language to answer a thread or a draft in."""

import asyncio
from contextlib import suppress

from ...adapters.settings import CommunitySettings
from ...engine.events import ThreadRef
from ...engine.language import LANGUAGES
from ...engine.limits import LimitError
from ...engine.text import Catalogue
from ...engine.tips.question import PostedQuestion
from ..service.runtime import Runtime
from ..store import threads


async def for_thread(runtime: Runtime, settings: CommunitySettings, ref: ThreadRef, *, tips: bool = False) -> Catalogue:
    """Only the title and the asker's opening messages count, so no reply changes it."""
    thread_id = await runtime.query(threads.thread_id_of, ref) if ref.thread else None
    context = None if thread_id is None else await runtime.query(threads.load_thread, thread_id)
    if context is None:
        return settings.catalogue(ref.channel)
    thread, written = context.thread, None
    with suppress(LimitError):
        written = await asyncio.to_thread(lambda: PostedQuestion(thread).language)
    channel = thread.channel or ""
    return for_tips(settings, channel, written) if tips else settings.catalogue(channel, written)


def for_tips(settings: CommunitySettings, channel: str, written: str | None) -> Catalogue:
    """Advice on a question is in the question's language, whatever the channel's."""
    return settings.catalogue_in(written) if written and written in LANGUAGES else settings.catalogue(channel)
