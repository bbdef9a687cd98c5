"""Batches of whole images, and arguments that name their own files."""

import json

import numpy as np
import pytest
from conftest import require_gpus
from device_arrays import CudaInterface
from support import auc_by_pairs, figures, run_program

import scoresweep
from scoresweep import InputError


@pytest.fixture
def images(rng):
    """Masks, maps and a number for each region. The first image has none, and the others two of different sizes."""
    regions = np.zeros((4, 6, 7), int)
    for index in range(1, 4):
        regions[index, :index, :2], regions[index, 5, 5:] = 2 * index - 1, 2 * index
    masks = (regions > 0).astype(np.uint8)
    return masks, (rng.integers(0, 150, masks.shape) + 100 * masks).astype(np.uint8), regions


def whole_aupro(maps, regions):
    """Up to a false positive rate of 1, it is the mean of each region's AUC against all normal pixels."""
    kept = [(regions == 0) | (regions == region) for region in range(1, regions.max() + 1)]
    return np.mean([auc_by_pairs(regions[one] > 0, maps[one]) for one in kept])


def repeated(values, masks):
    return np.broadcast_to(np.asarray(values)[:, None, None], masks.shape)


OF_IMAGES = {"weights": [1.0, 2.0, 0.5, 1.0], "groups": ["a", "b", "c", "d"], "clusters": [7, 7, 8, 9]}
KINDS = ["old", "new", "new", "old"]


@pytest.mark.parametrize("argument", OF_IMAGES)
def test_one_value_for_each_image(images, backend, argument, monkeypatch):
    monkeypatch.setattr(scoresweep._batch, "_COPIED_CELLS", 100)
    masks, maps, _ = images
    values = OF_IMAGES[argument]
    want = figures(
        scoresweep.binary(masks, maps, by={"kind": repeated(KINDS, masks)}, **{argument: repeated(values, masks)})
    )
    for scores in maps, np.asfortranarray(maps), maps[:, None]:
        report = scoresweep.binary(masks, scores, by={"kind": KINDS}, backend=backend, **{argument: values})
        assert figures(report) == want
    evaluator = scoresweep.BinaryEvaluator(backend=backend)
    for mask, scores, kind, value in zip(masks, maps, KINDS, values, strict=True):
        evaluator.update(mask, scores, by={"kind": kind}, **{argument: value})
    assert figures(evaluator.compute()) == want


def test_where_on_a_value_of_images(images):
    masks, maps, _ = images
    report = scoresweep.binary(masks, maps, by={"kind": KINDS}, where="kind==new")
    assert (report.rows_filtered, report.roc_auc) == (84, auc_by_pairs(masks[1:3], maps[1:3]))


def test_aupro_and_group_scores(images, backend):
    masks, maps, regions = images
    options = {"aupro": 1, "group_score": "max", "negative": 0, "backend": backend}
    report = scoresweep.binary(masks * 255, maps, groups=range(4), **options)
    assert report.aupro == pytest.approx(whole_aupro(maps, regions))
    assert report.group_score_roc_auc == auc_by_pairs([0, 1, 1, 1], maps.max(axis=(1, 2)))
    evaluator = scoresweep.BinaryEvaluator(**options)
    evaluator.update(masks[:2, None], maps[:2, None], groups=[0, 1])
    evaluator.update(masks[2].T, maps[2].T, groups=2).update(masks[3], maps[3, ..., None], groups=3)
    assert evaluator.compute().aupro == pytest.approx(report.aupro)
    compared = scoresweep.compare(masks, [maps, 255 - maps], aupro=1, backend=backend)
    assert [model.aupro for model in compared.models] == pytest.approx([report.aupro, 1 - report.aupro])


def test_images_in_cuda_memory(images, backend):
    require_gpus()
    masks, maps, regions = images
    report = scoresweep.binary(
        *map(CudaInterface, (masks, maps)), clusters=CudaInterface(np.arange(4)), aupro=1, backend=backend
    )
    assert (report.aupro, report.cluster_count) == (pytest.approx(whole_aupro(maps, regions)), 4)


def test_shapes_that_are_refused(images):
    masks, maps, _ = images
    for shape in (-1,), (24, 7, 1), (2, 2, 6, 7):
        with pytest.raises(InputError, match="Give H x W or N x H x W"):
            scoresweep.binary(masks.reshape(shape), maps.reshape(shape), aupro=0.3)
    for labels, scores, weights in (masks, maps, [1, 2]), (masks[1], maps[1], [1] * 6):
        with pytest.raises(InputError, match="or for every image"):
            scoresweep.binary(labels, scores, weights=weights)


