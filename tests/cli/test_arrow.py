"""Parquet and Arrow IPC, in and out."""

import datetime
import decimal
import random
import shutil
import subprocess

from format_support import COLUMNS, FormatTest, need_module, need_package
from support import PROGRAM, figures


class WithoutModules(FormatTest):
    def test_a_build_without_a_library_says_how_to_get_it(self):
        program = shutil.copy(PROGRAM, self.folder)
        for start, library in (b"PAR1\x15\x04", "Arrow"), (b"\x89HDF\r\n\x1a\n", "HDF5"), (b"PK\3\4", "libzip"):
            done = subprocess.run(
                [program, "binary", self.write("rows", start)],
                cwd=self.folder,
                capture_output=True,
                text=True,
                check=False,
            )
            self.assertEqual(done.returncode, 2, done.stderr)
            self.assertRegex(done.stderr, f"needs {library}.*build.sh")


class OwnParquet(FormatTest):
    def test_a_curve_reads_back_as_its_csv_does(self):
        need_module("arrow")
        for name in "c.csv", "c.parquet":
            self.run_program("binary", "plain.csv", "--curve", name)
        words = "--score", "recall", "--positives", "tp", "--negatives", "fp"
        self.assertEqual(*(figures(self.report("binary", name, *words)) for name in ("c.csv", "c.parquet")))
        self.refuses("binary", self.write("cut", self.bytes_of("c.parquet")[:-9]), naming=["cut", "cut short"])


