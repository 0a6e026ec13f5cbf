"""Keeps keys out of everything stored, and gives them back to the program on replay."""

import json
import os
import re
from typing import TypeVar

from misstep.data.blobs import digest

T = TypeVar("T")

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(_ID|_\d+)?$", re.I)
_KEY_HEADERS = ("authorization", "api-key", "x-api-key", "x-goog-api-key")


class Secrets:
    def __init__(self) -> None:
        self._marks: dict[str, str] = {}
        for name in sorted(filter(_SECRET_NAME.search, os.environ)):
            self._add(os.environ[name], name)

    def add_headers(self, headers: dict[str, str]) -> None:
        for name in _KEY_HEADERS:
            key = headers.get(name, "").removeprefix("Bearer ")
            self._add(key, f"key-{digest(key)[:6]}")

    def hide_in_json(self, text: str) -> str:
        for secret, mark in self._marks.items():
            text = text.replace(secret, mark)
        return text

    def restore_in_json(self, text: str) -> str:
        for secret, mark in self._marks.items():
            text = text.replace(mark, secret)
        return text

    def hide(self, value: T) -> T:
        hidden: T = json.loads(self.hide_in_json(json.dumps(value)))
        return hidden

    def restore(self, value: T) -> T:
        restored: T = json.loads(self.restore_in_json(json.dumps(value)))
        return restored

    def _add(self, value: str, name: str) -> None:
        # Stand-in keys such as "not-needed" are ordinary words, and hiding them would garble text.
        shortest = 8 if re.search(r"\d", value) else 16
        if len(value) >= shortest and not value.isdigit():
            for escaped in (json.dumps(value), json.dumps(value, ensure_ascii=False)):
                self._marks.setdefault(escaped[1:-1], f"[secret:{name}]")
