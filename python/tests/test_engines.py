"""Spark, Dask and Ray give the report of one process. Each is tested where it is installed."""

import contextlib
import os
import pickle

import numpy as np
import pytest
from engine_clusters import ENGINES, Dask
from support import auc_by_pairs, figures

import scoresweep
from scoresweep._tables import Grant, _engines

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
ROWS = 3000
MODELS = ["a", "b"]
ANIMALS = ["p_cat", "p_dog", "p_eel"]


@pytest.fixture(scope="module", params=ENGINES)
def engine(request):
    with ENGINES[request.param]().started() as started:
        yield started


@pytest.fixture(scope="module")
def threads():
    with Dask().started() as started:
        yield started


@pytest.fixture(scope="module")
def rows():
    """Sorted, so that some partitions have one class, one country or one animal."""
    rng = np.random.default_rng(3)
    click = np.sort(rng.random(ROWS) < 0.4).astype(np.int32)
    a = (0.7 * rng.random(ROWS) + 0.3 * click).astype(np.float32)
    user, shares = rng.integers(0, 150, ROWS), rng.dirichlet([1, 1, 1], ROWS)
    animals = np.array(["cat", "dog", "eel"])
    gaps = (np.arange(ROWS) > 2500) & (rng.random(ROWS) < 0.1)
    return pa.table({
        "click": click, "a": a, "b": np.round(0.8 * rng.random(ROWS) + 0.2 * click, 2), "c": a * rng.random(ROWS),
        "hard_a": (a > 0.5).astype(np.int32), "hard_b": rng.integers(0, 2, ROWS), "w": rng.integers(0, 9, ROWS) / 3,
        "hits": rng.integers(0, 4, ROWS), "misses": rng.integers(0, 4, ROWS), "age": rng.integers(18, 80, ROWS),
        "user": user, "session": [f"s{one}" for one in 3 * user + rng.integers(0, 3, ROWS)],
        "country": np.where(np.arange(ROWS) < 300, "NZ", rng.choice(["BR", "DE"], ROWS)),
        "animal": np.sort(rng.choice(animals, ROWS)), "guess": rng.choice(animals, ROWS),
        "other_guess": rng.choice(animals, ROWS), **dict(zip(ANIMALS, shares.T, strict=True)),
        **{f"is_{name}": rng.integers(0, 2, ROWS) for name in animals},
        "index": np.sort(rng.integers(0, 3, ROWS)), **{f"out_{k + 1}": shares[:, k] for k in range(3)},
        "shares": list(shares), "day": (np.arange(ROWS) // 400).astype("M8[D]"),
        "tags": [list(animals[one > 0.3]) for one in shares],
        "some_users": pa.array(user, mask=gaps), "some_ranks": pa.array((100 * a).astype(np.int64), mask=gaps),
    })  # fmt: skip


def write_parts(folder, table, count=5):
    """The second is empty."""
    bounds = np.linspace(0, len(table), count).astype(int).tolist()
    bounds.insert(1, bounds[1])
    files = [folder / f"{number}.parquet" for number in range(count)]
    for file, start, stop in zip(files, bounds, bounds[1:], strict=False):
        pq.write_table(table[start:stop], file)
    return files


@pytest.fixture(scope="module")
def files(rows, tmp_path_factory):
    return write_parts(tmp_path_factory.mktemp("parts"), rows)


def call(function, *arguments, **options):
    return lambda data, **more: function(*arguments, data=data, **options, **more)


binary, compare, multiclass = scoresweep.binary, scoresweep.compare, scoresweep.multiclass
ON_EVERY_ENGINE = {
    "slices and groups": call(binary, "click", "a", groups="user", by=["country"], at="max-fpr=0.1", where="age>=20"),
    "compare": call(compare, "click", MODELS, by="country", clusters="session", weights="w"),
    "quantiles": call(binary, "click", "a", by=["age", "country,age"], buckets={"age": "q3"}, where="country!=DE"),
    "bootstrap": call(compare, "click", MODELS, weights="w", bootstrap=40),
    "classes": call(multiclass, "animal", ANIMALS, top_k=2),
    "nulls": call(binary, "click", "some_ranks", groups="some_users", clusters="some_users", missing="drop"),
    "lists and dates": call(multiclass, "index", "shares", by="day"),
    "logistic": call(scoresweep.logistic, "click", ["b", "age"]),
}
CALLS = {
    **ON_EVERY_ENGINE,
    "plain compare": call(compare, "click", MODELS, by="country"),
    "three models": call(compare, "click", [*MODELS, "c"], at="best-f1", min_slice_rows=400, by="country"),
    "three models in clusters": call(compare, "click", [*MODELS, "c"], clusters="user", by="country"),
    "weighted compare": call(compare, "click", MODELS, weights="w", negative_rate=0.5),
    "groups in clusters": call(compare, "click", MODELS, groups="session", clusters="user", top_k=2),
    "hard predictions": call(compare, "click", predicted=["hard_a", "hard_b"], weights="w", by="country"),
    "counted": call(compare, None, MODELS, positives="hits", negatives="misses", weights="w"),
    "counted and weighted": call(binary, None, "a", positives="hits", negatives="misses", weights="w"),
    "clusters": call(binary, "click", "a", clusters="user", by="country"),
    "clustered bootstrap": call(binary, "click", "a", clusters="session", bootstrap=40),
    "plain bootstrap": call(binary, "click", "a", bootstrap=40),
    "a filter that empties partitions": call(compare, "click", MODELS, where="animal!=cat"),
    "gates": call(binary, "click", "a", require="roc_auc>=0.99"),
    "words": call(multiclass, "animal", predicted="guess", clusters="user"),
    "columns that are not the labels": call(multiclass, "index", "out_*"),
    "named classes": call(multiclass, "index", ANIMALS, classes={0: "cat", 1: "dog", 2: "eel"}),
    "leaderboard": call(compare, "animal", predicted=["guess", "other_guess"], task="multiclass", clusters="user"),
    "lists of labels": call(scoresweep.multilabel, scores=ANIMALS, label_lists="tags"),
    "multilabel": call(scoresweep.multilabel, "is_*", "p_*", at="best-f1"),
}


@pytest.mark.parametrize("name", ON_EVERY_ENGINE)
def test_an_engine_gives_the_report_of_one_process(engine, files, rows, name):
    assert figures(CALLS[name](engine.read(files))) == figures(CALLS[name](rows))


@pytest.mark.parametrize("name", CALLS)
def test_every_call_does(threads, files, rows, name, backend):
    report, alone = CALLS[name](threads.read(files), backend=backend), CALLS[name](rows, backend="cpu")
    assert figures(report) == figures(alone)
    assert (report.warnings, report.run.backend) == (alone.warnings, backend)


def test_against_the_definitions(engine, files, rows):
    report = compare("click", MODELS, data=engine.read(files))
    click, *scores = (rows[name].to_numpy() for name in ("click", *MODELS))
    assert [model.roc_auc for model in report.models] == [auc_by_pairs(click, one) for one in scores]
    a, b = (np.sign(one[click == 1, None] - one[click == 0]).astype(float) / 2 for one in scores)
    variance = sum((a - b).mean(axis).var(ddof=1) / a.shape[1 - axis] for axis in (0, 1))
    assert report.pairs[0].delong_z == pytest.approx((a - b).mean() / np.sqrt(variance), rel=1e-9)
    assert report.curves["a"].tp[-1] == click.sum()


def test_a_tree_of_several_levels(engine, rows, tmp_path):
    table = engine.read(write_parts(tmp_path, rows.select(["click", "a", "w"]), count=36))
    redrawn = call(binary, "click", "a", weights="w", bootstrap=20)  # whose draws depend on the order of the rows
    assert figures(redrawn(table)) == figures(redrawn(rows))


def test_an_evaluator_takes_them_beside_other_rows(engine, files, rows):
    evaluator = scoresweep.CompareEvaluator(MODELS).update("click", MODELS, data=rows[:100], by="country")
    evaluator.update("click", MODELS, data=engine.read(files), by="country")
    whole = pa.concat_tables([rows[:100], rows])
    assert figures(evaluator.compute()) == figures(compare("click", MODELS, data=whole, by="country"))


def test_a_bad_row_is_named_as_in_one_process(engine, rows, tmp_path):
    scores = rows["a"].to_numpy().copy()
    scores[[1700, 2900]] = np.nan
    bad = pa.table({"click": rows["click"], "a": scores})
    with pytest.raises(scoresweep.InputError) as alone:
        binary("click", "a", data=bad)
    with pytest.raises(scoresweep.InputError, match=r"column 'a', row 1700 \(from 0\)") as raised:
        binary("click", "a", data=engine.read(write_parts(tmp_path, bad)))
    assert (str(raised.value), raised.value.row, raised.value.code) == (str(alone.value), 1700, "missing_value")


def test_what_only_a_merge_can_find(threads, tmp_path):
    files = [tmp_path / "narrow.parquet", tmp_path / "wide.parquet"]
    for file, kind in zip(files, (np.float32, np.float64), strict=True):
        pq.write_table(pa.table({"y": [0, 1], "p": np.array([0.2, 0.7], kind)}), file)
    with pytest.raises(scoresweep.InputError, match="a partition's summary: it has float64.*float32"):
        binary("y", "p", data=threads.read(files))


def test_no_rows(engine, rows, tmp_path):
    with pytest.raises(scoresweep.InputError, match="no rows|no column"):  # an empty Dataset has no columns
        compare("click", MODELS, data=engine.read(write_parts(tmp_path, rows[:0], count=2)))


def test_mistakes_are_refused_before_any_task(threads, files):
    table = threads.with_column(threads.read(files), "a", lambda values: pytest.fail("the table was read"))
    for mistake, message in [
        ({"groups": "usr"}, "no column 'usr'"),
        ({"at": "best"}, "best"),
        ({"require": "roc_uac>0.5"}, "roc_uac"),
        ({"buckets": {"age": "q4"}}, "by"),
    ]:
        with pytest.raises(scoresweep.InputError, match=message):
            binary("click", "a", data=table, **mistake)
    with pytest.raises(TypeError, match="must name its columns"):
        binary("click", "a", data=table, weights=np.ones(ROWS))


@pytest.mark.parametrize("options", [{}, {"clusters": "user", "by": "country"}])
def test_a_table_that_changes_between_the_rounds(engine, files, options):
    def shuffled(values):  # the same tally of scores, but other rows
        return np.random.default_rng().permutation(values.copy())

    with pytest.raises(scoresweep.InputError, match="changed between its two readings"):
        compare("click", MODELS, data=engine.with_column(engine.read(files), "b", shuffled), **options)


def test_rows_may_change_their_order_between_the_rounds(threads, files, rows):
    table = threads.read(files)
    shuffling = table.map_partitions(lambda part: part.sample(frac=1), meta=table._meta)
    assert figures(CALLS["compare"](shuffling)) == figures(CALLS["compare"](rows))


def test_a_task_that_is_retried_counts_once(engine, files, rows, tmp_path):
    if not engine.retries:
        pytest.skip("this scheduler tries no task again")

    def fail_once(values):
        with contextlib.suppress(FileExistsError):
            if len(values) > 0:
                (tmp_path / "failed").touch(exist_ok=False)
                os._exit(1)
        return values

    report = compare("click", MODELS, data=engine.with_column(engine.read(files), "a", fail_once))
    assert (tmp_path / "failed").exists()
    assert figures(report) == figures(compare("click", MODELS, data=rows))


def test_the_rows_of_a_comparison_stay_where_they_are(threads, tmp_path, monkeypatch):
    """With few distinct scores, a hundred times the rows send hardly more."""
    sent = []
    run = _engines._dask.scoresweep_partition
    monkeypatch.setattr(_engines._dask, "scoresweep_partition", lambda *given: sent.append(run(*given)) or sent[-1])
    sizes, rng = [], np.random.default_rng(1)
    for count in 4000, 400_000:
        table = pa.table({name: rng.integers(0, 2 if name == "y" else 20, count) for name in ("y", "a", "b", "user")})
        with pytest.importorskip("dask").config.set(scheduler="sync"):
            compare("y", MODELS, clusters="user", data=threads.read(write_parts(tmp_path, table)))
        assert len(sent) == 2 * 5
        sizes.append(len(pickle.dumps(sent)))
        sent.clear()
    assert sizes[1] < 1.2 * sizes[0] < 20_000


def test_a_task_keeps_to_its_grant():
    threads, budget, least = scoresweep._native.default_resources()
    assert Grant(2, 1 << 30).resources({}) == {"threads": 2, "memory": 1 << 30, "backend": "cpu"}
    assert Grant(1, 1 << 30, [3]).resources({"backend": "cuda"})["devices"] == [3]
    assert Grant(1, 1, [3]).resources({"backend": "cpu"}) == {"threads": 1, "memory": least, "backend": "cpu"}
    assert Grant().resources({})["memory"] == pytest.approx(budget / threads, rel=0.2)
    assert Grant(2, 1 << 30).resources({"memory": "64M", "threads": 4})["memory"] == "64M"


def test_the_engine_s_grant_reaches_the_task(engine, files):
    table = scoresweep._tables.table_of(engine.read(files), {})
    grants = table.reduce(["a"], lambda frames, grant: [grant], lambda some, grant: [*sum(some, []), grant])
    assert {(grant.threads, len(grant.gpus)) for grant in sum(grants, [])} == {(1, 0)}


def test_a_granted_gpu_is_used_if_cuda_can_use_it(threads, files, monkeypatch):
    monkeypatch.setattr(_engines._dask, "_grant", lambda: Grant(1, None, [0]))
    expected = "cuda" if scoresweep.devices()[1].usable else "cpu"
    assert binary("click", "a", data=threads.read(files)).run.backend == expected


def test_vectors_and_odd_names(engine):
    if not hasattr(engine, "session"):
        pytest.skip("only Spark has them")
    from pyspark.ml.linalg import Vectors

    made = [(1.0, Vectors.dense(0.1, 0.9)), (0.0, Vectors.dense(0.4, 0.6)), (1.0, Vectors.sparse(2, {0: 1.0}))]
    table = engine.session.createDataFrame(made, ["the.`label`", "probability"])
    assert binary("the.`label`", "probability", data=table).roc_auc == 0.5


def test_tensors(engine, rows):
    if not hasattr(engine, "ray"):
        pytest.skip("only Ray has them")
    index, shares = rows["index"].to_numpy(), np.array(rows["shares"].to_pylist())
    table = engine.ray.data.range(ROWS).map_batches(lambda batch: {"y": index[batch["id"]], "p": shares[batch["id"]]})
    assert figures(multiclass("y", "p", data=table)) == figures(multiclass(index, shares))


def test_urls_are_left_to_the_engines():
    with pytest.raises(scoresweep.InputError, match="is a URL.*\n.*Spark, Dask, Ray, DuckDB or Polars"):
        binary("click", "a", data="s3://bucket/clicks.parquet")
