"""A Slack workspace's state, and the Web API over it. Each public `api_*` method is one of Slack's."""

import bisect
import json
import time
from dataclasses import dataclass, field
from importlib.resources import files

from tests.platforms.slack.block_kit import ApiError, check_message, require
from tests.platforms.world import MEMBERS

MANIFEST = json.loads(files("answerpin.adapters.slack").joinpath("manifest.json").read_text())
SITE, TEAM, BOT_USER, BOT = "https://acme.slack.com/", "T0ACME", "U0ANSWERPIN", "B0ANSWERPIN"
HELP, ELSEWHERE = "C0HELP", "C0ELSEWHERE"
SCOPE_OF = {
    "chat.delete": "chat:write",
    "chat.postEphemeral": "chat:write",
    "chat.postMessage": "chat:write",
    "chat.update": "chat:write",
    "conversations.history": "channels:history",
    "conversations.info": "channels:read",
    "conversations.replies": "channels:history",
    "pins.add": "pins:write",
    "pins.list": "pins:read",
    "pins.remove": "pins:write",
    "reactions.add": "reactions:write",
    "reactions.remove": "reactions:write",
    "usergroups.list": "usergroups:read",
    "users.conversations": "channels:read",
    "users.info": "users:read",
}


def user_id(name):
    return f"U{name.upper()}"


@dataclass
class Channel:
    id: str
    is_private: bool = False
    is_archived: bool = False
    members: set = field(default_factory=lambda: {BOT_USER, *map(user_id, MEMBERS)})
    messages: dict = field(default_factory=dict)
    replies: dict = field(default_factory=dict)  # For each parent, its replies' timestamps as a dict's keys.
    timeline: list = field(default_factory=list)  # What the channel itself shows, oldest first.
    pins: dict = field(default_factory=dict)


