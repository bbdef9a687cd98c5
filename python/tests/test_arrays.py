"""Every kind of host array gives the figures of the same values in NumPy, and is not copied where it need not be."""

import datetime
import tracemalloc

import numpy as np
import pytest
from support import auc_by_pairs, figures

import scoresweep
from scoresweep import InputError, _reading


def library(name):
    return pytest.importorskip(name)


def read_only(values):
    values.flags.writeable = False
    return values


def misaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1)


def chunked(values, cuts=(1, 100, 100, 233)):
    return library("pyarrow").chunked_array(np.split(values, cuts))


NUMBERS = {
    "list": lambda v: v.tolist(),
    "tuple": lambda v: tuple(v),
    "half": lambda v: v.astype("f2"),
    "long double": lambda v: v.astype(np.longdouble),
    "big-endian": lambda v: v.astype(">f4"),
    "object": lambda v: v.astype(object),
    "strided": lambda v: np.repeat(v, 3)[::3],
    "reversed": lambda v: v[::-1].copy()[::-1],
    "column": lambda v: v[:, None],
    "read-only": read_only,
    "misaligned": misaligned,
    "masked": np.ma.array,
    "torch": lambda v: library("torch").tensor(v),
    "torch gradient": lambda v: library("torch").tensor(v.astype("f4"), requires_grad=True),
    "torch bfloat16": lambda v: library("torch").tensor(np.repeat(v, 2)).bfloat16()[::2],
    "jax": lambda v: library("jax.numpy").array(v),
    "jax bfloat16": lambda v: library("jax.numpy").array(v, "bfloat16"),
    "numpy bfloat16": lambda v: v.astype(library("ml_dtypes").bfloat16),
    "pandas": lambda v: library("pandas").Series(v, index=np.arange(len(v))[::-1]),
    "pandas nullable": lambda v: library("pandas").Series(v).convert_dtypes(),
    "pandas category": lambda v: library("pandas").Series(v).astype("category"),
    "pandas frame": lambda v: library("pandas").DataFrame({"x": v}),
    "polars": lambda v: library("polars").Series(v),
    "polars frame": lambda v: library("polars").DataFrame({"x": v}),
    "arrow": lambda v: library("pyarrow").array(np.append([1, 0, 1], v))[3:],
    "arrow chunks": chunked,
    "arrow dictionary": lambda v: library("pyarrow").array(v).dictionary_encode(),
}

TEXTS = {
    "list": lambda v: v.tolist(),
    "unicode": lambda v: v,
    "bytes": lambda v: np.char.encode(v),
    "object": lambda v: v.astype(object),
    "pandas": lambda v: library("pandas").Series(v),
    "pandas category": lambda v: library("pandas").Categorical(v),
    "polars": lambda v: library("polars").Series(np.append("x", v))[1:],
    "polars category": lambda v: library("polars").Series(v).cast(library("polars").Categorical),
    "arrow": lambda v: library("pyarrow").array(np.append("x", v))[1:],
    "arrow large": lambda v: library("pyarrow").array(v.tolist(), "large_string"),
    "arrow chunks": chunked,
}


@pytest.mark.parametrize("form", NUMBERS)
def test_numbers(sample, backend, form):
    labels, scores = sample
    report = scoresweep.binary(NUMBERS[form](labels.copy()), NUMBERS[form](scores.copy()), backend=backend)
    assert report.curve.threshold[:0:-1].tolist() == np.unique(scores).tolist()
    assert report.roc_auc == auc_by_pairs(labels, scores)


@pytest.mark.parametrize("form", TEXTS)
def test_text(sample, backend, form):
    labels, scores = sample
    names = np.array(["ham", "späm that is longer than twelve bytes"])
    given = TEXTS[form](names[labels])
    report = scoresweep.binary(given, chunked(scores, [50]), positive=names[1], by={"it": given}, backend=backend)
    assert report.roc_auc == auc_by_pairs(labels, scores)
    assert [(one.value, one.rows) for one in report.slices] == list(zip(names, np.bincount(labels), strict=True))


