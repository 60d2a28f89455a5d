"""Where the samples of a WAV, AIFF, Ogg or FLAC file really end. libsndfile trusts the header."""

import io
import re
from dataclasses import dataclass
from typing import BinaryIO, Literal

ByteOrder = Literal["little", "big"]

# By a file's first four bytes: the chunk that holds the samples, and the byte order of sizes.
_CHUNKED: dict[bytes, tuple[bytes, ByteOrder]] = {
    b"RIFF": (b"data", "little"),
    b"RF64": (b"data", "little"),
    b"RIFX": (b"data", "big"),
    b"FORM": (b"SSND", "big"),
}
_SIZE_UNKNOWN = 0xFFFFFFFF
_CHUNK_NAME = re.compile(rb"[\w ]{4}")
_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LIST", b"guan", b"id3 ", b"iXML")
# Fewer stray bytes than this are a writer's padding.
_MOST_PADDING = 512
_MOST_METADATA = 1 << 20
_MOST_CHUNKS = 1000
_OGG_FIRST_PAGE, _OGG_LAST_PAGE = 2, 4
_FLAC_TAIL = 1 << 16


@dataclass(frozen=True)
class Chunks:
    """Of a WAV or AIFF file. The samples begin at byte `start`, and `held` bytes follow that.

    `stale` says that the samples run on past the header's count, and `joined` that another
    whole file follows them.
    """

    start: int
    held: int
    order: ByteOrder
    cut_short: bool
    stale: bool
    joined: bool
    guano: bytes


def read_chunks(stream: BinaryIO) -> Chunks | None:
    end = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    head = stream.read(12)
    magic = head[:4]
    if magic not in _CHUNKED:
        return None
    wanted, order = _CHUNKED[magic]
    start, promised, long_size, guano = 0, 0, _SIZE_UNKNOWN, b""
    place, name = 12, b""
    for _ in range(_MOST_CHUNKS):
        name, size = _chunk_at(stream, place, order)
        if start and not _is_chunk(name, place + 8 + size, end) and promised % 2:
            place -= 1  # some writers leave out the byte that pads an odd size
            name, size = _chunk_at(stream, place, order)
        if len(name) < 4 or (start and not _is_chunk(name, place + 8 + size, end)):
            break
        if name == wanted and not start:
            start = place + 8
            promised = size = long_size if size == _SIZE_UNKNOWN else size
        elif name == b"ds64":
            long_size = int.from_bytes(stream.read(16)[8:], order)
        elif name == b"guan":
            guano = stream.read(min(size, _MOST_METADATA))
        place += 8 + size + size % 2
    if not start:
        return None
    cut_short = end - start < promised != _SIZE_UNKNOWN
    joined = name == magic
    # A writer that finished the header counted every sample, even if it misstated a later chunk.
    finished = int.from_bytes(head[4:8], order) + 8 >= end and _CHUNK_NAME.fullmatch(name)
    last = place <= start + promised + 1
    stale = last and not (joined or finished) and _holds_samples(stream, place, end)
    if wanted == b"SSND":
        stream.seek(start)
        start += 8 + int.from_bytes(stream.read(4), order)
    return Chunks(start, end - start, order, cut_short, stale, joined, guano)


def _chunk_at(stream: BinaryIO, place: int, order: ByteOrder) -> tuple[bytes, int]:
    stream.seek(place)
    head = stream.read(8)
    return head[:4], int.from_bytes(head[4:], order)


def _is_chunk(name: bytes, chunk_end: int, file_end: int) -> bool:
    return chunk_end <= file_end and name not in _CHUNKED and bool(_CHUNK_NAME.fullmatch(name))


def _holds_samples(stream: BinaryIO, place: int, end: int) -> bool:
    """Neither a tag, nor the constant filling of space that a recorder had set aside."""
    if end - place <= _MOST_PADDING:
        return False
    stream.seek(place)
    block = stream.read(_MOST_METADATA)
    if block.startswith(_TAGS):
        return False
    filling = block[:1]
    while block and not block.strip(filling):
        block = stream.read(_MOST_METADATA)
    return bool(block)


