"""The calls and evaluators: their options, batches, merging, summaries and pickles."""

import copy
import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from support import auc_by_pairs, figures, run_program

import scoresweep
from scoresweep import BinaryEvaluator, InputError, MulticlassEvaluator, MultilabelEvaluator

TASKS = {
    "binary": (
        BinaryEvaluator,
        dict(at=["max-fpr=0.1", "best-f1"], beta=2, partial_auc=0.2, bins=4, binning="mass", confidence=0.9),
    ),
    "multiclass": (MulticlassEvaluator, dict(top_k=2, ovo=True, logits=True, zero_division="skip", power_mean=0.5)),
    "multilabel": (MultilabelEvaluator, dict(at="best-f1", only=["ranking", "confusion"], zero_division=1)),
}
tasks = pytest.mark.parametrize("task", TASKS)


def rows_for(task, rng, rows=90):
    shapes = {"binary": ((rows,), ()), "multiclass": ((rows,), (3,)), "multilabel": ((rows, 3), ())}
    labels = rng.integers(0, 3 if task == "multiclass" else 2, shapes[task][0])
    return labels, rng.random(labels.shape + shapes[task][1]).round(2), rng.integers(0, 2, rows)


@tasks
def test_the_command_gives_the_same_report(task, rng, backend, tmp_path):
    labels, scores, sites = rows_for(task, rng)
    weights, options = rng.random(90), TASKS[task][1]
    words = []
    for flag, values in dict(label=labels, score=scores, weight=weights, by=sites).items():
        np.save(tmp_path / flag, values)
        words += [f"--{flag}", tmp_path / f"{flag}.npy"]
    for name, value in options.items():
        for one in value if isinstance(value, list) else [value]:
            words += ["--" + name.replace("_", "-"), *([] if one is True else [one])]
    by = {str(tmp_path / "by.npy"): sites}
    report = getattr(scoresweep, task)(labels, scores, weights=weights, by=by, backend=backend, **options)
    assert figures(report) == figures(json.loads(run_program(task, *words, "--json", "--backend", "cpu")))
    assert report.run.backend == backend


@tasks
def test_batches_merges_summaries_and_pickles(task, rng, backend, tmp_path):
    make, options = TASKS[task]
    labels, scores, sites = rows_for(task, rng)
    wanted = figures(getattr(scoresweep, task)(labels, scores, by={"site": sites}, **options))

    def evaluator_of(*cuts):
        evaluator = make(backend=backend, **options)
        for rows in map(slice, cuts, cuts[1:]):
            evaluator.update(labels[rows], scores[rows], by={"site": sites[rows]})
        return evaluator

    assert figures(evaluator_of(0, 0, 1, 40, 90).compute()) == wanted
    first, second = evaluator_of(0, 40), evaluator_of(40, 90)
    assert figures(evaluator_of().merge(first).merge(evaluator_of()).merge(second).compute()) == wanted
    assert first.compute().rows == 40

    first.save(tmp_path / "first.sweep")
    assert figures(make.load(tmp_path / "first.sweep", **options).merge(second).compute()) == wanted
    assert figures(evaluator_of().merge(tmp_path / "first.sweep").merge(second).compute()) == wanted
    assert json.loads(run_program("merge", tmp_path / "first.sweep", "--json"))["rows"] == 40

    empty, thawed = pickle.loads(pickle.dumps([evaluator_of(), first]))
    assert figures(empty.merge(thawed).merge(copy.deepcopy(second)).compute()) == wanted
    assert figures(thawed.update(labels[40:], scores[40:], by={"site": sites[40:]}).compute()) == wanted

    first.reset()
    assert first.update(labels[:5], scores[:5]).compute().rows == 5


def test_a_loaded_evaluator_keeps_the_saved_options(tmp_path, backend):
    BinaryEvaluator(positive="b", logits=True).update(["a", "b"], [-1.0, 2.0]).save(tmp_path / "x.sweep")
    evaluator = BinaryEvaluator.load(str(tmp_path / "x.sweep"), backend=backend, at="top=1")
    evaluator.reset()
    evaluator = pickle.loads(pickle.dumps(evaluator)).update(["a", "b"], [0.0, 0.0], by={"x": [1, 1]})
    report = evaluator.compute()
    assert (report.positive_class, report.log_loss, report.operating_points[0].rule) == ("b", np.log(2), "top=1")


def test_pickles_of_earlier_releases_open():
    """The files are never remade: a new version of the state gets a new one beside them."""
    evaluator, report = pickle.loads(gzip.decompress((Path(__file__).parent / "pickles/v1.pickle.gz").read_bytes()))
    assert evaluator.compute().roc_auc == report.roc_auc == 0.625
    assert evaluator.compute().operating_points[0].rule == "max-fpr=0.5"
    assert report.curve.tp.tolist() == [0, 1, 2, 2]


