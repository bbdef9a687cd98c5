"""The metrics that take scores, against scikit-learn."""

import numpy as np
import pytest
from differential import SPELLINGS, on_backend, refused, same, same_for_all, weight_choices  # noqa: F401

from scoresweep import metrics

AVERAGES = [None, "micro", "macro", "weighted", "samples"]
CURVES = ["roc_curve", "precision_recall_curve", "det_curve"]
spellings = pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)


def probabilities(rng, rows, classes):
    """With ties within rows and columns, and some zeros."""
    counts = rng.integers(0, 4, (rows, classes)) + np.eye(classes)[rng.integers(0, classes, rows)]
    return counts / counts.sum(axis=1, keepdims=True)


@spellings
def test_two_classes(rng, spell):
    for rows in (2, 257):
        codes = np.arange(rows) % 2 if rows < 4 else rng.integers(0, 2, rows)
        labels, scores = spell(codes), (rng.normal(size=rows) + codes).round(1)
        weights, positives = weight_choices(rng, rows), [None, 1, *spell(np.arange(2))]
        same_for_all("roc_auc_score", labels, scores, sample_weight=weights, max_fpr=[None, 0.01, 0.3, 1])
        same_for_all("average_precision_score", labels, scores, sample_weight=weights, pos_label=positives)
        same_for_all("brier_score_loss", labels, rng.random(rows), sample_weight=weights, pos_label=positives)
        for name in CURVES:
            options = dict(sample_weight=weights, pos_label=positives, drop_intermediate=[True, False])
            same_for_all(name, labels, scores, **options)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u2", "i8", "?"])
def test_score_types(rng, dtype):
    labels, scores = rng.integers(0, 2, 200), (rng.random(200) * 20 * (rng.random(200) > 0.3)).astype(dtype)
    for name in ["roc_auc_score", "average_precision_score", *CURVES]:
        assert same(name, labels, scores)
        assert same(name, labels.astype(bool)[:, None], scores[:, None])


def test_every_small_curve(rng):
    for _ in range(60):
        rows = rng.integers(1, 8)
        labels, scores = rng.integers(0, 2, rows) * 2 - 1, rng.integers(0, 5, rows) / 4
        for name in CURVES:
            same(name, labels, scores, drop_intermediate=True)
        same("roc_auc_score", labels, scores, max_fpr=0.5)
        same("average_precision_score", labels, scores)
        same("brier_score_loss", labels, scores)


def test_a_class_is_absent_or_has_no_weight():
    scores = [0.1, 0.4, 0.35, 0.8]
    for name in ["roc_auc_score", "average_precision_score", "brier_score_loss", *CURVES]:
        for labels in ([0] * 4, [1] * 4, [2] * 4, ["a"] * 4):
            same(name, labels, scores)
        same_for_all(name, [0, 0, 1, 1], scores, sample_weight=[[1, 2, 0, 0], [0, 0, 1, 2], [0] * 4])
    for name in CURVES:
        for positive in (None, 2, 7):
            same(name, [0, 1, 2, 1], scores, pos_label=positive)


@spellings
def test_many_classes(rng, spell):
    labels, scores = spell(rng.integers(0, 4, 90)), probabilities(rng, 90, 4)
    weights, classes = weight_choices(rng, 90), np.sort(spell(np.arange(4)))
    given = [None, classes]
    same_for_all(
        "roc_auc_score", labels, scores, multi_class=["raise", "ovr", "ovo"], average=AVERAGES, sample_weight=weights
    )
    same_for_all("roc_auc_score", labels, scores, multi_class=["ovr"], labels=[classes], max_fpr=[None, 0.5, 1])
    same_for_all("average_precision_score", labels, scores, average=AVERAGES, sample_weight=weights, pos_label=[1, 2])
    same_for_all("top_k_accuracy_score", labels, scores, k=[1, 2, 3, 4], normalize=[True, False], sample_weight=weights)
    same_for_all("log_loss", labels, scores, normalize=[True, False], sample_weight=weights, labels=given)
    halves = ["auto", True, False]
    same_for_all("brier_score_loss", labels, scores, scale_by_half=halves, sample_weight=weights, labels=given)


@pytest.mark.parametrize("present", [2, 3])
def test_classes_that_never_occur(rng, present):
    labels, scores = rng.integers(0, present, 50), probabilities(rng, 50, 4)
    given = [None, [0, 1, 2, 3], [1, 0, 2, 3], [0, 1, 1, 3], [0, 1, 2], [1, 2, 3, 4], [0, 1, 2, 3, 4]]
    same_for_all("roc_auc_score", labels, scores, multi_class=["ovr", "ovo"], average=AVERAGES, labels=given)
    for name in ("top_k_accuracy_score", "log_loss", "brier_score_loss"):
        same_for_all(name, labels, scores, labels=given if name[0] == "t" else given[:3] + given[4:])
        with pytest.raises(ValueError, match="unique"):
            getattr(metrics, name)(labels, scores, labels=given[3])
    refused("average_precision_score", labels, scores)


@pytest.mark.parametrize("low", [0, -1])
def test_many_labels(rng, low):
    labels, scores = np.where(rng.random((25, 4)) < 0.4, 1, low), rng.normal(size=(25, 4)).round(1)
    weights = weight_choices(rng, 25)
    averages = AVERAGES if low == 0 else ["micro", "macro", "samples"]
    for _ in range(2):
        same_for_all("roc_auc_score", labels, scores, average=averages, sample_weight=weights, max_fpr=[None, 0.4])
        same_for_all("average_precision_score", labels, scores, average=averages, sample_weight=weights)
        labels[:, 2] = low
    labels[:2], labels[2:, 0], labels[2:, 1] = [[1, low, 1, low], [low, 1, low, 1]], 1, low
    assert same("roc_auc_score", labels, scores, average="samples")
    assert same("average_precision_score", np.zeros((25, 4), int), scores, average="weighted")
    refused("average_precision_score", labels, scores, pos_label=0)


