"""Comparisons of many classes and of hard predictions, and the names of classes."""

import json
import math
import pickle
import tracemalloc

import numpy as np
import pytest
from support import figures, run_program

import scoresweep
from scoresweep import InputError, MulticlassCompareEvaluator


@pytest.fixture
def runs(rng):
    """Labels of four classes, and three models' probabilities, the worst first."""
    labels = rng.integers(0, 4, 240)
    scores = {
        name: rng.random((240, 4)) + skill * np.eye(4)[labels]
        for name, skill in {"coin": 0, "fair": 0.4, "good": 0.9}.items()
    }
    return labels, {name: one / one.sum(axis=1, keepdims=True) for name, one in scores.items()}


def mcnemar(a, b):
    wins, losses = int((a & ~b).sum()), int((b & ~a).sum())
    return min(1, 2 * sum(math.comb(wins + losses, k) for k in range(min(wins, losses) + 1)) / 2 ** (wins + losses))


def test_matrices_are_ranked(runs, backend):
    labels, models = runs
    report = scoresweep.compare(labels, models, task="multiclass", top_k=2, backend=backend)
    right = {name: scores.argmax(axis=1) == labels for name, scores in models.items()}
    assert [model.accuracy for model in report.models] == pytest.approx([one.mean() for one in right.values()])
    for pair in report.pairs:
        assert pair.mcnemar_p_value == pytest.approx(mcnemar(right[pair.a], right[pair.b]))
        low, high = pair.top_k_accuracy_difference_ci[2]
        assert low < pair.top_k_accuracy_difference[2] < high
    assert report.leaderboard.names == ["good", "fair", "coin"]
    assert (report.leaderboard["fair"].best_rank, report.leaderboard["fair"].worst_rank) == (2, 2)
    assert isinstance(report.models["good"].top_k_accuracy_ci[2], tuple)
    assert report.table("leaderboard")["name"] == report.leaderboard.names
    assert "good" in repr(report) and "good" in pickle.loads(pickle.dumps(report)).to_html()


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_hard_predictions(runs, backend, task):
    labels, models = runs
    words = np.array(["no", "yes"] * 2 if task == "binary" else ["ant", "bee", "cat", "dog"])
    predicted = {name: words[scores.argmax(axis=1)] for name, scores in models.items()}
    report = scoresweep.compare(words[labels], predicted=predicted, task=task, backend=backend)
    right = [one == words[labels] for one in predicted.values()]
    assert report.pairs[0].mcnemar_p_value == pytest.approx(mcnemar(right[0], right[1]))
    assert report.leaderboard[0].name == "good"
    named = scoresweep.compare("y", predicted=list(predicted), data={"y": words[labels], **predicted}, task=task)
    assert figures(named) == figures(report)


def test_batches_merge_and_pickle(runs, backend, tmp_path):
    labels, models = runs
    arrays = {"clusters": np.arange(240) % 30, "weights": 1 + np.arange(240) % 3}
    whole = scoresweep.compare(labels, models, task="multiclass", **arrays)
    first, second = (MulticlassCompareEvaluator(list(models), backend=backend) for _ in range(2))
    for evaluator, rows in (first, slice(100)), (second, slice(100, None)):
        scores = [np.asfortranarray(one[rows]) for one in models.values()]
        evaluator.update(labels[rows], scores, **{name: one[rows] for name, one in arrays.items()})
    first.save(tmp_path / "first")
    loaded = MulticlassCompareEvaluator.load(tmp_path / "first")
    assert figures(loaded.merge(second).compute()) == figures(whole)
    assert figures(pickle.loads(pickle.dumps(first)).merge(second).compute()) == figures(whole)


