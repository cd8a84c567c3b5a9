"""Score what members would see: the bot's public claims, against what is known of each thread."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from ..policy.simulate import Claims


@dataclass
class Tally:
    """Counts of claims, and of `threads`. Every claim counts, also one that was later moved or withdrawn."""

    threads: int = 0
    pins: int = 0
    right_pins: int = 0
    suggestions: int = 0
    right_suggestions: int = 0
    threads_with_a_wrong_claim: int = 0

    @classmethod
    def of(cls, threads: Iterable[tuple[Claims, Collection[str]]]) -> "Tally":
        """From each thread's claims and its right replies."""
        tally = cls()
        for (pins, suggestions), right in threads:
            tally.threads += 1
            tally.pins += len(pins)
            tally.right_pins += len(pins.intersection(right))
            tally.suggestions += len(suggestions)
            tally.right_suggestions += len(suggestions.intersection(right))
            tally.threads_with_a_wrong_claim += not (pins | suggestions).issubset(right)
        return tally
