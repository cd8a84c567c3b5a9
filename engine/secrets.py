"""Find access tokens, webhook addresses and private keys in a message."""

import re

_SECRET = re.compile(
    r"""(?x)
      (?:xox[abeprs]-\d{8,14}- | xapp-\d- | gh[pousr]_ | github_pat_ | glpat- | sk-(?:proj|ant)- | [sr]k_live_)[\w-]{20}
    | \b(?:sk-|hf_|npm_)[A-Za-z0-9]{32} | \bpypi-AgE[\w-]{40} | \bSG\.[\w-]{22}\.[\w-]{43}
    | AKIA[0-9A-Z]{16}\b
    | \.(?<=[\w-]{23}\.)[\w-]{6}\.[\w-]{27,38}(?![\w.-])           # a Discord bot's token
    | :(?<=\d{8}:)AA[\w-]{33}                                      # a Telegram bot's token
    | discord(?:app)?\.com/api(?:/v\d{1,2})?/webhooks/\d{17,20}/[\w-]{60}
    | hooks\.slack\.com/(?:services|workflows|triggers)/[TE]\w{8,12}/(?:\w{8,20}/){1,2}\w{24}
    | PRIVATE\ KEY-----(?:\s|\\n|<br>){1,4}[\w+/]{60}
    """
)
_PLACEHOLDER = re.compile(r"(?i)example|your|redacted|xxxx|00000|123456|abcdef")
_SHORTEST = 20


def holds_secret(text: str) -> bool:
    """Whether the text, in any markup, shows a secret that is not a placeholder."""
    if "PRIVATE KEY-----" not in text:  # Searching the long words alone is several times faster.
        text = " ".join(word for word in text.split() if len(word) >= _SHORTEST and not word.isalpha())
    secrets = (found[0] for found in _SECRET.finditer(text.replace("\\_", "_")))
    return any(_is_random(secret) and not _PLACEHOLDER.search(secret) for secret in secrets)


def _is_random(secret: str) -> bool:
    return any(map(str.isdigit, secret)) and any(map(str.isupper, secret)) and len(set(secret)) > 10