def test_what_cannot_be_merged(sample, tmp_path):
    evaluator = BinaryEvaluator().update(*sample)
    with pytest.raises(TypeError, match="MulticlassEvaluator into a BinaryEvaluator"):
        evaluator.merge(MulticlassEvaluator())
    with pytest.raises(InputError, match="made with `logits`"):
        evaluator.merge(BinaryEvaluator(logits=True).update(*sample))
    with pytest.raises(InputError, match="cannot open"):
        evaluator.merge(tmp_path / "absent.sweep")
    state = evaluator.__getstate__()
    with pytest.raises(InputError, match="the pickle is damaged"):
        BinaryEvaluator().__setstate__({**state, "summary": state["summary"][:-1]})
    assert evaluator.merge(evaluator).compute().rows == 600


def test_a_refused_batch_changes_nothing_and_half_a_batch_is_never_reported(sample, backend):
    labels, scores = sample
    evaluator = BinaryEvaluator(backend=backend).update(labels, scores)
    with pytest.raises(InputError, match="float32 scores, but earlier ones have float64"):
        evaluator.update(labels, scores.astype("f4"))
    with pytest.raises(InputError, match="sliced by"):
        evaluator.update(labels, scores, by={"site": labels})
    assert evaluator.compute().rows == 300
    with pytest.raises(InputError, match="row 301"):
        evaluator.update([0, 1], [0.5, np.nan]).compute()
    with pytest.raises(InputError, match="row 301"):
        evaluator.compute()
    evaluator.reset()
    assert evaluator.update(labels, scores).compute().rows == 300


def test_other_arrays_of_two_classes(sample, backend):
    labels, scores = sample
    distinct, places = np.unique(scores, return_inverse=True)
    counts = dict(positives=np.bincount(places, labels).astype(int), negatives=np.bincount(places, 1 - labels))
    assert scoresweep.binary(scores=distinct, backend=backend, **counts).roc_auc == auc_by_pairs(labels, scores)
    point = scoresweep.binary(labels, predicted=scores > 0.5, backend=backend).operating_points[0]
    assert point.tp == (labels & (scores > 0.5)).sum()
    users = np.array(["ann", "bob"])[np.arange(300) % 2]
    table = BinaryEvaluator(backend=backend).update(labels, scores, groups=users).group_table()
    assert table["group"].tolist() == ["ann", "bob"]
    assert table["roc_auc"].tolist() == [auc_by_pairs(labels[user::2], scores[user::2]) for user in (0, 1)]
    reversed_auc = scoresweep.binary(labels * 7, -scores, positive=7.0, lower_is_positive=True, backend=backend).roc_auc
    assert reversed_auc == auc_by_pairs(labels, scores)


def test_two_columns_of_scores(sample):
    pandas = pytest.importorskip("pandas")
    labels, scores = sample
    wanted, both = auc_by_pairs(labels, scores), np.stack([1 - scores, scores], axis=1)
    assert scoresweep.binary(labels, both).roc_auc == wanted
    assert figures(scoresweep.binary(labels, both, logits=True)) == figures(
        scoresweep.binary(labels, 2 * scores - 1, logits=True)
    )
    assert scoresweep.binary(labels, pandas.DataFrame({"p_1": scores, "p_0": 1 - scores})).roc_auc == wanted
    assert scoresweep.binary(labels, pandas.DataFrame({"p_1": scores, "p_0": 1 - scores}), positive=0).roc_auc == wanted
    with pytest.raises(InputError, match="which of the two score columns"):
        scoresweep.binary(labels + 1, both, positive=1)


def test_columns_map_to_classes_by_name(backend):
    pandas = pytest.importorskip("pandas")
    scores = pandas.DataFrame({"p_dog": [0.9, 0.2], "p_cat": [0.1, 0.8]})
    evaluator = MulticlassEvaluator(backend=backend).update(["dog", "cat"], scores)
    assert (evaluator.compute().classes, evaluator.compute().accuracy) == (["dog", "cat"], 1)
    with pytest.raises(InputError, match="different orders"):
        evaluator.update(["dog", "cat"], scores[["p_cat", "p_dog"]])
    with pytest.raises(InputError, match="earlier batches have"):
        evaluator.update(["dog", "cat"], scores.set_axis(["x", "y"], axis=1))
    assert scoresweep.multiclass([0, 1], scores).classes == ["0", "1"]
    assert scoresweep.multiclass([2, 1], scores.set_axis([2, 1], axis=1)).accuracy == 1
    truths = pandas.DataFrame({"dog": [1, 0], "cat": [0, 1]})
    assert scoresweep.multilabel(truths, scores).classes == ["dog", "cat"]
    with pytest.raises(InputError, match="different orders"):
        scoresweep.multilabel(truths[["cat", "dog"]], scores)


