"""What one member forwards of another goes when that other opts out."""

from itertools import permutations

import pytest
from msgspec.structs import replace

from answerpin.adapters.forwards import Part, joined
from answerpin.bot.store import erasure, optouts, solved
from answerpin.engine.events import Deleted, Snapshot, ThreadRef
from tests.bot.simulated_bot import HERE, MOD, START, SimulatedBot, posted
from tests.bot.test_commands import answerpin
from tests.bot.test_erasure import empty_folder, on_disk, remedies  # noqa: F401
from tests.exports.test_platforms import chat, message, said, save, workspace

ELSEWHERE = ThreadRef("help", "python", "other")
ORIGINAL = posted("o", "cy", "the remedy", START, ref=ELSEWHERE)


def forwarding(*parts):
    body, forwards = joined([Part("See 🐍:"), *parts], "\n")
    return replace(posted("1", "bo", body, START + 5), forwards=forwards)


def text(bot):
    return bot.context.thread.replies[0].body


@pytest.fixture
def bot():
    bot = SimulatedBot()
    bot.ask()
    return bot


def opt_out(bot, person="cy"):
    optouts.opt_out(bot.store, "help", person, bot.now)


@pytest.mark.parametrize("order", list(permutations(["original", "forward", "opt-out"])), ids=" ".join)
def test_a_forward_of_a_stored_message_goes_in_any_order_and_stays_gone(bot, order):
    forward = forwarding(Part("> the remedy", "o"))
    for step in order:
        opt_out(bot) if step == "opt-out" else bot.send(ORIGINAL if step == "original" else forward)
    assert text(bot) == "See 🐍:"
    again = Snapshot(HERE, bot.now, (posted("q", "ann", bot.context.thread.question.body, START), forward))
    assert (bot.dispatcher.receive([again], bot.now, "read"), text(bot)) == (0, "See 🐍:")


def test_the_author_is_still_known_when_the_original_has_been_deleted(bot):
    forward = forwarding(Part("> the remedy", "o"))
    bot.send(ORIGINAL, forward, Deleted(ELSEWHERE, "o"), replace(forward, revised=START + 10))
    assert "remedy" in text(bot)
    opt_out(bot)
    bot.send(replace(forward, revised=START + 20))
    assert text(bot) == "See 🐍:"


def test_each_author_s_part_goes_on_its_own(bot):
    bot.send(forwarding(Part("> try", None, "cy"), Part("> try this", "x", "dee"), Part("> try it", "unknown")))
    opt_out(bot)
    assert text(bot) == "See 🐍:\n> try this\n> try it"
    opt_out(bot, "dee")
    assert text(bot) == "See 🐍:\n> try it"


def test_an_opt_out_on_another_site_leaves_it(bot):
    bot.send(forwarding(Part("> the remedy", None, "cy")))
    optouts.opt_out(bot.store, "another", "cy", bot.now)
    assert "remedy" in text(bot)


def test_search_and_models_lose_it_and_the_thread_stays_solved(bot):
    bot.send(forwarding(Part("> the remedy", None, "cy")))
    bot.tell("mark", "1", MOD)
    bot.store.run("UPDATE vectors SET vector = x'00'")
    opt_out(bot)
    bot.wait()
    assert (solved.count_unencoded(bot.store), bot.state.pin) == (1, "1")
    assert bot.store.recall("help", erasure.LAST_ERASURE)


@pytest.mark.parametrize("how", ["deleted", "edited", "expired"])
def test_who_was_forwarded_is_kept_no_longer_than_the_forward(bot, how):
    bot.send(forwarding(Part("> the remedy", None, "cy")))
    if how == "expired":
        erasure.expire(bot.store, bot.now + 10, bot.now)
    else:
        bot.send(Deleted(HERE, "1")) if how == "deleted" else bot.edit("1", "bo", "Never mind")
    assert bot.store.rows("SELECT * FROM forwards") == []


def test_forget_reaches_a_forward_in_a_discord_export():
    forward = {"content": "Use the remedy", "attachments": [{"id": "7", "fileName": "remedy.log"}]}
    carrier = message(122, 3, "", forwardedMessage=forward, reference={"type": "Forward", "messageId": "121"})
    path = save("a.json", chat(message(120, 1), message(121, 2, "Use the remedy"), carrier))
    answerpin("import", path)
    answerpin("forget", "2")
    assert (remedies(), on_disk("remedy")) == ([""], False)
    answerpin("import", path, "--community", "copy")
    assert not on_disk("remedy")


def test_forget_reaches_a_share_in_a_slack_export_also_in_a_backup():
    share = {"is_share": True, "author_id": "U9", "ts": "1.5", "text": "The remedy", "files": [{"name": "remedy"}]}
    day = [said(1, "U2", "Look:", 0, attachments=[share, {"ts": 12, "text": "a card"}])]
    save(workspace() / "random/2023-11-15.json", day)
    answerpin("import", "export")
    answerpin("backup", "copy")
    assert on_disk("remedy")
    answerpin("forget", "U9")
    answerpin("restore", "copy")
    answerpin("import", "export")
    assert "Look:" in remedies()
    assert not on_disk("remedy")
