"""Under MPI, the detection cost and both intervals of the equal error rate are the plain run's."""

import mpi_jobs
from support import ProgramTest, sample


class Verification(ProgramTest):
    expect_plain = mpi_jobs.Ranks.expect_plain

    def test_independent_and_clustered_trials(self):
        scores, labels = sample(3000)
        rows = self.table(score=scores, label=labels, speaker=[row // 7 for row in range(3000)])
        job = "binary", rows, "--score", "score", "--label", "label", "--at", "dcf=0.01:10:1"
        self.expect_plain(*job, ranks=[3])
        self.expect_plain(*job, "--cluster", "speaker", "--bootstrap", 40, ranks=[3])
