"""The metrics that take hard predictions, against scikit-learn."""

import numpy as np
import pytest
from differential import SPELLINGS, on_backend, refused, same, same_for_all, weight_choices  # noqa: F401

RATES = ["precision_score", "recall_score", "f1_score", "jaccard_score", "precision_recall_fscore_support"]
WHOLE = ["accuracy_score", "balanced_accuracy_score", "matthews_corrcoef", "cohen_kappa_score", "hamming_loss"]
TABLES = ["confusion_matrix", "multilabel_confusion_matrix", "classification_report"]
AVERAGES = [None, "binary", "micro", "macro", "weighted", "samples"]
ZEROS = ["warn", 0, 1.0, np.nan]
YES_NO = [True, False]


def same_rates(truth, guess, weights, labels, positives):
    choices = dict(average=AVERAGES, sample_weight=weights, zero_division=ZEROS, labels=labels, pos_label=positives)
    for name in RATES:
        same_for_all(name, truth, guess, most=30, **choices)
    same_for_all("fbeta_score", truth, guess, most=30, beta=[0, 0.5, 3, np.inf], **choices)
    warn_for = [("recall",), {"f-score"}, []]
    same_for_all(RATES[-1], truth, guess, most=12, beta=[0, 2], warn_for=warn_for, average=AVERAGES, labels=labels)
    same_for_all("multilabel_confusion_matrix", truth, guess, sample_weight=weights, labels=labels, samplewise=YES_NO)
    same_for_all("accuracy_score", truth, guess, sample_weight=weights, normalize=YES_NO)
    same_for_all("hamming_loss", truth, guess, sample_weight=weights)
    choices = dict(labels=labels, zero_division=ZEROS, target_names=[None, None, ["one", "the second class"]])
    same_for_all(
        "classification_report", truth, guess, most=10, digits=[0, 2, 14], sample_weight=weights[:2], **choices
    )
    same_for_all("classification_report", truth, guess, most=6, output_dict=[True], sample_weight=weights, **choices)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_one_label_a_row(rng, spell, classes):
    # Of five classes, the first is never predicted and the last is never true.
    truth, guess = spell(rng.integers(0, max(classes - 1, 2), 67)), spell(rng.integers(classes > 2, classes, 67))
    weights = weight_choices(rng, 67)
    labels = [None, *(spell(np.array(codes)) for codes in ([1, 0], [5, 1], [1], range(6)))]
    same_rates(truth, guess, weights, labels, [1, 1, None, *spell(np.array([0, 1]))])
    normalize = [None, "true", "pred", "all"]
    same_for_all("confusion_matrix", truth, guess, most=30, labels=labels, sample_weight=weights, normalize=normalize)
    distances = [None, "linear", "quadratic"]
    same_for_all("cohen_kappa_score", truth, guess, most=30, labels=labels, sample_weight=weights, weights=distances)
    same_for_all("balanced_accuracy_score", truth, guess, sample_weight=weights, adjusted=YES_NO)
    same_for_all("matthews_corrcoef", truth, guess, sample_weight=weights)


@pytest.mark.parametrize("form", ["int", "bool", "float", "sparse"])
def test_many_labels_a_row(rng, form):
    truth, guess = rng.random((2, 41, 4)) < 0.3
    truth[:, 1] = guess[:, 3] = False
    if form == "sparse":
        sparse = pytest.importorskip("scipy.sparse")
        truth, guess = sparse.csr_array(truth.astype(int)), sparse.coo_matrix(guess.astype(int))
    else:
        truth, guess = truth.astype(form), guess.astype(form)
    same_rates(truth, guess, weight_choices(rng, 41), [None, None, [2, 0], [1], [4], [-1]], [1, 1, None, 0])
    for name in ("confusion_matrix", "matthews_corrcoef", "cohen_kappa_score", "balanced_accuracy_score"):
        refused(name, truth, guess)


