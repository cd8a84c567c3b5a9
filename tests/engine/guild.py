"""A made-up community in which one helper, or one word, gives the solution away, and a base that knows neither."""

import random
from datetime import UTC, datetime, timedelta

import msgspec

from answerpin.engine.community.examples import prepare
from answerpin.engine.community.model import CommunityRanker, FitSettings, fingerprint
from answerpin.engine.community.validation import Trial
from answerpin.engine.feedback import UNKNOWN, FeedbackEntry, fold_feedback
from answerpin.engine.playback import arrival_times
from answerpin.engine.policy.assess import ThreadContext
from answerpin.engine.policy.precision import PIN_PRECISION
from answerpin.engine.policy.settings import ChannelSettings
from answerpin.engine.policy.simulate import claims
from answerpin.engine.predictions import RankedReply, Ranking, Thresholds
from answerpin.engine.threads import Post, Reaction, Thread

HELPERS = ["bo", "cy", "di", "ed", "flo", "gus"]
ADVICE = ["clearing the cache", "updating the driver", "restarting the server", "reinstalling the package"]
CHANNEL = ChannelSettings()
START = datetime(2024, 1, 1, tzinfo=UTC)


class Base:
    """Reads ids and never text. It gives each reply a probability in `span`, and rules out the one called `thanks`."""

    def __init__(self, span=(0.4, 0.7), *, confirmed=False, understood=True, thresholds=(0.85, 0.8)):
        self.span, self.confirmed, self.understood = span, confirmed, understood
        self.thresholds = Thresholds(*thresholds)

    def rank(self, thread):
        replies = [
            RankedReply(reply.id, 0.001, empty=True)
            if reply.id == "thanks"
            else RankedReply(reply.id, random.Random(thread.id + reply.id).uniform(*self.span), ("so",), self.confirmed)
            for reply in thread.replies
        ]
        replies.sort(key=lambda reply: -reply.probability)
        return Ranking(tuple(replies), (1 - replies[0].probability) / 2 if replies else 1, self.understood)


def thread(number, *, expert="sage", word=None, **fields):
    """Three replies. The accepted one is by `expert` and holds `word`, where those are given."""
    draw = random.Random(number)
    asked, right = START + timedelta(days=number), draw.randrange(3)
    authors, bodies = draw.sample(HELPERS, 3), [f"You can fix it by {advice}." for advice in draw.sample(ADVICE, 3)]
    authors[right] = expert or authors[right]
    bodies[right] = bodies[right].replace("fix", word or "fix")
    replies = [Post(f"r{n}", bodies[n], authors[n], asked + timedelta(hours=n + 1)) for n in range(3)]
    question = Post("q", "The export fails with an error. How do I get it to run?", f"asker{number}", asked)
    made = Thread(
        id=f"t{number}", community="guild", markup="markdown", question=question, replies=tuple(replies),
        accepted=(f"r{right}",),
    )  # fmt: skip
    return msgspec.structs.replace(made, **fields)


def threads(count, start=0, **options):
    return [thread(number, **options) for number in range(start, start + count)]


def shuffled(some, seed):
    draw = random.Random(seed)
    picks = [tuple(reply.id for reply in draw.sample(t.replies, len(t.accepted))) for t in some]
    return [msgspec.structs.replace(t, accepted=accepted) for t, accepted in zip(some, picks, strict=True)]


def context(one, *said):
    """`said` are (verb, person, reply) in order; people whose names start with `mod` are moderators."""
    times = arrival_times(one)
    said = [*(("pin", UNKNOWN, reply) for reply in one.accepted), *said]
    words = [FeedbackEntry(times[-1] + n, *each, each[1].startswith("mod")) for n, each in enumerate(said)]
    return ThreadContext(
        one, times, fold_feedback(words, one.question.author, {reply.id: True for reply in one.replies})
    )


def examples(items, base=None, *, content=True, live=False):
    """If the base was `live`, members saw its claims."""
    base, contexts = base or Base(), [item if isinstance(item, ThreadContext) else context(item) for item in items]
    claimed = {c.thread.id: frozenset().union(*claims(c.thread, base, CHANNEL)) for c in contexts if live}
    return prepare(contexts, claimed, base, CHANNEL, content=content)


def trial(items, base=None, *, content=True, precision=PIN_PRECISION, live=False):
    base = base or Base()
    settings = FitSettings(fingerprint(base), content, precision)
    return Trial(examples(items, base, content=content, live=live), CHANNEL, settings)


def trained(items, base=None, **options):
    made = trial(items, base, **options)
    return CommunityRanker(base or Base(), made.model.thresholds, made.model), made.against_base()


def top1(ranker, some):
    return sum(ranker.rank(t).replies[0].id in t.accepted for t in some) / len(some)


def busy_thread():
    """A thread in which every feature of a community model varies."""
    said = [
        ("ann", None, "The export fails with a timeout error. Could the proxy settings matter?"),
        ("bo", None, "Which version are you running?"),
        ("ann", "1", "Version three, behind a proxy."),
        ("sage", None, "Raise the timeout in `gateway.toml`, see https://example.org/gateway\n\n```\nlimit = 90\n```"),
        ("bo", "3", "Restarting the gateway helps on version three."),
        ("ann", "3", "Thanks, the gateway limit was it!"),
    ]
    reactions = {1: [("ann", "👎")], 3: [("ann", "👍"), ("bo", "🎉")]}
    question, *replies = (
        Post(
            str(n), body, author, START + timedelta(hours=n * n), parent,
            reactions=tuple(Reaction(*each) for each in reactions.get(n, ())),
        )
        for n, (author, parent, body) in enumerate(said)
    )  # fmt: skip
    return Thread(id="busy", markup="markdown", title="Export timeout", question=question, replies=tuple(replies))
