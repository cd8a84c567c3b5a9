"""What a fake Discord holds, and the events that changing it sends. It uses nothing of the adapter or of discord.py."""

import itertools
import time
from collections import OrderedDict
from dataclasses import dataclass, field
from datetime import UTC, datetime

ADMINISTRATOR, MANAGE_GUILD, VIEW, MANAGE_MESSAGES, EMBED, HISTORY = (1 << n for n in (3, 5, 10, 13, 14, 16))
SEND, MANAGE_THREADS, CREATE_THREADS, SEND_IN_THREADS, PIN = (1 << n for n in (11, 34, 35, 38, 51))
EVERYTHING = (1 << 53) - 1
TEXT, PUBLIC_THREAD, PRIVATE_THREAD, FORUM = 0, 11, 12, 15
PIN_NOTICE, THREAD_NOTICE, REPLY, STARTER_REFERENCE = 6, 18, 19, 21
HAS_THREAD = 1 << 5
EPOCH = 1_420_070_400_000


def stamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def time_of(snowflake):
    return ((int(snowflake) >> 22) + EPOCH) / 1000


@dataclass
class Guild:
    """`roles` holds each role's permissions, and `members` each member's roles. `active` is least recent first."""

    id: str
    roles: dict
    members: dict = field(default_factory=dict)
    channels: list = field(default_factory=list)
    active: OrderedDict = field(default_factory=OrderedDict)
    commands: dict = field(default_factory=dict)


@dataclass
class Channel:
    """A channel or a thread. `data` is its payload, and `pins` holds when each message was pinned."""

    guild: Guild
    data: dict
    parent: "Channel | None" = None
    messages: dict = field(default_factory=dict)
    pins: dict = field(default_factory=dict)
    archive: dict = field(default_factory=dict)

    @property
    def id(self):
        return self.data["id"]

    @property
    def metadata(self):
        return self.data.get("thread_metadata", {})


