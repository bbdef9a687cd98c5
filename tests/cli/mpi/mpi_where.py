"""Under MPI, filters and quantiles give the plain run's report."""

import mpi_jobs
from support import ProgramTest, sample


class FilteredRanks(ProgramTest):
    expect_plain = mpi_jobs.Ranks.expect_plain

    def test_a_rank_may_be_left_with_no_rows(self):
        scores, labels = sample(3000)
        name = self.table(score=scores, label=labels, age=range(3000))
        self.expect_plain("binary", name, "--where", "age>=1500", "--by", "age", "--buckets", "age=q4", ranks=(3,))
