"""scoresweep.torch in one process: torchmetrics' contract, and what its users pass."""

import copy
import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
from conftest import require_gpus
from device_arrays import DLPack
from support import auc_by_pairs, figures

import scoresweep

torch = pytest.importorskip("torch")
torchmetrics = pytest.importorskip("torchmetrics")

from torchmetrics import MetricCollection, classification  # noqa: E402
from torchmetrics.utilities.exceptions import TorchMetricsUserError  # noqa: E402

from scoresweep.torch import BinaryMetrics, MulticlassMetrics, MultilabelMetrics  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # the reports' own


def numbers(result):
    assert all((value.dtype, value.shape) == (torch.float64, ()) for value in result.values())
    return {key: value.item() for key, value in result.items()}


def flat(report):
    return figures(report.flat())


@pytest.fixture
def batch(sample):
    return torch.tensor(sample[1]), torch.tensor(sample[0])


@pytest.fixture(params=["binary", "multiclass", "multilabel"])
def task(request, rng):
    """A kind of metric, the figures that it should give for some rows, and the rows."""
    kind, scores, labels = {
        "binary": (BinaryMetrics, (60,), rng.integers(0, 2, 60)),
        "multiclass": (MulticlassMetrics, (60, 3), rng.integers(0, 3, 60)),
        "multilabel": (MultilabelMetrics, (60, 3), rng.integers(0, 2, (60, 3))),
    }[request.param]
    preds, target = torch.tensor(rng.normal(size=scores)), torch.tensor(labels)
    call = getattr(scoresweep, request.param)
    return kind, lambda rows: flat(call(target[rows], preds[rows], logits=True)), preds, target


def test_updates_computes_and_resets(task, backend):
    kind, expected, preds, target = task
    metric = kind(logits=True, backend=backend)
    metric.update(preds[:0], target[:0])
    metric.update(preds[:20], target[:20])
    for _ in range(2):
        result = metric.compute()
        assert numbers(result) == expected(np.s_[:20])
        result.pop("rows").zero_()
    assert numbers(metric(preds[20:], target[20:])) == expected(np.s_[20:])
    assert (numbers(metric.compute()), metric.update_count) == (expected(np.s_[:]), 3)
    assert metric.report().run.backend == backend
    metric.reset()
    with pytest.raises(scoresweep.InputError, match="no rows"):
        metric.compute()
    metric.update(preds=preds[40:], target=target[40:])
    assert numbers(metric.compute()) == expected(np.s_[40:])


def through_checkpoint(metric):
    metric.persistent(True)
    torch.save(torch.nn.ModuleDict({"val": metric}).state_dict(), file := io.BytesIO())
    other = torch.nn.ModuleDict({"val": type(metric)(logits=True)})
    other.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    return other["val"]


def merged_from(state):
    def copied(metric):
        other = type(metric)(logits=True)
        other.merge_state(state(metric))
        return other

    return copied


COPIES = {
    "clone": lambda metric: metric.clone(),
    "deepcopy": copy.deepcopy,
    "pickle": lambda metric: pickle.loads(pickle.dumps(metric)),
    "state_dict": through_checkpoint,
    "merge_state": merged_from(lambda metric: metric),
    "metric_state": merged_from(lambda metric: metric.metric_state),
}


@pytest.mark.parametrize("how", COPIES)
@pytest.mark.parametrize("rows", [0, 20])
def test_a_copy_goes_its_own_way(task, how, rows):
    kind, expected, preds, target = task
    metric = kind(logits=True)
    if rows:
        metric(preds[:rows], target[:rows])
        metric.compute()
    other = COPIES[how](metric)
    other.update(preds[rows:], target[rows:])
    metric.update(preds[rows:30], target[rows:30])
    assert (numbers(metric.compute()), numbers(other.compute())) == (expected(np.s_[:30]), expected(np.s_[:]))


