import html
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from answerpin.engine import limits
from answerpin.engine.language import language_of
from answerpin.engine.threads import Post, Thread
from answerpin.engine.tips import TIP_IDS, find_tips
from answerpin.engine.tips.detect import ASKED_ONLY, UNASKED
from answerpin.engine.tips.requests import KINDS
from tests.engine.tip_examples import ASK, CODE, PICTURE, PYTHON, SECRETS, TRACES, fenced, ids, thread

EXAMPLES = {
    "exposed_secret": thread(f"Why is the login refused?\n{fenced(f'client.run({SECRETS[0]!r})')}"),
    "ask_to_ask": thread("Hi all, can I ask a question?"),
    "only_screenshot": thread(f"why does this happen?\n{PICTURE}"),
    "broken_fence": thread(f"{ASK}\n'''python\n{PYTHON}\n'''"),
    "unclosed_fence": thread(f"{ASK}\n```python\n{PYTHON}"),
    "unformatted_traceback": thread(f"{ASK}\n{TRACES['python']}"),
    "unformatted_code": thread(f"{ASK}\n{PYTHON}"),
    "missing_error": thread("I get an error when I install numpy, what can I do?"),
    "doesnt_work": thread("I installed the plugin and it doesn't work"),
    "missing_code": thread("What is wrong with my code? The loop skips the last name."),
    "no_description": thread(fenced(PYTHON)),
    "picture_of_text": thread(f"The totals are off by one in the monthly report. Here is my code:\n{PICTURE}"),
    "no_attempt": thread("Write a program that reads ten numbers and prints the largest."),
    "few_details": thread("the speaker is dead pls help", title="Speaker"),
    "vague_title": thread("How do I sort a dict by value?", title="Please help"),
    "wall_of_code": thread(f"{ASK}\n" + fenced("\n".join(f"step({n})" for n in range(320)))),
    "shouting": thread("HOW DO I SORT A DICT BY VALUE"),
    "urgent": thread("How do I sort a dict by value? Please reply asap."),
    "wall_of_text": thread("The importer reads each row and then writes it. " * 20),
    "long_sentence": thread("The importer reads a row" + " and then it reads the next row" * 10 + "."),
    "text_speak": thread("plz tell me wat sorts a dict by value"),
    "spelling": thread("How do I recieve a file of any lenght?"),
}


def test_every_tip_has_a_check_an_example_and_a_row_in_the_manual():
    assert [check.__name__ for check in UNASKED + ASKED_ONLY] == list(EXAMPLES)
    assert list(TIP_IDS) == [*EXAMPLES, *(f"add_{kind}" for kind in KINDS)]
    manual = (Path(__file__).parents[2] / "docs/tips.md").read_text(encoding="utf-8")
    assert re.findall(r"^\| `(\w+)` \|", manual, re.M) == list(TIP_IDS)


@pytest.mark.parametrize("tip", EXAMPLES)
def test_each_tip_fires_alone_in_plain_text_and_can_be_switched_off(tip):
    (found,) = find_tips(EXAMPLES[tip], asked=True)
    assert found.id == tip
    assert not set(found.text) & set("`*_<>@[]{}\n")
    assert find_tips(EXAMPLES[tip], [tip], asked=True) == ()
    assert bool(find_tips(EXAMPLES[tip])) == (tip not in [check.__name__ for check in ASKED_ONLY])


def test_tips_give_their_numbers_and_the_right_spelling():
    assert "320 lines" in find_tips(EXAMPLES["wall_of_code"])[0].text
    assert '"receive", "length"' in find_tips(EXAMPLES["spelling"], asked=True)[0].text


def test_three_at_most_and_switching_one_off_makes_room():
    body = f"URGENT: WHY IS MY BOT NOT WORKING\n{PYTHON}"
    assert ids(body, title="help") == ["unformatted_code", "doesnt_work", "vague_title"]
    assert ids(body, title="help", off={"doesnt_work"}) == ["unformatted_code", "vague_title", "shouting"]


