"""Reduce prose to plain tokens, so that "Thx, didnt work" and "Thanks, did not work" read the same."""

import re
from functools import lru_cache

TECHNICAL = "_code"
SENTENCE_ENDS = frozenset(".?!")

_TOKEN = re.compile(
    r"\w++(?:(?:\.(?=[a-z_\d])|::|->|[/\\=])\w++)*+(?:'[A-Za-z]{1,2}\b)?|[:;]-?[()D](?!\w)"
    r"|[.,?!;\n？！\U0001f300-\U0001faff\u2600-\u27bf]"
)
_CAMEL_CASE = re.compile(r"[a-z][A-Z]")
_STRETCHED = re.compile(r"(.)\1{2,}")
_ENDINGS = {"n't": "not", "'s": "is", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would"}
_SPELLINGS = {
    "thanks": "thank thx thnx thanx thks thnks tnx tks ty tyvm tysm tyty thankyou thankss thankz thanku thankie 🙏",
    "can not": "can't cant cannot",
    "will not": "won't wont",
    "do not": "dont don",
    "does not": "doesnt doesn dosent dosnt doesent",
    "did not": "didnt didn",
    "is not": "isnt isn ain't aint",
    "was not": "wasnt wasn",
    "have not": "havent haven hasnt",
    "could not": "couldnt couldn",
    "would not": "wouldnt wouldn",
    "i am": "im",
    "i have": "ive",
    "i will": "ill imma",
    "i do not know": "idk dunno",
    "let me": "lemme",
    "let me know": "lmk",
    "let us": "let's",
    "going to": "gonna",
    "that is": "thats",
    "it is": "its",
    "what is": "whats",
    "never mind": "nvm nevermind nvmd nm",
    "no problem": "np yw nw",
    "by the way": "btw",
    "you": "u",
    "your": "ur",
    "please": "pls plz plese",
    "yes": "yep yeah yup yea ya yeh yess",
    "no": "nope nah",
    "ok": "okay okey k kk oki alright",
    "ah": "ahh aha ahha ahhh oh ohh ooh ohhh aah aw",
    "hmm": "hm hmmm umm um",
    "haha": "lol lmao hehe xd hahaha 😂 🤣 😅",
    "though": "tho",
    "tomorrow": "tmrw tmr tomorow",
    "hi": "hello hey dear greetings hiya",
    "_good": "👍 👌 ✅ ✔ 🎉 🙌 ❤ 💯 🥳 👏 💪 🔥",
    "_smile": ":) :-) :D :-D ;) ;-) 🙂 😀 😃 😄 😊 😁 😉 ☺ slight_smile",
    "_sad": ":( :-( 😞 😦 😕 😢 😭 🙁 ☹ 😔 👎 ❌",
    ".": "\n",
    ",": ";",
    "?": "？",
    "!": "！",
}
_PLAIN = {spelling.lower(): tuple(plain.split()) for plain, all_ in _SPELLINGS.items() for spelling in all_.split(" ")}


def raw_tokens(prose: str) -> list[str]:
    """Words, identifiers, punctuation and emoji, as typed."""
    return _TOKEN.findall(prose)


def plain_tokens(token: str) -> tuple[str, ...]:
    """The lower-case words that a raw token stands for. Every identifier, path and version is `TECHNICAL`."""
    return (TECHNICAL,) if len(token) > 24 else _plain(token)


@lru_cache(maxsize=20_000)
def _plain(token: str) -> tuple[str, ...]:
    word = token.lower()
    if word in _PLAIN:
        return _PLAIN[word]
    for ending, meaning in _ENDINGS.items():
        if word.endswith(ending) and word != ending:
            return (*_plain(token[: -len(ending)]), meaning)
    if word.isdigit():
        return ("_number",)
    if len(word) > 1 and (not word.isalpha() or _CAMEL_CASE.search(token)):
        return (TECHNICAL,)
    word = _STRETCHED.sub(r"\1", word)
    return _PLAIN.get(word, (word,))
