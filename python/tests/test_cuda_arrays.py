"""Arrays in device memory, on both back ends."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import require_gpus
from device_arrays import BFloat16, CudaInterface, DLPack
from support import auc_by_pairs, figures

import scoresweep
from scoresweep import metrics

protocols = pytest.mark.parametrize("upload", [CudaInterface, DLPack])


@pytest.fixture(autouse=True)
def gpu():
    require_gpus()


@protocols
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_streams_are_honoured(sample, backend, upload, dtype):
    labels, scores = sample
    evaluator = scoresweep.BinaryEvaluator(backend=backend)
    for rows in np.array_split(np.arange(len(labels)), 3):
        arrays = upload(labels[rows]), upload(scores[rows].astype(dtype))
        evaluator.update(*arrays)
        for array in arrays:
            array.overwrite()
    report = evaluator.compute()
    assert (report.roc_auc, report.run.backend) == (auc_by_pairs(labels, scores), backend)


def test_where_and_buckets(sample, backend, rng):
    columns = {"y": sample[0], "p": sample[1], "age": rng.integers(10, 70, 300)}
    options = dict(where="age>=30", by="age", buckets="age=q3", backend=backend)
    on_device = scoresweep.binary("y", "p", data={name: CudaInterface(one) for name, one in columns.items()}, **options)
    assert figures(on_device) == figures(scoresweep.binary("y", "p", data=columns, **options))


def test_bfloat16_and_mixed_protocols(sample, backend):
    labels, scores = sample
    report = scoresweep.binary(CudaInterface(labels == 1), BFloat16(scores), weights=[2] * 300, backend=backend)
    assert report.roc_auc == pytest.approx(auc_by_pairs(labels, scores), rel=1e-14)


@protocols
@pytest.mark.parametrize(
    "view",
    [lambda a: a[:, 0, 1], lambda a: a[::-2, 1, 2], lambda a: a[:, :, 1].T, lambda a: a[1:, ::2], lambda a: a[7:]],
)
def test_strides(rng, backend, upload, view):
    labels, scores = rng.integers(0, 2, (40, 3, 3), np.int16), rng.random((40, 3, 3))
    report = scoresweep.binary(upload(labels, view), upload(scores, view), backend=backend)
    assert figures(report) == figures(scoresweep.binary(view(labels), view(scores), backend="cpu"))


def test_a_misaligned_field_of_a_record(sample):
    records = np.rec.fromarrays(sample, dtype=[("label", "u1"), ("score", "f8")])
    labels, scores = (CudaInterface(records, lambda whole, name=name: whole[name]) for name in ("label", "score"))
    assert scoresweep.binary(labels, scores).roc_auc == auc_by_pairs(*sample)


@protocols
@pytest.mark.parametrize("view", [lambda a: a[0], lambda a: a[0].T, lambda a: a[:, :, 0], lambda a: a])
def test_matrices(rng, backend, upload, view):
    scores = rng.normal(size=(5, 4, 6)).astype("f4")
    shown = view(scores)
    labels, truths = rng.integers(0, 4, shown.shape[:1] + shown.shape[2:]), rng.integers(0, 2, scores.shape)
    options = dict(logits=True, class_axis=1)
    report = scoresweep.multiclass(upload(labels), upload(scores, view), backend=backend, **options)
    assert figures(report) == figures(scoresweep.multiclass(labels, shown, backend="cpu", **options))
    report = scoresweep.multilabel(upload(truths, view), upload(scores, view), backend=backend, **options)
    assert figures(report) == figures(scoresweep.multilabel(view(truths), shown, backend="cpu", **options))


@pytest.mark.parametrize("logits", [False, True])
def test_two_columns_and_text_beside_device_scores(sample, logits):
    labels, scores = sample
    both, words = np.stack([1 - scores, scores], axis=1), np.array(["no", "yes"])[labels]
    report = scoresweep.binary(words, DLPack(both), by={"half": DLPack(np.arange(300) % 2)}, logits=logits)
    assert report.roc_auc == auc_by_pairs(labels, scores)
    assert report.slices[1].roc_auc == auc_by_pairs(labels[1::2], scores[1::2])


@protocols
def test_the_arrays_choose_the_gpu(sample, backend, upload):
    require_gpus(2)
    labels, scores = sample
    on_second = upload(labels, device=1), upload(scores, lambda whole: whole[::-1], device=1)
    wanted = auc_by_pairs(labels, scores[::-1])
    assert scoresweep.binary(*on_second, backend=backend).roc_auc == wanted
    evaluator = scoresweep.BinaryEvaluator(backend=backend).update(*on_second)
    assert evaluator.compute().roc_auc == wanted
    with pytest.raises(scoresweep.InputError, match="different GPUs"):
        evaluator.update(upload(labels), on_second[1])
    if backend == "cuda":
        with pytest.raises(scoresweep.InputError, match="on GPU 0, but the evaluator is on GPU 1"):
            evaluator.update(upload(labels), upload(scores))
    assert evaluator.compute().rows == 300


def test_a_bad_row_is_named(sample):
    labels, scores = sample
    scores[41] = np.nan
    with pytest.raises(scoresweep.InputError, match="scores, row 41"):
        scoresweep.binary(DLPack(labels), DLPack(scores))


@protocols
def test_metrics(rng, sample, upload):
    labels, scores = sample
    truths, matrix = rng.integers(0, 2, (30, 3)), rng.dirichlet([1, 1, 1], 30)
    for name, arguments, options in [
        ("roc_auc_score", (labels, scores), {}),
        ("precision_recall_curve", (labels, scores), {}),
        ("log_loss", (labels, scores), {}),
        ("f1_score", (labels, scores > 0.5), {}),
        ("roc_auc_score", (np.arange(30) % 3, matrix), dict(multi_class="ovo")),
        ("average_precision_score", (truths, matrix), dict(average=None)),
        ("average_precision_score", (truths, matrix), dict(average="micro")),
    ]:
        function = getattr(metrics, name)
        ours, wanted = function(*map(upload, arguments), **options), function(*arguments, **options)
        flat = np.concatenate if isinstance(wanted, tuple) else np.asarray
        assert flat(ours) == pytest.approx(flat(wanted), rel=1e-12)


def test_rows_never_cross_the_bus(tmp_path):
    if "cudasim" not in scoresweep.devices()[1].name:
        pytest.skip("only the simulator counts the bytes")
    script = """
import numpy as np, scoresweep
from device_arrays import DLPack
rows = np.arange(200_000)
assert scoresweep.binary(DLPack(rows % 2 == 0), DLPack(rows.astype("f4")), curve_points=0).rows == len(rows)
"""
    environment = {**os.environ, "CUDASIM_STATS": str(tmp_path / "counts.json")}
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, env=environment, check=True)
    counts = json.loads((tmp_path / "counts.json").read_text())
    assert counts["d2h_bytes"] < 50_000
    assert counts["h2d_bytes"] < 5 * 200_000 + 50_000  # the test's own upload


def test_compare_and_logistic(sample, rng):
    labels, scores = sample
    models = {"old": scores, "new": scores + rng.random(300)}
    for call in (scoresweep.compare, scoresweep.logistic):
        report = call(DLPack(labels), {name: CudaInterface(one) for name, one in models.items()})
        assert figures(report) == figures(call(labels, models))