class State:
    """`emit` takes each gateway event. `ago` moves the clock back, to make history."""

    def __init__(self, emit):
        self.emit = emit
        self.ago = 0.0
        self.active_limit = 1000
        self.content_intent = True
        self.guilds, self.channels, self.users, self.reactions = {}, {}, {}, {}
        self._serial = itertools.count()
        self.bot = self.user("answerpin", bot=True)

    def now(self):
        return time.time() - self.ago

    def snowflake(self, after=0):
        """In a later millisecond than `after`: tests type faster than people do."""
        return str(max(int(self.now() * 1000) - EPOCH, (int(after) >> 22) + 1) << 22 | next(self._serial) % (1 << 22))

    def user(self, name, *, bot=False):
        if (name, bot) not in self.users:
            user = {"id": self.snowflake(), "username": name, "discriminator": "0", "avatar": None, "bot": bot}
            self.users[name, bot] = self.users[user["id"]] = user | {"global_name": name.title()}
        return self.users[name, bot]

    def add_guild(self, everyone):
        guild = Guild(its := self.snowflake(), {its: everyone})
        self.guilds[guild.id] = guild
        return guild

    def add_member(self, guild, user, permissions):
        """The member gets a role of their own, whose id is returned."""
        guild.roles[role := self.snowflake()] = permissions
        guild.members[user["id"]] = [role]
        return role

    def set_role(self, guild, role, permissions):
        guild.roles[role] = permissions
        self.emit("GUILD_ROLE_UPDATE", {"guild_id": guild.id, "role": self._role(guild, role)})

    def permissions(self, channel, user):
        guild = channel.guild
        roles = [guild.id, *guild.members.get(user, ())]
        value = 0
        for role in roles:
            value |= guild.roles[role]
        if value & ADMINISTRATOR:
            return EVERYTHING
        overwrites = {each["id"]: each for each in (channel.parent or channel).data["permission_overwrites"]}
        for overwrite in filter(None, map(overwrites.get, [*roles, user])):
            value = value & ~int(overwrite["deny"]) | int(overwrite["allow"])
        return value if value & VIEW else 0

    def overwrite(self, channel, role, *, allow=0, deny=0):
        others = [each for each in channel.data["permission_overwrites"] if each["id"] != role]
        channel.data["permission_overwrites"] = [
            *others,
            {"id": role, "type": 0, "allow": str(allow), "deny": str(deny)},
        ]
        self.emit("CHANNEL_UPDATE", channel.data)

    def add_channel(self, guild, kind, name, tags=()):
        data = {"id": self.snowflake(), "guild_id": guild.id, "type": kind, "name": name, "position": 0}
        data["permission_overwrites"] = []
        data["available_tags"] = [
            {"id": self.snowflake(), "name": tag, "moderated": False, "emoji_id": None, "emoji_name": None}
            for tag in tags
        ]
        self.channels[data["id"]] = channel = Channel(guild, data)
        guild.channels.append(channel)
        self.emit("CHANNEL_CREATE", data)
        return channel

    def add_thread(self, parent, owner, name, *, its_id=None, kind=PUBLIC_THREAD):
        now = stamp(self.now())
        data = {"id": its_id or self.snowflake(), "guild_id": parent.guild.id, "parent_id": parent.id, "type": kind}
        data |= {"owner_id": owner["id"], "name": name, "message_count": 0, "member_count": 1, "applied_tags": []}
        data["thread_metadata"] = {"archived": False, "locked": False, "auto_archive_duration": 4320}
        data["thread_metadata"] |= {"archive_timestamp": now, "create_timestamp": now}
        self.channels[data["id"]] = thread = Channel(parent.guild, data, parent)
        self._announce(thread, "THREAD_CREATE", data | {"newly_created": True})
        self._touch(thread)
        return thread

    def start_thread(self, parent, message, owner, name):
        """A thread on a message in a text channel has that message's id, and opens with a reference to it."""
        thread = self.add_thread(parent, owner, name, its_id=message["id"])
        reference = {"channel_id": parent.id, "message_id": message["id"]}
        self.send(thread, owner, "", type=STARTER_REFERENCE, message_reference=reference)
        message["flags"] |= HAS_THREAD
        return thread

    def update_thread(self, thread, *, archived=None, locked=None, **fields):
        thread.data |= fields
        if locked is not None:
            thread.metadata["locked"] = locked
        if archived is not None:
            thread.metadata.update(archived=archived, archive_timestamp=stamp(self.now()))
            thread.guild.active.pop(thread.id, None)
            thread.parent.archive.pop(thread.id, None)
            (thread.parent.archive if archived else thread.guild.active)[thread.id] = thread
        self._announce(thread, "THREAD_UPDATE", thread.data)

    def delete_thread(self, thread):
        del self.channels[thread.id]
        thread.guild.active.pop(thread.id, None)
        thread.parent.archive.pop(thread.id, None)
        self._announce(thread, "THREAD_DELETE", {k: thread.data[k] for k in ("id", "guild_id", "parent_id", "type")})

    def _touch(self, thread):
        """A server holds only so many active threads: the stalest makes room."""
        active = thread.guild.active
        active[thread.id] = thread
        active.move_to_end(thread.id)
        if len(active) > self.active_limit:
            self.update_thread(next(iter(active.values())), archived=True)

    def new_message(self, channel, author, content, **fields):
        its_id = self.snowflake(after=channel.data.get("last_message_id", 0) if channel.parent else 0)
        message = {"id": its_id, "channel_id": channel.id, "author": author, "content": content, "type": 0}
        message |= {"edited_timestamp": None, "tts": False, "mention_everyone": False, "pinned": False, "flags": 0}
        message |= {key: [] for key in ("mentions", "mention_roles", "attachments", "embeds", "components")}
        message |= fields
        return message | {"timestamp": stamp(time_of(message["id"]))}

    def send(self, channel, author, content, **fields):
        """Sending brings an archived thread back."""
        if channel.metadata.get("archived"):
            self.update_thread(channel, archived=False)
        message = self.new_message(channel, author, content, **fields)
        channel.messages[message["id"]] = message
        channel.data["last_message_id"] = message["id"]
        if channel.parent:
            channel.data["message_count"] += message["id"] != channel.id
            self._touch(channel)
        self._announce_message(channel, "MESSAGE_CREATE", message)
        return message

    def edit(self, channel, message, **fields):
        message |= fields
        self._announce_message(channel, "MESSAGE_UPDATE", message)

    def delete(self, channel, *ids):
        """Deleting a pinned message sends no pin update."""
        for its in ids:
            del channel.messages[its]
            channel.pins.pop(its, None)
        if len(ids) == 1:
            self._announce(channel, "MESSAGE_DELETE", self._where(channel) | {"id": ids[0]})
        else:
            self._announce(channel, "MESSAGE_DELETE_BULK", self._where(channel) | {"ids": list(ids)})

    def set_pinned(self, channel, message, by, pinned):
        if message["pinned"] == pinned:
            return
        if pinned:
            channel.pins[message["id"]] = stamp(self.now())
        else:
            del channel.pins[message["id"]]
        self.edit(channel, message, pinned=pinned)
        self._announce(channel, "CHANNEL_PINS_UPDATE", self._where(channel) | {"last_pin_timestamp": stamp(self.now())})
        if pinned:
            reference = self._where(channel) | {"message_id": message["id"]}
            self.send(channel, by, "", type=PIN_NOTICE, message_reference=reference)

    def react(self, channel, message, user, emoji, added):
        users = self.reactions.setdefault(message["id"], {}).setdefault(emoji, {})
        event = self._where(channel) | {"message_id": message["id"], "user_id": user["id"], "type": 0}
        event["emoji"] = _emoji(emoji)
        if added:
            users[user["id"]] = user
            event |= {"member": self.member(channel.guild, user), "message_author_id": message["author"]["id"]}
        else:
            del users[user["id"]]
        self._announce(channel, "MESSAGE_REACTION_ADD" if added else "MESSAGE_REACTION_REMOVE", event)

    def clear_reactions(self, channel, message):
        del self.reactions[message["id"]]
        self._announce(channel, "MESSAGE_REACTION_REMOVE_ALL", self._where(channel) | {"message_id": message["id"]})

    def shown(self, message):
        """A message as the bot gets it. Without the intent, others' messages come empty, and with no error."""
        reactions = [
            {"emoji": _emoji(emoji), "count": len(users), "me": False, "me_burst": False, "burst_colors": []}
            | {"count_details": {"normal": len(users), "burst": 0}}
            for emoji, users in self.reactions.get(message["id"], {}).items()
            if users
        ]
        hidden = not self.content_intent and message["author"] != self.bot and self.bot not in message["mentions"]
        blank = {"content": "", "attachments": [], "embeds": []} if hidden else {}
        if forwards := message.get("message_snapshots"):
            blank = blank | {"message_snapshots": [{"message": its["message"] | blank} for its in forwards]}
        return message | {"reactions": reactions} | blank

    def member(self, guild, user):
        roles = guild.members.get(user["id"], [])
        return {"user": user, "roles": roles, "joined_at": stamp(time_of(guild.id)), "flags": 0}

    def guild_payload(self, guild):
        roles = [self._role(guild, role) for role in guild.roles]
        return {"id": guild.id, "name": "Example", "owner_id": self.user("owner")["id"], "roles": roles}

    def guild_create(self, guild):
        return self.guild_payload(guild) | {
            "unavailable": False,
            "member_count": len(guild.members),
            "members": [self.member(guild, self.bot)],
            "channels": [channel.data for channel in guild.channels],
            "threads": self.active_threads(guild),
        }

    def active_threads(self, guild):
        return [thread.data for thread in guild.active.values() if self.permissions(thread, self.bot["id"])]

    def _role(self, guild, role):
        data = {"id": role, "name": role, "permissions": str(guild.roles[role]), "position": int(role != guild.id)}
        return data | {"colors": {"primary_color": 0}}

    def _where(self, channel):
        return {"channel_id": channel.id, "guild_id": channel.guild.id}

    def _announce_message(self, channel, name, message):
        member = self.member(channel.guild, message["author"])
        self._announce(channel, name, self.shown(message) | self._where(channel) | {"member": member})

    def _announce(self, channel, name, data):
        if self.permissions(channel, self.bot["id"]):
            self.emit(name, data)


def _emoji(emoji):
    """A custom emoji is given as `name:id`."""
    name, _, its_id = emoji.partition(":")
    return {"name": name, "id": its_id or None}
