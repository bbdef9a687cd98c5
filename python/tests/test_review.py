"""The keywords of a launch review, and a report's tables, paths, names and plots."""

import copy
import json
import pickle
import re
from datetime import date, datetime, timezone

import numpy as np
import pytest
from support import auc_by_pairs, figures, run_program

import scoresweep
from scoresweep import InputError


@pytest.fixture
def log(rng, sample):
    """The new model ranks well everywhere but in Brazil."""
    labels, scores = sample
    country = rng.choice(["BR", "DE", "US"], 300)
    new = np.where(country == "BR", 1 - scores, scores)
    return {"y": labels, "old": scores, "new": new, "country": country, "age": rng.integers(10, 70, 300)}


@pytest.fixture
def launch(log):
    return scoresweep.compare("y", ["old", "new"], data=log, by="country", baseline="old")


def test_where_and_buckets_take_the_arrays_of_by(log, backend):
    ages, kept = log["age"], log["age"] >= 30
    options = dict(by={"age": ages}, where="age>=30", backend=backend)
    report = scoresweep.binary(log["y"], log["old"], buckets=["age=40,68"], min_slice_rows=30, **options)
    assert report.roc_auc == auc_by_pairs(log["y"][kept], log["old"][kept])
    assert (report.slices.names, report.slices_hidden) == (["age=<40", "age=[40, 68)"], 1)
    halves = scoresweep.binary(log["y"], log["old"], buckets={"age": "q2"}, **options).slices
    assert len(halves) == 2 and abs(halves[0].rows - kept.sum() / 2) <= np.bincount(ages).max()
    with pytest.raises(InputError, match=r"no column 'bot' for `where`\n.*data=\{'bot'"):
        scoresweep.binary(log["y"], log["old"], where="bot==0")
    for wrong in kept, {"age>=30": ages}:
        with pytest.raises(TypeError, match="conditions as text"):
            scoresweep.binary(log["y"], log["old"], where=wrong)


def forms_of(values):
    pd, pa, pl = map(pytest.importorskip, ["pandas", "pyarrow", "polars"])
    arrays = pa.array(values), pa.array(values).dictionary_encode(), pl.Series(values)
    return values, pd.Series(values, dtype=object), pd.Series(values), pd.Series(values, dtype="category"), *arrays


@pytest.mark.parametrize(
    ("values", "condition"),
    [
        ([5, 10, 100, None], "x>=9"),
        ([True, False, False, None], "x==false"),
        (["BR", "", "US", None], "x!=BR"),
        ([2**60, 2**60 + 1, 2**60 + 1, None], f"x=={2**60 + 1}"),
        ([date(2026, 3, 1), date(2026, 3, 2), date(2026, 3, 2), None], "x>2026-03-01T12:00"),
        ([*(datetime(2026, 3, 1, hour, tzinfo=timezone.utc) for hour in (1, 9, 10)), None], "x>=2026-03-01T09:00"),
    ],
    ids=str,
)
def test_where_reads_a_column_in_its_own_type(values, condition):
    for column in forms_of(values):
        if values[0] == 2**60 and str(getattr(column, "dtype", "")) == "float64":
            continue  # pandas has rounded them
        rows = {"labels": [0, 1, 0, 1], "scores": [1, 2, 3, 4], "data": {"x": column}}
        assert scoresweep.binary(**rows, where=condition).curve.threshold[1:].tolist() == [3, 2]
        assert scoresweep.binary(**rows, where="x is null").curve.threshold[1:].tolist() == [4]


def test_where_never_orders_numbers_as_text():
    for column in [2**60, 5, None], np.array([1, 10, "NaT"], "m8[s]"):
        assert scoresweep.binary([0, 1, 0], [1, 2, 3], data={"x": column}, where="x is not null").rows == 2
        with pytest.raises(InputError, match="cannot put its column in order"):
            scoresweep.binary([0, 1, 0], [1, 2, 3], data={"x": column}, where="x>3")