def test_a_file_for_each_model(runs, tmp_path):
    labels, models = runs
    (tmp_path / "runs").mkdir()
    paths = {name: tmp_path / "runs" / f"{name}.npy" for name in models}
    for name, path in paths.items():
        np.save(path, models[name])
    np.save(tmp_path / "labels.npy", labels)
    mapped = {name: np.load(path, mmap_mode="r") for name, path in paths.items()}
    want = figures(scoresweep.compare(labels, models, task="multiclass"))
    mixed = {**paths, "fair": models["fair"]}
    for scores in paths, list(paths.values()), tmp_path / "runs", f"{tmp_path}/runs/*.npy", mapped, mixed:
        for truths in labels, tmp_path / "labels.npy":
            assert figures(scoresweep.compare(truths, scores, task="multiclass")) == want
    for wrong in labels[1:], [*labels, 0]:
        with pytest.raises(InputError, match="the files have 240 rows"):
            scoresweep.compare(wrong, paths, task="multiclass")
    words = [word for name, path in paths.items() for word in ("--score", f"{name}={path}")]
    text = run_program("compare", "--task", "multiclass", "--label", tmp_path / "labels.npy", *words, "--json")
    assert figures(json.loads(text)) == want


def test_strided_matrices_are_copied_a_part_at_a_time(rng, monkeypatch):
    monkeypatch.setattr(scoresweep._batch, "_COPIED_CELLS", 50_000)
    scores = rng.random((1000, 200))[:, ::2]
    tracemalloc.start()
    scoresweep.compare(rng.integers(0, 100, 1000), [scores] * 10, task="multiclass")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * scores.nbytes


def test_mistakes(runs):
    labels, models = runs
    with pytest.raises(InputError, match=r"scores\['fair'\] has \(239, 4\)"):
        scoresweep.compare(labels, {**models, "fair": models["fair"][1:]}, task="multiclass")
    with pytest.raises(InputError, match="or else"):
        scoresweep.compare(labels, models, predicted=models, task="multiclass")
    with pytest.raises(InputError, match="'binary' or 'multiclass'"):
        scoresweep.compare(labels, models, task="multilabel")
    with pytest.raises(TypeError, match="MulticlassCompareEvaluator"):
        scoresweep.CompareEvaluator(list(models), task="multiclass")
    pd = pytest.importorskip("pandas")
    frames = [pd.DataFrame(models["good"], columns=list(order)) for order in ("abcd", "abdc")]
    with pytest.raises(InputError, match="different orders"):
        scoresweep.compare(np.array(list("abcd"))[labels], frames, task="multiclass")


def test_every_plot_is_drawn(runs):
    figure = pytest.importorskip("matplotlib.figure")
    report = scoresweep.compare(*runs, task="multiclass")
    assert report.plots()
    for kind in None, *report.plots():
        ax = report.plot(kind, figure.Figure().subplots())
        assert any("good" in text.get_text() for text in ax.texts)


def test_class_names(tmp_path):
    (path := tmp_path / "names.txt").write_bytes(b"cat\r\n\r\nred fox\r\n")
    for names in ["cat", "", "red fox"], {0: "cat", 2: "red fox"}, {"cat": 0, "red fox": 2}, path, str(path):
        report = scoresweep.multiclass([0, 1, 2, 1], predicted=[0, 1, 2, 0], class_names=names)
        assert (report.classes, report.per_class["cat"].precision) == (["cat", "1", "red fox"], 0.5)
    for names in "cat", {-1: "void"}, {"a": "b"}:
        with pytest.raises(InputError, match="class_names"):
            scoresweep.MulticlassEvaluator(class_names=names)


def test_a_pattern_of_models_leaves_out_the_labels(tmp_path):
    for name, classes in {"a": [0, 1, 2, 2], "b": [0, 1, 1, 0], "y": [0, 1, 2, 1]}.items():
        np.save(tmp_path / f"{name}.npy", classes)
    report = scoresweep.compare(tmp_path / "y.npy", predicted=tmp_path / "*.npy", task="multiclass")
    assert [(model.name, model.accuracy) for model in report.models] == [("a", 0.75), ("b", 0.5)]
