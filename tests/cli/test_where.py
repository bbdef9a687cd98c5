"""--where in every format, patterns with **, and the columns of --by."""

import datetime
import decimal
import json
import random

from format_support import COLUMNS, FormatTest, need_module, need_package
from support import FOUR_ROWS, ProgramTest, figures, sample

TEST_ROWS = "--where", "split==test"


class FilterTest(FormatTest):
    """`mixed` has the plain rows, among others that could not be read. The first `lead` rows are all such."""

    lead = 40

    def setUp(self):
        super().setUp()
        generator = random.Random(2)
        junk = "train", 0, "?", "unknown"
        self.mixed = [junk] * self.lead
        for score, label in self.pairs:
            self.mixed += [junk] * generator.randrange(3) + [("test", 5 + generator.randrange(5), score, label)]
        self.columns = dict(zip(("split", "day", "score", "label"), map(list, zip(*self.mixed))))
        self.expected["rows_filtered"] = len(self.mixed) - self.rows

    @staticmethod
    def essence(report):
        return FormatTest.essence(report) | {"rows_filtered": report.get("rows_filtered")}

    def only(self, *names):
        return {name: self.columns[name] for name in names}

    def spoil(self, column, value):
        """Changes a late row that is kept, and returns how messages name it."""
        row = max(row for row, split in enumerate(self.columns["split"][:-9]) if split == "test")
        self.columns[column][row] = value
        return f"row {row + 1}"

    def kept(self, name, condition):
        return self.report("binary", name, "--only", "ranking", "--where", condition)["rows"]


class WhereInText(FilterTest):
    def test_rows_left_out_are_never_checked(self):
        lines = "".join(json.dumps(dict(zip(self.columns, row))) + "\n" for row in self.mixed)
        for name in self.table(**self.columns), self.write("rows.jsonl", lines):
            self.agrees(name, *TEST_ROWS)
            self.agrees(name, "--where", "day>=5", "--where", "SPLIT not in a,b")
        self.agrees_piped("rows.csv", "-", *TEST_ROWS)
        self.agrees_in_shards("rows.csv", *TEST_ROWS)

    def test_lists_left_out_may_be_empty(self):
        rows = (
            {"split": split, "p": [] if score == "?" else [1 - score, score], "label": label}
            for split, _, score, label in self.mixed
        )
        self.agrees(self.write("rows.json", json.dumps(list(rows))), "--score", "p:2", *TEST_ROWS)

    def test_errors_name_the_row_of_the_file(self):
        for column, value, words in ("score", "high", "not a number"), ("score", "", "missing"), ("day", "x", "day"):
            columns = {name: list(values) for name, values in self.columns.items()}
            row = self.spoil(column, value)
            self.refuses("binary", self.table(**self.columns), "--where", "day>=5", naming=[row, words])
            self.columns = columns

    def test_one_condition_can_leave_out_what_another_cannot_read(self):
        self.columns["day"][0] = "unknown"
        self.agrees(self.table(**self.columns), "--where", "day>=5", "--where", "day!=unknown")

    def test_cells_are_numbers_where_the_value_is_one(self):
        cells = ["7", "7,0", "007", "10", "50%", "", "NA", "9007199254740993"]
        name = self.write("rows.csv", "x;score;label\n" + "".join(f"{x};0,5;{y}\n" for x in cells for y in (0, 1)))
        for condition, want in {
            "x==7": 3,
            "x<10": 4,
            "x!=0.5": 6,
            "x in NA,10": 2,
            "x is null": 1,
            "x>9007199254740992": 1,
        }.items():
            self.assertEqual(self.kept(name, condition), 2 * want, condition)
        self.refuses("binary", name, "--where", "x>0,5", naming=["0.5"])

    def test_bad_conditions_are_refused(self):
        name = self.table(**self.columns)
        self.refuses("binary", name, "--where", "dya>3", naming=["dya", "--where", "split, day"])
        self.refuses("binary", name, "--where", "day=3", naming=["--where", "=="])
        self.refuses("binary", name, "--where", "day>99", naming=["--where", "day>99"])
        self.run_program("binary", name, "--where", "day>99", "--save", "none.sweep", status=2)
        self.run_program("binary", name, "--where", "day>99", "--save", "none.sweep", "--shard", "0/1")
        self.refuses("merge", "none.sweep", naming=["--where", str(len(self.mixed))])

    def test_files_paired_by_position(self):
        scores, truths = self.table("s.csv", **self.only("score")), self.table("t.csv", **self.only("label", "split"))
        words = "--score", scores, "--label", f"{truths}:label", "--where"
        self.agrees(*words, f"{truths}:split==test")
        self.agrees_in_shards(*words, self.npy("day.npy", self.columns["day"], "<i2") + ">4")

    def test_files_paired_by_id(self):
        # Left-out rows need no partner, and theirs may be bad.
        ids = list(range(len(self.mixed)))
        entry = [(id, row[2]) for id, row in zip(ids, self.mixed) if row[0] == "test" or id % 2][::-1]
        self.table("entry.csv", **dict(zip(("id", "score"), zip(*entry))))
        self.table("truth.csv", id=ids, **self.only("label", "split"))
        words = "--score", "entry.csv", "--label", "truth.csv:label", "--id", "id", "--where"
        self.agrees(*words, "truth.csv:split==test")
        self.agrees_in_shards(*words, "truth.csv:split==test")
        self.refuses("binary", *words, "truth.csv:id in 1", naming=[f"entry.csv, row {len(entry)}", "not a number"])

    def test_partitions_that_are_left_out_may_have_other_columns(self):
        self.table("day=1/a.csv", old=["?"] * self.expected["rows_filtered"])
        self.table("day=10/a.csv", score=self.scores, label=self.labels)
        self.agrees("day=*", *COLUMNS, "--where", "day>2")
        self.agrees_in_shards("day=*", *COLUMNS, "--where", "day>2")


