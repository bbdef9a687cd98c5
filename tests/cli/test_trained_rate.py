"""--trained-negative-rate acts when a report is made, so it serves summaries too."""

import math

from support import ProgramTest, figures, sample


class TrainedRate(ProgramTest):
    def test_a_merge_takes_it_from_the_shards_or_from_its_own_flag(self):
        scores, labels = sample(600)
        rows, rate = self.table(score=scores, label=labels), ["--trained-negative-rate", 0.2]
        want = self.report("binary", rows, *rate)
        corrected = [p / (p + (1 - p) / 0.2) for p in scores]
        losses = [-math.log(p if label else 1 - p) for p, label in zip(corrected, labels)]
        self.assertAlmostEqual(want["log_loss"], sum(losses) / 600, places=12)
        for at_shards, at_merge in (rate, []), ([], rate):
            for index in range(2):
                self.run_program("binary", rows, "--shard", f"{index}/2", "--save", f"{index}.sweep", *at_shards)
            self.assertEqual(figures(self.report("merge", "*.sweep", *at_merge)), figures(want))

    def test_bad_rates_and_names_are_refused(self):
        rows = self.table(old=[0.2, 0.7], new=[0.1, 0.9], label=[0, 1])
        flag = "--trained-negative-rate"
        self.refuses("binary", rows, "--score", "new", flag, 10, naming=[flag, "to 1"])
        self.refuses("binary", rows, "--score", "new", flag, "new=0.1", naming=[flag, "without a name"])
        self.refuses("compare", rows, "--score", "old", "--score", "new", flag, "neu=0.1", naming=["neu", "old, new"])