@pytest.mark.parametrize("unit", ["h", "s", "ns"])
def test_times(unit):
    seen = np.array(["1969-12-31T23", "2026-03-01T00", "NaT", "2026-03-31T23"], f"M8[{unit}]")
    rows = {"labels": [0, 1, 0, 1], "scores": [1, 2, 3, 4], "by": {"seen": seen}}
    report = scoresweep.binary(**rows, buckets={"seen": "month"})
    assert {one.value: one.rows for one in report.slices} == {"1969-12": 1, "2026-03": 2, "(missing)": 1}
    assert scoresweep.binary(**rows, where="seen<=2026-03-01").rows == 2


def test_times_with_a_zone_are_cut_in_utc():
    pd = pytest.importorskip("pandas")
    seen = pd.Series(pd.to_datetime(["2026-03-01 22:00", "2026-03-01 12:00", None]).tz_localize("America/Sao_Paulo"))
    report = scoresweep.binary([0, 1, 1], [1, 2, 3], by={"seen": seen}, buckets="seen=day")
    assert [one.value for one in report.slices] == ["2026-03-01", "2026-03-02", "(missing)"]


def test_top_k():
    report = scoresweep.binary([1, 0, 0, 1], [9, 1, 9, 1], groups=["a", "a", "b", "b"], top_k=[1, 2])
    assert (report.group_hit_rate, report.group_mrr) == ({1: 0.5, 2: 1}, 0.75)


def test_trained_negative_rate(log):
    truth = np.clip(log["old"], 0.01, 0.99)
    sampled = truth / (truth + (1 - truth) * 0.1)
    want = pytest.approx(scoresweep.binary(log["y"], truth).log_loss)
    assert scoresweep.binary(log["y"], sampled, trained_negative_rate=0.1).log_loss == want
    report = scoresweep.compare(log["y"], {"a": truth, "b": sampled}, trained_negative_rate={"b": 0.1})
    assert [model.log_loss for model in report.models] == [want, want]


def test_thresholds_are_carried_over(log, tmp_path):
    first, second = ({name: column[part] for name, column in log.items()} for part in (slice(150), slice(150, None)))
    validation = scoresweep.compare("y", ["old", "new"], data=first, at="best-f1")
    (path := tmp_path / "validation.json").write_text(json.dumps(validation.to_dict()))
    for earlier in validation, validation.to_dict(), path, str(path):
        for model in scoresweep.compare("y", ["new", "old"], data=second, at_from=earlier).models:
            threshold = validation.models[model.name].operating_points["best-f1"].threshold
            assert model.operating_points[0].tp == second["y"][second[model.name] >= threshold].sum()
    with pytest.raises(TypeError, match="must be a report"):
        scoresweep.binary("y", "new", data=second, at_from=0.5)
    with pytest.raises(InputError, match="absent.json"):
        scoresweep.binary("y", "new", data=second, at_from=tmp_path / "absent.json")


def test_gates(log):
    before = scoresweep.binary("y", "old", data=log, by="country")
    conditions = ["rows>=300", "slices[country=*].roc_auc>=before-0.002"]
    report = scoresweep.binary("y", "new", data=log, by="country", require=conditions, against=before, title="<Go?>")
    assert ([gate.passed for gate in report.gates], report.passed, before.passed) == ([True, False], False, True)
    (failure,) = report.gates[1].failures
    assert (failure.path, failure.value) == ("slices[country=BR].roc_auc", report.slices["country=BR"].roc_auc)
    assert report.title in repr(report) and "&lt;Go?&gt;" in report.to_html() and failure.path in repr(report)
    for wrong in "roc_auc>>1", "roc_au>0.5", "roc_auc>before":
        with pytest.raises(InputError, match=re.escape(wrong)):
            scoresweep.BinaryEvaluator(require=wrong).update("y", "new", data=log)


