"""`data=`: every kind of table gives what its columns give as arrays."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from support import auc_by_pairs, figures

import scoresweep
from scoresweep import InputError

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")


def library(name):
    return pytest.importorskip(name)


def arrow(frame):
    return pa.Table.from_pandas(frame, preserve_index=False)


def parquet(frame, folder):
    frame.to_parquet(folder / "rows.parquet", row_group_size=64)
    return folder / "rows.parquet"


def csv_parts(frame, folder):
    frame[:100].to_csv(folder / "part-2.csv", index=False)
    frame[100:].to_csv(folder / "part-10.csv", index=False)
    return str(folder / "part-*.csv")


# Each makes a table of a pandas frame. A stream can be read only once.
TABLES = {
    "parquet": parquet,
    "csv parts": csv_parts,
    "pandas": lambda frame, _: frame,
    "polars": lambda frame, _: library("polars").from_arrow(arrow(frame)),
    "lazy": lambda frame, folder: library("polars").scan_parquet(parquet(frame, folder)),
    "duckdb": lambda frame, folder: library("duckdb").read_parquet(str(parquet(frame, folder))),
    "pyarrow": lambda frame, _: arrow(frame),
    "dataset": lambda frame, folder: library("pyarrow.dataset").dataset(parquet(frame, folder)),
    "stream": lambda frame, _: arrow(frame).to_reader(max_chunksize=70),
    "mapping": lambda frame, _: dict(frame.items()),
}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(scoresweep._tables._named, "_BATCH_CELLS", 400)


@pytest.fixture(params=TABLES)
def kind(request):
    return request.param


@pytest.fixture
def table(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda frame: TABLES[kind](frame, Path())


@pytest.fixture
def log(rng, sample):
    labels, scores = sample
    return pd.DataFrame(
        {
            "click": labels,
            "old": rng.integers(0, 64, 300) / 64,
            "new": scores,
            "w": rng.integers(1, 4, 300) / 2,
            "user": rng.integers(0, 30, 300),
            "country": rng.choice(["BR", "DE", "US"], 300),
            "device": rng.choice(["desk", "phone"], 300),
            "age": rng.integers(10, 70, 300),
            "bot": rng.random(300) < 0.2,
            "seen": pd.Timestamp("2026-03-01") + pd.to_timedelta(rng.integers(0, 72, 300), "h"),
        }
    )


def without(report, *keys):
    return {key: value for key, value in figures(report).items() if key not in keys}


def test_two_classes(table, log, backend):
    got = scoresweep.binary("click", "new", weights="w", groups="user", data=table(log), by="country", backend=backend)
    want = scoresweep.binary(log.click, log.new, weights=log.w, groups=log.user, by=log[["country"]], backend=backend)
    assert figures(got) == figures(want)
    got = scoresweep.compare("click", ["old", "new"], clusters="user", data=table(log), backend=backend)
    assert figures(got) == figures(scoresweep.compare(log.click, log[["old", "new"]], clusters=log.user))


def test_many_classes(table, rng, backend):
    scores = pd.DataFrame(rng.dirichlet([1, 1, 1], 300), columns=["p_cat", "p_dog", "p_owl"])
    truths = pd.DataFrame(rng.integers(0, 2, (300, 3)), columns=["cat", "dog", "owl"])
    frame = pd.concat([scores, truths], axis=1).assign(pet=rng.choice(list(truths), 300))
    want = scoresweep.multiclass(frame.pet, scores, backend=backend)
    assert figures(scoresweep.multiclass("pet", "p_*", data=table(frame), backend=backend)) == figures(want)
    got = scoresweep.multilabel(list(truths), list(scores), data=table(frame), backend=backend)
    assert figures(got) == figures(scoresweep.multilabel(truths, scores, backend=backend))


@pytest.mark.parametrize("kind", [name for name in TABLES if name != "csv parts"])
def test_columns_of_lists(table, rng):
    scores, truths = rng.random((200, 3)), rng.random((200, 3)) < 0.5
    frame = pd.DataFrame({"p": list(scores), "tags": [np.flatnonzero(row).tolist() for row in truths]})
    got = scoresweep.multilabel(label_lists="tags", scores="p", data=table(frame))
    assert figures(got) == figures(scoresweep.multilabel(truths, scores))


def test_where_crosses_and_buckets(table, log, backend):
    where = ["bot==false", "age>=20", "country in BR,US", "seen<2026-03-03"]
    options = dict(by=["country,device", "age", "seen"], buckets={"age": [30, 50], "seen": "day"}, backend=backend)
    report = scoresweep.binary("click", "new", data=table(log), where=where, **options)
    kept = log[~log.bot & (log.age >= 20) & (log.country != "DE") & (log.seen < "2026-03-03")]
    ranges = pd.cut(kept.age, [0, 30, 50, 99], right=False, labels=["<30", "[30, 50)", ">=50"])
    slicers = {"country,device": kept.country + "," + kept.device, "age": ranges, "seen": kept.seen.dt.date}
    want = {
        f"{by}={value}": (len(part), auc_by_pairs(part.click, part.new))
        for by, values in slicers.items()
        for value, part in kept.groupby(values, observed=True)
    }
    assert report.slices.names == list(want)
    assert [(one.rows, one.roc_auc) for one in report.slices] == list(want.values())
    assert (report.rows, report.rows_filtered, report.where) == (len(kept), 300 - len(kept), where)
    assert report.slices["country,device=BR,phone"].values == ["BR", "phone"]


def test_quantiles_are_of_the_rows_that_are_kept(kind, table, log):
    frame = log.assign(rank=np.arange(300))
    options = dict(by="rank", buckets="rank=q4", where="rank>=100")
    if kind == "stream":
        with pytest.raises(InputError, match=r"only once\nGive the edges"):
            scoresweep.binary("click", "new", data=table(frame), **options)
    else:
        assert [one.rows for one in scoresweep.binary("click", "new", data=table(frame), **options).slices] == [50] * 4


def test_a_column_whose_name_has_a_comma_is_no_cross(table, log):
    report = scoresweep.binary("click", "new", data=table(log.assign(**{"country,device": "x"})), by="country,device")
    assert [(one.value, one.values) for one in report.slices] == [("x", ["x"])]


@pytest.mark.parametrize(
    "wrong", [{"scores": "newer"}, {"by": ["country,newer"]}, {"where": "newer>1"}, {"weights": "newer"}], ids=str
)
def test_an_unknown_column_is_named_with_the_choices(table, log, wrong):
    with pytest.raises(InputError, match=r"(?s)no column 'newer'.*click, old, new, w") as caught:
        scoresweep.binary(**{"labels": "click", "scores": "new", "data": table(log), **wrong})
    assert "--" not in str(caught.value)


def test_a_bad_row_is_found_in_the_table(kind, table, log, backend):
    log.loc[250, "new"] = np.nan
    log.loc[250, "age"] = 40
    place = {"parquet": "rows.parquet, row 251, column 'new'", "csv parts": "part-10.csv, row 151, column 'new'"}
    expected = place.get(kind, r"column 'new', row 250 \(from 0\)") + r'(?s:.*)missing="drop"'
    evaluator = scoresweep.CompareEvaluator(["old", "new"], where="age>=30", backend=backend)
    evaluator.update("click", ["old", "new"], data=log[:50])
    with pytest.raises(InputError, match=expected) as caught:
        evaluator.update("click", ["new", "old"], data=table(log))
    assert caught.value.code == "missing_value"
    with pytest.raises((InputError, RuntimeError)):
        evaluator.compute()


def test_a_null_among_integers_may_come_in_any_batch(table, log):
    frame = log.assign(new=(log.new * 64).astype("Int64"), user=log.user.astype("Int64"))
    frame.loc[280, "new"] = frame.loc[170, "user"] = pd.NA
    kept = frame.drop([170, 280])
    want = scoresweep.binary(kept.click, kept.new, groups=kept.user)
    got = scoresweep.binary("click", "new", groups="user", data=table(frame), missing="drop")
    assert (got.rows_dropped, got.roc_auc, got.group_count) == (2, want.roc_auc, 30)
    assert got.group_roc_auc_macro == pytest.approx(want.group_roc_auc_macro)
    with pytest.raises(InputError, match=r"row (280|281|181)\b.*missing"):
        scoresweep.binary("click", "new", data=table(frame))


def test_an_evaluator_counts_a_table_that_the_filter_empties(table, log):
    def part(rows):
        return scoresweep.BinaryEvaluator(where="age>=30").update("click", "new", data=table(rows), by="country")

    young, old = log[log.age < 30], log[log.age >= 30]
    want = figures(part(log).compute())
    assert figures(part(young).update("click", "new", data=old, by="country").compute()) == want
    assert figures(part(old).merge(part(young)).compute()) == figures(part(young).merge(part(old)).compute()) == want
    with pytest.raises(InputError, match="where"):
        part(young).compute()


def test_swapped_columns_get_a_hint(kind, table, log):
    with pytest.raises(InputError) as caught:
        scoresweep.binary("new", "click", data=table(log))
    assert ("The labels come first" in str(caught.value)) == (kind != "stream")


def test_logistic(table, log):
    got = scoresweep.logistic("click", ["new", "country", "age"], data=table(log), require="rows>=300")
    assert without(got, "gates") == figures(scoresweep.logistic(log.click, log[["new", "country", "age"]]))
    assert got.passed and got.coefficients["new"].estimate > 0


def test_nothing_is_read_before_the_options_are_checked(log):
    def batches():
        raise AssertionError("a row was read")
        yield

    for wrong in {"require": "roc_au>0.5"}, {"where": "age=>3"}, {"by": "city"}, {"at": "best"}, {"buckets": "age=x"}:
        stream = pa.RecordBatchReader.from_batches(arrow(log).schema, batches())
        with pytest.raises(InputError) as caught:
            scoresweep.binary("click", "new", data=stream, **wrong)
        assert "a row was read" not in str(caught.value)


def test_a_stream_is_held_a_batch_at_a_time(rng):
    held = []

    def batches():
        for _ in range(20):
            held.append(pa.total_allocated_bytes())
            yield pa.record_batch({"y": (rng.random(5000) < 0.5).tolist(), "p": rng.random(5000).tolist()})

    schema = pa.schema({"y": pa.bool_(), "p": pa.float64()})
    assert scoresweep.binary("y", "p", data=pa.RecordBatchReader.from_batches(schema, batches())).rows == 100_000
    assert max(held) - held[0] < 4 * 5000 * 8


def test_a_stream_that_fails_is_never_reported(log):
    def batches():
        yield from arrow(log).to_batches()
        raise OSError("the disk is gone")

    evaluator = scoresweep.BinaryEvaluator()
    with pytest.raises(InputError, match="the disk is gone"):
        evaluator.update("click", "new", data=pa.RecordBatchReader.from_batches(arrow(log).schema, batches()))
    with pytest.raises(RuntimeError, match="reset"):
        evaluator.compute()


def test_a_query_computes_only_the_columns_that_are_used(log):
    pl, duckdb = library("polars"), library("duckdb")
    failing = pl.from_arrow(arrow(log)).lazy().with_columns(pl.col("country").cast(pl.Int64))
    for query in failing, duckdb.from_arrow(arrow(log)).project("click, new, country::int as country"):
        assert scoresweep.binary("click", "new", data=query).roc_auc == auc_by_pairs(log.click, log.new)


def test_arrays_may_stand_beside_a_table_in_memory(log, tmp_path):
    options = dict(by=["country,device"], where="age>=30")
    want = figures(scoresweep.binary("click", "new", data=log, **options))
    assert figures(scoresweep.binary("click", log.new.to_numpy(), data=log, **options)) == want
    columns = {name: log[name].tolist() for name in ("country", "device", "age")}
    assert figures(scoresweep.binary(log.click, log.new, data=columns, **options)) == want
    with pytest.raises(TypeError, match="`scores` must name its columns"):
        scoresweep.binary("click", log.new, data=parquet(log, tmp_path))
    with pytest.raises(InputError, match="name a column of `data`"):
        scoresweep.binary("click", "new")
    with pytest.raises(TypeError, match="`data` cannot be a ndarray"):
        scoresweep.binary("click", "new", data=np.eye(2))


def test_partition_keys_and_file_names(log, tmp_path):
    log.to_parquet(tmp_path / "log", partition_cols=["country"])
    report = scoresweep.binary("click", "new", data=tmp_path / "log", by=["country", "@file"], where="country!=DE")
    assert report.rows_filtered == (log.country == "DE").sum()
    brazil = log[log.country == "BR"]
    assert report.slices["country=BR"].roc_auc == report.slices[2].roc_auc == auc_by_pairs(brazil.click, brazil.new)


@pytest.mark.parametrize("name", ["rows.npz", "rows.h5"])
def test_files_of_arrays(log, tmp_path, name):
    arrays = {"click": log.click, "p": np.stack([1 - log.new, log.new], 1)}
    if name == "rows.npz":
        np.savez(tmp_path / name, **arrays)
    elif not (Path(scoresweep.__file__).parent / "lib").is_dir():
        pytest.skip("outside a wheel, HDF5 may need a newer OpenSSL than Python has loaded")
    else:
        with library("h5py").File(tmp_path / name, "w") as file:
            file.update(arrays)
    assert scoresweep.binary("click", "p", data=tmp_path / name).roc_auc == auc_by_pairs(log.click, log.new)


def test_text_files_are_read_as_the_command_reads_them(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("y;guess;tags;cat;dog\n1;1;cat dog;0,9;0,8\n01;2;dog;0,2;0,7\n2;2;;0,6;0,1\n")
    report = scoresweep.multiclass("y", predicted="guess", data=[path, path])
    assert (report.rows, report.classes) == (6, ["1", "2"]) and "'1' and '01' occur" in str(report.warnings)
    tagged = scoresweep.multilabel(label_lists="tags", scores=["cat", "dog"], data=path)
    assert (tagged.per_class["cat"].fp, tagged.per_class["dog"].tp) == (1, 2)
    path.write_bytes("a title\ny~p\nsí~0.9\nno~0.2\n".encode("latin-1"))
    with pytest.raises(InputError, match=r"scoresweep\.Files\(path, separator="):
        scoresweep.binary("y", "p", data=scoresweep.Files(path, skip_lines=1, encoding="latin1"))
    files = scoresweep.Files(path, separator="~", skip_lines=1, encoding="latin1")
    assert scoresweep.binary("y", "p", data=files, positive="sí").roc_auc == 1
    with pytest.raises(InputError, match="absent"):
        scoresweep.binary("y", "p", data=tmp_path / "absent*.csv")


def test_a_pipe_is_read_once(log, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[log.to_csv(index=False)], daemon=True).start()
    assert len(scoresweep.binary("click", "new", data=pipe, by="country,device").slices) == 6


def test_files_need_no_other_library(log, tmp_path):
    code = """
import sys, scoresweep
print(scoresweep.binary("click", "new", data=sys.argv[1]).roc_auc, {"pandas", "polars", "pyarrow"} & set(sys.modules))
import pyarrow.parquet
print(pyarrow.parquet.read_table(sys.argv[1]).num_rows)"""
    done = subprocess.run([sys.executable, "-c", code, parquet(log, tmp_path)], capture_output=True, text=True)
    assert done.stdout == f"{auc_by_pairs(log.click, log.new)} set()\n300\n", done.stderr


@pytest.mark.parametrize("kind", [name for name in TABLES if name != "csv parts"])
@pytest.mark.parametrize("dtype", [bool, "boolean", object, "category"])
def test_booleans_are_named_as_in_the_command(table, log, dtype):
    log["bot"] = log.bot.astype(dtype)
    if dtype is not bool:
        log.loc[250, "bot"] = None
    report = scoresweep.binary("click", "new", data=table(log), by="bot")
    assert [report.slices[f"bot={word}"].rows for word in ("false", "true")] == [
        (log.bot == side).sum() for side in (False, True)
    ]
    assert scoresweep.binary(log.click, log.new, by={"bot": log.bot}).slices.names[:2] == ["bot=0", "bot=1"]
