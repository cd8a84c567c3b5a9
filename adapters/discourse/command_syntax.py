"""The typed commands that stand in for buttons: how the bot writes them, and how it parses them.

They are parsed from a post's Markdown: the forum cooks a link that is alone on its line into a quote, which loses it.
"""

import re
from typing import Literal, NamedTuple, get_args

from ...engine.limits import LimitError
from ...engine.markup import Kind, parse
from ...engine.text import Catalogue
from ..cards import Button, Press
from ..contract import Command
from .phrases import Overrides, in_english

_THAT_IS = r"(?:(?:that|this|it)(?:'?s| is| was) )"
_TOPIC_IS = r"(?:(?:this|that|it|(?:(?:this|the|my) )?(?:topic|thread|question|problem|issue))(?:'?s| is| was)? )"
_WORDS: dict[Press | Command, str] = {
    "mark": rf"{_THAT_IS}it|{_THAT_IS}?(?:the )?solution|mark (?:this |it )?as (?:the )?solution",
    "reject": rf"{_THAT_IS}?not (?:it|the solution)",
    "solved": rf"(?:yes,? )?(?:{_TOPIC_IS}|mark (?:this |it )?(?:as )?)?(?:now )?(?:re)?solved(?: by| in)?",
    "nonquestion": rf"(?:{_TOPIC_IS}|mark (?:this |it )?as )?not a question",
    "handled": r"(?:i have |i've |i )?(?:dealt with|handled)(?: it)?",
    "undo": r"undo(?: my feedback| that)?",
    "dismiss": r"dismiss(?: the| these)?(?: tips)?",
    "erase": r"(?:yes,? )?erase my data",
    **{name: name for name in get_args(Command)},
    "help": r"help|check",
    "optout": r"opt[ -]?out",
    "optin": r"opt[ -]?in",
}
_TYPED_TARGET = r"t(?P<topic>\d{1,12})(?:p(?P<post>\d{1,12}))?|(?:post )?#?(?P<number>\d{1,6})"
_PATTERNS = {
    verb: re.compile(rf"[\s,:]*(?:please )?(?:{words})(?::| is)?(?: (?:{_TYPED_TARGET}))?(?![\w'/?])")
    for verb, words in _WORDS.items()
}
# A slug is never all digits, so `/t/17/3` is post 3 of topic 17.
_LINKED_TARGET = (
    r"/(?:t/(?:\d*[^/\d][^/]*/)?(?P<topic>\d{1,12})(?:/(?P<number>\d{1,6}))?|p/(?P<post>\d{1,12})(?:/\d+)?)"
)
_QUOTED_TARGET = re.compile(r"\[quote=[^\]\n]{0,100}?post:(?P<number>\d{1,6}), ?topic:(?P<topic>\d{1,12})")
_THANK_YOU = r"thanks?|thankyou|thx|ty|cheers|gracias|danke?|merci|obrigad[oa]|valeu"
_YES = r"yes|s[ií]|ja|oui|sim"
_BUT = r"but|pero|aber|mais|mas|porém"
_THANKS = re.compile(rf"\b(?:many |big |muchas |vielen |muito )?(?:{_THANK_YOU})\b")
_COURTESY = re.compile(
    rf"{_THANK_YOU}|{_YES}|please|sorry|ok|okay|great|perfect|many|big|you|a|lot|so|very|much|again"
    r"|all|everyone|for|the|your|that|this|it|now|works|worked|fixed|helped"
    r"|por|favor|muchas|perfecto|funcion[aó]|bitte|vielen|schön|super|beaucoup|parfait|muito|perfeito|funcionou"
)
_MAY_GO_ON = ("reject", "undo", "dismiss", "nonquestion", "handled")
_RESERVATION = re.compile(
    rf"\b(?:{_BUT}|though|however|except|partly|partially|almost|still"
    r"|aunque|casi|todavía|aún|fast|noch|teilweise|presque|encore|sauf|quase|ainda)\b|\?"
)
_SEARCH = re.compile(r"[\s,:]*(?:please )?search(?P<explicit> for\b|:)?(?![\w'])\s*(?P<query>.*)", re.S)
_CHOICE = re.compile(
    rf"[\s,:]*(?:{_THAT_IS}|{_THAT_IS}?(?:the )?solution(?::| is| was)? )?(?:the )?(?:n[uú]m\w{{2,3}} |no\.? ?|reply )?"
    r"#?(?P<number>\d{1,2})(?: (?:solved|did) it| (?:is|was) (?:it|the solution))?(?![\w?]|\.\d)"
)
_LONGEST_LINK = 700
_LONGEST_TYPO = 5  # In words. A longer private message is a draft.


class TypedCommand(NamedTuple):
    """`is_whole_post` says that the post holds nothing else. `post` is an id, and `number` a position in the topic.

    A post that is meant for the bot and holds no command is `thanks`, which needs no answer, or else `unclear`.
    Only `search` has a `query`. `language` is that of the command's words, unless they are the built-in English.
    """

    verb: Press | Command | Literal["search", "thanks", "unclear"]
    is_whole_post: bool = True
    topic: int | None = None
    post: int | None = None
    number: int | None = None
    query: str = ""
    language: str | None = None


_UNCLEAR = TypedCommand("unclear", is_whole_post=False)


class _Opening(NamedTuple):
    """How a post starts, in lower case and without what it quotes. Links to the forum's posts become `targets`."""

    before: str
    is_named: bool
    after: str
    is_code: bool
    targets: list[dict[str, str]]

    @property
    def starts_with_name(self) -> bool:
        return self.is_named and _is_courtesy(self.before)


