"""CSV with any separator, cut into rows so that one cell can change while all else keeps its bytes."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from memdesk.model.limits import LARGEST_FILE
from memdesk.storage.sheets import NAMED_SEPARATOR, SAMPLED_ROWS, SEPARATORS, IsKnown, evenness, header_among

# A cell that no header would have: a number, a date, or a sentence.
_DATA = re.compile(r"\s*[-+−]?\d[\d.,:/TZ +-]*$|(\S+\s+){6}")
_ANSWERERS = ("assistant", "ai", "bot", "model", "gpt", "system", "agent")
_HEAD = 1 << 20


def lines_of(text: str) -> list[str]:
    """The lines with their ends. Unlike `splitlines`, it does not break at U+2028 or a form feed."""
    return list(io.StringIO(text, newline=""))


class SeparatedText:
    def __init__(self, text: str, is_heading: IsKnown) -> None:
        """`is_heading` knows the headings that are expected, which tell the header from a title above it."""
        csv.field_size_limit(LARGEST_FILE)
        named = NAMED_SEPARATOR.match(text)
        self.separator = named[1] if named else max(SEPARATORS, key=lambda each: self._fit(text, each, is_heading))
        mark = re.escape(self.separator)
        self._cell = re.compile(rf'( *)("[^"]*(?:""[^"]*)*"(?= *(?:{mark}|\Z))|[^{mark}\r\n]*)( *)({mark}|\Z)')
        # Every row's text, with its line end.
        self.rows = list(self._cut(text))
        start = [(n, self._split(row)) for n, row in enumerate(self.rows[:SAMPLED_ROWS]) if n or not named]
        filled = [(number, cells) for number, cells in start if any(map(str.strip, cells))]
        header = _header_in([cells for _, cells in filled], is_heading)
        # The number of the first row below the header.
        self.first = int(bool(named)) if header is None else filled[header][0] + 1
        self.lines_above_header = [number + 1 for number, _ in filled[: header or 0]]
        self._header = [] if header is None else [" ".join(cell.split()) for cell in filled[header][1]]
        widths = Counter(len(cells) for _, cells in filled[header or 0 :])
        self.headings = _unique(self._header, max(widths, key=widths.__getitem__, default=0))

    @staticmethod
    def _fit(text: str, separator: str, is_heading: IsKnown) -> tuple[int, tuple[int, int], bool]:
        """A separator that lays bare known headings wins, for the texts below them may be full of commas."""
        rows = (line.split(separator) for line in lines_of(text[:4096])[:10])
        known = max((sum(is_heading(cell.strip(' "\r\n')) for cell in row) for row in rows if len(row) > 1), default=0)
        return known, evenness(text[:_HEAD], separator), separator == "\t"

    def _cut(self, text: str) -> Iterator[str]:
        lines, done = lines_of(text), 0
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        for _ in reader:
            yield "".join(lines[done : reader.line_num])
            done = reader.line_num

    def _split(self, row: str) -> list[str]:
        try:
            return [_unquoted(found[2]) for found in self._cells_in(row.rstrip("\r\n"))]
        except ValueError:
            return []

    def _cells_in(self, row: str) -> list[re.Match[str]]:
        """Each cell's padding, text, padding and separator. Raises ValueError if a quotation mark is left open."""
        cells: list[re.Match[str]] = []
        while not cells or cells[-1][4]:
            found = self._cell.match(row, cells[-1].end() if cells else 0)
            if found is None or (found[2].startswith('"') and found[2].count('"') % 2):
                lines = len(lines_of(row))
                raise ValueError(
                    "has a quotation mark that is not closed where its cell ends"
                    + (f", which takes in the next {lines - 1:,} line{'s' * (lines > 2)}" if lines > 1 else "")
                )
            cells.append(found)
        return cells

    def cells(self, row: str) -> dict[str, str]:
        """A row's cells by heading; none if all are empty. Raises ValueError for a row that is no record."""
        if '"' in row:
            cells = [_unquoted(found[2]) for found in self._cells_in(row)]
        else:
            cells = [cell.strip(" ") for cell in row.split(self.separator)]
        if not any(map(str.strip, cells)):
            return {}
        if any(map(str.strip, cells[len(self.headings) :])):
            raise ValueError("has more cells than the header; put quotation marks around one that holds the separator")
        if cells == self._header:
            raise ValueError("repeats the header")
        return dict(zip(self.headings, cells, strict=False))

    def with_cells(self, row: str, changed: Mapping[str, str]) -> str:
        """The row with these cells. One that was in quotation marks stays so."""
        parts = [[found[1], found[2], found[3]] for found in self._cells_in(row)]
        for heading, text in changed.items():
            index = self.headings.index(heading)
            parts += [["", "", ""] for _ in range(index + 1 - len(parts))]
            # Any separator counts, since a file with one column does not show which it has.
            needs_quotes = text != text.strip() or any(mark in text for mark in f'{SEPARATORS}{self.separator}"\r\n')
            if needs_quotes or parts[index][1].startswith('"'):
                text = '"' + text.replace('"', '""') + '"'
            parts[index][1] = text
        return self.separator.join(map("".join, parts))


def _unquoted(cell: str) -> str:
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', "")
    return cell[1:-1].replace('""', '"') if is_quoted else cell.strip(" ")


def _header_in(rows: Sequence[Sequence[str]], is_heading: IsKnown) -> int | None:
    """Which row is the header. None if the file starts with data."""
    if not rows:
        return None
    found = header_among(rows, lambda cell: is_heading(cell.strip()))
    if known := [(number, cell) for number, cell in enumerate(rows[found]) if is_heading(cell.strip())]:
        # A word such as "user" is a value, and no heading, if its column has it again, or has the other speaker.
        others = [row for row in rows if row != rows[found]]
        recurs = all(any(row[number : number + 1] == [cell] for row in others) for number, cell in known)
        is_chat = [cell.strip().lower() for _, cell in known] == ["user"] and any(
            cell.strip().lower() in _ANSWERERS for row in others for cell in row[known[0][0] : known[0][0] + 1]
        )
        if not (recurs or is_chat):
            return found
        if (
            not any(map(_DATA.match, rows[0]))
            and len(rows[0]) == len(rows[found])
            and found
            and not _opens_chat(rows[0])
        ):
            return 0
        return None
    widest = max(map(len, rows[: found + 1]))
    first = next(row for row in rows if len(row) == widest)
    expects_none = any(is_heading(f"column {number}") for number in range(1, widest + 1))
    return None if expects_none or any(map(_DATA.match, first)) else found


def _opens_chat(row: Sequence[str]) -> bool:
    return any(cell.strip().lower() in _ANSWERERS for cell in row)


def _unique(header: Sequence[str], width: int) -> list[str]:
    names: list[str] = []
    for number, name in enumerate([*header, *[""] * (width - len(header))], 1):
        names.append(f"{name} ({number})" if name in names else name or f"column {number}")
    return names
