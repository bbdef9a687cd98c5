"""Under MPI, a comparison with a baseline gives the plain run's changes."""

import mpi_jobs
from support import ProgramTest, sample


class Changes(ProgramTest):
    expect_plain = mpi_jobs.Ranks.expect_plain

    def test_slices_whose_clusters_are_on_only_some_ranks(self):
        (old, labels), (new, _) = sample(3000, 1), sample(3000, 2)
        users = [row // 7 for row in range(3000)]
        rows = self.table(old=old, new=new, label=labels, user=users, region=[user // 100 for user in users])
        models = "--score", "old", "--score", "new", "--baseline", "old", "--trained-negative-rate", "new=0.5"
        self.expect_plain("compare", rows, *models, "--cluster", "user", "--by", "region", ranks=[3])