def test_segmentation(rng, backend):
    labels, scores = rng.integers(0, 3, (4, 5, 6)), rng.random((4, 3, 5, 6))
    ids = np.arange(4)
    evaluator = scoresweep.MulticlassEvaluator(backend=backend)
    evaluator.update(labels[:3], scores[:3], groups=ids[:3], clusters=ids[:3], class_axis=1)
    table = evaluator.update(labels[3], scores[3], groups=3, clusters=3).group_table()
    predicted = scores.argmax(axis=1)
    overlaps = [
        np.mean([((truth == k) & (guess == k)).sum() / ((truth == k) | (guess == k)).sum() for k in range(3)])
        for truth, guess in zip(labels, predicted, strict=True)
    ]
    assert list(table) == ["group", "rows", "accuracy", "macro_jaccard"]
    assert table["macro_jaccard"] == pytest.approx(overlaps)
    each = repeated(ids, labels)
    assert figures(evaluator.compute()) == figures(scoresweep.multiclass(labels, scores, groups=each, clusters=each))
    got, want = (
        scoresweep.compare(labels, [scores, 1 - scores], task="multiclass", clusters=one) for one in (ids, each)
    )
    assert figures(got) == figures(want) and got.models[0].cluster_count == 4


def test_the_negative_label_picks_the_other_column():
    scores = [[0.9, 0.1], [0.2, 0.8], [0.6, 0.4]]
    assert [scoresweep.binary([0, 1, 0], scores, negative=label).roc_auc for label in (0, 1)] == [1, 1]


def test_folders(images, tmp_path, backend):
    image = pytest.importorskip("PIL.Image")
    masks, maps, regions = images
    truth, scores = tmp_path / "truth", tmp_path / "maps"
    truth.mkdir(), scores.mkdir()
    for index in range(4):
        image.fromarray(maps[index]).save(scores / f"{index}.tiff")
        if masks[index].any():
            image.fromarray(masks[index] * 255).save(truth / f"{index}_mask.png")
    options = {"pair_by": "name", "negative": 0, "aupro": 1, "backend": backend}
    report = scoresweep.binary(truth, scores, absent_mask="negative", groups="@file", group_score="max", **options)
    assert (report.roc_auc, report.aupro) == (auc_by_pairs(masks, maps), pytest.approx(whole_aupro(maps, regions)))
    assert any("not independent" in warning for warning in report.warnings)
    with pytest.raises(InputError, match='`absent_mask="negative"`'):
        scoresweep.binary(truth, scores, **options)
    flags = "--pair-by name --absent-mask negative --negative 0 --aupro 1 --group @file --group-score max --json"
    assert figures(json.loads(run_program("binary", "--label", truth, "--score", scores, *flags.split()))) == figures(
        report
    )


def test_class_axis_of_files(rng, tmp_path):
    labels, scores = rng.integers(0, 3, (4, 5, 6)), rng.random((4, 3, 5, 6))
    np.save(tmp_path / "labels.npy", labels)
    np.save(tmp_path / "scores.npy", scores)
    report = scoresweep.multiclass(tmp_path / "labels.npy", tmp_path / "scores.npy", class_axis=1)
    assert figures(report) == figures(scoresweep.multiclass(labels, scores))


def test_trials(sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels, scores = sample
    pairs = [f"spk{row % 20} utt{row // 20}" for row in range(len(labels))]
    words = np.array(["nontarget", "target"])[labels]
    (tmp_path / "trials").write_text("".join(map("{} {}\n".format, pairs, words)))
    (tmp_path / "scores").write_text("".join(map("{} {}\n".format, pairs[::-1], scores[::-1])))
    for data in None, scoresweep.Files(header=False):
        report = scoresweep.binary("trials:3", "scores:3", id=[1, 2], at="dcf=0.01:1:1", data=data)
        assert figures(report) == figures(scoresweep.binary(words, scores, at="dcf=0.01:1:1"))


def test_arrays_beside_files(sample, tmp_path):
    labels, scores = sample
    for part in 0, 1:
        np.savetxt(tmp_path / f"{part}.txt", scores[150 * part :][:150])
    ages = np.arange(300) % 50
    options = {"by": {"age": ages}, "buckets": {"age": "q2"}, "where": "age>=10"}
    words = ["yes" if label else "no" for label in labels]
    assert figures(scoresweep.binary(words, tmp_path, **options)) == figures(
        scoresweep.binary(words, scores, **options)
    )
    with pytest.raises(InputError, match=r"row 200 \(from 0\)"):
        scoresweep.binary(np.where(np.arange(300) == 200, np.nan, labels), tmp_path)
    with pytest.raises(InputError, match="at least 300 rows"):
        scoresweep.binary(labels[:200], tmp_path)
    with pytest.raises(InputError, match="cannot stand beside files"):
        scoresweep.binary(labels, tmp_path, id=1)
    with pytest.raises(InputError, match="pairs the files"):
        scoresweep.binary(labels, scores, pair_by="name")
    with pytest.raises(InputError, match="cannot be 'names'"):
        scoresweep.BinaryEvaluator(pair_by="names")
    with pytest.raises(TypeError, match="unknown option 'absent_mask'"):
        scoresweep.MulticlassEvaluator(absent_mask="negative")
    with pytest.raises(InputError, match="no file at 'click'"):
        scoresweep.binary("click", tmp_path)