def test_maps_of_scores(rng, backend):
    labels, scores = rng.integers(0, 3, (2, 4, 5)), rng.random((2, 4, 5, 3))
    labels[0, 0] = 255
    options = dict(ignore_label=255, logits=True, backend=backend)
    wanted = figures(scoresweep.multiclass(labels.ravel(), scores.reshape(-1, 3), **options))
    for axis in range(4):
        moved = np.ascontiguousarray(np.moveaxis(scores, 3, axis))
        assert figures(scoresweep.multiclass(labels, moved, **options)) == wanted
    with pytest.raises(InputError, match="Give `class_axis`"):
        scoresweep.multiclass(np.zeros((3, 3), int), np.zeros((3, 3, 3)))


def test_counts():
    assert scoresweep.confusion(tp=5, fp=3, fn=7, tn=np.int64(7), beta=1).f_beta == 0.5
    report = scoresweep.confusion([[5, 7], [3, 7]], classes=["a", "b"])
    assert (report.per_class[0].precision, report.confusion_matrix.tolist()) == (0.625, [[5, 7], [3, 7]])
    with pytest.raises(TypeError, match="all of tp"):
        scoresweep.confusion(tp=1)
    with pytest.raises(InputError, match="shape"):
        scoresweep.confusion([[1, 2, 3], [4, 5, 6]])
    with pytest.raises(InputError):
        scoresweep.confusion(tp=-1, fp=1, fn=1, tn=1)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        (dict(logit=True), TypeError, "unknown option 'logit'; there are .*logits"),
        (dict(ovo=True), TypeError, "unknown option 'ovo'"),
        (dict(bins=2.5), TypeError, "bins=2.5"),
        (dict(bins=0), InputError, "`bins=0`\nGive a whole number from 1"),
        (dict(backend="gpu"), InputError, "auto, cpu, cuda"),
        (dict(at="best"), InputError, "best"),
        (dict(memory="lots"), InputError, "Give a size"),
        (dict(memory="1M"), InputError, '`memory="1M"`\nGive at least 32M'),
        (dict(curve_points=1), InputError, "curve_points"),
        (dict(devices=[1, 1]), InputError, "`devices` must be different"),
        (dict(devices=0, backend="cpu"), InputError, "`devices` names GPUs"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        BinaryEvaluator(**options)


def test_a_gpu_that_is_not_there_is_refused_with_the_first_rows(sample):
    evaluator = BinaryEvaluator(devices=99)
    for _ in range(2):
        with pytest.raises(scoresweep.MachineError, match=r"scoresweep\.devices\(\)"):
            evaluator.update(*sample)


def test_errors_survive_pickling():
    error = pickle.loads(pickle.dumps(InputError("bad", "scores", 3)))
    assert (type(error), str(error), error.field, error.row) == (InputError, "bad", "scores", 3)


def test_boolean_labels_find_the_columns_named_after_them():
    pandas = pytest.importorskip("pandas")
    scores = pandas.DataFrame({"p_True": [0.9, 0.2, 0.8], "p_False": [0.1, 0.8, 0.2]})
    assert scoresweep.multiclass(np.array([True, False, True]), scores).accuracy == 1


def test_a_named_positive_picks_its_column_of_two():
    scores = np.array([[0.8, 0.2], [0.3, 0.7], [0.4, 0.6]])
    assert [scoresweep.binary([0, 1, 1], scores, positive=label).roc_auc for label in (0, 1)] == [1, 1]
    with pytest.raises(InputError, match="not evident"):
        scoresweep.binary([1, 2, 2], scores, positive=1)


def test_the_order_of_columns_outlives_pickles_and_empty_summaries(tmp_path):
    pandas = pytest.importorskip("pandas")
    scores = pandas.DataFrame(np.eye(3), columns=list("abc"))
    copied = pickle.loads(pickle.dumps(MulticlassEvaluator().update([0, 1, 2], scores)))
    with pytest.raises(InputError, match="same columns"):
        copied.update([0, 1, 2], scores[list("cab")])
    MulticlassEvaluator().save(path := tmp_path / "empty.sweep")
    for empty in MulticlassEvaluator.load(path), MulticlassEvaluator().merge(path):
        assert empty.update([0, 1, 2], pandas.DataFrame(np.eye(3))[[2, 0, 1]]).compute().accuracy == 1


def test_truth_columns_in_another_order_are_refused():
    pandas = pytest.importorskip("pandas")
    numbered, named = pandas.DataFrame(np.eye(3)), pandas.DataFrame(np.eye(3), columns=list("abc"))
    with pytest.raises(InputError, match="different orders"):
        scoresweep.multilabel(named, np.eye(3), classes=list("cab"))
    for shuffled in numbered[[2, 0, 1]], numbered.iloc[:, ::-1]:
        with pytest.raises(InputError, match="different orders"):
            scoresweep.multilabel(shuffled, numbered)


def test_zero_division_may_be_a_float():
    assert scoresweep.multiclass([0, 1], predicted=[0, 0], zero_division=1.0).macro.precision == 0.75
