"""What members read in each language, and in an admin's own words, on every platform."""

import pytest

from answerpin.engine.events import ThreadRef
from answerpin.engine.text import Catalogue
from tests.bot.test_follow_up import RUSSIAN, SECRET
from tests.platforms.harness import ANSWER, CLEAR, DEFAULTS, TITLE, Bot
from tests.platforms.slack.workspace import ELSEWHERE
from tests.platforms.world import until

SPANISH, GERMAN, FRENCH, PORTUGUESE = map(Catalogue, ("es", "de", "fr", "pt"))
CODE = "for key in prices:\n    if not prices[key]:\n        del prices[key]\nprint(prices)"
SPANISH_TITLE = "Error al borrar claves de un diccionario en un bucle"
SPANISH_QUESTION = f"Quiero quitar los valores vacíos de un diccionario, pero mi programa se detiene:\n{CODE}"
FRENCH_TITLE = "Supprimer des clés d'un dictionnaire dans une boucle"
FRENCH_QUESTION = f"Je voudrais enlever les valeurs vides d'un dictionnaire, mais mon programme s'arrête :\n{CODE}"
# Only people's marks make answer notes here, so that no test depends on the ranker.
BY_HAND = 'mode = "suggest"\nsuggest_threshold = 1\n'


@pytest.fixture
async def start(world, tmp_path):
    """Start the bot, or restart it with another config."""
    bots = []

    async def start(config=""):
        for bot in bots:
            await bot.stop()
        bots.append(bot := Bot(tmp_path, {"help": world}, f"{DEFAULTS}{BY_HAND}{config}\n"))
        await bot.start()
        return bot

    yield start
    await bots[-1].stop()


async def note_on(world, thread, about):
    return (await until(lambda: [note for note in world.notes(thread) if note.about == about]))[0]


async def press(world, platform, thread, author, text, name):
    """By the label or the typed command that the note shows."""
    if platform != "discourse":
        return await world.press(thread, author, text(f"button.{name}"))
    assert text(f"typed.{name}") in world.notes(thread)[-1].text
    return await world.type_command(thread, author, text(f"typed.{name}"))


async def test_a_thread_is_answered_in_its_questions_language_whatever_follows(start, world, platform):
    await start()
    thread = await world.ask("ann", SPANISH_TITLE, SPANISH_QUESTION)
    tips = await note_on(world, thread, None)
    assert SPANISH("note.tips") in tips.text
    assert "en un bloque de código" in tips.text
    answer = await world.reply(thread, "cy", ANSWER)
    await world.reply(thread, "ann", "I will read about this tomorrow, because the office is closing now.")
    assert SPANISH("receipt.marked") in await world.mark(thread, "ann", answer)
    assert "es la solución: la marcó quien preguntó." in (await note_on(world, thread, answer)).text
    assert SPANISH("receipt.voted") in await press(world, platform, thread, "dee", SPANISH, "reject")
    assert SPANISH("receipt.undone") in await press(world, platform, thread, "ann", SPANISH, "undo")
    await until(lambda: not world.pins(thread), "the pin to go")


async def test_a_channels_language_holds_for_all_but_tips(start, world):
    await start('language = "de"')
    thread = await world.ask("ann", FRENCH_TITLE, FRENCH_QUESTION)
    assert "dans un bloc de code" in (await note_on(world, thread, None)).text
    answer = await world.reply(thread, "cy", ANSWER)
    assert GERMAN("receipt.marked") in await world.mark(thread, "mod", answer)
    assert "ist die Lösung (von der Moderation markiert)." in (await note_on(world, thread, answer)).text
    assert GERMAN("help.about") in await world.command("bo", "help")
    assert FRENCH("check.tips") in await world.check("bo", FRENCH_TITLE, FRENCH_QUESTION)
    terse = await world.check("cy", "pip install foo", "pip install foo")
    assert terse.startswith(tuple(GERMAN(f"check.{estimate}") for estimate in ("ready", "almost", "needs_work")))
    italian = "Vorrei togliere i valori vuoti da un dizionario, ma il mio programma si ferma sempre e non so perché."
    assert GERMAN("check.unknown") in await world.check("dee", "Togliere le chiavi da un dizionario", italian)


