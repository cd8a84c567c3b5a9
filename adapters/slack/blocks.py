"""Read Block Kit as mrkdwn. An app's words are in its blocks, and its `text` may be only a notification's."""

import html
import re

_LINE = re.compile(r"\S(?:.*\S)?")


def escape(text: str) -> str:
    """Typed text, as Slack would encode it in a message."""
    return html.escape(text, quote=False)


def to_mrkdwn(node: object) -> str:
    """The words of some blocks, or of an attachment's fields. Buttons, pictures and unknown elements give none."""
    match node:
        case str():
            return node
        case [*children]:
            return "\n".join(filter(None, map(to_mrkdwn, children)))
        case {"type": "mrkdwn" | "markdown", "text": str(text)}:
            return text
        case {"type": "text", "text": str(text), "style": {"code": True}}:
            return f"`{escape(text)}`"
        case {"type": "text", "text": str(text), "style": {"bold": True}}:
            return _LINE.sub(r"*\g<0>*", escape(text))
        case {"type": "text" | "plain_text", "text": str(text)}:
            return escape(text)
        case {"type": "user", "user_id": str(user)}:
            return f"<@{user}>"
        case {"type": "link", "url": str(url)}:
            return f"<{escape(url)}>"
        case {"type": "rich_text_preformatted", "elements": [*children]}:
            return f"```{''.join(map(to_mrkdwn, children))}```"
        case {"type": "rich_text_section" | "rich_text_quote", "elements": [*children]}:
            return "".join(map(to_mrkdwn, children))
        case {"type": "header" | "section" | "context" | "rich_text" | "rich_text_list", **parts}:
            return to_mrkdwn([parts.get(name) for name in ("text", "fields", "elements")])
        case {"title": str(label), "value": str(value)}:
            return f"*{label}*\n{value}"
    return ""
