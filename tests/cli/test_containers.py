"""Arrays in pipes and records, .npz, safetensors and HDF5."""

import gzip
import json
import pickle
import struct
import zipfile

from format_support import COLUMNS, FormatTest, need_decoder, need_module, need_package
from support import figures


class Npy(FormatTest):
    def test_a_pipe(self):
        labels = "--label", self.npy("y.npy", self.labels, "|u1", (20, 15))
        by_column = [self.scores[row * 15 + column] for column in range(15) for row in range(20)]
        for name in (
            self.npy("c.npy", self.scores, shape=(20, 15)),
            self.npy("f.npy", by_column, shape=(20, 15), fortran=True),
        ):
            self.agrees_piped(name, "--score", "-", *labels)

    def test_records_with_arrays_and_records_in_them(self):
        data = b"".join(struct.pack("<2fdB", 1 - s, s, 1 - s, y) for s, y in self.pairs)
        rows = self.npy(
            "rows.npy", data, [("p", "<f4", (2,)), ("in", [("q", "<f8"), (("a title", "y"), "|u1")])], (self.rows,)
        )
        self.agrees(rows, "--score", "p", "--label", "in.y")
        self.agrees(rows, "--score", "p:2", "--label", "in.y")

    def test_a_compressed_header_that_promises_too_much(self):
        need_decoder("zlib", gzip.compress(b""))
        for shape in (10**15,), (1, 10**15):
            liar = self.write("liar", gzip.compress(self.bytes_of(self.npy("l.npy", [0.5], shape=shape))))
            self.refuses("binary", "--score", liar, "--label", liar, naming=["liar should hold", "holds 4"])

    def test_pickles_are_refused_with_the_remedy(self):
        self.refuses("binary", self.write("rows.pkl", pickle.dumps(self.pairs)), naming=["pickle", "numpy.save"])


class Npz(FormatTest):
    def npz(self, name, method=zipfile.ZIP_STORED, **arrays):
        need_module("zip")
        with zipfile.ZipFile(self.folder / name, "w", method) as archive:
            for key, words in arrays.items():
                archive.writestr(key + ".npy", self.bytes_of(self.npy("member.npy", *words)))
        return name

    def test_stored_or_compressed(self):
        pairs = [value for s in self.scores for value in (1 - s, s)]
        for method in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED:
            name = self.npz(
                "rows",
                method,
                score=(self.scores, ">f8"),
                label=(self.labels, "|b1"),
                both=(pairs, "<f4", (self.rows, 2)),
                p_0=(pairs[::2], "<f8"),
                p_1=(self.scores, "<f4"),
                junk=(b"", "|O", (3,)),
            )
            self.agrees_in_shards(name)
            for column in "both", "both:2", "p_*":
                self.agrees(name, "--score", column)
            self.agrees_in_shards(name, "--score", "p_*")
            self.agrees("--score", "rows:both:2", "--label", self.npz("one.npz", arr_0=(self.labels, "<i8")))
            self.refuses("binary", name, "--score", "junk", naming=["rows:junk", "pickled"])
            self.refuses("binary", name, "--score", "absent", naming=["score, label, both"])

    def test_a_shard_seeks_to_its_rows(self):
        scores, labels = self.scores * 2000, self.labels * 2000
        name = self.npz("rows.npz", score=(scores, "<f8"), label=(labels, "|u1"))
        self.expected["rows"], self.expected["positives"] = len(labels), sum(labels)
        self.agrees_in_shards(name)

    def test_maps_with_a_class_axis(self):
        name = self.npz(
            "maps.npz", p=([0.9, 0.2, 0.6, 0.1, 0.8, 0.4], "<f4", (1, 2, 3)), label=([0, 1, 0], "|u1", (1, 3))
        )
        report = self.report("multiclass", name, "--score", "p", "--class-axis", 1)
        self.assertEqual(report["confusion_matrix"], [[2, 0], [0, 1]])

    def test_ids(self):
        name = self.npz("entry.npz", id=(range(self.rows)[::-1], "<i8"), score=(self.scores[::-1],))
        self.agrees("--score", name, "--label", self.table(id=range(self.rows), label=self.labels), "--id", "id")

    def test_damage_and_other_archives(self):
        whole = self.bytes_of(self.npz("rows.npz", score=(self.scores,), label=(self.labels, "|u1")))
        self.refuses("binary", self.write("cut.npz", whole[:-30]), naming=["cut.npz", "save it again"])
        self.refuses(
            "binary", self.write("bit.npz", whole[:402] + b"\1" + whole[403:]), naming=["bit.npz:score", "CRC"]
        )
        self.refuses(
            "binary", self.npz("odd.npz", score=([0.5],), label=([0, 1], "|u1")), naming=["odd.npz:score has 1"]
        )
        for entry, naming in ("x/data.pkl", "safetensors"), ("xl/workbook.xml", "CSV"), ("a.csv", "unzip"):
            with zipfile.ZipFile(self.folder / "other", "w") as archive:
                archive.writestr(entry, "")
            self.refuses("binary", "other", naming=[naming])