def test_many_labels_of_other_values(rng):
    truth, guess = 2 * rng.integers(0, 2, (2, 30, 3)) - 1
    for name in ("accuracy_score", "hamming_loss"):
        assert same(name, truth, guess)
        assert same(name, truth, guess > 0)


def test_every_small_table(rng):
    for _ in range(30):
        truth, guess = rng.integers(0, rng.integers(1, 4), (2, rng.integers(1, 5)))
        for name in WHOLE + TABLES + RATES:
            same(name, truth, guess)
        same("f1_score", truth, guess, average="weighted", zero_division=np.nan)
        same("balanced_accuracy_score", truth, guess, adjusted=True)


def test_undefined_kappa():
    for replacement in (np.nan, 0, -1.0):
        assert same("cohen_kappa_score", [1, 1], [1, 1], replace_undefined_by=replacement)
        assert same("cohen_kappa_score", [1, 2], [3, 3], labels=[1, 2], replace_undefined_by=replacement)
    refused("cohen_kappa_score", [1, 2], [3, 3], labels=[3])
    refused("cohen_kappa_score", [1, 2], [3, 3], replace_undefined_by=2)


def test_more_classes_than_a_report_shows(rng):
    truth = rng.integers(0, 1500, 4000) * 10**9
    guess = np.where(rng.random(4000) < 0.6, truth, rng.permutation(truth))
    for name in ("confusion_matrix", "matthews_corrcoef", "cohen_kappa_score"):
        assert same(name, truth, guess)


@pytest.mark.parametrize("name", WHOLE + TABLES + RATES)
def test_bad_input(name):
    for truth, guess in [
        ([0, 1], [0, 1, 1]),
        ([], []),
        ([0, 1], [0.5, 1]),
        ([0.5, 1], [0.5, 1]),
        ([0, 1], [np.nan, 1]),
        ([0, 1], ["a", "b"]),
        ([0, 1], [[0, 1], [1, 0]]),
        ([[0, 1], [1, 0]], [[0, 1, 1], [1, 0, 0]]),
        ([[0, 1], [2, 3]], [[0, 1], [2, 3]]),
        (np.array([0, 1], object), [0, 1]),
        ([b"a", b"b"], [b"a", b"b"]),
        (1, [0]),
    ]:
        refused(name, truth, guess)
    for weights in ([1], [0, 0], [1, np.inf], [[1], [2]]):
        refused(name, [0, 1], [1, 1], sample_weight=weights)
    assert same(name, [[0], [1]], [True, True])


def test_bad_parameters():
    for name, options in [
        ("f1_score", dict(average="mean")),
        ("f1_score", dict(zero_division=2)),
        ("f1_score", dict(pos_label=[1])),
        ("fbeta_score", dict(beta=-1)),
        ("confusion_matrix", dict(normalize=True)),
        ("confusion_matrix", dict(labels=[])),
        ("confusion_matrix", dict(labels=[7])),
        ("accuracy_score", dict(normalize="no")),
        ("cohen_kappa_score", dict(weights="cubic")),
        ("classification_report", dict(digits=-1)),
        ("precision_recall_fscore_support", dict(warn_for="recall")),
    ]:
        refused(name, [0, 1], [1, 1], **options)


def test_labels_of_another_type_than_the_rows():
    assert same("f1_score", ["1", "0", "1"], ["1", "0", "0"], labels=[0, 1], average="macro")
    assert same("f1_score", [1, 0, 1], [1, 0, 0], labels=["0", "1"], average="macro")
    assert same("f1_score", np.eye(3), np.eye(3)[[0, 2, 1]], labels=[0.0, 1.0], average="macro")


def test_truths_in_a_nullable_table():
    truths = pytest.importorskip("pandas").DataFrame(np.eye(3)).astype("boolean")
    assert same("roc_auc_score", truths, np.eye(3)[[0, 2, 1]])