def test_a_state_replaces_the_rows_and_is_a_summary(batch, tmp_path):
    metric = BinaryMetrics()
    metric.update(*batch)
    assert metric.state_dict() == {}
    metric.persistent(True)
    state = metric.state_dict()
    metric.merge_state(metric.clone())
    assert metric.compute()["rows"] == 600
    metric.load_state_dict(state)
    assert metric.compute()["rows"] == 300
    state["summary"].numpy().tofile(tmp_path / "rows.sweep")
    assert scoresweep.BinaryEvaluator.load(tmp_path / "rows.sweep").compute().roc_auc == auc_by_pairs(*batch[::-1])


def test_states_that_do_not_fit_change_nothing(batch):
    metric, logits = BinaryMetrics(), BinaryMetrics(logits=True)
    metric.update(*batch)
    logits.update(*batch)
    with pytest.raises(scoresweep.InputError, match=r"the state 'summary'.*`logits`"):
        metric.load_state_dict(logits.metric_state)
    for other in logits, logits.metric_state, MulticlassMetrics(), classification.BinaryAUROC(), {}, 3:
        with pytest.raises(ValueError, match="cannot merge"):
            metric.merge_state(other)
    with pytest.raises(TorchMetricsUserError, match="would not be synced"):
        metric.add_state("seen", [])
    assert metric.compute()["rows"] == 300


def test_results_keep_float64_and_follow_the_device(batch):
    metric = BinaryMetrics()
    metric.update(*batch)
    before = numbers(metric.compute())
    assert numbers(metric.to(torch.float16).half().set_dtype(torch.bfloat16).compute()) == before
    assert before["roc_auc"] == auc_by_pairs(*batch[::-1])
    assert metric.to("meta").compute()["roc_auc"].is_meta


@pytest.mark.parametrize(("cached", "sweeps"), [(True, 1), (False, 2)])
def test_the_cache(batch, monkeypatch, cached, sweeps):
    calls, compute = [], scoresweep.BinaryEvaluator.compute
    monkeypatch.setattr(scoresweep.BinaryEvaluator, "compute", lambda self: calls.append(1) or compute(self))
    metric = BinaryMetrics(compute_with_cache=cached)
    metric.update(*batch)
    assert numbers(metric.compute()) == numbers(metric.compute())
    assert len(calls) == sweeps


def test_a_collection_keeps_each_metric_apart(batch):
    preds, target = batch
    options = {"a": {}, "b": {}, "logits": {"logits": True}, "flipped": {"positive": 0}}
    theirs = {"auroc": classification.BinaryAUROC(), "ap": classification.BinaryAveragePrecision()}
    train = MetricCollection({name: BinaryMetrics(**one) for name, one in options.items()} | theirs)
    collection = train.clone(prefix="val/")
    for _ in range(2):
        collection.reset()
        collection.update(preds[:100], target[:100])
        assert collection(preds[100:200], target[100:200])["val/a_rows"] == 100
        collection.update(preds[200:], target[200:])
        assert sorted(map(len, collection.compute_groups.values())) == [1, 1, 1, 1, 2]
        result = collection.compute()
        assert result.pop("val/auroc") == pytest.approx(auc_by_pairs(target, preds))
        assert result.pop("val/ap") == pytest.approx(result["val/a_average_precision"])
        assert numbers(result) == {
            f"val/{name}_{key}": value
            for name, one in options.items()
            for key, value in flat(scoresweep.binary(target, preds, **one)).items()
        }
    assert not train["a"].update_called


def test_a_collection_passes_keywords_to_those_that_take_them(batch, rng):
    preds, target = batch
    ids = {name: torch.tensor(rng.integers(0, 9, 300)) for name in ("groups", "clusters")}
    given = {"weights": torch.tensor(rng.random(300)), "by": {"country": ["BR", "DE"] * 150}, **ids}
    collection = MetricCollection([BinaryMetrics(), classification.BinaryAccuracy()])
    collection(preds, target, **given)
    result = collection.compute()
    del result["BinaryAccuracy"]
    assert numbers(result) == flat(scoresweep.binary(target, preds, **given))
    assert {"group_count", "slices[country=BR].roc_auc"} <= result.keys()


def test_a_compute_group_by_hand_is_refused(batch):
    collection = MetricCollection({"a": BinaryMetrics(), "b": BinaryMetrics(logits=True)}, compute_groups=[["a", "b"]])
    collection.update(*batch)
    collection(*batch)
    with pytest.raises(TorchMetricsUserError, match="compute_groups"):
        collection.compute()


