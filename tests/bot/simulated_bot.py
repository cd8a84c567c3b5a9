"""The dispatcher on a real database and a simulated clock, with a ranker whose scores a test dictates."""

import math
import re
from datetime import UTC, datetime

from answerpin.bot.chat.feedback import handle_feedback
from answerpin.bot.config import Config
from answerpin.bot.dispatcher import Dispatcher
from answerpin.bot.learning.registry import ModelRegistry
from answerpin.bot.store import outbox, schedule
from answerpin.bot.store.database import Store
from answerpin.bot.store.threads import load_thread, thread_id_of
from answerpin.engine.events import Actor, Deleted, Described, Edited, Feedback, Posted, ThreadRef
from answerpin.engine.policy.settings import ChannelSettings
from answerpin.engine.predictions import RankedReply, Ranking, Thresholds
from answerpin.engine.threads import Post

START = 1_800_000_000.0
HERE = ThreadRef("help", "python", "t")
QUESTION = "Why does `int('1.5')` raise `ValueError: invalid literal for int()`?"
VAGUE = "it doesn't work\nimport csv\nrows = csv.reader(open('a.csv'))\nfor row in rows:\n    print(row[3])"
ANN, BO, MOD = Actor("ann"), Actor("bo"), Actor("mod", moderator=True)


class Dictated:
    """A message that says `2=0.9` gives reply 2 that probability; `2=0.9!` also confirms it. The last word holds."""

    thresholds = Thresholds(pin=0.8, suggest=0.5)

    def rank(self, thread):
        said = {}
        for reply in thread.replies:
            said |= {i: (float(p), bool(sure)) for i, p, sure in re.findall(r"(\w+)=([\d.]+)(!?)", reply.body)}
        replies = [
            RankedReply(r.id, said.get(r.id, (0, 0))[0], ("so",), said.get(r.id, (0, False))[1], welcomed=True)
            for r in thread.replies
        ]
        return Ranking(tuple(sorted(replies, key=lambda r: -r.probability)), 1 - sum(r.probability for r in replies))


class DictatedRegistry(ModelRegistry):
    def __init__(self):
        pass

    def ranker(self, community):
        return Dictated()

    def muted_tips(self, community):
        return frozenset()


def posted(post, author, body, at, *, ref=HERE, revised=0.0):
    made = Post(post, body, author, datetime.fromtimestamp(at, UTC), url=f"https://example.org/{ref.thread}/{post}")
    return (Edited if revised else Posted)(ref, made, "markdown", at, post == "q", revised, author.title())


class SimulatedBot:
    def __init__(self, path=None, config=None, **settings):
        self.store = Store.open(path, create=True) if path else Store(None)
        config = config or Config(defaults=ChannelSettings(**settings))
        self.dispatcher = Dispatcher(self.store, config, DictatedRegistry(), config.channel_settings)
        self.now = START
        self.ref = HERE
        self.actions = []

    def send(self, *events, source="live"):
        self.dispatcher.receive(events, self.now, source)
        self.wait(1)

    def ask(self, body=QUESTION, title=None, ref=None):
        self.ref = ref or self.ref
        self.send(Described(self.ref, self.now, title), posted("q", "ann", body, self.now, ref=self.ref))

    def say(self, post, author, body="an answer"):
        self.send(posted(post, author, body, self.now, ref=self.ref))

    def edit(self, post, author, body):
        at = self.store.value("SELECT at FROM posts WHERE thread = ? AND id = ?", self.thread_id, post)
        self.send(posted(post, author, body, at, ref=self.ref, revised=self.now))

    def tell(self, verb, reply, by):
        self.send(Feedback(self.ref, verb, reply, by, self.now))

    def press(self, press, reply, by):
        card = handle_feedback(self.dispatcher, press, self.ref, reply, by, self.now, self.now)
        if self.thread_id:
            schedule.wake(self.store, self.thread_id, self.now)
        self.wait(1)
        return card.plain

    def evaluate(self):
        for thread_id in schedule.due(self.store, self.now, 100):
            evaluation = self.dispatcher.load(thread_id, self.now)
            self.dispatcher.commit(evaluation, *evaluation.evaluate())

    def wait(self, seconds=700):
        end = self.now + seconds
        while True:
            self.evaluate()
            while step := outbox.begin_next(self.store, self.ref.community, self.now):
                if action := outbox.succeed(self.store, step, step.key, self.now):
                    self.actions.append((action.action, action.reply))
            if self.now >= end:
                return
            self.now = min(end, schedule.next_due(self.store, self.now) or math.inf)

    @property
    def thread_id(self):
        return thread_id_of(self.store, self.ref)

    @property
    def context(self):
        return load_thread(self.store, self.thread_id)

    @property
    def state(self):
        return outbox.shown(self.store, self.thread_id)

    @property
    def shows(self):
        """The pinned reply, and the answer note's kind and reply."""
        note = self.state.answer
        return self.state.pin, note and (note.kind, note.reply)

    @property
    def tips(self):
        return [tip.id for tip in self.state.tips.tips] if self.state.tips else []


NOTHING = (None, None)


def solved(path=None, **settings):
    """A bot whose thread has two replies, the second confirmed."""
    bot = SimulatedBot(path, **settings)
    bot.ask()
    bot.say("1", "bo")
    bot.say("2", "cy", "the secret remedy")
    bot.say("3", "ann", "2=0.9!")
    return bot


def delete_note(bot):
    bot.send(Deleted(HERE, bot.store.value("SELECT note FROM outbox WHERE slot = 'answer'")))