class Arrow(FormatTest):
    rows = 20_000

    def setUp(self):
        need_module("arrow")
        self.pa, self.pq = need_package("pyarrow"), need_package("pyarrow.parquet")
        super().setUp()

    def files(self, **columns):
        table = self.pa.table(columns)
        self.pq.write_table(table, self.folder / "parquet", row_group_size=3001)
        for name, writer, codec in ("file", self.pa.ipc.new_file, "zstd"), ("stream", self.pa.ipc.new_stream, None):
            with writer(
                self.folder / name, table.schema, options=self.pa.ipc.IpcWriteOptions(compression=codec)
            ) as file:
                file.write_table(table, max_chunksize=3001)
        return "parquet", "file", "stream"

    def test_threads_shards_and_pipes(self):
        for name in self.files(note=["x"] * self.rows, label=self.labels, score=self.scores):
            with self.subTest(name):
                for options in ["--threads", 1], ["--threads", 4], ["--threads", 2, "--memory", "32M"]:
                    self.agrees(name, *options)
                self.agrees_in_shards(name)
                self.agrees_piped(name, "-")
                self.agrees("--score", f"{name}:score", "--label", "plain.csv:label", "--threads", 4)

    def test_every_encoding_of_pages(self):
        pa = self.pa
        signs = pa.array([2 * y - 1 for y in self.labels], pa.int8())
        table = pa.table({"score": pa.array(self.scores, pa.float32()), "label": self.labels, "sign": signs})
        required = table.cast(pa.schema(field.with_nullable(False) for field in table.schema))
        split = {"score": "BYTE_STREAM_SPLIT", "label": "DELTA_BINARY_PACKED", "sign": "DELTA_BINARY_PACKED"}
        for options in (
            {"data_page_version": "2.0", "data_page_size": 500, "write_batch_size": 77},
            {"version": "1.0", "dictionary_pagesize_limit": 1000, "write_batch_size": 99},
            {"use_dictionary": False, "compression": "zstd"},
            {"use_dictionary": False, "column_encoding": split},
            {"write_statistics": False},
        ):
            for rows, label in (table, "sign"), (required, "label"):
                with self.subTest(options=options, label=label):
                    self.pq.write_table(rows, self.folder / "rows", row_group_size=9001, **options)
                    self.agrees("rows", "--label", label, "--threads", 1, "--memory", "32M")

    def test_every_type_of_column(self):
        pa, pairs = self.pa, [[1 - s, s] for s in self.scores]
        words, exact = ["yes" if y else "no" for y in self.labels], [decimal.Decimal(s) for s in self.scores]
        spark = pa.struct(
            {"type": pa.int8(), "size": pa.int32(), "indices": pa.list_(pa.int32()), "values": pa.list_(pa.float64())}
        )
        vectors = [
            {"type": 1, "values": p} if p[1] else {"type": 0, "size": 2, "indices": [0], "values": [1.0]} for p in pairs
        ]
        scores = {
            "half": pa.array(self.scores).cast(pa.float16()),
            "coded": pa.array(self.scores).dictionary_encode(),
            "short": pa.array(exact, pa.decimal128(12, 10)),
            "long": pa.array(exact, pa.decimal128(38, 20)),
            "wide": pa.array(exact, pa.decimal256(50, 30)),
            "text": [str(s) for s in self.scores],
            "list": pairs,
            "large": pa.array(pairs, pa.large_list(pa.float32())),
            "fixed": pa.array(pairs, pa.list_(pa.float32(), 2)),
            "vector": pa.array(vectors, spark),
        }
        labels = {
            "flag": pa.array(self.labels).cast(pa.bool_()),
            "byte": pa.array(self.labels, pa.uint8()),
            "real": pa.array(self.labels, pa.float64()),
            "word": pa.array(words).dictionary_encode(),
            "view": pa.array(words, pa.string_view()),
        }
        nested = [{"skip": 0, "in": {"p": s, "y": y}} for s, y in self.pairs]
        self.assertIn(0, self.scores)
        for name in self.files(**scores, **labels, out=nested)[:2]:
            for score, label in zip([*scores, "vector:2", "list:2", "out.in.p"], [*labels] * 2 + ["out.in.y"] * 3):
                with self.subTest(name=name, score=score, label=label):
                    self.agrees(name, "--score", score, "--label", label)

    def test_nulls_are_missing_wherever_they_come(self):
        columns = {
            "score": [*self.scores, None, 0.5, 0.5],
            "list": [*([1 - s, s] for s in self.scores), None, [0.5, 0.5], [0.5, 0.5]],
            "out": [*({"p": s} for s in self.scores), None, {"p": 0.5}, {"p": 0.5}],
            "label": [*self.labels, 1, None, 1],
            "user": [*(2**60 + row % 7 for row in range(self.rows + 2)), None],
        }
        for name in self.files(**columns):
            for score in "score", "list", "out.p":
                data = name, "--score", score, "--group", "user"
                self.refuses("binary", *data, naming=[f"row {self.rows + 1}", "--missing"])
                report = self.report("binary", *data, "--missing", "drop")
                self.assertEqual(
                    (self.essence(report), report["group_count"], report["rows_dropped"]), (self.expected, 7, 3)
                )

    def test_a_folder_of_partitions(self):
        days = [datetime.date(2024, 1, 1 + row % 2) for row in range(self.rows)]
        places = [["a/b c", None, "x"][row % 3] for row in range(self.rows)]
        table = self.pa.table({"score": self.scores, "label": self.labels, "place": places, "day": days})
        self.pq.write_to_dataset(table, self.folder / "parts", partition_cols=["label", "place"])
        self.pq.write_table(table.slice(0, 0), self.folder / "parts/empty.parquet")
        self.write("parts/_SUCCESS", "{}")
        self.agrees_in_shards("parts")
        self.agrees("parts/*")
        slices = self.report("binary", "parts", "--by", "place", "--by", "day")["slices"]
        self.assertEqual([one["value"] for one in slices], ["(missing)", "a/b c", "x", "2024-01-01", "2024-01-02"])

    def test_classes_and_lists_of_labels(self):
        columns = {
            "p": [[0.9, 0.1], [0.2, 0.8], [0.4, 0.3]],
            "p_0": self.pa.array([0.9, 0.2, 0.4], self.pa.float32()),
            "p_1": [0.1, 0.8, 0.3],
            "label": [0, 1, 0],
            "truths": [[True, False], [False, True], [False, False]],
            "numbers": [[0], [1], []],
            "tags": [["a b"], ["c"], None],
        }
        for name in self.files(**columns):
            for score in "p", "p_*":
                self.assertEqual(self.report("multiclass", name, "--score", score)["accuracy"], 1)
            for label in ["truths"], ["numbers"], ["tags", "--classes", "a b,c"]:
                self.assertEqual(
                    self.report("multilabel", name, "--score", "p", "--label", *label)["subset_accuracy"], 1
                )
            self.refuses("multiclass", name, "--score", "numbers", naming=["row 3", "list of 0"])
            self.refuses("binary", name, "--score", "p", "--label", "truths", naming=["truths:1"])

    def test_faults(self):
        name = self.files(score=[1, 2**53 + 1], label=[0, 1], day=[datetime.date(2024, 1, 1)] * 2)[0]
        self.refuses("binary", name, *COLUMNS, naming=["row 2", str(2**53 + 1)])
        self.refuses("binary", name, "--score", "day", naming=["'day'", "date32"])
        table = self.pa.table({"score": self.scores, "label": self.labels})
        self.pq.write_table(table, self.folder / "sum", write_page_checksum=True, compression=None)
        whole = self.bytes_of("sum")
        self.refuses(
            "binary", self.write("sum", whole[:999] + bytes([whole[999] ^ 1]) + whole[1000:]), naming=["sum", "CRC"]
        )

    def test_damage_anywhere_is_read_or_refused_without_a_crash(self):
        generator = random.Random(1)
        for name in self.files(score=self.scores[:99], label=self.labels[:99], place=["a", "b", None] * 33):
            for _ in range(25):
                damaged = bytearray(self.bytes_of(name))
                damaged[generator.randrange(8, len(damaged))] ^= 1 << generator.randrange(8)
                command = self.command("binary", self.write("damaged", bytes(damaged)), "--by", "place")
                done = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=60, check=False)
                self.assertIn(done.returncode, (0, 2), done.stderr)

    def test_curves_and_group_tables_equal_their_csv(self):
        rows = self.table(
            score=[row * 7919 % 70_001 for row in range(70_000)],
            label=[row % 3 % 2 for row in range(70_000)],
            user=[min(row, 99) for row in range(70_000)],
        )
        classes = self.table("k.csv", p_a=[0.5, 0.25], p_b=[0.5, 0.75], label="ab", w=[0.5, 2])
        for flag, words in (
            ("--curve", ["binary", rows]),
            ("--curve", ["multiclass", classes, "--score", "p_*", "--weight", "w"]),
            ("--group-table", ["binary", rows, "--group", "user"]),
        ):
            for name in "out.csv", "out.parquet":
                self.run_program(*words, flag, name)
            expected = [
                {key: text if key in ("class", "group") else float(text) if text else None for key, text in row.items()}
                for row in self.read_csv("out.csv")
            ]
            self.assertTrue(self.pq.read_table(self.folder / "out.parquet").to_pylist() == expected, words)


class TrainingLogs(FormatTest):
    def test_a_null_loss_is_skipped_and_a_nan_has_diverged(self):
        need_module("arrow")
        pa, pq = need_package("pyarrow"), need_package("pyarrow.parquet")
        for last, verdict in (None, "improving"), (float("nan"), "diverged"):
            pq.write_table(
                pa.table({"loss": [1, 0.8, 0.6, last], "val_loss": [1, 0.9, 0.8, last]}), self.folder / "log"
            )
            self.assertEqual(self.report("history", "log")["verdict"], verdict)