@pytest.mark.parametrize(
    "body",
    [
        "",
        "👍",
        "thanks everyone!",
        "How do I reverse a list?",
        "Does anyone know how to reverse a list?",
        "Anyone know why my build hangs on arm64?",
        "Anyone know a good profiler?",
        "Can someone help me parse dates in Go?",
        "Can I ask a question? How do I pin a version in pip?",
        "I'm sure it's the users' files, but the admins' aren't there. What's the default folder?",
        "What's the difference between ''' and \"\"\" in Python?",
        "Do I need ``` around code here?",
        'It says """TypeError: x is not a function""" on start. Where is x set?',
        "Is this the right section?\n```ini\n[server]\nport = 8080\n```",
        "Is the docstring in the right place?\n```python\ndef f():\n    '''Add.\n    x = 1\n    '''\n```",
        'Why is it indented?\n```\ntext = """\n  print(a)\n"""\n```',
        "Why does ```for row in rows:\n    total = row.price\n    print(total)``` print twice?",
        "I call `load()`\n`parse(rows)`\n`save(rows)`\nin that order. Is that safe?",
        "Is that too small?\nwidth = 3\nheight = 4\ndepth = 5",
        "I did three things:\n- installed it (twice);\n- restarted it (as root);\n- waited.\n\nWhat comes next?",
        "Why do I get this?\nKeyError: 'id'",
        "I get an error: permission denied on the socket",
        "I get an error saying that the port is in use",
        "pip doesn't work, it prints `No module named pip`",
        "The sort doesn't work: I expected 1 2 10 and see 1 10 2.",
        "Why does the clipboard not work in WSL?",
        "My code doesn't work: https://example.org/paste/1",
        "It doesn't work\n> Connection refused",
        "When there is an error in user input, is it better to return Either or throw an exception?",
        "If the parser gets an error halfway, should it keep the partial result?",
        "I want to send an email whenever we get an exception in production. Which library does that?",
        "Hola a todos\nTengo una duda\nQuiero ordenar una lista\nPor fecha y por nombre\nMuchas gracias\nSaludos",
        "Hallo zusammen,\nwie sortiere ich eine Liste?\nSystem: Windows 11\nViele Grüße\nJürgen",
        "Which should I buy?\nRaspberry Pi 4, 4 GB\nRaspberry Pi 5, 8 GB\nOrange Pi 5\nBudget: 100 euros",
        "How do I give these rows a colour that depends on their status, as in the second table?"
        + f"\n{PICTURE}\nimage1296×469 25 KB" * 4,
        "I don't get an error, but the file is written twice. Is that expected with watch mode?",
        "I'm not getting any errors, I just want to know whether recursion is slower than a loop.",
        "What is a crash dump?",
        "Can I freeze cooked rice?",
        "Does the warranty cover a broken screen?",
        "How do I debug my code in VS Code?",
        "Which tool can check my code for style problems?",
        "Create a function in Postgres or do it in the app: which scales better?",
        "Has anyone used Prisma with CockroachDB?",
        "How do I get an exception handler to run last?",
        f"How do I centre the legend under both plots, as in this sketch?\n{PICTURE}",
        f'The export stops with the error "Object has no animation". Here is the error:\n{PICTURE}',
        "Which of these are optional?\n`name`\n`type`\n`default`\n`secret`\n`position`\n`required`",
        "AWS EC2 VPC DNS TLS?",
        "SELECT NAME FROM USERS WHERE ID IS NOT NULL - slow?",
        'What does "THIS DEVICE CANNOT START THE SERVICE" mean?',
        "Not urgent: how do I flush the buffer as soon as possible?",
        "I want to write a program that sorts photos by date. Which library reads EXIF?",
        "Is `xoxb-1234567890-your-token-goes-here-XXXX` the right form, like AKIAIOSFODNN7EXAMPLE?",
        "Where is `com.example.application.internal.config.SomeVeryLongConfigurationLoader2` set?",
        f"{ASK}\n" + fenced("\n".join(f"\tat shop.Cart.add(Cart.java:{n})" for n in range(200))),
    ],
)
def test_a_clear_question_gets_no_tip(body):
    assert ids(body, asked=True) == []


