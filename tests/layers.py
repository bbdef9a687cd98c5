"""Holds the tree to the layers of docs/architecture.md: includes point down, and flags stay in the command."""

import re
import unittest
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE_FOLDERS = "include", "src", "kernels"
MOST_FILES = 40


def layers():
    """The folders of each row of the table of layers, from the top."""
    section = (ROOT / "docs/architecture.md").read_text().split("## Layers")[1].split("\n## ")[0]
    return [re.findall(r"`([^`]+)`", row) for row in re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)]


def depth_of(path, table):
    depths = [depth for depth, folders in enumerate(table) if any(path.is_relative_to(ROOT / f) for f in folders)]
    if len(depths) != 1:
        raise AssertionError(f"{path} is in {len(depths)} layers of docs/architecture.md")
    return depths[0]


def sources():
    return [path for folder in INCLUDE_FOLDERS for path in (ROOT / folder).rglob("*.[ch][pu]*")]


def included_by(path):
    for name in re.findall(r'^#include "([^"]+)"', path.read_text(), re.MULTILINE):
        yield next(ROOT / folder / name for folder in INCLUDE_FOLDERS if (ROOT / folder / name).exists())


class Layers(unittest.TestCase):
    def test_includes_point_down(self):
        table = layers()
        includes = [(path, header) for path in sources() for header in included_by(path)]
        self.assertGreater(len(includes), 100)
        self.assertEqual([pair for pair in includes if depth_of(pair[1], table) < depth_of(pair[0], table)], [])

    def test_only_the_command_names_flags(self):
        library = [path for path in sources() if not path.is_relative_to(ROOT / "src/cli")]
        # zstdcat's --long is not ours, and --width: is a property in CSS.
        flag = re.compile(r'"(?:[^"\n]*[ (])?--(?!long=|width:)[a-z{][^"\n]*"')
        self.assertEqual([(path.name, found) for path in library for found in flag.findall(path.read_text())], [])

    def test_messages_name_options_that_exist(self):
        known = set(re.findall(r"MEMBER\((\w+)\)", (ROOT / "src/schema/option_table.cpp").read_text()))
        known |= set(re.findall(r'(?:into|parsed)\("(\w+)"', (ROOT / "src/cli/command_options.cpp").read_text()))
        known |= {"scores", "weights", "groups", "clusters"}  # a batch's fields
        known |= {"na"}  # how pandas prints a missing value
        library = [path for path in sources() if not path.is_relative_to(ROOT / "src/report")]  # whose <p> is HTML
        texts = (text for path in library for text in re.findall(r'"(?:[^"\\\n]|\\.)*"', path.read_text()))
        named = {name for text in texts for name in re.findall(r"<([a-z_]+)(?:=[^>]*)?>", text)}
        self.assertGreater(len(named), 30)
        self.assertEqual(named - known, set())

    def test_no_folder_is_crowded(self):
        paths = [path for folder in (*INCLUDE_FOLDERS, "python", "tests") for path in (ROOT / folder).rglob("*.*")]
        sizes = Counter(path.parent for path in paths if path.is_file() and path.suffix != ".pyc")
        self.assertEqual([folder for folder, size in sizes.items() if size > MOST_FILES], [])


if __name__ == "__main__":
    unittest.main()
