"""The permissions that the bot needs, and the link that grants them. It needs no discord.py."""

from typing import NamedTuple


class Permission(NamedTuple):
    """`name` is what Discord's settings call it."""

    name: str
    bit: int

    def is_in(self, permissions: int) -> bool:
        return bool(permissions >> self.bit & 1)


VIEW = Permission("View Channel", 10)
POST = Permission("Send Messages", 11)
EMBED = Permission("Embed Links", 14)
HISTORY = Permission("Read Message History", 16)
MANAGE = Permission("Manage Threads", 34)
CREATE = Permission("Create Public Threads", 35)
SEND = Permission("Send Messages in Threads", 38)
PIN = Permission("Pin Messages", 51)


def invite_link(
    application_id: object,
    *,
    solved_tag: bool = False,
    close_solved: bool = False,
    open_threads: bool = False,
    digest: bool = False,
) -> str:
    """The address at which a server's admin adds the bot, with no permission that it does not use."""
    optional = {MANAGE: solved_tag or close_solved, CREATE: open_threads, POST: digest}
    permissions = sum(1 << each.bit for each in (VIEW, EMBED, HISTORY, SEND, PIN, *filter(optional.get, optional)))
    return (
        f"https://discord.com/oauth2/authorize?client_id={application_id}"
        f"&scope=bot+applications.commands&permissions={permissions}"
    )
