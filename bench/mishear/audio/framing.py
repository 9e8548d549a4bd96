"""Notices files that are cut short, joined or wrongly sized. Decoders read a part of those."""

import os
import re
import struct
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import BinaryIO

from mishear.audio.faults import Fault

CUT = "it is cut short"

_ASF = bytes.fromhex("3026b2758e66cf11")
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
# What stands once in a file of each format, at its start.
_OPENINGS = [
    re.compile(opening, re.DOTALL)
    for opening in (
        rb"RIFF....(WAVE|AVI )",
        rb"RIFX....WAVE",
        rb"RF64....WAVE",
        rb"FORM....AIF[FC]",
        rb"fLaC[\0\x80]\0\0\x22",
        rb"NIST_1A\n",
        rb"#!AMR(-WB)?\n",
        rb"\x1a\x45\xdf\xa3.{1,40}\x42\x82.{1,8}(webm|matroska)",
        re.escape(_ASF),
        rb"OggS\0\x02.{22,30}(OpusHead|\x01vorbis|\x7fFLAC|Speex)",
    )
]
# MP4, and the frames of MP3 and AAC. These are too short to search a whole file for.
_OTHER_OPENINGS = re.compile(rb"....ftyp|\xff[\xe2\xe3\xf0-\xf3\xf8-\xfb].{256}", re.DOTALL)
_HEAD_BYTES = 4096
_JOINED = "it is several files joined end to end; join their audio with an editor, or split it"
# A writer that cannot seek back leaves a size near one of these.
_PLACEHOLDERS = (1 << 30, 1 << 31, 1 << 32, 10**9, 2 * 10**9, 4 * 10**9)
_TAGS = (b"ID3", b"TAG", b"APETAGEX")
_STRAY_BYTES = 256
_MOST_CHUNKS = 1000
_LONGEST_OGG_PAGE = 65307
_SEGMENT, _CLUSTER = 0x18538067, 0x1F43B675
_MP3_KILOBITS = (
    (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
    (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
)


def check_not_cut(path: Path) -> None:
    _once(_check_not_cut, path)


def check_not_joined(path: Path) -> None:
    """This reads the whole file."""
    _once(_check_not_joined, path)


def is_part_of_mp3_frame(frame: bytes, rate: int) -> bool:
    if len(frame) < 4 or frame[0] != 0xFF or frame[1] & 0xE6 != 0xE2:
        return False
    is_mpeg1 = rate >= 32000
    kilobits = _MP3_KILOBITS[is_mpeg1][frame[2] >> 4]
    return len(frame) < (144000 if is_mpeg1 else 72000) * kilobits // rate


def _once(check: Callable[[BinaryIO, int], None], path: Path) -> None:
    """A long recording is checked once, not for each of its segments."""
    status = path.stat()
    version = status.st_ino, status.st_mtime_ns, status.st_ctime_ns
    _checked(check, path, status.st_size, version)


@lru_cache(maxsize=4096)
def _checked(check: Callable[[BinaryIO, int], None], path: Path, size: int, _: object) -> None:
    with path.open("rb") as file:
        check(file, size)


def _read(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)


def _pieces(file: BinaryIO, position: int) -> Iterator[bytes]:
    file.seek(position)
    return iter(partial(file.read, 1 << 20), b"")


def _check_not_joined(file: BinaryIO, size: int) -> None:
    head = file.read(_HEAD_BYTES)
    # An Ogg video's sound opens after its picture, and some FLAC files start with a tag.
    found = [match for opening in _OPENINGS if (match := opening.search(head))]
    if not found or not (head.startswith((b"ID3", b"OggS")) or min(m.start() for m in found) == 0):
        return
    first, seam = min(found, key=re.Match.start), b""
    for piece in _pieces(file, first.end()):
        if first.re.search(seam + piece):
            raise Fault(_JOINED)
        seam = piece[-100:]


def _check_nothing_follows(file: BinaryIO, end: int) -> None:
    """A file of another format may stand after the end of this one, behind a tag of its own."""
    head = _read(file, end, _HEAD_BYTES)
    if head.startswith(b"ID3"):
        length = sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1]))
        head = _read(file, end + 10 + length, _HEAD_BYTES)
    if any(opening.match(head) for opening in (*_OPENINGS, _OTHER_OPENINGS)):
        raise Fault(_JOINED)