@pytest.mark.parametrize("markup", ["markdown", "slack", "html"])
@pytest.mark.parametrize(
    ("pasted", "tip"),
    [pytest.param(text, "unformatted_code", id=name) for name, text in CODE.items()]
    + [pytest.param(text, "unformatted_traceback", id=f"{name} trace") for name, text in TRACES.items()],
)
def test_pasted_text_gets_a_tip_until_it_is_in_a_block(pasted, tip, markup):
    escaped = pasted if markup == "markdown" else html.escape(pasted, quote=False)
    loose, block = f"{ASK}\n{escaped}", f"{ASK} ```{escaped}```"
    if markup == "html":
        loose, block = loose.replace("\n", "<br>"), f"{ASK}<pre>{escaped}</pre>"
    assert ids(loose, markup=markup) == [tip]
    assert ids(block, markup=markup) == []


@pytest.mark.parametrize("markup", ["markdown", "slack", "html"])
@pytest.mark.parametrize(
    "lines",
    [
        "09:00 - 09:15 Welcome\n09:15 - 10:00 Keynote\n10:00 - 10:30 Break\n10:30 - 12:00 Workshops",
        "10:02 alerts fired\n10:05 on-call paged\n10:20 rollback started\n10:31 service restored",
        "Rent: $1,200\nFood: $450\nCar: $310\nPhone: $45\nTotal: $2,005",
        "v1.0.0 - 2023-01-10\nv1.1.0 - 2023-04-02\nv1.2.0 - 2023-09-18\nv2.0.0 - 2024-02-01",
        "| Plugin | Server |\n|---|---|\n| 2.4.x | 1.19 |\n| 3.0.x | 1.20 |",
        "anna@example.com\nbob.smith@example.org\nc.diaz@example.net\ndev-team@example.com",
        "VCC -> 3.3V\nGND -> GND\nSDA -> GPIO21\nSCL -> GPIO22",
        "- boots\n- rain jacket\n- thermal layers\n- swimsuit",
        "#general\n#help\n#showcase\n#off-topic",
    ],
)
def test_a_terse_list_is_not_code(lines, markup):
    body = f"Have I left anything out of this list?\n{lines}"
    body = body if markup == "markdown" else html.escape(body)
    assert ids(body.replace("\n", "<br>") if markup == "html" else body, markup=markup, asked=True) == []


@pytest.mark.parametrize(
    "body",
    [
        "it prints 55 not 45, why? let s = 0; for (let i = 0; i <= 10; i++) { s += i; } console.log(s);",
        "the text stays black h1 { color: red; } .title { color: blue; font-size: 2em; } any idea why",
    ],
)
def test_a_program_on_the_same_line_as_its_description(body):
    assert ids(body) == ["unformatted_code"]


def test_plain_text_has_no_code_blocks_to_ask_for():
    assert ids(f"{ASK}\n{PYTHON}\n{TRACES['java']}", markup="text") == []


@pytest.mark.parametrize("fence", ["'''", '"""', "´´´", "‘‘‘", "“““", "｀｀｀"])
def test_a_fence_of_the_wrong_characters(fence):
    assert ids(f"{ASK}\n{fence}\n{PYTHON}\n{fence}") == ["broken_fence"]
    assert ids(f"{ASK} {fence}print(total){fence}") == ["broken_fence"]


def test_a_docstring_in_loose_code_is_not_a_fence():
    assert ids(f'{ASK}\ndef f(x):\n    """\n    f(1)\n    """\n    y = g(x)\n    return y') == ["unformatted_code"]


def test_a_fence_left_open_in_the_middle_of_a_line():
    assert ids(f"{ASK} ```{PYTHON}") == ["unclosed_fence"]


