"""What people are told: errors, notes, the log, and numbers and names in words.

Text from a file is always quoted with repr, which disarms control characters.
"""

import logging
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass

logger = logging.getLogger("bayesopt")  # without a handler, so that Python prints its warnings if none is set up


class InputError(ValueError):
    """A mistake that the user can mend. It is shown as one line, without a traceback."""


@dataclass(frozen=True)
class Note:
    text: str
    warning: bool = False  # the result may be wrong

    def __str__(self) -> str:
        return f"Warning: {self.text}" if self.warning else self.text


Listener = Callable[[Note], None]


def say(text: object) -> None:
    """Results go to stdout, and all else to stderr."""
    print(text, file=sys.stderr, flush=True)


def quoted(text: str, limit: int = 60) -> str:
    return repr(text if len(text) <= limit else f"{text[:limit]}...")


def as_typed(name: str, value: str) -> str:
    """As it is typed at a prompt."""
    return f"{name} {value if re.fullmatch(r'[A-Za-z0-9_.]+', value) else quoted(value)}"


def listed(texts: Iterable[str], limit: int = 8, width: int = 60) -> str:
    texts = list(texts)
    shown = ", ".join(quoted(text, width) for text in texts[:limit])
    return f"{shown} and {len(texts) - limit} more" if len(texts) > limit else shown


def number(value: float | None) -> str:
    if value is None:
        return "none"
    return f"{value:.4g}" if abs(value) < 100 else f"{value:,.0f}" if 1e5 <= abs(value) < 1e12 else f"{value:,.6g}"


def roughly(value: float | None, digits: int = 2) -> str:
    """For a gain or a margin, whose further digits mean nothing."""
    return number(value and float(f"{value:.{digits}g}"))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-(limit // 2 - 1) :]}"


def one_line(text: object, limit: int) -> str:
    """Without control characters, on which a terminal would act, and which SVG forbids."""
    return shortened(" ".join("".join(c if c.isprintable() else " " for c in str(text)).split()), limit)


def describe_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
