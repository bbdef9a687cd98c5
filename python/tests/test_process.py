"""Threads, signals and fork."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import auc_by_pairs, figures

import scoresweep
from scoresweep import BinaryEvaluator

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


@pytest.fixture
def endless(tmp_path):
    """2^40 rows in a file with no data in it: one call that would take many minutes."""
    with open(tmp_path / "zeros", "wb") as file:
        file.truncate(2**40)
    return np.memmap(tmp_path / "zeros", np.uint8, "r")


@contextlib.contextmanager
def signals_every(seconds, handler):
    earlier = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)


def test_another_thread_runs_during_a_call_and_ctrl_c_stops_it(endless, sample, backend):
    evaluator = BinaryEvaluator(backend=backend, threads=2)
    caller = threading.get_ident()

    def press_ctrl_c():
        # It can only see the caller stay on this line if the engine has given up the GIL.
        seen = 0
        while seen < 5:
            threading.Event().wait(0.01)
            seen = seen + 1 if sys._current_frames()[caller].f_code.co_name == "give" else 0
        os.kill(os.getpid(), signal.SIGINT)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    threading.Thread(target=press_ctrl_c, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        evaluator.update(endless, endless)
    signal.signal(signal.SIGINT, earlier)
    with pytest.raises(RuntimeError, match="reset"):
        evaluator.compute()
    evaluator.reset()
    assert evaluator.update(*sample).compute().roc_auc == auc_by_pairs(*sample)


def test_a_signal_handler_cannot_enter_a_busy_evaluator(endless):
    evaluator = BinaryEvaluator(backend="cpu")
    with pytest.raises(RuntimeError, match="busy"), signals_every(0.3, lambda *_: evaluator.compute()):
        evaluator.update(endless, endless)


@pytest.mark.parametrize("memory", [None, "32M"])
def test_an_interrupted_compute_can_be_repeated(rng, memory):
    labels, scores = rng.integers(0, 2, 3_000_000), rng.random(3_000_000)
    arrays = dict(labels=labels, scores=scores, groups=rng.integers(0, 1000, len(labels)))
    evaluator = BinaryEvaluator(backend="cpu", memory=memory).update(**arrays)

    def interrupt(_, frame):
        if frame.f_code.co_name == "compute":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), signals_every(0.01, interrupt):
        while True:
            evaluator.compute()
    assert figures(evaluator.compute()) == figures(scoresweep.binary(**arrays, backend="cpu"))


def test_threads_take_turns(sample, backend):
    one, other = BinaryEvaluator(backend=backend), BinaryEvaluator(backend=backend).update(*sample, by={"x": sample[0]})
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: one.merge(other) if n % 2 else one.update(*sample, by={"x": sample[0]}), range(40)))
    assert (one.compute().rows, one.compute().roc_auc) == (40 * 300, auc_by_pairs(*sample))


def in_a_fork(work):
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()

    def report():
        try:
            results.put(work())
        except Exception as error:
            results.put(error)

    child = context.Process(target=report)
    child.start()
    result = results.get()
    child.join()
    return result


def test_use_after_fork(rng):
    labels, scores = rng.integers(0, 2, 600_000), rng.random(600_000).round(2)
    evaluator = BinaryEvaluator(backend="cpu", threads=2).update(labels, scores)
    wanted = evaluator.compute().roc_auc
    assert in_a_fork(lambda: scoresweep.binary(labels, scores, backend="cpu", threads=2).roc_auc) == wanted
    assert in_a_fork(lambda: scoresweep.metrics.roc_auc_score(labels, scores)) == wanted
    assert in_a_fork(lambda: evaluator.update(labels, scores)).compute().rows == 1_200_000
    assert evaluator.compute().rows == 600_000


def test_a_fork_leaves_the_parents_gpu_and_scratch_file_alone(rng, backend):
    rows = 3_000_000 if backend == "cpu" else 1000
    held = [BinaryEvaluator(backend=backend, memory="32M").update(rng.integers(0, 2, rows), rng.random(rows))]
    wanted = held[0].compute()
    assert backend == "cuda" or wanted.run.bytes_spilled > 0
    wanted = figures(wanted)
    error = in_a_fork(lambda: held[0].compute())
    assert isinstance(error, scoresweep.MachineError) and "fork" in str(error)
    assert in_a_fork(held.clear) is None
    assert figures(held[0].compute()) == wanted
