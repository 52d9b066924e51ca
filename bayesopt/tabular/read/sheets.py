"""Opening a file, within the limits. It may be read in several ways: with each separator, or from each sheet."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from bayesopt.messages import InputError, as_typed, listed, quoted
from bayesopt.tabular.read.numbers import as_text
from bayesopt.tabular.read.words import name_key
from bayesopt.tabular.request import Notation

MAX_BYTES, MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 250_000_000, 1_000_000, 2_000, 20_000_000
WORKBOOKS = (".xlsx", ".xls", ".xlsm", ".xlsb", ".ods")
PARQUETS = (".parquet", ".pq")
ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".tgz", ".bz2", ".xz", ".zst")
SIGNATURES = {b"\x1f\x8b": ".gz", b"PAR1\x15": ".parquet", b"PK\x03\x04": ".xlsx", b"\xd0\xcf\x11\xe0": ".xls"}
SEPARATORS = ",;\t|"
CORNER = re.compile(r"(?:(?<=:)|^)([A-Z]+)(\d+)$")  # of a range such as A1:F90
Row = tuple[int, list[str]]  # the line on which it starts, and its cells


class OpenQuote(InputError):
    pass


@dataclass(frozen=True)
class Sheet:
    rows: Callable[[], Iterator[Row]]
    n_lines: int  # no fewer than its rows
    separator: str | None = None
    name: str | None = None
    visible: bool = True


def suffix_of(path: Path) -> str:
    """Of the file, once it is unpacked."""
    return (Path(path.stem) if path.suffix.lower() == ".gz" else path).suffix.lower()


def _content_of(path: Path) -> bytes:
    if not path.exists() or path.is_dir():
        raise InputError(f"{path} is a folder, not a table" if path.is_dir() else f"there is no file {path}")
    if suffix_of(path) in ARCHIVES:
        raise InputError(f"{path} is an archive: unpack it, and name the table inside")
    refuse_above(MAX_BYTES, path.stat().st_size, "bytes")
    packed = path.suffix.lower() == ".gz"
    try:
        with gzip.open(path) if packed else path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)  # neither a pipe nor a packed file tells its size
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be unpacked ({error})") from None
    refuse_above(MAX_BYTES, len(data), "bytes when unpacked" if packed else "bytes")
    return data


def sheets(path: Path, notation: Notation, tuned_with: str | None) -> Iterator[Sheet]:
    if suffix_of(path) in WORKBOOKS:
        yield from _workbook_sheets(path, notation.sheet)
    else:
        data = _as_utf8(path, notation.encoding, tuned_with)
        n_lines = data.count(b"\n") + data.count(b"\r") + 1
        yield from (Sheet(partial(_text_rows, data, separator), n_lines, separator) for separator in SEPARATORS)


def read_parquet(path: Path) -> pd.DataFrame:
    content = _content_of(path)
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise InputError(f'reading {path} needs pyarrow, the extra "parquet": pip install pyarrow') from None
    try:
        about = pyarrow.parquet.read_metadata(pyarrow.BufferReader(content))
        refuse_above(MAX_ROWS, about.num_rows, "rows")
        refuse_above(MAX_COLUMNS, about.num_columns, "columns")
        refuse_above(MAX_CELLS, about.num_rows * about.num_columns, "cells")
        groups = [about.row_group(at) for at in range(about.num_row_groups)]
        refuse_above(MAX_BYTES, sum(group.total_byte_size for group in groups), "bytes when unpacked")
        if not about.num_rows:
            raise InputError("the table has no rows")
        # As dictionaries, or a long text that every row repeats would be unpacked for each.
        texts = [column.path for column in about.schema if column.physical_type == "BYTE_ARRAY"]
        # In nanoseconds, pyarrow's default for Spark's INT96, a year after 2262 would wrap round.
        table = pyarrow.parquet.ParquetFile(
            pyarrow.BufferReader(content), read_dictionary=texts, coerce_int96_timestamp_unit="us"
        ).read()
        frame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet ({error})") from None
    return frame.loc[:, ~frame.columns.str.startswith("__index_level_")]  # where pandas keeps an unnamed index


def refuse_above(limit: int, size: int, unit: str) -> None:
    if size > limit:
        raise InputError(f"the table has more than {limit:,} {unit}, which is the limit: use a part of it")


def _as_utf8(path: Path, encoding: str | None, tuned_with: str | None) -> bytes:
    advice = "name its encoding, such as --encoding cp1252 (Western Windows) or --encoding utf-16"
    if tuned_with and not encoding:  # it is not assumed, since it would garble a file in UTF-8 without an error
        advice = f"tune was given {as_typed('--encoding', tuned_with)}, so give that again, or this file's own"
    data = _content_of(path)
    for signature, suffix in SIGNATURES.items():
        if data.startswith(signature):
            raise InputError(f"{path} is not text, and starts as a {suffix} file does: if it is one, name it so")
    try:
        return data.decode(encoding or "utf-8").encode()
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is not known: {advice}") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{path} is not {encoding or 'UTF-8'} text (line {line}): {advice}") from None


def _text_rows(data: bytes, separator: str) -> Iterator[Row]:
    """By the csv module, since pandas pads a short row in silence, and cannot tell on which line a row began."""
    record: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline=""):
            record.append(line)
            yield line

    csv.field_size_limit(MAX_BYTES)
    number = 1
    for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
        if len(record) > 1:
            _check_quotes(record, separator, number)
        yield number, cells
        number += len(record)
        record.clear()


def _check_quotes(record: list[str], separator: str, number: int) -> None:
    """A stray quote would swallow the rows below it. Within one line it does no harm."""
    try:
        list(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise OpenQuote(f'line {number} opens a quote (") that is not closed: close it or remove it') from None


def _workbook_sheets(path: Path, only: str | None) -> Iterator[Sheet]:
    content = _content_of(path)
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            _check_archive(content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        named = [each for each in workbook.sheets_metadata if not only or name_key(each.name) == name_key(only)]
        if only and not named:
            raise InputError(f"--sheet: {path} has no sheet {quoted(only)}, only {listed(workbook.sheet_names, 20)}")
        for about in named:
            if (sheet := workbook.get_sheet_by_name(about.name)).height:
                visible = about.visible == SheetVisibleEnum.Visible
                yield Sheet(partial(_sheet_rows, sheet), sheet.height, name=about.name, visible=visible)
    except (CalamineError, zipfile.BadZipFile) as error:
        advice = "save it again without a password, or name it .csv if it is text"
        raise InputError(f"{path} cannot be read as a workbook ({error}): {advice}") from None


def _check_archive(content: bytes) -> None:
    """Calamine holds every cell up to the farthest one, and ends the process if they do not fit in memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        refuse_above(MAX_BYTES, sum(member.file_size for member in archive.infolist()), "bytes when unpacked")
        for name in archive.namelist():
            with archive.open(name) as member, suppress(ElementTree.ParseError):
                for _, element in islice(ElementTree.iterparse(member, ["start"]), 10):  # it is among a sheet's first
                    if element.tag.endswith("dimension") and (corner := CORNER.search(element.get("ref", ""))):
                        width = sum(26**power * (ord(letter) - 64) for power, letter in enumerate(corner[1][::-1]))
                        if width * int(corner[2]) > 2 * MAX_CELLS:
                            raise InputError(f"a sheet reaches to cell {quoted(corner[0])}, past {MAX_CELLS:,} cells")


def _sheet_rows(sheet: CalamineSheet) -> Iterator[Row]:
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, [as_text(cell) for cell in cells]
