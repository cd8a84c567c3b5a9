"""A number with its noun, in the English text that admins read."""


def counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"
