"""The page of the docs that reviews a launch."""

from doc_pages import run_page
from support import ProgramTest


class LaunchReview(ProgramTest):
    def test_its_commands_give_the_verdict_the_gate_and_the_page(self):
        run_page(self, "launch-review.md")
        page = (self.folder / "launch.html").read_text()
        for words in "<title>Click model", "Do not ship", "slices[country,device=BR,android].changes[new]":
            self.assertIn(words, page)
