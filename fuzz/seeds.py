"""Writes small valid inputs for a fuzzer to start from: seeds.py NAME FOLDER."""

import gzip
import json
import runpy
import struct
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def npy(descr: object, shape: tuple[int, ...], size: int, fortran: bool = False) -> bytes:
    header = repr({"descr": descr, "fortran_order": fortran, "shape": shape}).encode() + b"\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(range(size))


def safetensors(dtype: str, shape: list[int], size: int) -> bytes:
    tensors = {
        name: {"dtype": dtype, "shape": shape, "data_offsets": [at, at + size]} for name, at in (("a", 0), ("b", size))
    }
    header = json.dumps({"__metadata__": {"k": "v"}, **tensors}).encode()
    return struct.pack("<Q", len(header)) + header + bytes(range(2 * size))


CSV = [
    "score,label\n0.9,1\n-1.5e-3,0\nNA,0\n0.12345678901234567,1\n",
    'Title, 2\n\n"",score,label\r\n"a ""b""\nc","0.9",TRUE\r\n,,\r\n"d\\"e",12%,no\r\n',
    "sep=;\n# note\nscore;label;n\n0,5;1,0;1.300\n1.234,5;0,0;2\n",
    '"score" "label"\n"1"  0.5 TRUE\n"2" 0.25 FALSE\n',
    "# score\n0,5\n\n0,25\n",
    "0.5\t1\t\r0.25\t0\t\r",
]
JSONL = [
    '{"score":0.5,"label":true,"n":3}\n\n{"label":"a\\u00e9\\ud83d\\ude00","score":NaN,"x":[{},null]}\n',
    '{"p":[0.1,9e-1],"tags":["a","b"],"m":{"k":{"j":1}}}\n{"p":null,"tags":[],"m":null}\n',
]
NPY = [
    npy("<f4", (2, 3), 24),
    npy(">i2", (2, 3, 2), 24, fortran=True),
    npy("<U2", (3,), 24),
    npy("|b1", (4,), 4),
    npy([("a", "<f4", (2,)), ("", "|V1"), (("t", "b"), [("c", "|S3")])], (2,), 24),
]
TABLES = {
    "csv": [*map(str.encode, CSV), CSV[0].encode("utf-16"), gzip.compress(CSV[0].encode())],
    "jsonl": [*map(str.encode, JSONL), JSONL[0].encode() * 3 + b'{"label":"\xe9\\ud83d"}\n'],
    "npy": [*NPY, gzip.compress(NPY[0]), gzip.compress(NPY[1])],
    "safetensors": [safetensors("BF16", [2, 2], 8), safetensors("BOOL", [3], 3), safetensors("F64", [], 8)],
}
VALUES = [
    "12",
    "1e9",
    "1.5GiB",
    "3/8",
    "tab",
    "comma",
    "-0.12345678901234567",
    "1.234,5 %",
    "cost=1:5",
    "top=1%",
    "a.0>=0.8",
]
CONDITIONS = [
    "x>=0.1",
    "x!=true",
    "x in (1e3, 'a''b')",
    "x not in 7,-inf",
    '"a b" is not null',
    "x<2026-03-01T12:00+02",
]


def images() -> list[bytes]:
    writers = runpy.run_path(str(ROOT / "tests/cli/image_files.py"))
    png, tiff = writers["png"], writers["tiff"]
    rows, colours = [[0, 1, 1], [1, 0, 1]], [[(1, 1, 1), (2, 2, 2)]] * 3
    block = [[1] * 16] * 16
    return [
        png(rows, 1),
        png(rows, 4, writers["PALETTE"], interlaced=True),
        png(colours, 16, writers["RGB"]),
        tiff(rows, rows),
        tiff(rows, bits=2, code="B", order=">", tags={274: 6, 278: 2}),
        tiff(colours, bits=16, code="H", tags={262: 2, 277: 3, 284: 1}),
        tiff(block, bits=4, code="B", tags={256: 5, 322: 16, 323: 16, 324: 8, 325: 128}),
    ]


def seeds(name: str) -> list[bytes]:
    if name == "summary":
        return [path.read_bytes() for path in sorted(ROOT.glob("tests/summaries/**/*.sweep"))]
    if name == "conditions":
        return [bytes([kind]) + b"1000    " + text.encode() for kind in (0, 10, 12, 28, 135) for text in CONDITIONS]
    if name == "values":
        return [bytes([parser]) + value.encode() for parser in range(11) for value in VALUES]
    tables = images() if name == "images" else TABLES[name]
    return [bytes([choices]) + table for table in tables for choices in (0, 1, 10, 29)]


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(sys.argv[1])):
        (folder / f"seed-{number}").write_bytes(seed)
