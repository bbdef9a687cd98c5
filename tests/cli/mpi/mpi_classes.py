"""Under MPI, clusters of K classes whose rows are on several ranks have the plain run's figures."""

import mpi_jobs  # noqa: F401  (for the launchers' settings)
from support import ProgramTest, figures
from test_classes import BY_IMAGE, MODELS, photos


class Ranks(ProgramTest):
    def test_intervals_and_group_table(self):
        data = photos(self, images=2_000, rows=12_000)
        for model in MODELS:
            words = "multiclass", data, *BY_IMAGE, *model, "--by", "half"
            self.launcher = ()
            want = self.report(*words, "--group-table", "want.csv")
            self.launcher = "mpirun", "-n", "3"
            self.assertEqual(figures(self.report(*words, "--group-table", "got.csv", "--mpi")), figures(want))
            self.assertEqual(self.read_csv("got.csv"), self.read_csv("want.csv"))