def test_wrappers_and_subclasses(batch):
    class Auc(BinaryMetrics):
        def update(self, output, target):
            super().update(output["p"], target)

        def compute(self):
            return super().compute()["roc_auc"]

    preds, target = batch
    auc, picked = Auc(), BinaryMetrics()["roc_auc"]
    assert auc({"p": preds}, target) == auc.compute() == auc_by_pairs(target, preds)
    assert picked(preds, target) == picked.compute() == auc_by_pairs(target, preds)
    tracker = torchmetrics.wrappers.MetricTracker(BinaryMetrics(), maximize=True)
    for rows in 100, 300:
        tracker.increment()
        tracker.update(preds[:rows], target[:rows])
    assert tracker.compute_all()["rows"].tolist() == [100, 300]


def test_a_batch_of_padding_has_no_figures(batch):
    metric = BinaryMetrics(ignore_index=-100, positive=1)
    preds, target = batch
    assert metric(preds[:0], target[:0]) == metric(preds, torch.full_like(target, -100)) == {}
    assert "roc_auc" not in metric(preds[target == 0], target[target == 0])
    metric(preds[target == 1], target[target == 1])
    assert (metric.compute()["roc_auc"], metric.compute()["rows_dropped"]) == (auc_by_pairs(target, preds), 300)


def test_an_undefined_figure_is_nan_but_is_not_listed(batch):
    metric, (preds, target) = BinaryMetrics(), (one[:1] for one in batch)
    assert metric(preds[:0], target[:0])["roc_auc"].isnan()
    assert metric(preds, target)["roc_auc"].isnan() and metric["roc_auc"](preds, target).isnan()
    result = metric.compute()
    assert result["roc_auc"].isnan() and result["roc_auc_ci.0"].isnan() and "roc_auc" not in result
    with pytest.raises(KeyError, match="roc_auc_typo"):
        result["roc_auc_typo"]
    torch.save(result, file := io.BytesIO())
    assert torch.load(io.BytesIO(file.getvalue()), weights_only=True) == result


def test_a_bad_batch(batch):
    metric = BinaryMetrics()
    preds, target = batch
    metric(preds, target)
    with pytest.raises(scoresweep.InputError, match="shape"):
        metric(preds[:5], target)
    assert metric.compute()["rows"] == 300
    with pytest.raises(scoresweep.InputError, match="row 301"):
        metric(torch.tensor([0.5, torch.nan], dtype=torch.float64), target[:2])
    with pytest.raises(scoresweep.InputError, match="row 301"):
        metric.compute()
    metric.reset()
    assert metric(preds, target)["rows"] == metric.compute()["rows"] == 300


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_types_and_gradients(batch, dtype):
    preds = batch[0].to(getattr(torch, dtype)).requires_grad_()
    for target in batch[1], batch[1].bool(), batch[1].float():
        assert BinaryMetrics()(preds[:, None] * 1, target)["roc_auc"] == auc_by_pairs(*batch[::-1])


def test_logits_are_not_guessed(batch):
    preds, target = batch
    loss = torch.nn.functional.binary_cross_entropy_with_logits(preds, target.double()).item()
    assert BinaryMetrics(logits=True)(preds, target)["log_loss"] == pytest.approx(loss, rel=1e-12)
    metric = BinaryMetrics()
    metric.update(8 * preds - 4, target)
    with pytest.warns(UserWarning, match="If they are logits, pass `logits`"):
        assert "log_loss" not in metric.compute()


