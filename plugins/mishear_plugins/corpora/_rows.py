"""Reads CSV, TSV and JSON Lines as rows with the same few fields, whatever they are called."""

import csv
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

from mishear import MishearError
from mishear.audio import SUFFIXES
from mishear_plugins.corpora._listing import lines

Names = Mapping[str, Sequence[str]]
"""For each field, the columns that may hold it, best first."""
Row = tuple[int, dict[str, str] | str]
"""A line number, with its fields or with why it has none."""

_DELIMITERS = "\t,;|"
_LINES_ABOVE_HEADER = 30


class NoHeader(MishearError):
    """The file is not a list of audio."""


def read_rows(path: Path, names: Names) -> Iterator[Row]:
    head = list(islice(lines(path), _LINES_ABOVE_HEADER))
    content = [line.strip() for line in head if line.strip() and not _is_comment(line)]
    if not "".join(head).strip():
        raise NoHeader(f"{path} is empty")
    first = content[0] if content else ""
    is_json = re.match(r"\{|\[\s*(\{|$)", first)
    return (_json_rows if is_json else _table_rows)(path, head, names)


def no_column(path: Path, field: str, names: Names) -> str:
    return (
        f"{path} has no {field} column ({', '.join(names[field][:5])}); "
        f"add a header, or name yours with manifest:PATH,{field}=COLUMN"
    )


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "//", "```"))


@lru_cache(maxsize=1024)
def _plain(column: str) -> str:
    """`Audio File Path`, `audio_filepath` and `audioFilePath` are one name."""
    return re.sub(r"[\W_]", "", column.lower())


def _choose(columns: Sequence[str], names: Names) -> dict[str, int]:
    plain = [_plain(column) for column in columns]
    chosen = {}
    for field, choices in names.items():
        if found := next((name for name in map(_plain, choices) if name in plain), None):
            chosen[field] = plain.index(found)
    return chosen


def _json_rows(path: Path, head: list[str], names: Names) -> Iterator[Row]:
    choose = lru_cache(maxsize=64)(lambda keys: _choose(keys, names))
    for number, item in _json_items(path, head):
        if not isinstance(item, dict):
            yield number, "it is not a valid JSON object on one line"
            continue
        # NaN, which differs from itself, is how pandas writes a missing value.
        given = {key: value for key, value in item.items() if value is not None and value == value}
        values = list(given.values())
        fields = {field: values[index] for field, index in choose(tuple(given)).items()}
        if "start" in choose(tuple(item)):
            fields.setdefault("start", "")
        if odd := [field for field, value in fields.items() if isinstance(value, list | dict)]:
            yield number, f"its {odd[0]} is neither text nor a number"
        else:
            yield number, {field: str(value).strip() for field, value in fields.items()}


def _json_items(path: Path, head: list[str]) -> Iterator[tuple[int, object]]:
    if "".join(head).lstrip().startswith("["):
        try:
            yield from enumerate(json.loads("".join(lines(path))), 1)
        except (ValueError, RecursionError) as error:
            raise MishearError(f"{path} is not valid JSON: {error}") from error
        return
    for number, line in enumerate(lines(path), 1):
        if line.strip() and not _is_comment(line):
            try:
                yield number, json.loads(line.rstrip(", \n"))
            except (ValueError, RecursionError):
                yield number, None


def _table_rows(path: Path, head: list[str], names: Names) -> Iterator[Row]:
    skipped, delimiter, header = _find_header(path, head, names)
    chosen = _choose(header, names)
    plain = [_plain(column) for column in header]
    if twice := [header[index] for index in chosen.values() if plain.count(plain[index]) > 1]:
        raise MishearError(f"{path} has two columns called {twice[0]!r}; rename one")
    width = 0
    for number, cells in _cells(path, skipped, delimiter):
        if not any(map(str.strip, cells)) or cells in (header, ["```"]):
            continue
        # Some programs end every row with a delimiter. In one row alone, it was part of a cell.
        width = width or max(len(header), 0 if cells[-1].strip() else len(cells))
        if len(cells) > width or any(map(str.strip, cells[len(header) :])):
            yield number, f"it has more cells than the header; quote text that holds {delimiter!r}"
        else:
            yield number, {key: cells[i].strip() for key, i in chosen.items() if i < len(cells)}


def _find_header(path: Path, head: list[str], names: Names) -> tuple[int, str, list[str]]:
    """How many lines precede the rows, the delimiter, and the columns."""
    best: tuple[int, str, list[str]] | None = None
    most = (0, 0)
    for index, line in enumerate(head):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter), [])
            chosen = _choose(cells, names)
            # A title above the header may hold one of the names too.
            if "audio" in chosen and (len(chosen), len(cells)) > most:
                best, most = (index + 1, delimiter, cells), (len(chosen), len(cells))
    if best is None:
        raise NoHeader(no_column(path, "audio", names))
    return best


def _cells(path: Path, skipped: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    quoted = delimiter in ",;" or _quotes_pair_up(path, skipped, delimiter)
    reader = csv.reader(
        islice(lines(path), skipped, None),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    number = skipped + 1
    try:
        for cells in reader:
            if any(map(_holds_rows, cells)):
                raise csv.Error("a quoted cell runs on over other rows")
            yield number, cells
            number = skipped + reader.line_num + 1
    except csv.Error as error:
        raise MishearError(f"{path} line {number}: {error}; check its quotes") from error


def _holds_rows(cell: str) -> bool:
    later_lines = cell.partition("\n")[2]
    return not SUFFIXES.isdisjoint(re.findall(r"\.\w+", later_lines.lower()) if later_lines else ())


def _quotes_pair_up(path: Path, skipped: int, delimiter: str) -> bool:
    """Spreadsheets quote TSV cells. Scripts do not, and their stray quotes would swallow rows."""
    reader = csv.reader(islice(lines(path), skipped, None), delimiter=delimiter, strict=True)
    try:
        return not any("\n" in cell and delimiter in cell for cells in reader for cell in cells)
    except csv.Error:
        return False
