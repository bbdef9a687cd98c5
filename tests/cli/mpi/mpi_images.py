"""Under MPI, images that are shared among the ranks have the plain run's AUPRO and group scores."""

import random

import mpi_jobs  # noqa: F401  (for the launchers' settings)
from support import ProgramTest, figures


class Ranks(ProgramTest):
    def test_aupro_and_group_scores(self):
        generator = random.Random(1)
        shape, pixels = (30, 20, 25), range(15_000)
        masks = [int(pixel // 500 % 3 > 0 and generator.random() < 0.35) for pixel in pixels]
        maps = [generator.gauss(0.3 * positive, 1) for positive in masks]
        words = "binary", "--score", self.npy("maps.npy", maps, shape=shape), "--aupro", 0.3, "--group-score", "max"
        words += "--label", self.npy("masks.npy", masks, "|u1", shape)
        words += "--group", self.npy("images.npy", [pixel // 500 for pixel in pixels], "<i4", shape)
        want = self.report(*words)
        self.assertTrue(0 < want["aupro"] < 1 and 0 < want["group_score_roc_auc"] < 1)
        self.launcher = "mpirun", "-n", "3"
        self.assertEqual(figures(self.report(*words, "--mpi")), figures(want))
