"""scoresweep.torch on six gloo ranks, which torch_ranks.py runs, against one process."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from support import auc_by_pairs, figures

import scoresweep

torch = pytest.importorskip("torch")
pytest.importorskip("torchmetrics")

import torch_ranks  # noqa: E402
from torch_ranks import GROUPS, LABELS, MATRIX, OWNERS, RANKS, SCORES, TRUTHS, USERS, WEIGHTS  # noqa: E402

EXAMPLES = Path(__file__).parents[2] / "examples" / "python"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Each case's result on each rank. The ranks meet through a file, and talk over the loopback interface."""
    folder = tmp_path_factory.mktemp("ranks")
    path = os.pathsep.join([str(EXAMPLES), *sys.path])
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", "PYTHONPATH": path}
    subprocess.run([sys.executable, torch_ranks.__file__, folder], env=environment, check=True)
    ranks = [pickle.loads((folder / f"{rank}.pickle").read_bytes()) for rank in range(RANKS)]
    return {case: [rank[case] for rank in ranks] for case in ranks[0]}


def common(results):
    """What every rank has, to the bit."""
    assert results == results[:1] * len(results)
    return results[0]


def test_ranks_of_no_rows_or_one_class(results):
    first, cached, later = common(results["rows_on_one_rank_later"])
    assert first == cached == figures(scoresweep.binary(LABELS, SCORES).flat())
    assert first["roc_auc"] == auc_by_pairs(LABELS, SCORES)
    rows = [*range(600), *range(50)]
    assert (later["rows"], later["roc_auc"]) == (650, auc_by_pairs(LABELS[rows], SCORES[rows]))


def test_summaries_go_up_a_tree(results):
    assert results["messages"] == [[], [0], [0], [2], [0], [4]]


def test_every_rank_has_the_whole_report(results):
    alone = scoresweep.binary(LABELS, SCORES, require="roc_auc>0.99")
    for report in results["report"]:
        assert (figures(report), report.passed) == (figures(alone), False)
        assert report.curve.tp.tolist() == alone.curve.tp.tolist()


def test_classes_and_slices_that_only_some_ranks_saw(results):
    alone = [
        scoresweep.binary(LABELS, SCORES, weights=WEIGHTS, groups=USERS, by={"r": OWNERS}),
        scoresweep.multiclass(OWNERS % 3, MATRIX, logits=True),
        scoresweep.multiclass(OWNERS, predicted=OWNERS + LABELS),
        scoresweep.multilabel(TRUTHS, MATRIX, logits=True),
    ]
    assert common(results["other_tasks"]) == [figures(report.flat()) for report in alone]


@pytest.mark.parametrize("members", GROUPS, ids=str)
def test_groups_of_ranks(results, members):
    result = common([results["groups"][rank][tuple(members)] for rank in members])
    rows = [row for row in range(600) if row % RANKS in members]
    assert (result["rows"], result["roc_auc"]) == (len(rows), auc_by_pairs(LABELS[rows], SCORES[rows]))


def test_beside_torchmetrics_own(results):
    result = common(results["collection"])
    assert result["val_roc_auc"] == auc_by_pairs(LABELS, SCORES)
    assert result["val_BinaryAccuracy"] == pytest.approx(((SCORES > 0.5) == LABELS).double().mean())


def test_when_ranks_are_merged(results):
    for rank, rows in enumerate(results["steps"]):
        own = int((rank == OWNERS).sum())
        assert rows == [own or None, 600, 600, own + 1, 1200]


def test_sync_and_unsync(results):
    for rank, (rows, errors) in enumerate(results["sync_by_hand"]):
        own = int((rank == OWNERS).sum()) + 1
        assert rows == [own, 600 + RANKS, 600 + RANKS, own]
        for error, words in zip(
            errors, ["already been synced", "Call unsync()", "already been un-synced"], strict=True
        ):
            assert words in error


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        ("bad row", scoresweep.InputError, "rank 5: scores, row"),
        ("bad row in sync", scoresweep.InputError, "rank 5: scores, row"),
        ("bad row in a step", scoresweep.InputError, "rank 5: scores, row 0"),
        ("other type", scoresweep.InputError, "float32"),
        ("other options", scoresweep.InputError, "`logits`"),
        ("no rows", scoresweep.InputError, "no rows"),
        ("in a merge", RuntimeError, "MemoryError"),
    ],
)
def test_an_error_reaches_every_rank(results, fault, kind, words):
    found, message = common([(type(rank[fault]), str(rank[fault])) for rank in results["faults"]])
    assert found is kind and words in message
    assert [rank["afterwards"] for rank in results["faults"]] == [600] * RANKS


def test_the_recipe_leaves_out_the_padding(results, monkeypatch):
    """Of 4 rows, some ranks have only padding; of 1,537, it is their whole last batch."""
    monkeypatch.syspath_prepend(EXAMPLES)
    from torch_distributed import make_model_and_data

    for rows, result in zip((4, 1537, 3001), common(results["recipe"]), strict=True):
        model, data = make_model_and_data(rows)
        logits, labels = model(data.tensors[0]).detach(), data.tensors[1]
        alone = scoresweep.multiclass(labels, logits, logits=True, top_k=2).flat()
        assert result == figures(alone)
        assert all(result[key] == alone[key] for key in ("rows", "accuracy", "macro.roc_auc", "macro.f1"))
        assert result["accuracy"] == (logits.argmax(1) == labels).sum().item() / rows
