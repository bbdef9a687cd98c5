"""Runs the commands that a page of the docs shows."""

import re
import shlex

from support import ROOT

BLOCK = re.compile(r"```(sh|text)\n(.*?)```", re.DOTALL)
STATUS = re.compile(r"# exits with status (\d)")


def run_page(test, name):
    """Runs each line of the page's `sh` blocks in the test's folder, and returns what each printed. Every line of a
    `text` block, but for `...`, must be one that the command before it printed."""
    (test.folder / "examples").symlink_to(ROOT / "examples")
    printed = []
    for kind, block in BLOCK.findall((ROOT / "docs" / name).read_text()):
        lines = block.replace("\\\n", " ").splitlines()
        if kind == "text":
            shown = {line.rstrip() for line in lines if line.strip() != "..."}
            test.assertEqual(shown - {line.rstrip() for line in printed[-1].splitlines()}, set(), printed[-1])
            continue
        for line in lines:
            program, *words = shlex.split(line, comments=True)
            test.assertEqual(program, "scoresweep")
            status = STATUS.search(line)
            printed.append(test.run_program(*words, status=int(status.group(1)) if status else 0).stdout)
    test.assertTrue(printed, f"{name} shows no command")
    return printed