def test_an_evaluator_keeps_its_options_in_pickles_and_summaries(log, backend, tmp_path):
    before = scoresweep.binary("y", "old", data=log, at="best-f1")
    saved = dict(where="age>=20", buckets={"age": [40]}, trained_negative_rate=0.5)
    others = dict(min_slice_rows=5, at_from=before, against=before, require="roc_auc>=before", title="Launch")
    first, second = ({name: column[part] for name, column in log.items()} for part in (slice(150), slice(150, None)))
    by = ["country,age"]
    want = figures(scoresweep.binary("y", "new", data=log, by=by, **saved, **others))
    evaluator = pickle.loads(pickle.dumps(scoresweep.BinaryEvaluator(backend=backend, **saved, **others)))
    evaluator.update("y", "new", data=first, by=by).save(tmp_path / "first.sweep")
    loaded = scoresweep.BinaryEvaluator.load(tmp_path / "first.sweep", **others)
    merged = scoresweep.BinaryEvaluator(**saved, **others).merge(tmp_path / "first.sweep")
    for one in pickle.loads(pickle.dumps(evaluator)), loaded, merged, evaluator:
        assert figures(one.update("y", "new", data=second, by=by).compute()) == want
    with pytest.raises(InputError, match="q10"):
        scoresweep.BinaryEvaluator(buckets="age=q10")


def test_lists_are_searched_by_name(launch):
    assert launch.models["new"] is launch.models[1] and isinstance(launch.models, list)
    assert ("new" in launch.models, "newer" in launch.models, launch.models[0] in launch.models) == (True, False, True)
    assert launch.slices["country=BR"].changes["new"].roc_auc_change == launch.regressions[0].roc_auc_change < 0
    assert launch.models["old"].operating_points["best-f1"].rule == "best-f1"
    with pytest.raises(KeyError, match=r"models has no 'newer': it has \['old', 'new'\]"):
        launch.models["newer"]
    launch.models.reverse()
    for models in launch.models, copy.deepcopy(launch.models), pickle.loads(pickle.dumps(launch.models)):
        assert (models["new"].name, models[0].name) == ("new", "new")
    per_class = scoresweep.multiclass([5, 0, 0], predicted=[5, 0, 5]).per_class
    assert (per_class["5"].recall, per_class["0"].recall) == (1, 0.5)


def test_every_key_has_a_type(log):
    options = dict(by="country", where="age>20", groups="age", top_k=2, require="rows<0", title="T")
    reports = [
        scoresweep.binary("y", "new", data=log, **options),
        scoresweep.compare("y", ["old", "new"], data=log, baseline="old", **options),
        scoresweep.multiclass("y", ["old", "new"], data=log, by="country", classes=[0, 1]),
    ]
    while reports:
        one = reports.pop()
        assert set(one._document) <= set(scoresweep._document._types_of(type(one))), type(one)
        lists = [one[key] for key in one._document if isinstance(one[key], scoresweep._document.NamedList)]
        reports += [items[0] for items in lists if items]


def test_flat(launch):
    flat = launch.flat()
    assert flat["slices[country=BR].models[new].roc_auc"] == launch.slices[0].models[1].roc_auc
    assert (flat["rows"], {type(value) for value in flat.values()}) == (300, {int, float})


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_tables(launch, library):
    frame_of = pytest.importorskip(library).DataFrame
    slices = frame_of(launch.table("slices"))
    assert list(slices["roc_auc"]) == [model.roc_auc for one in launch.slices for model in one.models]
    assert list(slices["model"]) == ["old", "new"] * 3 and "int" in str(slices["rows"].dtype).lower()
    assert np.isnan(slices["roc_auc_change"][0]) and slices["roc_auc_change_ci_high"][1] < 0
    assert list(frame_of(launch.table("regressions"))["value"]) == ["BR"]
    bins = frame_of(launch.table("models[new].calibration"))
    assert list(bins["count"]) == [one.count for one in launch.models["new"].calibration]
    assert (
        frame_of(scoresweep.binary([0, 1], [2, 1], at="max-fpr=0").table("operating_points"))["threshold"][0] == np.inf
    )
    with pytest.raises(InputError, match="slices"):
        launch.table("slice")