async def test_new_wording_rewrites_nothing_and_a_note_keeps_its_language(start, world, platform):
    bot = await start()
    vague, thread = await world.ask("bo", FRENCH_TITLE, FRENCH_QUESTION), await world.ask("ann", TITLE, CLEAR)
    tips = await note_on(world, vague, None)
    first, second = await world.reply(thread, "cy", ANSWER), await world.reply(thread, "dee", "Or build a new dict.")
    await world.mark(thread, "ann", first)
    note = await note_on(world, thread, first)
    await bot.rest()
    writes = len(world.writes)
    bot = await start(
        """language = "pt"
        [text.en]
        note.marked = "@everyone **see** [the fix]({link})"
        button.reject = "Nope"
        typed.reject = "that was no help"
        [text.fr]
        subject.tips = "Un autre titre, {topic}"
        tip.unformatted_code = "Lisez https://example.org/code."
        """
    )
    await world.reply(thread, "bo", "I have the same problem.")
    await world.edit(vague, vague, FRENCH_QUESTION + "\nMerci d'avance.")
    await bot.knows("Merci d'avance")
    await bot.rest()
    assert (world.writes[writes:], world.notes(vague)) == ([], [tips])
    assert PORTUGUESE("receipt.marked") in await world.mark(thread, "ann", second)
    edited = await note_on(world, thread, second)
    assert edited.id == note.id
    assert "@everyone **see** " in edited.text.replace("\\", "").replace("\u200b", "")
    if platform == "discord":
        assert "@everyone" not in edited.text
    own = Catalogue("en", {"button.reject": "Nope", "typed.reject": "that was no help"})
    assert PORTUGUESE("receipt.rejected") in await press(world, platform, thread, "ann", own, "reject")
    # A restored database knows of no note, and has to find it among those of another wording.
    ref = bot.cases()[0].thread
    found = await bot.service.communities[0].adapter.find_note(ThreadRef("help", ref.channel, ref.id), "tips")
    assert found.endswith(tips.id)


@pytest.mark.parametrize("platform", ["discord"])
async def test_discord_gets_each_commands_translations_once(start, world):
    def registrations():
        return sum(its.method == "POST" and its.route.endswith("/commands") for its in world.api.requests)

    await start()
    await until(lambda: registrations() == 4)
    search = next(its for its in world.guild.commands["answerpin"]["options"] if its["name"] == "search")
    assert search["options"][0]["description_localizations"]["pt-BR"] == PORTUGUESE("command.query")
    bot = await start('[text.en]\ncommand.mark = "This fixed it"')
    await until(lambda: registrations() == 5)
    await bot.rest()
    names = world.guild.commands["Mark as solution"]["name_localizations"]
    assert (registrations(), names["en-GB"], names["de"]) == (5, "This fixed it", "Als Lösung markieren")


@pytest.mark.parametrize("platform", ["slack"])
async def test_opting_out_in_a_thread_is_confirmed_in_its_language(start, world):
    bot = await start()
    thread = await world.ask("ann", SPANISH_TITLE, SPANISH_QUESTION)
    await bot.knows("Quiero")
    assert SPANISH("help.about") in await world.mention("ann", "help", thread)
    assert SPANISH("privacy.confirm") in await world.mention("ann", "optout", thread)
    assert SPANISH("privacy.opted_out") in await world.click(world.last_answer, "ann", SPANISH("button.erase"))


@pytest.mark.parametrize("platform", ["slack"])
async def test_the_digest_and_the_form_are_in_the_fallback_language(start, world):
    bot = await start()
    await world.ask("ann", TITLE, CLEAR)
    await bot.rest()
    world.settings = f'digest_channel = "{ELSEWHERE}"\ndigest_hour = 0'
    bot = await start('fallback_language = "fr"')
    await bot.service.communities[0].post_digest()
    [digest] = map(str, await until(world.channels[ELSEWHERE].messages.values))
    assert ("Fils sans réponse des 14 derniers jours : 1" in digest, "(il y a 0 min)" in digest) == (True, True)
    assert (await world.open_check("bo"))["title"]["text"] == FRENCH("form.heading")


@pytest.mark.parametrize("platform", ["discourse"])
async def test_discourse_explains_its_commands_in_one_conversation_whatever_the_language(start, world):
    bot = await start("tips = false")
    spanish, english = await world.ask("ann", SPANISH_TITLE, SPANISH_QUESTION), await world.ask("ann", TITLE, CLEAR)
    await bot.rest()
    unclear = await world.type_command(spanish, "ann", "no sé qué escribir")
    assert (SPANISH("discourse.not_understood") in unclear, SPANISH("typed.solved") in unclear) == (True, True)
    assert "Marked as solved" in await world.type_command(english, "ann", GERMAN("typed.solved"))
    [conversation] = world.messages_to("ann")
    assert conversation.title == "Respuestas a tus comandos (ann)"
    assert FRENCH("privacy.opted_out") in await world.answer_in(conversation, "ann", FRENCH("typed.erase"))


async def test_a_secret_in_a_language_that_gets_no_tips_is_warned_of_in_the_channels(start, world, platform):
    await start('language = "de"')
    thread = await world.ask("ann", "Не работает ключ при втором запуске", f"{RUSSIAN} {SECRET}")
    if platform == "discourse":
        warning = (await until(lambda: world.messages_to("ann"), "the private warning"))[0].posts[0].cooked
    else:
        warning = (await until(lambda: world.notes(thread), "the warning"))[0].text
    assert GERMAN("note.warning", link="").split(". ")[-1] in warning
