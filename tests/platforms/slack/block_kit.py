"""Block Kit as Slack takes it: the documented limits, and what a member would see."""

import json
import re


class ApiError(Exception):
    """An answer with `ok: false`."""

    def __init__(self, code, **details):
        super().__init__(code)
        self.answer = {"ok": False, "error": code, **details}


def require(condition, code):
    if not condition:
        raise ApiError(code)


def nodes(tree):
    """Every object in some blocks, in reading order."""
    if isinstance(tree, dict):
        yield tree
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from nodes(child)


def of_type(tree, kind):
    return [node for node in nodes(tree) if node.get("type") == kind]


def visible_text(blocks):
    return "\n".join(
        "".join(span.get("text") or f"@{span['user_id']}" for span in line["elements"])
        for line in of_type(blocks, "rich_text_section")
    )


def pings(message):
    """Whether a message could notify anyone."""
    blocks = message["blocks"]
    parsed = [message["text"], *(node["text"] for node in of_type(blocks, "mrkdwn"))]
    mentions = [node for kind in ("user", "usergroup", "broadcast") for node in of_type(blocks, kind)]
    return bool(mentions or any(re.search(r"<[@!]|@\w", text) for text in parsed))


def check_message(message):
    require(message.get("text") or message.get("blocks"), "no_text")
    require(len(message["text"]) <= 4_000, "msg_too_long")
    require(len(visible_text(message["blocks"])) <= 12_000, "msg_blocks_too_long")
    check_blocks(message["blocks"], 50)


def check_view(view):
    require(len(json.dumps(view)) <= 250_000, "view_too_large")
    require(all(len(view[key]["text"]) <= 24 for key in ("title", "submit", "close")), "invalid_arguments")
    require(len(view.get("private_metadata", "")) <= 3_000, "invalid_arguments")
    check_blocks(view["blocks"], 100)


def check_blocks(blocks, most):
    ids = [block["block_id"] for block in blocks if "block_id" in block]
    require(len(blocks) <= most and len(ids) == len(set(ids)), "invalid_blocks")
    for node in nodes(blocks):
        require(node.get("elements") != [] and node.get("text") != "", "invalid_blocks")
    for row in of_type(blocks, "actions"):
        names = [button["action_id"] for button in row["elements"]]
        require(len(names) <= 25 and len(names) == len(set(names)), "invalid_blocks")
    for button in of_type(blocks, "button"):
        require(len(button["text"]["text"]) <= 75 and len(button["value"]) <= 2_000, "invalid_blocks")
    for field in of_type(blocks, "plain_text_input"):
        require(len(field.get("initial_value", "")) <= field["max_length"] <= 3_000, "invalid_blocks")