def format_command(text: Catalogue, button: Button, bot: str, *, private: bool) -> str:
    """In a private message, a command has to say which topic and post it is about."""
    target = f" t{button.ref.thread}" + (f"p{button.reply}" if button.reply else "")
    return f"@{bot} {text(f'typed.{button.press}')}{target if private and button.ref.thread else ''}"


def names_bot(raw: str, bot: str, site: str) -> bool:
    return _opening(raw, bot, site).starts_with_name


def parse_command(
    raw: str, bot: str, site: str, *, addressed: bool = False, overrides: Overrides | None = None
) -> TypedCommand | None:
    """The command that a post opens with, after the bot's name unless the post is `addressed` to it anyway."""
    if not (addressed or f"@{bot}".lower() in raw.lower()):
        return None
    opening = _opening(raw, bot, site)
    named = opening.starts_with_name
    text, language = in_english(opening.after if opening.is_named else opening.before, overrides or {})
    verb, found = next(((verb, it) for verb, its in _PATTERNS.items() if (it := its.match(text))), (None, None))
    if opening.is_named and not named:  # It may be a command, or someone who explains one.
        return _UNCLEAR if found and opening.before.rstrip(" ").endswith((".", "!", "\n")) else None
    if not (named or addressed):
        return None
    if (search := _SEARCH.match(text)) and (named or search["explicit"]):  # "Search is broken" is a draft.
        return TypedCommand("search", query=search["query"])
    if verb is None or found is None:
        if (said := opening.before + opening.after).strip() and _is_courtesy(said):
            is_emoji = not (said.isascii() or re.search(r"\w", said))
            return TypedCommand("thanks", is_whole_post=False) if is_emoji or _THANKS.search(said) else _UNCLEAR
        return _UNCLEAR if named and (not addressed or len(text.split()) <= _LONGEST_TYPO) else None
    rest = text[found.end() :]
    is_whole_post = _is_courtesy(rest)
    # "Not it, I still get..." is a verdict, but "solution: use a copy" is an answer and marks nothing.
    is_verdict = verb in _MAY_GO_ON or (verb == "solved" and not _RESERVATION.search(rest))
    goes_on = is_verdict and rest[:1] in ",.!\n" and not opening.is_code
    thanks = verb != "erase" and _THANKS.match(rest.lstrip(" ,.!-\n")) and not re.search(rf"\d|:|\b(?:{_BUT})\b", rest)
    if not (is_whole_post or (named and (goes_on or thanks) and not opening.targets)):
        is_draft = addressed and not (verb in get_args(Press) and (named or opening.targets))
        return None if is_draft else _UNCLEAR
    targets = opening.targets + ([found.groupdict()] if found.lastgroup else [])
    if not targets and verb in ("mark", "reject"):
        targets = [quoted.groupdict() for quoted in _QUOTED_TARGET.finditer(raw)]
    distinct = {frozenset((key, int(value)) for key, value in target.items() if value) for target in targets}
    if len(distinct) > 1:
        return _UNCLEAR
    target = dict(next(iter(distinct), ()))
    if verb == "solved" and (found["number"] or (target and found[0].endswith((" by", " in")))):
        verb = "mark"  # A link alone does not choose: a browser's address names whichever post is on the screen.
    return TypedCommand(
        verb, is_whole_post, target.get("topic"), target.get("post"), target.get("number"), language=language
    )


def parse_choice(raw: str, bot: str, site: str, overrides: Overrides | None = None) -> int | None:
    """The number in an answer to "which reply solved it?"."""
    opening = _opening(raw, bot, site)
    text, _ = in_english(opening.after if opening.starts_with_name else opening.before, overrides or {})
    found = _CHOICE.match(text)
    return int(found["number"]) if found and _is_courtesy(text[found.end() :]) and not opening.targets else None


def says_yes(raw: str, bot: str, site: str) -> bool:
    """Whether it is a plain yes to "is your question solved?"."""
    opening = _opening(raw, bot, site)
    found = re.match(rf"[\s,:¡]*(?:{_YES})\b(?:,? it is\b)?(?P<rest>[^?]*)$", opening.before + opening.after)
    return found is not None and _is_courtesy(found["rest"])


def _is_courtesy(text: str) -> bool:
    """Whether it says nothing that could change a command. Only thanks may name someone."""
    words = re.findall(r"\w+", re.sub(r"@[\w.-]+|\bhelp\b", "", text) if _THANKS.search(text) else text)
    return all(map(_COURTESY.fullmatch, words))


def _opening(raw: str, bot: str, site: str) -> _Opening:
    try:
        spans = [span for span in parse(raw, "markdown").spans if span.kind is not Kind.QUOTE]
    except LimitError:
        spans = []
    name, link = f"@{bot}".lower(), re.compile(rf"{re.escape(site)}{_LINKED_TARGET}/?(?:[?#].*)?", re.I)
    text, targets, is_code = "", [], False
    for kind, words in spans:
        if kind is Kind.LINK and (found := link.fullmatch(words[:_LONGEST_LINK])):
            targets.append(found.groupdict())
        else:
            text += f"@{words}" if kind is Kind.MENTION else words
            is_code |= kind in (Kind.CODE, Kind.INLINE_CODE) and name in words.lower()
    text = re.sub(" +", " ", text).lower().strip()
    before, *after = re.split(rf"(?<!\w){re.escape(name)}(?![.-]?\w)", text, maxsplit=1)
    return _Opening(before, bool(after), "".join(after), is_code, targets)
