"""Which MPI library is loaded, and launches that do not share the work."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import mpi_jobs  # noqa: F401  (for the launchers' settings)
from support import FOUR_ROWS, PROGRAM, ProgramTest

MODULE = Path(PROGRAM).with_name("libscoresweep_mpi.so")


class Launches(ProgramTest):
    def test_ranks_without_the_flag_are_warned(self):
        self.launcher = "mpirun", "-n", "2"
        words = "binary", self.write("rows.csv", FOUR_ROWS)
        self.assertIn("started 2 ranks, and each does the whole job", self.run_program(*words).stderr)
        self.assertNotIn("launcher", self.run_program(*words, "--mpi").stderr)

    def test_a_rank_that_finds_itself_alone_is_warned(self):
        # Each library ignores the other's launcher.
        is_open_mpi = "HYDRA" not in subprocess.check_output(["mpirun", "--version"], text=True)
        foreign = {"PMI_SIZE" if is_open_mpi else "OMPI_COMM_WORLD_SIZE": "4"}
        words = "binary", self.write("rows.csv", FOUR_ROWS), "--mpi"
        self.assertIn(
            "4 ranks, but --mpi finds this one alone", self.run_program(*words, env=os.environ | foreign).stderr
        )
        self.assertNotIn("launcher", self.run_program(*words).stderr)

    def test_the_library_path_outranks_those_of_the_module_and_the_program(self):
        library = Path(re.search(r"libmpi\w*\.so\S* => (\S+)", subprocess.check_output(["ldd", MODULE], text=True))[1])
        for folder, file in ("bin", PROGRAM), ("bin", MODULE), ("vendor", library), ("libexec/scoresweep", library):
            (self.folder / folder).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, self.folder / folder)  # the last is where the program looks for its own libraries
        path = f"{self.folder / 'vendor'}:{library.parent}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        command = "env", f"LD_LIBRARY_PATH={path}", "LD_DEBUG=libs", "LD_DEBUG_OUTPUT=loaded", "bin/scoresweep"
        words = "binary", self.write("rows.csv", FOUR_ROWS), "--mpi", "--backend", "cpu", "--quiet"
        self.assertIn(
            "0.625", subprocess.check_output(["mpirun", "-n", "2", *command, *words], cwd=self.folder, text=True)
        )
        logs = "".join(log.read_text() for log in self.folder.glob("loaded.*"))
        loaded = re.findall(rf"calling init: (\S*{re.escape(library.name)})$", logs, re.MULTILINE)
        self.assertEqual(loaded, [str(self.folder / "vendor" / library.name)] * 2)