class WhereInLongText(FilterTest):
    rows = 9000
    lead = 30_000

    def test_classes_are_guessed_from_rows_that_are_kept(self):
        self.columns["p_0"] = ["?" if score == "?" else 1 - score for score in self.columns["score"]]
        self.columns["p_1"] = self.columns["score"]
        name = self.table(**self.columns)
        words = "--score", "p_0,p_1", *TEST_ROWS, "--memory", "32M", "--threads", 3
        self.agrees(name, *words)
        self.agrees_in_shards(
            "--score",
            f"{name}:p_0,p_1",
            "--label",
            self.table("y.csv", **self.only("label")),
            "--where",
            f"{name}:split==test",
            "--memory",
            "32M",
        )
        self.assertEqual(self.report("multiclass", name, *words)["classes"], ["0", "1"])
        row = self.spoil("label", "")
        self.refuses("binary", self.table(**self.columns), *words, naming=[row])


class WhereInArrow(FilterTest):
    def setUp(self):
        need_module("arrow")
        self.pa, self.pq = need_package("pyarrow"), need_package("pyarrow.parquet")
        super().setUp()

    def parquet(self, group_rows, **columns):
        self.pq.write_table(self.pa.table(columns), self.folder / "rows.parquet", row_group_size=group_rows)
        return "rows.parquet"

    def test_rows_left_out_are_never_checked(self):
        lists = [[] if score == "?" else [1 - score, score] for score in self.columns["score"]]
        texts = {name: list(map(str, self.columns[name])) for name in ("score", "label")}
        name = self.parquet(16, lists=lists, **texts, **self.only("split", "day"))
        self.agrees(name, *TEST_ROWS)
        self.agrees(name, "--score", "lists:2", "--where", "day>=5", "--threads", 3)
        self.agrees_in_shards(name, *TEST_ROWS)
        self.refuses("binary", name, "--where", "day>old", naming=["day", "numbers"])

    def test_each_type_with_and_without_statistics(self):
        pa, day, noon = (
            self.pa,
            datetime.date(2026, 3, 1),
            datetime.datetime(2026, 3, 1, 12, tzinfo=datetime.timezone.utc),
        )
        tenth, tiny = decimal.Decimal("0.1"), decimal.Decimal("1e-18")
        ranks = pa.DictionaryArray.from_arrays(pa.array([0, 1, 2], pa.int8()), ["low", "mid", "high"], ordered=True)
        # Each has three values in order, and then a way to write the second.
        for values, middle in (
            (pa.array([-0.5, 0.1, 0.2], pa.float32()), "0.1"),
            (pa.array([-3, 0, 100], pa.int8()), "0"),
            (pa.array([1, 2**31 + 1, 2**32 - 1], pa.uint32()), str(2**31 + 1)),
            (pa.array([1, 2**63 + 1, 2**63 + 2], pa.uint64()), str(2**63 + 1)),
            (pa.array([tenth - 1, tenth, tenth + 1], pa.decimal128(5, 2)), "0.1"),
            (pa.array([tenth - tiny, tenth, tenth + tiny], pa.decimal128(38, 18)), "0.1"),
            (pa.array([day + datetime.timedelta(days) for days in (-1, 0, 1)]), "2026-03-01"),
            (pa.array([noon + datetime.timedelta(0, seconds) for seconds in (-1, 0, 1)]), "2026-03-01T13:00+01"),
            (pa.array(["", "10", "é"]), "10"),
            (pa.array(["BR", "NA", "US"]).dictionary_encode(), "NA"),
            (ranks, "mid"),
        ):
            places = [0, 0, 1, 1, 1, None, None, None, 2, 2, 2, 2, 0, 2]
            name = self.parquet(2, x=values.take(places), score=[0.5] * 14, label=[0, 1] * 7)
            for condition, want in (f"=={middle}", 3), (f"!={middle}", 8), (f">{middle}", 5), (" is null", 3):
                self.assertEqual(self.kept(name, "x" + condition), want, (values.type, condition))
        name = self.parquet(
            2, x=[1.0, float("nan")] * 2, z=[True, True, False, None], score=[0.5] * 4, label=[0, 1] * 2
        )
        self.assertEqual([self.kept(name, one) for one in ("x is null", "z==true", "z!=true")], [2, 2, 1])

    def test_row_groups_that_cannot_match_are_not_read(self):
        before, after = [0] * 100, [9] * 100
        days = before + [5] * 100 + after + [5] * 200
        pairs = [(0.5, 0)] * 100 + self.pairs[:100] + [(0.5, 0)] * 100 + self.pairs[100:]
        name = self.parquet(100, day=days, **dict(zip(("score", "label"), zip(*pairs))))
        data, metadata = bytearray(self.bytes_of(name)), self.pq.read_metadata(self.folder / name)
        for group in 0, 2:
            start = metadata.row_group(group).column(1).data_page_offset
            data[start : start + 8] = b"\xff" * 8
        self.write(name, bytes(data))
        self.expected["rows_filtered"] = 200
        self.refuses("binary", name, "--where", "day>=0", naming=["damaged"])
        self.agrees(name, "--where", "day==5", "--threads", 4)
        self.agrees_in_shards(name, "--where", "day==5")
        labels = self.table("y.csv", label=[label for _, label in pairs])
        self.agrees("--score", f"{name}:score", "--label", labels, "--where", f"{name}:day==5")
        self.write("day=1/rows.parquet", bytes(data).replace(b"day", b"yad"))
        self.table("day=5/rows.csv", score=self.scores, label=self.labels)
        self.expected["rows_filtered"] = 500
        self.agrees_in_shards("day=*", "--where", "day==5")


