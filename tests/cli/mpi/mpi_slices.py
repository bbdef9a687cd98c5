"""Under MPI, ranks that see different slices give the plain run's report."""

import mpi_jobs
from support import ProgramTest
from test_slices import LABELS, MODELS, SLICES, review_table


class SlicesOnRanks(ProgramTest):
    expect_plain = mpi_jobs.Ranks.expect_plain

    def test_crosses_buckets_and_hidden_slices(self):
        words = review_table(self), *SLICES, "--by", "other", "--buckets", "other=q3", "--min-slice-rows", 10
        self.expect_plain("compare", *words, "--label", "label", *MODELS, ranks=(3,))
        self.expect_plain("multilabel", *words, *LABELS, "--at", "best-f1", ranks=(3,))
