"""Reports as attributes, text, curves, plots and pages."""

import doctest
import html
import json
import math
import pickle
import re

import numpy as np
import pytest
from support import figures

import scoresweep
from scoresweep import InputError


@pytest.mark.parametrize("name", ["binary", "multiclass", "multilabel", "confusion", "binomial"])
def test_docstring_examples(name):
    (example,) = doctest.DocTestFinder().find(getattr(scoresweep, name), globs=vars(scoresweep).copy())
    assert doctest.DocTestRunner().run(example) == (0, 1)


def test_attributes_follow_the_json(backend):
    report = scoresweep.binary([1, 0, 1, 0], [9, 9, 4, 1], at=["threshold=4", "max-fpr=0"], backend=backend)
    document = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert set(document) <= set(dir(report))
    assert (report.roc_auc, report["roc_auc"], report.operating_points[0].tp) == (0.625, 0.625, 2)
    assert (document["log_loss"], math.isnan(report.log_loss), report.calibration) == (None, True, None)
    assert (document["operating_points"][1]["threshold"], report.operating_points[1].threshold) == ("inf", math.inf)
    assert not hasattr(report, "partial_auc")
    assert "0.6250" in repr(report) and "ROC AUC" in repr(report) and "--" not in repr(report)
    assert "recall=1," in repr(report.operating_points[0])


def test_a_class_may_be_called_inf():
    report = scoresweep.multiclass(["inf", "x"], predicted=["x", "x"], by={"inf": ["inf", "inf"]})
    assert (report.classes, report.per_class[0].class_, report.top_confusions[0].actual) == (["inf", "x"], "inf", "inf")
    assert (report.slices[0].value, report.confusion_matrix.tolist()) == ("inf", [[0, 1], [0, 1]])


def test_curves(rng, backend):
    labels, scores = rng.integers(0, 2, 3000), rng.random(3000)
    whole = scoresweep.binary(labels, scores, curve_points=None, backend=backend).curve
    order = np.argsort(-scores)
    assert whole.threshold.tolist() == [math.inf, *scores[order]]
    assert whole.tp.dtype == np.int64 and whole.tp.tolist() == [0, *labels[order].cumsum()]
    assert whole.precision[1:].tolist() == (whole.tp[1:] / np.arange(1, 3001)).tolist()
    assert (whole.recall[-1], whole.fpr[-1]) == (1, 1)
    thinned = scoresweep.binary(labels, scores, backend=backend).curve
    assert 100 < len(thinned) <= 1000
    assert thinned.fp.tolist() == whole.fp[np.isin(whole.threshold, thinned.threshold)].tolist()
    curves = scoresweep.multiclass(labels, np.stack([1 - scores, scores], 1), curve_points=None, backend=backend).curves
    assert list(curves) == ["0", "1"] and curves["1"].tp.tolist() == whole.tp.tolist()
    for report in (scoresweep.binary(labels, predicted=labels), scoresweep.binary(labels, scores, curve_points=0)):
        with pytest.raises(InputError, match="no curves"):
            _ = report.curve


def test_a_report_keeps_the_curve_of_its_own_rows(sample, backend):
    evaluator = scoresweep.BinaryEvaluator(backend=backend)
    reports = [evaluator.update(*sample).compute(), evaluator.update(*sample).compute()]
    reports.append(evaluator.merge(evaluator).compute())
    reports.append(pickle.loads(pickle.dumps(reports[-1])))
    evaluator.reset()
    assert [report.curve.tp[-1] / sample[0].sum() for report in reports] == [1, 2, 4, 4]
    assert figures(reports[2]) == figures(reports[3])


def test_plots(sample, rng):
    pytest.importorskip("matplotlib").use("agg")
    from matplotlib import pyplot

    report = scoresweep.binary(*sample)
    ax = pyplot.subplots()[1]
    assert report.plot(ax=ax, label="new", color="red") is ax
    assert ax.lines[0].get_xydata().T.tolist() == [report.curve.fpr.tolist(), report.curve.recall.tolist()]
    assert (ax.lines[0].get_label(), ax.lines[0].get_color()) == (f"new (AUC {report.roc_auc:.4f})", "red")
    assert report.plot("pr").lines[0].get_ydata().tolist() == report.curve.precision.tolist()
    assert report.plot("calibration").lines[0].get_ydata()[-1] == report.calibration[-1].positive_rate
    assert report.plot("confusion").texts[0].get_text() == str(report.operating_points[0].tp)
    assert len(scoresweep.multilabel(rng.integers(0, 2, (30, 3)), rng.random((30, 3))).plot().get_legend().texts) == 3
    hard = scoresweep.multiclass(["a", "b", "b"], predicted=["a", "a", "b"])
    assert [text.get_text() for text in hard.plot().texts] == ["1", "0", "1", "1"]
    assert scoresweep.confusion(tp=5, fp=3, fn=7, tn=7).plot().texts[1].get_text() == "7"
    for kind in ("pie", "roc", "calibration"):
        with pytest.raises(InputError):
            hard.plot(kind)
    pyplot.close("all")


def test_the_page(sample, backend):
    labels, scores = sample
    evaluator = scoresweep.BinaryEvaluator(backend=backend).update(labels, scores, by={'"><b>': labels})
    report, at_once = evaluator.compute(), evaluator.compute().to_html()
    evaluator.reset()
    page = report.to_html()
    assert page == at_once == pickle.loads(pickle.dumps(report)).to_html()
    assert page.count("<svg") > scoresweep.binary(labels, scores, curve_points=0).to_html().count("<svg")
    assert f"{report.roc_auc:.3f}"[:-1] in page and '"><b>' not in page
    assert html.unescape(re.fullmatch(r'<iframe [^>]* srcdoc="([^"]*)"></iframe>', report._repr_html_())[1]) == page
    for other in (scoresweep.confusion(tp=5, fp=3, fn=7, tn=7), scoresweep.multiclass(labels, predicted=labels)):
        assert "<table" in other.to_html()


def test_plots_take_names_literally():
    pytest.importorskip("matplotlib").use("agg")
    from matplotlib import pyplot

    report = scoresweep.multiclass(["$1_$2", "_a"], np.eye(2), classes=["$1_$2", "_a"], weights=[48850.5, 1])
    curves, matrix = report.plot("roc"), report.plot("confusion")
    for ax in curves, matrix:
        ax.figure.canvas.draw()
    assert len(curves.get_legend().get_texts()) == 2
    assert matrix.texts[0].get_text() == "48,850"
    with pytest.raises(InputError, match="no curves"):
        scoresweep.confusion(tp=1, fp=2, fn=3, tn=4).plot("pr")
    pyplot.close("all")
