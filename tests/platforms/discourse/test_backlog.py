"""A forum's admin sets the bot up, cleans up a backlog and reads the report. Thresholds and waits are the defaults."""

import asyncio
import json

from click.testing import CliRunner
from selectolax.lexbor import LexborHTMLParser

from answerpin.bot.cli.main import main
from tests.platforms.discourse.forum import HELP, STAFF
from tests.platforms.discourse.test_topics import noted
from tests.platforms.discourse.world import text_of
from tests.platforms.harness import Bot
from tests.platforms.world import until

DAY = 86_400

# A title, the question, and the reply that solves it.
FIXES = [
    (
        "Permission denied when the backup runs",
        "The nightly backup stops with `Permission denied: /var/backups/app`. How can I fix that?",
        "The folder belongs to root. Run `sudo chown app /var/backups/app` and start the backup again.",
    ),
    (
        "Uploads over 1 MB fail with status 413",
        "Every upload over 1 MB fails with `413 Request Entity Too Large` behind nginx. What do I have to change?",
        "Add `client_max_body_size 20m;` to the server block and reload nginx.",
    ),
    (
        "No mail is sent after the upgrade",
        "Since version 3.2 no mail goes out, and the log says `SMTP connection timed out`. How do I get it back?",
        "Version 3.2 changed the default port. Set `smtp_port = 587` in the config and restart.",
    ),
    (
        "ModuleNotFoundError for yaml on start",
        "The app exits with `ModuleNotFoundError: No module named 'yaml'` on start. What am I missing?",
        "You need the PyYAML package. Install it with `pip install pyyaml` in the same environment.",
    ),
    (
        "Dates in the export are an hour off",
        "All dates in the CSV export are one hour behind those on the screen. How can I get the right time?",
        'The export uses UTC by default. Set `timezone = "Europe/Berlin"` in the config and export again.',
    ),
    (
        "Port 8080 is already in use",
        "The server will not start and says `Address already in use: 8080`. How do I solve this?",
        "An old process still holds the port. Find it with `lsof -i :8080`, stop it, and start the server again.",
    ),
    (
        "Login loops back to the login page",
        "After I enter my password I land on the login page again, with no error. How can I log in?",
        "Your cookie is refused over plain HTTP. Set `secure_cookies = false` or switch to HTTPS.",
    ),
    (
        "The search index is empty",
        "Search finds nothing since I restored the database. How do I make it work again?",
        "A restore does not bring back the index. Run `app reindex` once and it will be rebuilt.",
    ),
]
WORKED = "That fixed it, thank you! It works now."
UNANSWERED = ("Can the dashboard show two years?", "The dashboard shows one year at most. How can I make it show two?")
UNSOLVED = (
    "The worker crashes every night",
    "The worker dies with `Killed` at about three each night. How can I stop that?",
    "Try `workers = 2` in the config.",
    "That did not help. It still crashes every night with the same message.",
)


async def old_topic(world, asker, title, question, *replies, days=60):
    """The helper and the asker take turns, an hour apart. Returns the ids of the posts."""
    posts = [await world.ask(asker, title, question)]
    for turn, reply in enumerate(replies):
        posts.append(await world.reply(posts[0], asker if turn % 2 else "cy", reply))
    for hours, post in enumerate(map(world.post, posts)):
        post.created = post.updated = post.topic.bumped = post.created - days * DAY + hours * 3600
    return posts


def as_members_see_it(world):
    topics = world.forum.categories[HELP].active.values()
    return {it.id: (it.bumped, it.closed, len(it.posts), list(it.tags), [*it.accepted]) for it in topics}


async def test_from_init_through_a_sweep_and_its_undo_to_the_report(world, tmp_path):
    config = tmp_path / "answerpin.toml"
    del world.settings["webhook_port"]

    async def answerpin(*arguments):
        result = await asyncio.to_thread(CliRunner().invoke, main, ["--config", str(config), *map(str, arguments)])
        assert result.exit_code == 0, result.output
        return result.stdout

    solved = [await old_topic(world, f"asker{n}", *fix, WORKED) for n, fix in enumerate(FIXES[:-1])]
    marked, (tagged, titled), forgotten = solved[:2], solved[2:4], solved[4:]
    for thread, answer, _ in marked:
        await world.pin(thread, "mod", answer)
    world.topic(tagged[0]).tags.append("solved")
    world.topic(titled[0]).title += " [solved]"
    world.topic(forgotten[0][0]).closed = True
    await old_topic(world, "bo", *UNSOLVED)
    await old_topic(world, "dee", *UNANSWERED, days=2)
    desk = world.topic(await world.ask("mod", "Daily digest", "Unanswered topics are listed here.", STAFF))
    before = as_members_see_it(world)

    offers = ["--accept-answers", "--solved-tag", "solved", "--digest-channel", desk.id]
    await answerpin("init", "--platform", "discourse", "--url", world.url, "--channel", HELP, *offers)
    config.write_text(config.read_text() + "poll_seconds = 0.1\nrequests_per_minute = 600_000\ndigest_hour = 0\n")
    assert "All is well" in await answerpin("doctor")
    assert "read 9 threads" in await answerpin("backfill")
    status = await answerpin("status")
    assert "Solved by a person's mark: 2" in status
    assert "Solved by a person's word, tag or reaction: 2" in status

    listing = await answerpin("sweep")
    assert "Tried on 2 threads" in listing
    assert "Scored 5 threads" in listing
    rows = list(map(json.loads, (await answerpin("sweep", "--json")).splitlines()))
    assert {row["reply"]["id"] for row in rows[:3]} == {answer for _, answer, _ in forgotten}
    assert [row["title"] for row in rows[3:]] == [UNSOLVED[0], UNANSWERED[0]]
    assert (as_members_see_it(world), world.writes) == (before, [])

    assert "3 threads as solved" in await answerpin("sweep", "--apply")
    swept = dict(before)
    for thread, answer, _ in forgotten:
        topic = world.topic(thread).id
        swept[topic] = (*before[topic][:3], ["python", "solved"], [world.post(answer)])
    assert as_members_see_it(world) == swept
    await answerpin("backfill", "--restart")
    status = await answerpin("status")
    assert "Solved by my judgement: 3" in status
    assert "Solved by a person's mark: 2" in status

    await answerpin("sweep", "--undo")
    assert as_members_see_it(world) == before
    await answerpin("sweep", "--apply")
    assert as_members_see_it(world) == swept

    bot = Bot(tmp_path, {}, config.read_text())
    await bot.start()
    try:
        title, question, fix = FIXES[-1]
        thread = await world.ask("ann", title, question)
        answer = await world.reply(thread, "cy", fix)
        await world.reply(thread, "ann", WORKED)
        await noted(world, thread, answer)
        await until(lambda: world.pins(thread) == {answer} and "solved" in world.topic(thread).tags)
        assert "chown app" in await world.command("dee", "search the backup stops with permission denied")
        await bot.service.communities[0].post_digest()
        [digest] = await until(lambda: desk.posts[1:])
        assert UNANSWERED[0] in text_of(digest)
    finally:
        await bot.stop()
    assert swept == {topic: its for topic, its in as_members_see_it(world).items() if topic in before}

    page = await answerpin("report", "--channel", HELP, "--days", 90, "--output", "-")
    report = " ".join(LexborHTMLParser(page).body.text(separator=" ").split())
    for fact in ("4 confirmed by a person", "4 by the bot alone", f"Unanswered {UNANSWERED[0]}", UNSOLVED[0]):
        assert fact in report
