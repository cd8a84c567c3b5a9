"""Each member's last draft check, in memory only, to say whether a revision improved it."""

from ...engine.tips import DraftCheck, Revision

_KEPT_SECONDS = 3600


class RecentDrafts:
    """Holds scores and hashes, never a draft's text, and drops those over an hour old at each check."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[float, DraftCheck]] = {}

    def compare(self, member: str, check: DraftCheck, now: float) -> Revision | None:
        """Remember this check. None means that it revises no earlier one."""
        self._last = {who: last for who, last in self._last.items() if last[0] > now - _KEPT_SECONDS}
        _, earlier = self._last.get(member, (now, None))
        self._last[member] = now, check
        return check.compared_with(earlier) if earlier and check.revises(earlier) else None

    def forget(self, member: str) -> None:
        self._last.pop(member, None)
