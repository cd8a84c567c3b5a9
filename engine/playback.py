"""Turn a finished thread back into the events that made it."""

from collections.abc import Iterator

import msgspec

from .events import Actor, Described, Event, Feedback, Posted, Reacted, ThreadRef
from .threads import Post, Thread

_UNTIMED_GAP = 3600.0
_TICK = 0.001


def ref_of(thread: Thread) -> ThreadRef:
    return ThreadRef(thread.community, thread.channel or "", thread.id)


def arrival_times(thread: Thread) -> list[float]:
    """A rising time for each post. Posts without one come an hour apart, so each is judged on its own."""
    times: list[float] = []
    for post in thread.posts:
        if not times:
            times.append(next((p.time for p in thread.posts if p.time is not None), 0.0))
        elif post.time is None:
            times.append(times[-1] + _UNTIMED_GAP)
        else:
            times.append(max(post.time, times[-1] + _TICK))
    return times


def messages(thread: Thread) -> Iterator[tuple[float, list[Event]]]:
    """Each post's time and events, in order. Labels are left out."""
    ref = ref_of(thread)
    for post, at in zip(thread.posts, arrival_times(thread), strict=True):
        events: list[Event] = []
        if question := post is thread.question:
            events.append(Described(ref, at, thread.title, thread.tags, thread.platform))
            post = msgspec.structs.replace(post, url=post.url or thread.url)
        events.append(Posted(ref, post, thread.markup, at, question))
        events += (Reacted(ref, post.id, Actor(r.author), r.emoji, at) for r in post.reactions)
        yield at, events


def history(thread: Thread) -> list[Event]:
    """Everything that is known of a thread, with its comments, and its accepted replies as solved marks."""
    ref = ref_of(thread)
    events: list[Event] = []
    for post, (at, posted) in zip(thread.posts, messages(thread), strict=True):
        events += posted
        events += (_comment(thread, post, comment, at) for comment in post.comments)
        if post.id in thread.accepted:
            events.append(Feedback(ref, "pin", post.id, None, at))
    if thread.solved and not thread.accepted:
        events.append(Feedback(ref, "solved", None, None, at))
    return events


def _comment(thread: Thread, post: Post, comment: Post, at: float) -> Posted:
    return Posted(ref_of(thread), comment, thread.markup, comment.time or at, comment_on=post.id)
