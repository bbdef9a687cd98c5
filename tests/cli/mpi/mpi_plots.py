"""Under MPI, every rank takes part in the curves, and the plots are the plain run's."""

import mpi_jobs  # noqa: F401  (for the launchers' settings)
from pages import ANIMALS, FRAUD, PageTest


class Ranks(PageTest):
    def test_plots_do_not_depend_on_the_ranks(self):
        for words in (
            ["binary", *FRAUD, "--by", "country"],
            ["binary", *FRAUD, "--group", "country"],
            ["multiclass", *ANIMALS],
            ["compare", *FRAUD, "--score", "amount"],
        ):
            drawn = []
            for launcher, more in ((), []), (("mpirun", "-n", "3"), ["--mpi"]):
                self.launcher = launcher
                folder = self.folder / f"{words[0]}{words[-2].strip('-')}{len(drawn)}"
                self.run_program(*words, *more, "--plots", folder)
                drawn.append({path.name: self.text_of(path) for path in folder.iterdir()})
            self.assertIn("roc.svg", drawn[0])
            self.assertEqual(drawn[1], drawn[0])
