"""Intervals, comparison and regression, against the command's reports on the same rows."""

import json
import math
import pickle

import numpy as np
import pytest
from support import auc_by_pairs, figures, run_program

import scoresweep
from scoresweep import CompareEvaluator, InputError


@pytest.fixture
def table(sample, rng, tmp_path):
    """Columns, and the file that holds them."""
    labels, old = sample
    columns = dict(y=labels, old=old, new=old + labels * rng.integers(0, 16, 300) / 64, site=np.arange(300) % 20)
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    (tmp_path / "rows.csv").write_text("\n".join(",".join(map(str, row)) for row in [columns, *rows]))
    return columns, tmp_path / "rows.csv"


def command(words, *files):
    return figures(json.loads(run_program(*words.split(), *files, "--json", "--backend", "cpu")))


def test_intervals(table, backend):
    columns, path = table
    report = scoresweep.binary(
        columns["y"], columns["old"], clusters=columns["site"], bootstrap=20, seed=3, backend=backend
    )
    assert figures(report) == command("binary --label y --score old --cluster site --bootstrap 20 --seed 3", path)
    low, high = report.average_precision_ci
    assert low < report.average_precision < high
    assert all(map(math.isnan, scoresweep.binary([1, 1], [0.1, 0.2]).roc_auc_ci))


def test_compare(table, backend):
    columns, path = table
    labels, models = columns["y"], {name: columns[name] for name in ("old", "new")}
    report = scoresweep.compare(labels, models, baseline="old", backend=backend)
    wanted = command("compare --label y --score old --score new --baseline old", path)
    assert figures(report) == wanted
    assert [model.roc_auc for model in report.models] == [auc_by_pairs(labels, one) for one in models.values()]
    assert report.curves["new"].threshold[1] == columns["new"].max()
    assert report.verdict.split()[0] in repr(report) and "<svg" in report.to_html()
    assert figures(pickle.loads(pickle.dumps(report))) == wanted

    first, second = (CompareEvaluator(["old", "new"], baseline="old", backend=backend) for _ in range(2))
    first.update(labels[:100], [one[:100] for one in models.values()])
    second.update(labels[100:], {name: models[name][100:] for name in ("new", "old")})
    assert figures(first.merge(second).compute()) == wanted
    with pytest.raises(InputError, match="but the models are"):
        first.update(labels, [models["old"]])
    assert figures(pickle.loads(pickle.dumps(first)).compute()) == wanted
    first.save(saved := path.with_name("models.sweep"))
    assert figures(CompareEvaluator.load(saved, backend=backend).compute()) == wanted
    assert figures(CompareEvaluator(["old", "new"], baseline="old").merge(saved).compute()) == wanted
    assert CompareEvaluator.load(saved).update(labels, models).compute().rows == 2 * len(labels)


def test_models_of_a_list_are_numbered_and_may_differ_in_type(sample, backend):
    labels, scores = sample
    (pair,) = scoresweep.compare(
        labels, [scores.astype("f2"), np.stack([1 - scores, scores], 1)], backend=backend
    ).pairs
    assert (pair.a, pair.b, pair.roc_auc_difference, pair.delong_p_value) == ("1", "2", 0, 1)


def test_binomial():
    report = scoresweep.binomial(8, 10, p=0.4, alpha=0.1)
    assert figures(report) == figures(
        json.loads(run_program(*["binomial", 8, 10, "--p", 0.4, "--alpha", 0.1, "--json"]))
    )
    assert report.reject and report.ci[0] > 0.4
    with pytest.raises(InputError, match="successes first"):
        scoresweep.binomial(10, 8)


def test_logistic(table, backend):
    columns, path = table
    features = {name: columns[name] for name in ("old", "site")}
    report = scoresweep.logistic(columns["y"], features, categorical="site", backend=backend)
    wanted = json.loads(
        run_program("logistic", path, *["--label", "y", "--features", "old,site", "--categorical", "site", "--json"])
    )
    assert [one.name for one in report.coefficients] == [one["name"] for one in wanted["coefficients"]]
    assert [one.z for one in report.coefficients] == pytest.approx([one["z"] for one in wanted["coefficients"]])
    assert report.run.backend == backend and "intercept" in repr(report)
    with pytest.raises(InputError, match="constant"):
        scoresweep.logistic(columns["y"], {"one": np.ones(300)})


def test_a_cross_tabulation_is_aligned_by_its_names():
    pandas = pytest.importorskip("pandas")
    actual, predicted = list("aabbcc"), list("bbcbdd")
    report = scoresweep.confusion(pandas.crosstab(pandas.Series(actual), pandas.Series(predicted)))
    assert (
        report.confusion_matrix.tolist() == scoresweep.multiclass(actual, predicted=predicted).confusion_matrix.tolist()
    )
    assert scoresweep.confusion(pandas.DataFrame(np.eye(2), ["is a", "is b"], ["said a", "said b"])).accuracy == 1
    with pytest.raises(InputError, match="Name both"):
        scoresweep.confusion(pandas.DataFrame(np.eye(2), ["a", "b"], ["c", "d"]))


def test_numbers_beside_none_are_one_feature(rng):
    labels, ages = rng.integers(0, 2, 100), rng.integers(0, 5, 99).tolist()
    with_none, with_nan = (scoresweep.logistic(labels, {"x": [gap, *ages]}, missing="drop") for gap in (None, np.nan))
    assert figures(with_none) == figures(with_nan)


@pytest.mark.parametrize("library, maker", [("polars", "DataFrame"), ("pyarrow", "table"), ("pandas", "DataFrame")])
def test_a_table_stands_for_a_mapping(table, library, maker):
    columns, make = table[0], getattr(pytest.importorskip(library), maker)
    models, by = {name: columns[name] for name in ("old", "new")}, {"half": columns["site"] % 2}
    assert figures(scoresweep.compare(columns["y"], make(models), by=make(by))) == figures(
        scoresweep.compare(columns["y"], models, by=by)
    )
    assert figures(scoresweep.logistic(columns["y"], make(by))) == figures(scoresweep.logistic(columns["y"], by))
    with pytest.raises(InputError, match="its own name"):
        scoresweep.compare(columns["y"], {1: columns["old"], "1": columns["new"], 2: columns["new"]})