def reports_of_each_kind(log, launch):
    scores = np.stack([log["old"], log["new"]], 1)
    return [
        launch,
        scoresweep.binary("y", "new", data=log, by="country", groups="age"),
        scoresweep.multiclass(log["y"], scores / scores.sum(1, keepdims=True).clip(0.1)),
        scoresweep.multilabel(scores > 0.5, scores[:, ::-1]),
        scoresweep.confusion(tp=5, fp=3, fn=7, tn=7),
        scoresweep.binomial(8, 10),
        scoresweep.logistic("y", ["old", "age"], data=log),
    ]


def test_every_plot_of_the_page_is_drawn(log, launch):
    pytest.importorskip("matplotlib").use("agg")
    from matplotlib import pyplot

    for report in reports_of_each_kind(log, launch):
        on_page = re.findall(r'<svg[^>]* data-name="([^"]+)"', report.to_html())
        assert on_page and list(report.plots()) == on_page
        assert pickle.loads(pickle.dumps(report)).plots() == report.plots()
        for name in None, *on_page:
            ax = report.plot(name)
            if name not in (None, "roc", "pr", "confusion"):
                svg = report.plots()[name]
                assert len(ax.patches) == svg.count("<path") + svg.count("<circle") > 0
                assert len(ax.texts) == svg.count("<text") + 1
            pyplot.close(ax.figure)


def test_a_plot_of_the_page_takes_names_literally(log):
    pytest.importorskip("matplotlib").use("agg")
    from matplotlib import pyplot

    names = np.where(log["country"] == "BR", "$1_$<b>", log["country"])
    report = scoresweep.compare("y", ["old", "new"], data=log, by={"country": names}, baseline="old")
    (forest,) = [name for name, svg in report.plots().items() if "&lt;b&gt;" in svg and "change" in name]
    ax = pyplot.subplots()[1]
    assert report.plot(forest, ax) is ax and any("$1_$<b>" in text.get_text() for text in ax.texts)
    ax.figure.canvas.draw()
    with pytest.raises(InputError, match=forest):
        report.plot("forests")
    with pytest.raises(TypeError, match="takes no style"):
        report.plot(forest, color="red")
    pyplot.close("all")


def test_the_command_gives_the_same_report(log, tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("\n".join(",".join(map(str, row)) for row in [list(log), *zip(*log.values(), strict=True)]))
    flags = "--label y --score old --score new --baseline old --by country,age --buckets age=q2 --where age>=20 --json"
    printed = run_program("compare", path, *flags.split(), "--plots", tmp_path / "plots")
    options = dict(baseline="old", by="country,age", buckets="age=q2", where="age>=20")
    for data in path, log:
        report = scoresweep.compare("y", ["old", "new"], data=data, **options)
        assert figures(report) == figures(json.loads(printed))
    assert set(report.plots()) == {file.stem for file in (tmp_path / "plots").iterdir()}


def test_swapped_labels_and_scores_get_a_hint(sample, backend):
    labels, scores = sample
    matrix = np.stack([scores, 1 - scores], 1)
    for call, wrong in [
        (scoresweep.binary, (scores, labels)),
        (scoresweep.binary, (scores, np.array(["no", "yes"])[labels])),
        (scoresweep.multiclass, (matrix, labels)),
        (scoresweep.multilabel, (matrix, matrix > 0.5)),
    ]:
        with pytest.raises(InputError, match="The labels come first"):
            call(*wrong, backend=backend)
    with pytest.raises(InputError) as caught:
        scoresweep.binary(np.arange(300) % 3, scores, backend=backend)
    assert "come first" not in str(caught.value)