@pytest.mark.parametrize("form", ["read-only", "half", "torch", "jax", "pandas", "polars", "arrow", "arrow chunks"])
def test_no_copy_is_made(rng, form):
    labels, scores = (NUMBERS[form](values) for values in (rng.integers(0, 2, 10**6), rng.random(10**6)))
    scoresweep.binary(labels, scores, backend="cpu")  # so that imports are not counted
    tracemalloc.start()
    scoresweep.binary(labels, scores, backend="cpu")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000


@pytest.mark.parametrize("share", ["torch.from_numpy", "pandas.Series", "polars.Series", "pyarrow.array"])
def test_the_engine_sees_the_callers_own_memory(rng, share):
    values = rng.random(100)
    module, maker = share.split(".")
    shared = getattr(library(module), maker)(values, **({"copy": False} if module == "pandas" else {}))
    assert _reading.read(shared, "scores", False).chunks[0].values.ctypes.data == values.ctypes.data


def test_a_strided_array_is_copied_a_piece_at_a_time(backend, monkeypatch, rng):
    monkeypatch.setattr(scoresweep._batch, "_COPIED_CELLS", 64)
    labels, scores = rng.integers(0, 2, 500), rng.random((500, 2))
    assert scoresweep.binary(labels, scores, backend=backend).roc_auc == auc_by_pairs(labels, scores[:, 1])


@pytest.mark.parametrize("form", ["list", "strided", "big-endian", "torch", "pandas", "polars", "arrow"])
def test_float64_is_never_narrowed(backend, form):
    scores = 0.5 + np.array([0, 1, 2, 3]) * 2.0**-53
    given = scores.astype(">f8") if form == "big-endian" else NUMBERS[form](scores)
    report = scoresweep.binary([0, 0, 1, 1], given, backend=backend)
    assert (report.roc_auc, report.curve.threshold[1:].tolist()) == (1, scores[::-1].tolist())


def test_wide_values_are_exact_or_refused(backend):
    scores = 2**62 + np.arange(4)
    report = scoresweep.binary([0, 0, 1, 1], scores, at="best-f1", backend=backend)
    assert report.operating_points[0].threshold == 2**62 + 2
    assert [int(one) for one in report.curve.threshold[1:]] == scores[::-1].tolist()
    for lossy in (
        [*scores.tolist()[:3], np.nan],
        np.ma.array(scores, mask=[0, 0, 0, 1]),
        1 + np.longdouble(2) ** -(60 + np.arange(4)),
    ):
        with pytest.raises(InputError, match="scores"):
            scoresweep.binary([0, 0, 1, 1], lossy, missing="drop", backend=backend)


GAPPED = {
    "list": lambda v: v,
    "masked": lambda v: np.ma.array([v[0] if one is None else one for one in v], mask=[one is None for one in v]),
    "pandas": lambda v: library("pandas").Series(v, dtype=object).convert_dtypes(),
    "pandas object": lambda v: library("pandas").Series(v, dtype=object),
    "pandas category": lambda v: library("pandas").Series(v, dtype="category"),
    "polars": lambda v: library("polars").Series(v),
    "arrow": lambda v: library("pyarrow").array(v[-3:] + v)[3:],
    "arrow chunks": lambda v: library("pyarrow").chunked_array([v[:2], v[2:]]),
}


@pytest.mark.parametrize("form", GAPPED)
@pytest.mark.parametrize("pair", [(0, 1), (False, True), ("no", "yes")], ids=str)
@pytest.mark.parametrize("kind", [int, float])
def test_missing_values(backend, form, pair, kind):
    labels = [None if code is None else pair[code] for code in (1, 0, 1, None, 0, 1)]
    scores = [None if score is None else kind(score) for score in (9, 9, 4, 5, 1, None)]
    arrays = GAPPED[form](labels), GAPPED[form](scores)
    with pytest.raises(InputError, match=r'labels, row 3 .*\n.*missing="drop"') as caught:
        scoresweep.binary(*arrays, backend=backend)
    assert (caught.value.field, caught.value.row) == ("labels", 3)
    report = scoresweep.binary(*arrays, missing="drop", backend=backend)
    assert (report.roc_auc, report.rows_dropped) == (0.625, 2)


def named_columns(matrix):
    return {f"p_{index}": column for index, column in enumerate(matrix.T)}