class Workspace:
    """Whatever changes it, member or bot, causes the events that Slack would send, through `emit`."""

    def __init__(self):
        self.channels = {name: Channel(name) for name in (HELP, ELSEWHERE)}
        self.users = {user_id("admin"): {"is_admin": True}, BOT_USER: {"is_bot": True}}
        self.scopes = set(MANIFEST["oauth_config"]["scopes"]["bot"])
        self.groups = {}  # Each user group's members, by its handle.
        self.emoji = {"white_check_mark", "heavy_check_mark", "eyes"}
        self.page_size = 1000
        self.pin_limit = 100
        self.replies_can_be_pinned = True
        self.flags_pins = True
        self.clock_offset = 0.0
        self._last = 0

    def emit(self, event):
        raise NotImplementedError

    def stamp(self):
        self._last = max(self._last + 1, int((time.time() + self.clock_offset) * 1e6))
        return f"{self._last // 10**6}.{self._last % 10**6:06}"

    def say(self, channel, user, text, thread=None, **extra):
        there, ts = self.channels[channel], self.stamp()
        message = there.messages[ts] = {"type": "message", "user": user, "text": text, "ts": ts, **extra}
        if user is None:
            del message["user"]
        if thread:
            parent = there.messages[thread].get("user")
            message |= {"thread_ts": thread} | ({"parent_user_id": parent} if parent else {})
            there.replies.setdefault(thread, {})[ts] = None
        if not thread or extra.get("subtype") == "thread_broadcast":
            there.timeline.append(ts)
        self.emit({**message, "channel": channel, "event_ts": ts, "channel_type": "channel"})
        if thread:
            self._recount(there, thread)
        return ts

    def change(self, channel, ts, **fields):
        messages = self.channels[channel].messages
        old, messages[ts] = messages[ts], messages[ts] | fields
        self._hidden(channel, "message_changed", message=messages[ts], previous_message=old)

    def rewrite(self, channel, ts, **fields):
        """Slack gives an edit's time in whole seconds."""
        user = self.channels[channel].messages[ts]["user"]
        self.change(channel, ts, edited={"user": user, "ts": f"{int(time.time())}.000000"}, **fields)

    def remove(self, channel, ts):
        there = self.channels[channel]
        there.pins.pop(ts, None)
        if there.replies.get(ts):
            gone = {"subtype": "tombstone", "text": "This message was deleted.", "user": "USLACKBOT", "hidden": True}
            return self.change(channel, ts, files=[], **gone)
        old = there.messages.pop(ts)
        self._hidden(channel, "message_deleted", deleted_ts=ts, previous_message=old)
        if (parent := old.get("thread_ts", ts)) != ts:
            del there.replies[parent][ts]
            self._recount(there, parent)
            if not there.replies[parent] and there.messages[parent].get("subtype") == "tombstone":
                self.remove(channel, parent)
        return None

    def set_pin(self, channel, user, ts, pinned):
        there = self.channels[channel]
        if pinned:
            there.pins[ts] = {"channel": channel, "pinned_by": user, "pinned_ts": int(time.time())}
        info = there.pins[ts] if pinned else there.pins.pop(ts)
        item = {"type": "message", "channel": channel, "message": self._shown(there, ts)}
        kind = "pin_added" if pinned else "pin_removed"
        self.emit(
            {"type": kind, "user": user, "channel_id": channel, "item": item, "pinned_info": info}
            | {"event_ts": self.stamp()}
        )

    def react(self, channel, user, ts, name, *, added=True):
        message = self.channels[channel].messages[ts]
        users = {its["name"]: its["users"] for its in message.get("reactions", ())}
        users[name] = [u for u in users.get(name, ()) if u != user] + [user] * added
        message["reactions"] = [{"name": n, "users": u, "count": len(u)} for n, u in users.items() if u]
        kind, item = (
            "reaction_added" if added else "reaction_removed",
            {"type": "message", "channel": channel, "ts": ts},
        )
        self.emit(
            {"type": kind, "user": user, "reaction": name, "item": item, "event_ts": self.stamp()}
            | ({"item_user": message["user"]} if "user" in message else {})
        )

    def _hidden(self, channel, subtype, **fields):
        ts = self.stamp()
        event = {"type": "message", "subtype": subtype, "hidden": True, "channel": channel, "ts": ts, "event_ts": ts}
        self.emit(event | fields)

    def _recount(self, there, parent):
        replies = there.replies[parent]
        counts = {"thread_ts": parent, "reply_count": len(replies), "latest_reply": next(reversed(replies), parent)}
        there.messages[parent] = there.messages[parent] | counts

    def _shown(self, there, ts):
        return there.messages[ts] | ({"pinned_to": [there.id]} if self.flags_pins and ts in there.pins else {})

    def _enter(self, channel, *, writing=False, as_member=True):
        there = self.channels.get(channel)
        require(there and (BOT_USER in there.members or not there.is_private), "channel_not_found")
        require(BOT_USER in there.members or not as_member, "not_in_channel")
        require(not (writing and there.is_archived), "is_archived")
        return there

    def _own(self, channel, ts, code):
        message = self._enter(channel).messages.get(ts)
        require(message, "message_not_found")
        require(message.get("bot_id") == BOT, code)

    def api_auth_test(self, team_id=None):
        return {"url": SITE, "team": "Acme", "team_id": TEAM, "user": "answerpin", "user_id": BOT_USER, "bot_id": BOT}

    def api_users_info(self, user):
        profile = {"display_name": user[1:].lower(), "real_name": ""}
        return {"user": {"id": user, "team_id": TEAM, "is_admin": False, "profile": profile} | self.users.get(user, {})}

    def api_users_conversations(self, user, types, limit):
        kinds = [False] + [True] * ("private_channel" in types)
        shared = [c for c in self.channels.values() if user in c.members and c.is_private in kinds]
        return {"channels": [{"id": c.id} for c in shared[: int(limit)]], "response_metadata": {"next_cursor": ""}}

    def api_usergroups_list(self, include_users="false"):
        return {
            "usergroups": [
                {"id": f"S0{handle.upper()}", "handle": handle} | ({"users": users} if include_users == "true" else {})
                for handle, users in self.groups.items()
            ]
        }

    def api_conversations_info(self, channel):
        there = self._enter(channel, as_member=False)
        flags = {"is_member": BOT_USER in there.members, "is_private": there.is_private}
        return {"channel": {"id": channel, "name": channel[2:].lower(), "is_archived": there.is_archived} | flags}

    def api_conversations_history(self, channel, limit, latest="inf", oldest="0", cursor=None):
        there = self._enter(channel)
        require(int(limit) <= 999, "invalid_arguments")
        first = bisect.bisect_right(there.timeline, float(oldest), key=float)
        end = int(cursor) if cursor else bisect.bisect_left(there.timeline, float(latest), key=float)
        start = max(first, end - min(int(limit), self.page_size))
        # Deleted messages leave pages short, or even empty.
        page = [self._shown(there, ts) for ts in reversed(there.timeline[start:end]) if ts in there.messages]
        return _paged(page, start if start > first else None)

    def api_conversations_replies(self, channel, ts, limit, cursor=None):
        there = self._enter(channel)
        require(ts in there.messages, "thread_not_found")
        replies, start = list(there.replies.get(ts, ())), int(cursor or 0)
        end = start + min(int(limit), self.page_size)
        page = [self._shown(there, its) for its in (ts, *replies[start:end])]
        return _paged(page, end if end < len(replies) else None)

    def api_chat_postMessage(self, channel, text, blocks="[]", thread_ts=None, **options):
        there, blocks = self._enter(channel, writing=True), json.loads(blocks)
        check_message({"text": text, "blocks": blocks})
        parent = thread_ts if thread_ts in there.messages else None
        ts = self.say(channel, BOT_USER, text, parent, bot_id=BOT, blocks=blocks)
        return {"channel": channel, "ts": ts, "message": there.messages[ts]}

    def api_chat_update(self, channel, ts, text, blocks, **options):
        self._own(channel, ts, "cant_update_message")
        check_message(message := {"text": text, "blocks": json.loads(blocks)})
        self.rewrite(channel, ts, **message)
        return {"channel": channel, "ts": ts}

    def api_chat_delete(self, channel, ts):
        self._own(channel, ts, "cant_delete_message")
        self.remove(channel, ts)
        return {"channel": channel, "ts": ts}

    def api_pins_add(self, channel, timestamp):
        there = self._enter(channel)
        require(timestamp in there.messages, "message_not_found")
        require(timestamp not in there.pins, "already_pinned")
        require(self.replies_can_be_pinned, "not_pinnable")
        require(len(there.pins) < self.pin_limit, "too_many_pins")
        self.set_pin(channel, BOT_USER, timestamp, True)
        return {}

    def api_pins_remove(self, channel, timestamp):
        there = self._enter(channel)
        require(timestamp in there.messages, "message_not_found")
        require(timestamp in there.pins, "no_pin")
        self.set_pin(channel, BOT_USER, timestamp, False)
        return {}

    def api_pins_list(self, channel):
        there = self._enter(channel)
        return {
            "items": [
                {"type": "message", "channel": channel, "message": self._shown(there, ts)}
                | {"created": pin["pinned_ts"], "created_by": pin["pinned_by"]}
                for ts, pin in there.pins.items()
            ]
        }

    def api_reactions_add(self, channel, timestamp, name):
        require(not self._has_reacted(channel, timestamp, name), "already_reacted")
        self.react(channel, BOT_USER, timestamp, name)
        return {}

    def api_reactions_remove(self, channel, timestamp, name):
        require(self._has_reacted(channel, timestamp, name), "no_reaction")
        self.react(channel, BOT_USER, timestamp, name, added=False)
        return {}

    def _has_reacted(self, channel, ts, name):
        message = self._enter(channel, writing=True).messages.get(ts)
        require(message, "message_not_found")
        require(name in self.emoji, "invalid_name")
        return any(its["name"] == name and BOT_USER in its["users"] for its in message.get("reactions", ()))

    def check_scope(self, method):
        if (needed := SCOPE_OF.get(method)) and needed not in self.scopes:
            raise ApiError("missing_scope", needed=needed, provided=",".join(self.scopes))


def _paged(messages, cursor):
    more = cursor is not None
    return {"messages": messages, "has_more": more, "response_metadata": {"next_cursor": str(cursor) if more else ""}}
