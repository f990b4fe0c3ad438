"""Errors and warnings, with their places."""

import json
from typing import NamedTuple


class Place(NamedTuple):
    """Where a message points: at a line of a text, at a word of a binary, or at a function."""

    file: str | None = None
    line: int | None = None
    column: int | None = None
    length: int | None = None
    word: int | None = None
    instruction: int | None = None
    function: str | None = None


class Message(NamedTuple):
    """An error or a warning. Its fields are those of `--message-format json`."""

    level: str
    kind: str
    message: str
    input: str | None
    place: Place | None
    notes: list[str]
    help: str | None
    rendered: str

    def __str__(self) -> str:
        return self.rendered


class Error(Exception):
    """A call failed. `messages` has all its errors and warnings; the other attributes are the first error's."""

    __module__ = "spirl"

    def __init__(self, messages: list[Message]) -> None:
        super().__init__(messages)
        first = next(it for it in messages if it.level == "error")
        self.messages = messages
        self.kind = first.kind
        self.message = first.message
        self.place = first.place
        self.notes = first.notes
        self.help = first.help

    def __str__(self) -> str:
        return "\n".join(map(str, self.messages)).removeprefix("error: ")


class OptionError(Error, ValueError):
    """A call was given an option that it does not have, or a value that the option does not take."""

    __module__ = "spirl"


def warnings_or_raise(records: str) -> list[Message]:
    messages = [Message(**it | {"place": it["place"] and Place(**it["place"])}) for it in json.loads(records)]
    if any(it.kind == "usage" for it in messages):
        raise OptionError(messages)
    if any(it.level == "error" for it in messages):
        raise Error(messages)
    return messages