MATRICES = {
    "lists": lambda m: m.tolist(),
    "fortran": np.asfortranarray,
    "strided": lambda m: np.repeat(m, 2, axis=1)[:, ::2],
    "torch": lambda m: library("torch").tensor(m.T).T,
    "pandas": lambda m: library("pandas").DataFrame(m),
    "pandas nullable": lambda m: library("pandas").DataFrame(named_columns(m)).convert_dtypes(),
    "pandas lists": lambda m: library("pandas").Series(m.tolist()),
    "polars": lambda m: library("polars").DataFrame(named_columns(m)),
    "polars array": lambda m: library("polars").Series(np.vstack([m[:1], m]))[1:],
    "arrow table": lambda m: library("pyarrow").table(named_columns(np.vstack([m[:1], m])))[1:],
    "arrow lists": lambda m: library("pyarrow").chunked_array([m[:7].tolist(), m[5:].tolist()[2:]]),
}


@pytest.mark.parametrize("form", MATRICES)
def test_matrices(rng, backend, form):
    labels, truths, scores = rng.integers(0, 3, 50), rng.integers(0, 2, (50, 3)), rng.dirichlet([1, 1, 1], 50)
    make = MATRICES[form]
    report = scoresweep.multiclass(labels, make(scores), backend=backend)
    assert figures(report) == figures(scoresweep.multiclass(labels, scores, backend="cpu"))
    report = scoresweep.multilabel(make(truths), make(scores), backend=backend)
    assert [one.roc_auc for one in report.per_class] == list(map(auc_by_pairs, truths.T, scores.T))


def test_a_null_row_of_scores_is_missing(backend):
    scores = library("pyarrow").array([[0.9, 0.1], None, [0.2, 0.8], [0.5, None]])
    report = scoresweep.multiclass([0, 0, 1, 1], scores, missing="drop", backend=backend)
    assert (report.rows, report.accuracy) == (2, 1)


@pytest.mark.parametrize("form", ["list", "pandas object", "polars", "arrow", "arrow chunks"])
@pytest.mark.parametrize("classes", [[0, 1, 2], ["a", "b", "c"]], ids=str)
def test_lists_of_labels(rng, backend, form, classes):
    truths, scores = rng.integers(0, 2, (20, 3)), rng.random((20, 3))
    truths[0] = 1
    lists = [[name for name, truth in zip(classes, row, strict=True) if truth] for row in truths]
    options = dict(classes=classes, missing="drop", backend=backend)
    lists[5], truths = None, np.where(np.arange(20)[:, None] == 5, np.nan, truths)
    report = scoresweep.multilabel(scores=scores, label_lists=GAPPED[form](lists), **options)
    assert figures(report) == figures(scoresweep.multilabel(truths, scores, **options))


@pytest.mark.parametrize("form", ["list", "polars", "arrow"])
def test_dates_slice(form):
    days = GAPPED[form]([datetime.date(2024, 1, day) for day in (1, 2, 1, 2)])
    report = scoresweep.binary([1, 0, 0, 1], [4, 3, 2, 1], by={"day": days})
    assert [(one.value, one.roc_auc) for one in report.slices] == [("2024-01-01", 1), ("2024-01-02", 0)]


@pytest.mark.parametrize(
    ("labels", "scores", "message"),
    [
        ([0, 1], [0.5], r"labels has shape \(2,\), but scores has \(1,\)"),
        ([0, 1], [], "labels has shape"),
        (np.zeros((2, 3)), np.zeros((3, 2)), "labels has shape"),
        ([0, 1], ["a", "b"], "scores cannot be of type <U1"),
        ([0, 1], [0.5, 1j], "scores cannot be of type complex"),
        ([0, 1], np.array([0.5, "a"], object), "scores, row 1 .*'a' is not a number"),
        ([[0], [1, 0]], [0.5, 0.5], "not a rectangular array"),
        (1, 0.5, "must be an array"),
        ([], [], "no rows"),
        ([1, 2], [0.1, 0.2], "Name the positive class with `positive`"),
    ],
)
def test_bad_arrays(labels, scores, message):
    with pytest.raises(InputError, match=message):
        scoresweep.binary(labels, scores)