def test_segmentation(rng):
    """The classes are as many as the height and the width, so only the convention tells their axis."""
    logits, target = torch.tensor(rng.normal(size=(5, 4, 4, 4))), torch.tensor(rng.integers(0, 4, (5, 4, 4)))
    target[:, 0] = 255
    iou = classification.MulticlassJaccardIndex(4, ignore_index=255)(logits, target).item()
    loss = torch.nn.functional.cross_entropy(logits, target, ignore_index=255).item()
    for preds, axis in (logits, {}), (logits.movedim(1, -1), {"class_axis": -1}):
        result = MulticlassMetrics(logits=True, ignore_index=255, **axis)(preds, target)
        assert (result["macro.jaccard"], result["log_loss"]) == (pytest.approx(iou), pytest.approx(loss, rel=1e-12))
    assert MulticlassMetrics(4, ignore_index=255)(logits.argmax(1), target)["macro.jaccard"] == pytest.approx(iou)

    masks = torch.tensor(rng.integers(-1, 2, logits.shape))
    areas = classification.MultilabelAUROC(4, ignore_index=-1)(logits.sigmoid(), masks).item()
    assert MultilabelMetrics(4, logits=True, ignore_index=-1)(logits, masks)["macro.roc_auc"] == pytest.approx(areas)
    kept = masks[:, 0] >= 0
    area = auc_by_pairs(masks[:, 0][kept], logits[:, 0][kept])
    assert BinaryMetrics(ignore_index=-1)(logits[:, :1], masks[:, 0])["roc_auc"] == area


def test_hard_predictions(batch):
    preds, target = batch[0] > 0.5, batch[1]
    accuracy = (preds == target).sum().item() / 300
    for hard in preds, preds.long():
        assert BinaryMetrics()(hard, target)["operating_points[predicted].accuracy"] == accuracy
        result = MultilabelMetrics()(hard.reshape(-1, 3), target.reshape(-1, 3))
        assert result["hamming_loss"] == pytest.approx(1 - accuracy, rel=1e-12)
    with pytest.raises(scoresweep.InputError):
        BinaryMetrics()((batch[0] * 64).byte(), target)


def test_options():
    metric = MulticlassMetrics(classes={0: "cat", 1: "dog"}, top_k=iter([1]))
    for _ in range(2):
        result = metric(torch.tensor([[0.9, 0.1], [0.6, 0.4]]), torch.tensor([0, 1]))
        assert (result["per_class[cat].recall"], result["top_k_accuracy.1"]) == (1, 0.5)
    with pytest.raises(TypeError, match="thresholds"):
        BinaryMetrics(thresholds=100)
    with pytest.raises(TypeError, match="only one"):
        BinaryMetrics(ignore_index=-1, ignore_label=-100)
    with pytest.raises(scoresweep.InputError, match="columns"):
        MulticlassMetrics(num_classes=3).update(torch.rand(4, 2), torch.zeros(4))


def test_a_gather_function_of_the_user(batch):
    metric = BinaryMetrics(dist_sync_fn=lambda tensor, group: [tensor] * 3, distributed_available_fn=lambda: True)
    assert metric(*batch)["rows"] == 300
    assert (metric.compute()["rows"], metric.compute()["roc_auc"]) == (900, auc_by_pairs(*batch[::-1]))


def test_in_a_compiled_step(batch):
    metric = BinaryMetrics()
    step = torch.compile(lambda preds, target: metric(preds / 2, target)["roc_auc"], backend="eager")
    assert step(*batch) == step(*batch) == metric.compute()["roc_auc"] == auc_by_pairs(*batch[::-1])
    assert metric.compute()["rows"] == 600


def test_cuda_rows_stay_where_they_are(sample, batch):
    require_gpus(2)
    labels, scores = sample
    for options, backend in ({}, "cuda"), ({"compute_on_cpu": True}, "cpu"):
        metric = BinaryMetrics(**options)
        assert metric(DLPack(scores, device=1), DLPack(labels, device=1))["roc_auc"] == auc_by_pairs(labels, scores)
        assert metric.report().run.backend == backend
        restored = BinaryMetrics()
        restored.load_state_dict(metric.metric_state)
        assert numbers(restored.compute()) == figures(numbers(metric.compute()))
    metric = BinaryMetrics()
    metric.update(*batch)
    assert metric.report().run.backend == "cpu"


def test_torch_is_an_extra():
    script = """
import sys, scoresweep
assert "torch" not in sys.modules
sys.modules["torchmetrics"] = None
import scoresweep.torch
"""
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert error.endswith("pip install 'scoresweep[torch]'\n")