@dataclass(frozen=True)
class OggPages:
    """`last_page` counts the samples in the last one. `joined` says that streams were chained."""

    last_page: int
    joined: bool
    cut_short: bool


def read_ogg_pages(stream: BinaryIO) -> OggPages:
    end = stream.seek(0, io.SEEK_END)
    place = streams = flags = before = granule = 0
    while place < end:
        stream.seek(place)
        head = stream.read(27)
        if len(head) < 27 or not head.startswith(b"OggS"):
            break
        place += 27 + head[26] + sum(stream.read(head[26]))
        flags = head[5]
        streams += bool(flags & _OGG_FIRST_PAGE)
        if (reached := int.from_bytes(head[6:14], "little", signed=True)) > granule:
            before, granule = granule, reached
    # Many writers never mark the last page, so only a broken page shows a cut.
    return OggPages(granule - before, joined=streams > 1, cut_short=place > end)


@dataclass(frozen=True)
class FlacEnd:
    """Whether the last block is the one that the header's length implies, and ends the file."""

    agrees: bool
    whole: bool = False


def read_flac_end(stream: BinaryIO, frames: int) -> FlacEnd:
    """`frames` is the header's length. Nothing is decoded, since every run asks of every file."""
    stream.seek(0)
    info = stream.read(18)
    least, most = int.from_bytes(info[8:10]), int.from_bytes(info[10:12])
    if not info.startswith(b"fLaC") or least != most or not most:
        return FlacEnd(agrees=True)  # its blocks are not numbered in turn, so there is no telling
    number = (frames - 1) // most
    if not 0 <= number < 0x10FFFF:
        return FlacEnd(agrees=False)
    end = stream.seek(0, io.SEEK_END)
    stream.seek(max(end - max(int.from_bytes(info[15:18]), _FLAC_TAIL), 0))
    tail = stream.read()
    place = len(tail)
    while (place := tail.rfind(b"\xff\xf8", 0, place)) >= 0:
        if _flac_block_size(tail[place : place + 16], number + 1):
            break
        if size := _flac_block_size(tail[place : place + 16], number):
            return FlacEnd(number * most + size == frames, _passes_crc16(tail[place:]))
    return FlacEnd(agrees=False)


def _flac_block_size(head: bytes, number: int) -> int:
    """The samples in the block of that number, or 0 if these bytes do not begin it."""
    written = chr(number).encode(errors="surrogatepass")  # FLAC writes it as UTF-8 would
    if not head.startswith(written, 4):
        return 0
    code, place = head[2] >> 4, 4 + len(written)
    size_bytes = {6: 1, 7: 2}.get(code, 0)
    rate_bytes = {12: 1, 13: 2, 14: 2}.get(head[2] & 15, 0)
    checksum = 0
    for byte in head[: place + size_bytes + rate_bytes + 1]:
        checksum ^= byte
        for _ in range(8):
            checksum = checksum << 1 ^ (0x107 if checksum & 0x80 else 0)
    if checksum:
        return 0
    if size_bytes:
        return int.from_bytes(head[place : place + size_bytes]) + 1
    return 192 if code == 1 else (144 if code < 6 else 1) << code


def _passes_crc16(block: bytes) -> bool:
    """Whether FLAC's polynomial, (x + 1)(x^15 + x + 1), divides the block.

    Modulo the second factor x^(15 n) is x^n + 1 for each power of two n, which folds a long
    number in a few steps, where a loop over its bytes would take longer than decoding them.
    """
    rest = int.from_bytes(block)
    if rest.bit_count() % 2:
        return False
    while (bits := rest.bit_length()) > 15:
        n = 1 << ((bits - 1) // 15).bit_length() - 1
        high = rest >> 15 * n
        rest ^= high << 15 * n ^ high << n ^ high
    return rest == 0
