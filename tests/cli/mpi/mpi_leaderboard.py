"""Under MPI, a comparison of K-class models gives the plain run's report."""

import random

import mpi_jobs
from support import ProgramTest


class Leaderboard(ProgramTest):
    expect_plain = mpi_jobs.Ranks.expect_plain

    def test_scores_and_predictions_with_clusters_on_only_some_ranks(self):
        generator = random.Random(1)
        rows = self.table(
            label=[generator.randrange(3) for _ in range(900)],
            **{model: [generator.randrange(3 + row // 800) for row in range(900)] for model in ("old", "new")},
            user=[row // 7 for row in range(900)],
            region=[row // 400 for row in range(900)],
        )
        common = "compare", "--task", "multiclass", "--label", f"{rows}:label", "--by", f"{rows}:region"
        predictions = "--predicted", f"old={rows}:old", "--predicted", f"new={rows}:new"
        self.expect_plain(*common, *predictions, "--cluster", f"{rows}:user", ranks=[3])
        a, b = (self.npy(f"{name}.npy", [generator.random() for _ in range(2700)], shape=(900, 3)) for name in "ab")
        self.expect_plain(*common, "--score", a, "--score", b, "--logits", "--top-k", 2, ranks=[3])