class Safetensors(FormatTest):
    def tensors(self, data, **tensors):
        keys = "dtype", "shape", "data_offsets"
        header = json.dumps({"__metadata__": {"a": "b"}} | {k: dict(zip(keys, v)) for k, v in tensors.items()}).encode()
        return self.write("tensors", struct.pack("<Q", len(header)) + header + data)

    def test_any_alignment_and_shape(self):
        data = bytes([7, *self.labels]) + struct.pack(f"<{self.rows}f", *self.scores)
        name = self.tensors(
            data, score=("F32", [20, 15], [301, 1501]), label=("BOOL", [20, 15], [1, 301]), x=("F8_E4M3", [], [0, 1])
        )
        self.agrees_in_shards(name)
        self.refuses("binary", name, "--score", "x", naming=["F8_E4M3"])

    def test_bfloat16(self):
        data = b"".join(struct.pack("<f", s)[2:] for s in (0.75, 0.75, 0.5, 0.125)) + bytes([1, 0, 1, 0])
        report = self.report("binary", self.tensors(data, score=("BF16", [4], [0, 8]), label=("U8", [4], [8, 12])))
        self.assertEqual((report["roc_auc"], report["mean_score"]), (0.625, 0.53125))

    def test_what_the_format_forbids(self):
        for score, naming in (
            (("F32", [1], [0, 4]), "overlap"),
            (("F32", [10**12], [1, 1 + 4 * 10**12]), "promises more"),
            (("F32", [10**12], [1, 5]), "should hold"),
            (("F32", [2**62, 4], [1, 5]), "impossible"),
            (("F32", [-1], [1, 5]), "whole number"),
        ):
            name = self.tensors(bytes(5), label=("U8", [1], [0, 1]), score=score)
            self.refuses("binary", name, naming=["tensors", naming])


class Hdf5(FormatTest):
    rows = 60_000

    def setUp(self):
        need_module("hdf5")
        self.h5py, self.np = need_package("h5py"), need_package("numpy")
        super().setUp()

    def test_types_chunks_and_groups(self):
        np, shape = self.np, (6, 125, 80)
        scores, labels = np.reshape(self.scores, shape), np.reshape(self.labels, shape)
        with self.h5py.File(self.folder / "rows", "w", userblock_size=512) as file:
            file.create_dataset(
                "run/score", data=scores.astype(">f4"), chunks=(2, 7, 9), compression="gzip", shuffle=True
            )
            file["half"], file["big"] = scores.astype("f2"), labels.astype(">i2")
            file["label"], file["fixed"] = labels.astype(bool), np.where(labels, b"yes", b"no")
            file.create_dataset(
                "words", data=np.where(labels, "yes", "no").astype(object), dtype=self.h5py.string_dtype()
            )
            file["link"] = self.h5py.SoftLink("/run/score")
            file["table"] = np.rec.fromarrays([self.scores, labels.ravel() == 1], names="p,y")
        for score, label in (
            ("/run/score", "label"),
            ("half", "big"),
            ("link", "fixed"),
            ("half", "words"),
            ("table:p", "table:y"),
        ):
            with self.subTest(score=score, label=label):
                self.agrees("rows", "--score", score, "--label", label)
        self.agrees_in_shards("rows", "--score", "run/score", "--label", "words", shards=7)

    def test_classes_equal_those_of_npy(self):
        scores = self.np.random.default_rng(1).random((self.rows, 5))
        self.np.save(self.folder / "p.npy", scores)
        with self.h5py.File(self.folder / "p.h5", "w") as file:
            file["p"] = scores
        reports = [
            self.report("multiclass", "--score", name, "--label", "plain.csv:label") for name in ("p.h5", "p.npy")
        ]
        self.assertEqual(*map(figures, reports))

    def test_faults(self):
        with self.h5py.File(self.folder / "rows.h5", "w") as file:
            file.create_dataset("score", (10**15,), "f4", chunks=(10,))
            file.create_dataset("packed", data=self.np.zeros(self.rows), compression="lzf")
            file["label"] = self.labels
        self.refuses("binary", "rows.h5", *COLUMNS, naming=["rows.h5:score", "ever written"])
        with self.h5py.File(self.folder / "part.h5", "w") as file:
            for name, fill in ("score", None), ("filled", 0):
                file.create_dataset(name, (4,), "f4", chunks=(2,), fillvalue=fill)[:2] = 0.5
            file.create_dataset("label", (4,), "u1", chunks=(2,))[:2] = 1
        self.refuses("binary", "part.h5", *COLUMNS, naming=["part.h5:score", "only 1 of the 2 chunks"])
        self.assertEqual(self.report("binary", "part.h5", "--score", "filled", "--label", "label")["roc_auc"], 1)
        self.refuses("binary", "rows.h5", "--score", "packed", naming=["rows.h5:packed", "HDF5_PLUGIN_PATH"])
        self.refuses("binary", self.write("cut.h5", self.bytes_of("rows.h5")[:9000]), naming=["cut.h5"])