def _check_not_cut(file: BinaryIO, size: int) -> None:
    head = file.read(12)
    if head[8:] in (b"WAVE", b"AIFF", b"AIFC"):
        _check_chunks(file, size, ">" if head[:4] in (b"RIFX", b"FORM") else "<")
    elif head[8:] == b"AVI " and 8 + int.from_bytes(head[4:8], "little") > size:
        raise Fault(CUT)
    elif head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide"):
        _check_boxes(file, size)
    elif head[:4] == b"\x1a\x45\xdf\xa3":
        _check_elements(file, size)
    elif head[:4] == b"OggS":
        _check_last_page(file, size)
    elif head.startswith(_ASF):
        properties = _read(file, 0, 1 << 20).partition(_ASF_PROPERTIES)[2]
        if int.from_bytes(properties[24:32], "little") > size:
            raise Fault(CUT)


def _check_chunks(file: BinaryIO, size: int, byte_order: str) -> None:
    """WAV and AIFF: the samples must end where their header says."""
    position, long_size = 12, 0
    for _ in range(_MOST_CHUNKS):
        if len(header := _read(file, position, 24)) < 8:
            return
        name, length = struct.unpack_from(f"{byte_order}4sI", header)
        if name == b"ds64":
            long_size = int.from_bytes(header[16:], "little")
        if name in (b"data", b"SSND"):
            break
        position += 8 + length + length % 2
    else:
        return
    end = position + 8 + (long_size or length)
    if end > size:
        if long_size or not any(abs(length - mark) <= 1 << 16 for mark in _PLACEHOLDERS):
            raise Fault(f"{CUT}, or the size in its header is wrong")
    elif length and not _ends_at(file, end, size, byte_order):
        raise Fault(
            f"the size in its header is stale: {size - end} more bytes follow its samples; "
            "if they are sound, save it again with `sox --ignore-length`"
        )


def _ends_at(file: BinaryIO, end: int, size: int, byte_order: str) -> bool:
    """Whether only chunks, tags or padding follow."""
    if size - end <= _STRAY_BYTES:
        return True
    # Not every writer pads a chunk to an even length.
    for header in (_read(file, position, 8) for position in (end, end + 1)):
        name, length = struct.unpack(f"{byte_order}4sI", header)
        if name in (b"RIFF", b"RIFX", b"RF64", b"FORM"):
            raise Fault(_JOINED)
        if header.startswith(_TAGS) or (re.fullmatch(rb"[\w ]{4}", name) and length <= size - end):
            _check_nothing_follows(file, end)
            return True
    return not any(piece.strip(b"\0") for piece in _pieces(file, end))


def _check_boxes(file: BinaryIO, size: int) -> None:
    """MP4 and QuickTime."""
    position = 0
    while size - position >= 8:
        header = _read(file, position, 16)
        length, name = struct.unpack_from(">I4s", header)
        length = int.from_bytes(header[8:]) if length == 1 else length
        if position:
            _check_nothing_follows(file, position)
        if length < 8:
            return
        position += length
        if name in (b"mdat", b"moov", b"moof") and position + (name == b"moof") > size:
            raise Fault(CUT)


def _check_elements(file: BinaryIO, size: int) -> None:
    """Matroska and WebM. A live recorder leaves the sizes of segments and clusters open."""
    position = 0
    while position < size:
        header = _read(file, position, 12).ljust(12, b"\x80")
        name_width = 9 - header[0].bit_length()
        if name_width > 4 or not header[name_width]:
            return
        name, width = int.from_bytes(header[:name_width]), 9 - header[name_width].bit_length()
        open_size = (1 << 7 * width) - 1
        length = int.from_bytes(header[name_width : name_width + width]) & open_size
        position += name_width + width
        if length != open_size or name not in (_SEGMENT, _CLUSTER):
            position += length
        if position > size:
            raise Fault(CUT)
        if name == _SEGMENT and length != open_size:
            _check_nothing_follows(file, position)
            return


def _check_last_page(file: BinaryIO, size: int) -> None:
    """Ogg: a page must end where the file does. Live recorders omit the end-of-stream flag."""
    file.seek(-min(size, _LONGEST_OGG_PAGE), os.SEEK_END)
    tail = file.read()
    for page in re.finditer(b"OggS\0.{22}", tail, re.DOTALL):
        table_end = page.end() + page[0][-1]
        is_last = page[0][5] & 4
        spare = len(tail) - table_end - sum(tail[page.end() : table_end])
        if spare == 0 or (spare > 0 and is_last):
            _check_nothing_follows(file, size - spare)
            return
    raise Fault(CUT)
