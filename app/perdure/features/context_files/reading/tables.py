"""CSV and Excel. Each value is written after its column's name, so a row can be read alone."""

import csv
import datetime
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from typing import Any

from perdure.features.context_files.reading.sections import Reading, Section, slug
from perdure.features.context_files.reading.text import decoded, with_plain_line_ends

SEPARATORS = "\t;,|"  # The first wins a tie: in `1,5;2,5` the commas are decimal.
SAMPLED_ROWS = 100
SECTION_CHARACTERS = 400
NUMBER = re.compile(r"(?!(19|20)\d\d$)[-+]?[\d.,]*\d%?")  # A year may name a column.

# As a script writes a formula. One whose result is an empty text has the type `str`.
UNCALCULATED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f>[^<]*</f>(<v ?/>|<v></v>|</c>)')
NO_RESULTS = "Formulas with no results were left out. Open it in a spreadsheet, and save it again."
Row = tuple[int, list[str]]  # With its number in the file.


def read_csv(data: bytes) -> Reading:
    original = decoded(data)
    text = with_plain_line_ends(original)
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    if named := re.match(r'"?sep=(.)"?.*\n', text, re.IGNORECASE):  # Excel's way to say which.
        text, separator = text[named.end() :], named[1]
    else:
        separator = max(SEPARATORS, key=lambda each: _regularity(text, each))
    return Reading(list(_sections(_parsed(text, separator), "", "")), original)


def _parsed(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _regularity(text: str, separator: str) -> int:
    """How many rows this separator cuts into the same number of cells."""
    widths = Counter(len(row) for row in islice(_parsed(text, separator), SAMPLED_ROWS))
    return max((rows for width, rows in widths.items() if width > 1), default=0)


def read_xlsx(data: bytes) -> Reading:
    import openpyxl

    sections: list[Section] = []
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    sheet: Any
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # Some programs state them wrongly.
            rows = ([_shown(cell) for cell in row] for row in sheet.iter_rows())
            sections += _sections(rows, sheet.title, f"sheet={slug(sheet.title)}&")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
        is_whole = not any(UNCALCULATED.search(archive.read(name)) for name in sheets)
    return Reading(sections, omission=None if is_whole else NO_RESULTS)


def _shown(cell: Any) -> str:
    """Near to what Excel shows, where the stored value would mislead."""
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    form = cell.number_format or ""
    if "%" in re.sub(r'"[^"]*"|\\.', "", form):
        return f"{value * 100:.15g}%"
    if re.fullmatch("0+", form) and isinstance(value, int):  # Such as a postal code.
        return f"{value:0{len(form)}}"
    currency = re.search(r"[$€£¥₹₩]|\b[A-Z]{3}\b", form.replace("[$", "["))
    return f"{value:.15g} {currency[0]}" if currency else f"{value:.15g}"


def _sections(table: Iterable[list[str]], heading: str, anchor: str) -> Iterator[Section]:
    cleaned = ((n, [" ".join(cell.split()) for cell in row]) for n, row in enumerate(table, 1))
    rows = [(number, cells) for number, cells in cleaned if any(cells)]
    header = _header(rows)
    lines: list[str] = []
    first = 0
    for place, (number, cells) in enumerate(rows):
        if place == header:
            continue
        names = rows[header][1] if header is not None and place > header else ()
        pairs = zip_longest(names, cells, fillvalue="")
        line = " | ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
        if lines and sum(map(len, lines)) + len(line) > SECTION_CHARACTERS:
            yield Section(f"{anchor}row={first}", heading, "\n".join(lines))
            lines = []
        first = first if lines else number
        lines.append(line)
    if lines:
        yield Section(f"{anchor}row={first}", heading, "\n".join(lines))


def _header(rows: list[Row]) -> int | None:
    """The first row that is as wide as the table. Those above it are titles."""
    filled = [[at for at, cell in enumerate(cells) if cell] for _, cells in rows[:SAMPLED_ROWS]]
    shapes = Counter((len(each), each[-1]) for each in filled if len(each) > 1)
    if not shapes:
        return None
    count, last = max(shapes, key=lambda shape: (shapes[shape], shape))
    for place, each in enumerate(filled[: len(rows) - 1]):
        if len(each) >= max(2, count * 0.6) and each[-1] >= last:
            return None if any(map(NUMBER.fullmatch, rows[place][1])) else place
    return None
