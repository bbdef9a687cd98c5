"""Small PNG and TIFF files, written from their specifications with no package."""

import struct
import zlib

ADAM7 = (0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6


def packed(row, bits, order=">", code=None):
    """A row's samples as bytes. A pixel is a number, or a tuple of its channels."""
    samples = [sample for pixel in row for sample in (pixel if isinstance(pixel, tuple) else [pixel])]
    if bits >= 8:
        return struct.pack(f"{order}{len(samples)}{code or 'BH I'[bits // 8 - 1]}", *samples)
    digits = "".join(f"{sample:0{bits}b}" for sample in samples)
    return bytes(int(digits[at : at + 8].ljust(8, "0"), 2) for at in range(0, len(digits), 8))


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(rows, bits=8, colour=GREY, interlaced=False, size=None, extra=b"", compress=zlib.compress):
    passes = ADAM7 if interlaced else [(0, 0, 1, 1)]
    lines = [row[x::across] for x, y, across, down in passes for row in rows[y::down]]
    header = struct.pack(">IIBBBBB", *(size or (len(rows[0]), len(rows))), bits, colour, 0, 0, interlaced)
    palette = chunk(b"PLTE", b"\xff\0\0\0\0\xff") if colour == PALETTE else b""
    data = compress(b"".join(b"\0" + packed(line, bits) for line in lines if line))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + extra + palette + chunk(b"IDAT", data) + chunk(b"IEND", b"")


def tiff(*pages, bits=32, code="f", order="<", tags=()):
    """Each page is one plain strip. `code` is the samples' in `struct`, and `tags` adds or replaces tags by number."""
    out = bytearray((b"II" if order == "<" else b"MM") + struct.pack(order + "H", 42))
    for rows in pages:
        data = b"".join(packed(row, bits, order, code) for row in rows)
        kind = 3 if code in "efd" else 2 if code.islower() else 1
        own = {256: len(rows[0]), 257: len(rows), 258: bits, 262: 1, 273: len(out) + 4, 279: len(data), 339: kind}
        own.update(tags)
        out += struct.pack(order + "I", len(out) + 4 + len(data)) + data + struct.pack(order + "H", len(own))
        out += b"".join(struct.pack(order + "HHII", tag, 4, 1, value) for tag, value in sorted(own.items()))
    return bytes(out + bytes(4))