@pytest.mark.parametrize(
    "body",
    [
        "can someone help me?",
        "Hey guys, anyone here good with React?",
        "Any Java experts around?",
        "is anyone familiar with docker compose",
        "I have a question about pandas",
        "Hello! I need help with my code please",
        "anyone know python?",
        "Hello, has anyone here used Prisma before?",
        "<@123> can you help me",
        "Is it okay if I ask a question here?",
    ],
)
def test_asking_to_ask_until_the_question_follows(body):
    assert ids(body) == ["ask_to_ask"]
    assert ids(body, "How do I sort a dict by value?") == []
    assert ids(body, title="Sorting a dict by value") == []


def test_only_the_opening_is_read():
    replies = (Post("1", "Which version?", "bo"), Post("2", PYTHON, "ann"))
    assert find_tips(Thread(id="t", markup="markdown", question=Post("0", ASK, "ann"), replies=replies)) == ()


@pytest.mark.parametrize(
    "body",
    [
        "it doesn't work",
        "It doesn’t work!!",
        "the bot isnt working",
        "npm is broken",
        "it keeps crashing what do i do",
        "my printer doesn't work",
        "it always crashes",
        "nothing works anymore",
        "Plugin not loading :(",
        "Why does the game keep crashing?",
        "blender keeps freezing any ideas",
        "I'm trying to make a music bot but it does not work when I run it. How do I fix it?",
    ],
)
def test_a_bare_complaint_until_the_error_follows(body):
    assert ids(body) == ["doesnt_work"]
    assert ids(body, fenced(TRACES["node"])) == []


def test_code_does_not_say_what_went_wrong():
    assert ids(f"this doesn't work\n{fenced(PYTHON)}") == ["doesnt_work"]


@pytest.mark.parametrize("body", [PICTURE, f"help {PICTURE}", "what is this error https://i.imgur.com/a1.png"])
def test_only_a_screenshot(body):
    assert ids(body) == ["only_screenshot"]


@pytest.mark.parametrize(
    "title",
    ["help", "Help me!!", "Question", "python", "Python error", "Docker problem", "What is wrong with my code?", "???",
     "It doesn't work", "Ayuda", "Помогите"],
)  # fmt: skip
def test_a_vague_title(title):
    assert "vague_title" in ids(ASK, title=title, asked=title == "Docker problem")


@pytest.mark.parametrize(
    "title",
    [None, "", "  ", "KeyError", "Error 404", "What is a monad?", "Problem with ComputeCrackedStress", "ARM support",
     "SPLITTING THE PDFS", "Why is String.Equals not working?", "如何反转列表", "Как перевернуть список?"],
)  # fmt: skip
def test_a_specific_or_absent_title(title):
    assert ids("I expected a match and see none. Why?", title=title, asked=True) == []


@pytest.mark.parametrize(
    "body",
    [
        "Tengo un programa que lee una fila" + " y luego lee la fila que sigue en el calender" * 20,
        "Ich habe eine Datei" + " und das Programm liest die adress nicht wenn ich es starte" * 20,
        "Ik heb een vraag over het bestand, wat is dis en hoe kan ik het lezen met mijn script?",
        "Программа читает строку lenght" + " и потом читает следующую строку" * 30,
        f"图例怎样才能放在两个图的正下方\n{PICTURE}",
    ],
    ids=["es", "de", "nl", "ru", "zh"],
)
def test_other_languages_get_no_spelling_or_readability_tip(body):
    assert ids(body, asked=True) == []


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("es", "¿Por qué falla la segunda llamada cuando la lista está vacía?"),
        ("de", "Warum bricht der zweite Aufruf ab, wenn die Liste leer ist?"),
        ("fr", "Pourquoi le deuxième appel échoue-t-il quand la liste est vide ?"),
        ("pt", "Por que a segunda chamada não funciona quando a lista está vazia?"),
    ],
)
def test_a_tip_is_in_the_language_of_the_question(language, words):
    tips = find_tips(thread(f"{words}\n{PYTHON}\n{fenced(SECRETS[0])}"))
    assert [tip.id for tip in tips] == ["exposed_secret", "unformatted_code"]
    assert {language_of(tip.text) for tip in tips} == {language}


@pytest.mark.parametrize("words", ["Почему программа падает при втором запуске?", "למה הקריאה השנייה נכשלת בכל פעם?"])
def test_a_language_that_the_bot_cannot_write_gets_no_tip(words):
    assert ids(f"{words}\n{PYTHON}", asked=True) == []


