"""An argument parser whose errors are one line, with a suggestion for what was mistyped."""

import argparse

TYPE_CHECKING = False  # Importing `typing` would slow every command's start.
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, NoReturn

WRONG_CALL = 2


class Parser(argparse.ArgumentParser):
    source = ""  # The file whose options are being read, if they are not the command line's.

    def error(self, message: str) -> "NoReturn":
        self.refuse(f"{self.source}: {message}" if self.source else f"{message} (see {self.prog} --help)")

    def refuse(self, sentence: str) -> "NoReturn":
        plain = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in sentence)
        self.exit(WRONG_CALL, f"{self.prog}: {plain}\n")

    def parse_known_args(self, args: "Iterable[str] | None" = None, namespace: "Any" = None) -> "Any":
        """Only the command's own parser knows which options were possible."""
        parsed, strays = super().parse_known_args(args, namespace)
        if strays:
            flag = next((word.partition("=")[0] for word in strays if word.startswith("-")), "")
            self.error(f"unrecognized arguments: {' '.join(strays)}{did_you_mean(flag, self._option_string_actions)}")
        return parsed, strays

    def _check_value(self, action: argparse.Action, value: "Any") -> None:
        if action.choices is not None and value not in action.choices:
            hint = did_you_mean(str(value), action.choices) or f"; choose from {', '.join(action.choices)}"
            raise argparse.ArgumentError(action, f"invalid choice: {value!r}{hint}")


def did_you_mean(word: str, known: "Iterable[str]") -> str:
    import difflib

    known = list(known)
    stem = word.lstrip("-")
    begun = [each for each in known if len(stem) > 2 and each.lstrip("-").startswith(stem)]
    close = begun or difflib.get_close_matches(word, known, n=1, cutoff=0.7)
    return f"; did you mean {close[0]}?" if close else ""
