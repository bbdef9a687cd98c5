"""The programs in examples/python, against figures that are worked out another way."""

import importlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import auc_by_pairs

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def recipe(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "python")

    def load(name, *needs):
        for library in needs:
            pytest.importorskip(library)
        return importlib.import_module(name)

    return load


def test_torch_loop(recipe):
    loop = recipe("torch_loop", "torch")
    model, data = loop.make_model_and_data()
    report = loop.evaluate(model, data, "cpu").compute()
    logits, labels = model(data.tensors[0]).detach().double(), data.tensors[1]
    assert report.accuracy == (logits.argmax(1) == labels).sum().item() / len(labels)
    assert report.log_loss == pytest.approx(loop.torch.nn.functional.cross_entropy(logits, labels).item(), rel=1e-12)
    assert report.per_class[2].roc_auc == pytest.approx(auc_by_pairs(labels == 2, logits.softmax(1)[:, 2]), rel=1e-12)


def test_torch_distributed(recipe, monkeypatch, tmp_path):
    loop = recipe("torch_loop", "torch")
    # The ranks meet through a file, and talk over the loopback interface.
    script = f"""
import sys, torch.distributed, torch_distributed
torch.distributed.init_process_group("gloo", "file://{tmp_path}/ranks", rank=int(sys.argv[1]), world_size=2)
print(torch_distributed.evaluate_on_all_ranks("cpu"))
torch.distributed.destroy_process_group()
"""
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    commands = ([sys.executable, "-c", script, rank] for rank in "01")
    ranks = [
        subprocess.Popen(command, cwd=EXAMPLES / "python", stdout=subprocess.PIPE, text=True) for command in commands
    ]
    alone = loop.evaluate(*loop.make_model_and_data(), "cpu").compute()
    assert [rank.communicate()[0] for rank in ranks] == [f"{alone}\n"] * 2


def test_pretrained_model(recipe):
    model = recipe("pretrained_model", "torch", "transformers")
    try:
        logits = np.concatenate([batch.detach().double() for _, _, batch in model.model_outputs()])
    except OSError as error:
        pytest.skip(f"{model.MODEL} could not be downloaded: {error}")
    labels, margins = np.array([row[1] == "positive" for row in model.SENTENCES]), logits[:, 1] - logits[:, 0]
    report = model.evaluate()
    assert report.roc_auc == auc_by_pairs(labels, margins)
    assert report.log_loss == pytest.approx(np.logaddexp(0, np.where(labels, -margins, margins)).mean(), rel=1e-9)
    assert [(one.value, one.rows) for one in report.slices] == [("plain", 12), ("twisted", 12)]
    assert report.slices[0].roc_auc > 0.9
