"""Find access tokens, webhook addresses, passwords in addresses and private keys in a message."""

import re

# Each form has one group: the part that is random in a real secret.
_SECRET = re.compile(
    r"""(?x)
      (?:xox[abeprs]-(?:\d{8,14}-){1,3} | xapp-\d- | gh[pousr]_ | github_pat_ | glpat- | GOCSPX-
       | sk-(?:proj|ant|svcacct|admin|or-v1)- | [sr]k_live_ | whsec_)([\w-]{20,60})
    | (?<![^\W_])(?:sk-|hf_|npm_)([A-Za-z0-9]{32}) | pypi-AgE([\w-]{40}) | SG\.[\w-]{22}\.([\w-]{43})
    | AKIA([0-9A-Z]{16})(?![^\W_])
    | \.(?<=[\w-]{23}\.)[\w-]{6}\.([\w-]{27,39})(?!\.?[\w-])       # a Discord bot's token
    | :(?<=\d{8}:)AA([\w-]{33})                                    # a Telegram bot's token
    | discord(?:app)?\.com/api(?:/v\d{1,2})?/webhooks/\d{17,20}/([\w-]{60})
    | hooks\.slack\.com/(?:services|workflows|triggers)/[TE]\w{8,12}/(?:\w{8,20}/){1,2}(\w{24})
    | ://[\w.-]{0,60}:([\w%!+=~.-]{10,80})@(?!127\.)[\w-]{1,60}\.\w  # a password for another machine
    | PRIVATE\ KEY-----(?:\s|<br>){1,4}([\w+/]{60})
    """
)
_PLACEHOLDER = re.compile(r"(?i)example|your|redacted|xxxx|00000|123456|abcdef")
_WORD = re.compile(r"[A-Z]?[a-z]{4,}|(?<![^\W_])(?:[A-Z]{2,12}|[A-Z]?[a-z]+|\d+)(?![^\W_])|[_-]")
_SHORTEST, _FEWEST_DISTINCT, _MOST_IN_WORDS = 20, 9, 0.7


def holds_secret(text: str) -> bool:
    """Whether the text, in any markup, shows a secret that is not a placeholder."""
    text = text.replace("\\n", " ").replace("\\_", "_")
    if "PRIVATE KEY-----" not in text:  # Searching the long words alone is several times faster.
        text = " ".join(word for word in text.split() if len(word) >= _SHORTEST and not word.isalpha())
    parts = (part for found in _SECRET.finditer(text) for part in found.groups() if part)
    return any(_is_random(part) and not _PLACEHOLDER.search(part) for part in parts)


def _is_random(part: str) -> bool:
    """A long name can have a key's form, but it is made of words."""
    kinds = sum(any(map(is_kind, part)) for is_kind in (str.isdigit, str.isupper, str.islower))
    in_words = sum(map(len, _WORD.findall(part))) / len(part)
    return kinds >= 2 and len(set(part)) >= _FEWEST_DISTINCT and in_words < _MOST_IN_WORDS