def test_probabilities(rng):
    labels, p = rng.integers(0, 2, 80), np.append(rng.random(76), [0, 1, 0, 1])
    weights = weight_choices(rng, 80)
    for given in (p, p[:, None], np.stack([1 - p, p], axis=1), np.stack([p, p], axis=1), p.round().astype(int)):
        same_for_all("log_loss", labels, given, sample_weight=weights, normalize=[True, False])
        same_for_all("brier_score_loss", labels, given, sample_weight=weights, scale_by_half=["auto", True, False])
        for name in ("log_loss", "brier_score_loss"):
            assert same(name, labels, given.astype("f4"), tolerance=1e-6)
    for truths in (np.eye(3, dtype=int)[rng.integers(0, 3, 80)], rng.integers(0, 2, (80, 3))):
        for name in ("log_loss", "brier_score_loss"):
            same_for_all(name, truths, probabilities(rng, 80, 3), sample_weight=weights)
    assert same("log_loss", labels, y_pred=p)
    refused("log_loss", labels, p, y_pred=p)
    same_for_all("log_loss", [1] * 80, p, labels=[None, [1], [0, 1], [1, 0]])
    for scores in (p, 4 * p - 2, p.round(1)):
        same_for_all("top_k_accuracy_score", labels, scores, k=[1, 2], sample_weight=weights, normalize=[True, False])


def test_auc(rng):
    x, y = np.sort(rng.random(30)), rng.random(30)
    for across in (x, x[::-1], x.round(1), np.arange(30), x[:, None]):
        assert same("auc", across, y)
    for arguments in (([0, 2, 1], [1, 2, 3]), ([1], [1]), (x, y[1:])):
        refused("auc", *arguments)


@pytest.mark.parametrize("name", ["roc_auc_score", "average_precision_score", "log_loss", "brier_score_loss", *CURVES])
def test_bad_input(name):
    labels, scores = [0, 1, 1], [0.2, 0.4, 0.9]
    for bad in ([0.2, np.nan, 0.9], [0.2, np.inf, 0.9], [0.2, 0.4], np.array([0.2, 0.4, 1j])):
        refused(name, labels, bad)
    for weights in ([1, 2], [1, np.nan, 1], [0, 0, 0], 3):
        refused(name, labels, scores, sample_weight=weights)
    refused(name, None, scores)
    for bad in ([0, 0.5, 1], [0, np.nan, 1], [], [[0], [1, 2], [1]]):
        with pytest.raises(ValueError):
            getattr(metrics, name)(bad, scores)
    same(name, labels, [0.2, 1.5, 0.9])
    same(name, labels, [0.2, -1.5, 0.9])
    same(name, labels, [[0.5, 0.5]] * 3)
    same(name, [0, 1, 2], np.array(scores))


def test_bad_parameters():
    labels, scores = [0, 1, 1], [0.2, 0.4, 0.9]
    for options in (dict(average="mean"), dict(max_fpr=0), dict(max_fpr=1.5), dict(multi_class=None), dict(labels=3)):
        refused("roc_auc_score", labels, scores, **options)
    refused("roc_auc_score", [0, 1, 2], [[0.5, 0.5, 0.5]] * 3, multi_class="ovr")
    refused("roc_auc_score", [0, 1, 2], scores, multi_class="ovr")
    refused("roc_auc_score", [0, 0.5, 1], scores)
    refused("roc_auc_score", [], [])
    refused("roc_auc_score", labels, ["a", "b", "c"])
    refused("roc_curve", labels, scores, drop_intermediate=1)
    refused("brier_score_loss", labels, scores, scale_by_half="yes")
    for k in (0, 1.5):
        refused("top_k_accuracy_score", labels, scores, k=k)
    refused("top_k_accuracy_score", [0, 0.5, 1], scores)
    refused("top_k_accuracy_score", [0, 1, 2], scores)


def test_a_negative_weight_is_refused():
    with pytest.raises(ValueError, match="weights, row 1"):
        metrics.roc_auc_score([0, 1, 1], [0.2, 0.4, 0.9], sample_weight=[1, -1, 2])


@pytest.mark.parametrize("name", ["roc_auc_score", "average_precision_score"])
@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "i8", ">i4", "f4"])
def test_areas_of_rows_in_any_order_and_layout(rng, name, dtype):
    labels = (rng.random(5000) < 0.2).astype(dtype)
    scores = (rng.normal(size=5000) + labels).round(2).astype("f4")
    order = np.argsort(scores)
    nearly = np.r_[order[1:], order[0]]
    for rows in (slice(None), slice(None, None, -2), order, order[::-1], nearly):
        assert same(name, labels[rows], scores[rows])


@pytest.mark.parametrize("name", ["roc_auc_score", "average_precision_score"])
def test_a_last_row_that_is_not_plain(rng, name):
    labels, scores = rng.integers(0, 2, 5000), rng.random(5000)
    for label in (2, -1, 256):
        refused(name, np.append(labels, label), np.append(scores, 0.5))
    for score in (np.nan, np.inf, -np.inf):
        refused(name, np.append(labels, 1), np.append(scores, score))
    refused(name, labels, scores[1:])
