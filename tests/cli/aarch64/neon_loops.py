"""Reads both programs' instructions, to show that the hot loops for aarch64 are vector code. `.ci/aarch64` runs it."""

import os
import re
import subprocess
import unittest

# Arithmetic on whole vectors. Copies and clearing do not count.
AVX2 = r"v(p?(add|sub|mul|div|min|max|cmp|and|or|s[lr]l|sra|movzx|movsx|pack)|cvt)\w* .*%ymm"
NEON = r"(?!mov|dup|ld|st|eor|mvni|fmov)\w+\s+v\d+\.(16b|8h|4s|2d)"
BRANCH = r"(?:j\w+|b|b\.\w+|[ct]bn?z)\s.*?\b([0-9a-f]+) <"

# The functions that are left partly scalar, and the instruction that they lack.
NEON_LACKS = {
    "ResampleRows": "64-bit products, for the bootstrap's random numbers",
    "SumByCluster": "masked loads",
    "number_ranges": "masked loads",
}


def loops_of(objdump, program, prefix):
    """The instructions that lie within a backward branch, by what follows `prefix` in their function's mangled name."""
    listing = subprocess.check_output([objdump, "-d", "--no-show-raw-insn", program], text=True)
    found = {}
    for name, body in re.findall(rf"^\w+ <_ZN10scoresweep6detail{prefix}(\w+).*>:\n((?:.+\n)+)", listing, re.MULTILINE):
        lines = [(int(address, 16), text) for address, text in re.findall(r"^ *(\w+):\t(.*)", body, re.MULTILINE)]
        branches = [(int(to[1], 16), at) for at, text in lines if (to := re.match(BRANCH, text))]
        loops = [(start, end) for start, end in branches if lines[0][0] <= start < end]
        found.setdefault(name, []).extend(text for at, text in lines if any(start <= at <= end for start, end in loops))
    return found


def arm_loops(prefix):
    return loops_of("aarch64-linux-gnu-objdump", os.environ["SCORESWEEP_AARCH64"], prefix)


def count(pattern, instructions):
    return sum(bool(re.match(pattern, text)) for text in instructions)


class NeonLoops(unittest.TestCase):
    maxDiff = None

    def test_what_the_compiler_vectorises_for_avx2_it_does_for_neon(self):
        x86, arm = loops_of("objdump", os.environ["SCORESWEEP_X86"], "13run_with_avx2"), arm_loops("10vectorised")
        counts = {work: (count(AVX2, loops), count(NEON, arm.get(work, []))) for work, loops in x86.items()}
        counts = {work: pair for work, pair in counts.items() if pair[0] > 0}
        self.assertGreater(len(counts), 50)
        # NEON narrows lanes in one instruction where AVX2 takes three. A lost loop leaves far fewer than that does.
        short = {work: (avx2, neon) for work, (avx2, neon) in counts.items() if neon < max(avx2 // 2, 1)}
        print(f"{len(counts) - len(short)} of the {len(counts)} functions with AVX2 loops have them in NEON")
        self.assertEqual(
            {work: pair for work, pair in short.items() if not any(name in work for name in NEON_LACKS)}, {}
        )

    def test_the_loops_that_are_written_with_highway(self):
        functions = arm_loops(r"3cpu4neon\d+")
        for function, operation in ("find_moments", "smlal"), ("find_positives", "uaddlp"), ("add_slots", "cm"):
            with self.subTest(function):
                own = [text for name, loops in functions.items() if name.startswith(function) for text in loops]
                self.assertGreater(count(rf"{operation}\w*\s+v", own), 0)
                self.assertEqual(count(r"bl\s", own), 0, "an operation of Highway's was not inlined")