class Patterns(ProgramTest):
    def test_two_stars_stand_for_any_folders(self):
        for name in "a.csv", "x/b.csv", "x/[y]/c.csv", "x/.old/d.csv", "x/_temporary/e.csv", "x/[y]/f.txt":
            self.write(name, FOUR_ROWS)
        for pattern, files in {"**/*.csv": 3, "x/**/*.csv": 2, "x/**.csv": 2, "x/**": 3, "*/**/*": 3}.items():
            self.assertEqual(self.report("binary", pattern)["rows"], 4 * files, pattern)
        self.refuses("binary", "x/**/*.json", naming=["no file"])


class SliceColumns(ProgramTest):
    def setUp(self):
        super().setUp()
        scores, labels = sample(120)
        self.columns = {"score": scores, "label": labels, "a": ["x", "y"] * 60, "age": list(range(120))}
        self.table(**self.columns)

    def slices(self, *words):
        return [(one["values"], one["rows"]) for one in self.report("binary", *words)["slices"]]

    def test_a_comma_crosses_columns_unless_one_has_that_name(self):
        want = [([a, young], 30) for a in "xy" for young in ("<60", ">=60")]
        self.assertEqual(self.slices("rows.csv", "--by", "a,age", "--buckets", "age=60"), want)
        files = "--score", "rows.csv:score", "--label", "rows.csv:label"
        self.assertEqual(self.slices(*files, "--by", "rows.csv:a,age", "--buckets", "age=60"), want)
        self.assertEqual(self.slices("rows.csv", "--by", "@file,a"), [(["rows.csv", a], 60) for a in "xy"])
        self.refuses("binary", "rows.csv", "--by", "a,agee", naming=["agee", "--by", "a, age"])
        self.table(**self.columns, **{'"a,age"': ["z"] * 120})
        self.assertEqual(self.slices("rows.csv", "--by", "a,age"), [(["z"], 120)])
        self.assertEqual(self.slices(*files, "--by", "rows.csv:a,age"), [(["z"], 120)])

    def test_quantiles_are_of_the_rows_that_are_kept(self):
        words = "binary", "rows.csv", "--by", "age", "--where", "age>=60", "--buckets"
        self.assertEqual(
            figures(self.report(*words, "age=q3")["slices"]), figures(self.report(*words, "age=80,100")["slices"])
        )
        self.refuses(*words, "age=q3", "--shard", "0/2", naming=["shard", "age=18,30,50"])
        piped = "binary", "-", "--by", "age", "--buckets", "age=q3"
        self.refuses(*piped, stdin=(self.folder / "rows.csv").read_text(), naming=["pipe", "age=18,30,50"])

    def test_a_value_that_fits_no_bucket_is_located(self):
        self.columns["age"][70] = "old"
        for buckets in "age=q3", "age=18":
            words = "--by", "a,age", "--where", "a==x", "--buckets", buckets
            self.refuses("binary", self.table(**self.columns), *words, naming=["row 71, column 'age'"])
