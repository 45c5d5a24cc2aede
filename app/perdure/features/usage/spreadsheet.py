"""CSV whose text a spreadsheet neither runs nor turns into a number or a date."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

FORMULA = r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n']"
WHOLE_NUMBER = re.compile(r"0|[1-9]\d{0,10}", re.ASCII)  # Shown as it is written.
MISREAD = re.compile(rf"{FORMULA}|\s*[$(.]?\d[\d.,:/%)\s-]*(e[+-]?\d+)?$", re.IGNORECASE)


def as_csv(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(columns)
    # Quoted, since a spreadsheet may also split at semicolons.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_cell, row) for row in rows)
    written = text.getvalue()
    return written.encode("utf-8" if written.isascii() else "utf-8-sig")  # Excel needs the mark.


def _cell(value: object) -> object:
    if isinstance(value, str) and MISREAD.match(value) and not WHOLE_NUMBER.fullmatch(value):
        return f"'{value}"
    return value