def test_an_outage_is_not_told_off_in_public():
    body = "URGENT: since 09:00 every checkout in production returns a 502 from the gateway. Please reply asap."
    assert (ids(body), ids(body, asked=True)) == ([], ["urgent"])


@pytest.mark.parametrize("markup", ["markdown", "slack"])
@pytest.mark.parametrize("fence", ["`", "``"])
def test_several_lines_in_too_few_backticks(fence, markup):
    assert ids(f"{ASK}\n{fence}\n{PYTHON}\n{fence}", markup=markup) == ["broken_fence"]


def test_a_topic_as_the_title_of_a_good_question_is_mentioned_in_private_only():
    body = (
        "Since Docker 27.1 on Debian 12, containers on a user-defined bridge cannot resolve each other by name, "
        "although they can by address. I expected the embedded DNS server to answer, as it did in 26.0. I have "
        "recreated the network and restarted the daemon. Which setting controls this?"
    )
    assert ids(body, title="Docker problem") == []
    assert ids(body, title="Docker problem", asked=True) == ids(body, title="Help") == ["vague_title"]


STORY = (
    "The nightly import reads each order from the queue and writes one row for it. Since the upgrade to 4.2 it skips "
    "every order that has a refund, although the same orders come through when I import them by hand."
)


@pytest.mark.parametrize(
    ("body", "title", "tip"),
    [
        (f"{STORY}\n" + fenced("\n".join(f"step({n})" for n in range(120))), None, "wall_of_code"),
        (f"{STORY} I call\nfor name in names:\n    print(name)\nWhat changed?", None, "unformatted_code"),
        ("I have followed the podcast for a year and am finally taking a look at the compiler", "Hi", "vague_title"),
    ],
    ids=["listing", "two lines", "greeting"],
)
def test_a_slight_fault_is_mentioned_in_private_only(body, title, tip):
    assert (ids(body, title=title), ids(body, title=title, asked=True)) == ([], [tip])


def test_a_slight_fault_is_posted_if_the_question_says_too_little():
    assert "vague_title" in ids("it is not loading, what am I doing wrong", title="Texture problem")


def test_a_general_question_under_a_short_title_does_not_say_too_little():
    assert ids("Can a repository have more than one?", title="Issue templates") == []


def test_a_program_with_each_line_in_backticks():
    lines = "\n".join(f"`{line}`" for line in CODE["nginx"].replace("  ", "").split("\n"))
    assert ids(f"{ASK}\n{lines}", markup="slack") == ["broken_fence"]


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Styled components with Next", "I am getting issue with styled components in next. Please help."),
        ("Need help with the bookshop database", "Hello, i need someone to help me a little bit with it, thanks"),
    ],
)
def test_a_plea_is_no_description_of_the_problem(title, body):
    assert ids(body, title=title) == ["few_details"]


@pytest.mark.parametrize("unit", ["a", "a.", "hi ", "at a.b(", "'''", "my code ", '"', "A ", "x=1\n", "xoxb-", "\n"])
def test_the_longest_message_of_one_repeated_piece_finishes(unit):
    text = unit * (limits.MESSAGE_CHARACTERS // len(unit) // 4)
    assert len(ids(text, title=text, markup="text", asked=True)) <= 3


PIECES = [*CODE.values(), *TRACES.values(), PICTURE, "```", "'''", "\n", "help", "it doesn't work", "> ", "{}"]


@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=12), max_size=8).map(" ".join),
    st.none() | st.text(max_size=20),
    st.sampled_from(["markdown", "html", "slack", "text"]),
)
def test_any_message_gets_at_most_three_known_tips_in_order(body, title, markup):
    unasked, asked = (ids(body, title=title, markup=markup, asked=asked) for asked in (False, True))
    assert len(asked) <= 3
    assert asked == [tip for tip in TIP_IDS if tip in asked]
    assert len(asked) == 3 or set(unasked) <= set(asked)
