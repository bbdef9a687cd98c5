"""Under MPI, groups whose rows are on several ranks have the plain run's figures."""

import mpi_jobs  # noqa: F401  (for the launchers' settings)
from support import ProgramTest, figures
from test_groups import request_log


class Ranks(ProgramTest):
    def test_top_ranks_and_group_differences(self):
        words = "compare", request_log(self), "--score", "a", "--score", "b", "--group", "request", "--top-k", 2
        for extra, has_interval in ([], True), (["--cluster", "user"], True), (["--cluster", "half"], False):
            self.launcher = ()
            want = self.report(*words, *extra, "--by", "half")
            self.assertEqual(any(want["pairs"][0]["group_roc_auc_difference_ci"] or []), has_interval)
            self.launcher = "mpirun", "-n", "3"
            self.assertEqual(figures(self.report(*words, *extra, "--by", "half", "--mpi")), figures(want))
