"""Under MPI, any number of ranks gives the plain run's report and files."""

import os

from support import ProgramTest, figures, sample

# Open MPI's and MPICH's settings for one machine with few cores, perhaps as root. Each ignores the other's.
os.environ.update(
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_rmaps_base_oversubscribe="1",
    OMPI_MCA_pml="ob1",
    OMPI_MCA_btl="self,vader",
    OMPI_MCA_oob_tcp_if_include="lo",
    HYDRA_IFACE="lo",
    UCX_TLS="self,sm",
)


class Ranks(ProgramTest):
    def expect_plain(self, *words, files=(), ranks=(1, 3)):
        self.launcher = ()
        want = figures(self.report(*words)), [self.read_csv(name) for name in files]
        for count in ranks:
            self.launcher = "mpirun", "-n", str(count)
            report = self.report(*words, "--mpi")
            self.assertEqual(report["run"]["ranks"], count)
            self.assertEqual((figures(report), [self.read_csv(name) for name in files]), want)

    def test_binary_with_groups_slices_and_curves(self):
        self.run_program("generate", "--rows", 60_000, "-o", "p.npy", "--labels", "y.npy")
        users = self.npy("u.npy", [row % 3000 * (row % 2) for row in range(60_000)], "<i8")
        thirds = self.npy("t.npy", [row // 20_000 for row in range(60_000)], "|u1")
        self.expect_plain(
            "binary",
            "--score",
            "p.npy",
            "--label",
            "y.npy",
            "--group",
            users,
            "--by",
            thirds,
            "--curve",
            "c.csv",
            "--curve-points",
            200,
            "--group-table",
            "g.csv",
            files=["c.csv"],
        )
        self.assertEqual(len(self.read_csv("g.csv")), 1501)

    def test_more_ranks_than_rows(self):
        self.expect_plain("binary", self.table(score=[0.2, 0.7], label=[0, 1]), ranks=[5])

    def test_many_classes_and_labels(self):
        (a, x), (b, y) = sample(9000, 1), sample(9000, 2)
        rows = self.table(p_0=a, p_1=b, x=x, y=y)
        self.expect_plain(
            "multiclass",
            rows,
            "--score",
            "p_*",
            "--label",
            "x",
            "--ovo",
            "--curve",
            "c.csv",
            files=["c.csv"],
            ranks=[4],
        )
        self.expect_plain("multilabel", rows, "--score", "p_*", "--label", "x,y", "--at", "best-f1", ranks=[3])

    def test_merge(self):
        self.run_program("generate", "--rows", 20_000, "-o", "rows.npy")
        for index in range(4):
            self.run_program("binary", "rows.npy", "--shard", f"{index}/4", "--save", f"{index}.sweep")
        self.expect_plain("merge", "*.sweep", ranks=[3])

    def test_one_ranks_failure_ends_the_job_with_one_message(self):
        self.launcher = "mpirun", "-n", "3"
        rows = self.table(score=[0.5] * 90 + ["nan"] + [0.5] * 9, label=[0, 1] * 50)
        self.assertEqual(self.refuses("binary", rows, "--mpi", naming=["rows.csv, row 91"]).count("is missing"), 1)
        self.assertEqual(self.refuses("binary", "absent.csv", "--mpi", naming=["absent.csv"]).count("no file"), 1)

    def test_comparison_with_clusters_and_a_bootstrap(self):
        (a, labels), (b, _) = sample(5000, 1), sample(5000, 2)
        rows = self.table(a=a, b=b, label=labels, user=[f"u{row * 7 % 90}" for row in range(5000)])
        for extra in [], ["--cluster", "user"], ["--weight", "b"]:
            self.expect_plain("compare", rows, "--score", "a", "--score", "b", "--bootstrap", 30, *extra, ranks=[3])
        self.expect_plain("binary", rows, "--score", "a", "--bootstrap", 30, "--binning", "mass", ranks=[3])
