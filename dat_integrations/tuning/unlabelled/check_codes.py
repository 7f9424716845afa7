"""The code on each row of a check sheet, which says which passage is which without showing it.

A sheet thus needs no second file, and survives being sorted, split or passed on.
"""

import base64
import hashlib
import struct
from typing import NamedTuple

PREFIX = "dat"
VERSION = 1
_FIELDS = struct.Struct(">?HHIII")
_CHECKSUM = 8
_ALPHA_UNITS = 10_000


class RowCode(NamedTuple):
    """What a reader needs to know of one row, and of the run that wrote it."""

    new_is_a: bool
    new_alpha: float
    current_alpha: float
    row: int
    rows: int
    queries: int

    def encode(self) -> str:
        """Return letters and digits, which no spreadsheet takes for a number or a formula."""
        alphas = (round(alpha * _ALPHA_UNITS) for alpha in (self.new_alpha, self.current_alpha))
        fields = _FIELDS.pack(self.new_is_a, *alphas, self.row, self.rows, self.queries)
        checksum = _checksum(fields)
        body = base64.b32encode(checksum + _masked(fields, checksum)).decode().lower()
        return f"{PREFIX}{VERSION}-{body}"

    @classmethod
    def decode(cls, code: str) -> "RowCode":
        """Read a code back, or raise `ValueError` with the cause."""
        label, _, body = code.strip().lower().partition("-")
        version = label.removeprefix(PREFIX)
        if label.startswith(PREFIX) and version.isdecimal() and version != str(VERSION):
            raise ValueError(f"the sheet has format {version}: upgrade dat-integrations to read it")
        try:
            data = base64.b32decode(body, casefold=True)
        except ValueError:
            data = b""
        checksum = data[:_CHECKSUM]
        fields = _masked(data[_CHECKSUM:], checksum)
        if len(fields) != _FIELDS.size or _checksum(fields) != checksum:
            raise ValueError("the row's code is missing or was changed; restore it or drop the row")
        new_is_a, new_alpha, current_alpha, *counts = _FIELDS.unpack(fields)
        return cls(new_is_a, new_alpha / _ALPHA_UNITS, current_alpha / _ALPHA_UNITS, *counts)


def _checksum(fields: bytes) -> bytes:
    return hashlib.shake_128(b"checksum" + fields).digest(_CHECKSUM)


def _masked(data: bytes, checksum: bytes) -> bytes:
    mask = hashlib.shake_128(b"mask" + checksum).digest(len(data))
    return bytes(byte ^ cover for byte, cover in zip(data, mask, strict=True))
