"""Values as terminal text."""

import sys


def printable(text: str) -> str:
    """A colleague's label must not move the admin's cursor."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def note(message: str) -> None:
    """For the person, on standard error, so that standard output holds only the answer."""
    print(message, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.2f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def size(count: int) -> str:
    from rich.filesize import decimal

    return decimal(count)
