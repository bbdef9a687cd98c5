"""Adds the summaries that the folder of PROGRAM's format version lacks: make.py PROGRAM."""

import json
import random
import shlex
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = Path(sys.argv[1]).resolve()
BINARY = "binary rows.csv --score p_1"
CLASSES = "multiclass rows.csv --label kind"
MODELS = "compare rows.csv --score old=p_0 --score new=p_1"
LABELS = "multilabel rows.csv --score p_0,p_1 --label other,label"
BOARD = "compare --task multiclass rows.csv --label kind"
CASES = {
    "binary-weighted": f"{BINARY} --weight weight",
    "binary-whole-weights": f"{BINARY} --weight copies",
    "binary-weighted-bootstrap": f"{BINARY} --weight weight",
    "binary-packed": "binary dense.csv",
    "binary-cross-buckets": f"{BINARY} --by site,age --buckets age=40",
    "binary-where": f"{BINARY} --where age>=30 --group user --top-k 2",
    "binary-aupro": "binary --score maps.npy --label masks.npy --aupro 0.3 --cluster images.npy",
    "compare-bootstrap": f"{MODELS} --baseline old --trained-negative-rate new=0.5",
    "compare-groups-clusters": f"{MODELS} --group user --cluster user",
    "compare-hard": "compare rows.csv --predicted other --predicted site --weight weight",
    "multiclass-weighted": f"{CLASSES} --score p_* --weight weight --top-k 2",
    "multiclass-groups-clusters-bootstrap": f"{CLASSES} --score p_* --group user --cluster user --top-k 2",
    "multiclass-confidence": f"{CLASSES} --predicted guess --score p_0",
    "multiclass_compare": f"{BOARD} --score a=p_0,p_1,p_2 --score b=q_0,q_1,q_2 --logits --top-k 2",
    "multiclass_compare-clusters": f"{BOARD} --predicted guess --predicted site --cluster user",
    "multilabel-at-from": f"{LABELS} --at-from tuned.json",
}


def write_inputs(folder):
    draw = random.Random(3)

    def table(name, rows):
        lines = [rows[0], *(row.values() for row in rows)]
        (folder / name).write_text("".join(",".join(map(str, line)) + "\n" for line in lines))

    def images(name, dtype, code, pixels):
        header = repr({"descr": dtype, "fortran_order": False, "shape": (3, 4, 5)}).ljust(117) + "\n"
        (folder / name).write_bytes(b"\x93NUMPY\1\0\x76\0" + header.encode() + struct.pack(f"<60{code}", *pixels))

    rows = []
    for _ in range(60):
        truth = draw.randrange(3)
        row = {"kind": truth, "label": int(truth == 1), "other": int(truth == 0), "guess": draw.choice([truth, 2])}
        row |= {f"{model}_{k}": (draw.randrange(1, 40) + 20 * (k == truth)) / 64 for model in "pq" for k in range(3)}
        row |= {"weight": round(draw.random(), 3), "copies": draw.randrange(1, 9), "age": draw.randrange(18, 70)}
        rows.append(row | {"site": draw.randrange(2), "user": f"u{draw.randrange(8)}"})
    table("rows.csv", rows)
    table("dense.csv", [{"score": 2**52 + draw.randrange(200), "label": draw.randrange(2)} for _ in range(900)])
    images("maps.npy", "<f4", "f", [row["p_1"] for row in rows])
    images("masks.npy", "|u1", "B", [row["label"] for row in rows])
    images("images.npy", "|u1", "B", [pixel // 20 for pixel in range(60)])


def make_all(folder):
    def run(command):
        return subprocess.check_output([PROGRAM, *shlex.split(command), "--backend", "cpu", "--quiet"], cwd=folder)

    write_inputs(folder)
    run(f"{LABELS} --at best-f1 -o tuned.json")
    for name, command in CASES.items():
        bootstrap = " --bootstrap 50 --seed 3" * name.endswith("-bootstrap")
        report = json.loads(run(f"{command}{bootstrap} --json"))
        del report["run"]
        # Two levels of merges leave the rows out of order.
        for shard in range(3):
            run(f"{command}{bootstrap} --shard {shard}/3 --save {shard}.sweep")
        run(f"merge 0.sweep 2.sweep{bootstrap} --allow-partial --save ends.sweep")
        run(f"merge ends.sweep 1.sweep{bootstrap} --save all.sweep")
        summary = (folder / "all.sweep").read_bytes()
        path = Path(__file__).parent / f"v{summary[8]}" / f"{name}.sweep"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(summary)
            path.with_suffix(".json").write_text(json.dumps(report, separators=(",", ":")) + "\n")


with tempfile.TemporaryDirectory() as scratch:
    make_all(Path(scratch))
