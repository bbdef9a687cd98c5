"""A PyTorch evaluation loop. The logits stay on the device that made them."""

import torch

import scoresweep

CLASSES = 3


def make_model_and_data() -> tuple[torch.nn.Module, torch.utils.data.TensorDataset]:
    """Stands for a trained model and its test set: noisy points around the corners of a triangle."""
    torch.manual_seed(0)
    labels = torch.randint(CLASSES, (3000,))
    features = 2 * torch.eye(CLASSES)[labels] + torch.randn(len(labels), CLASSES)
    model = torch.nn.Linear(CLASSES, CLASSES, bias=False)
    torch.nn.init.eye_(model.weight)
    return model, torch.utils.data.TensorDataset(features, labels)


def evaluate(model: torch.nn.Module, data: torch.utils.data.Dataset, device: str) -> scoresweep.MulticlassEvaluator:
    evaluator = scoresweep.MulticlassEvaluator(logits=True, top_k=2)
    model.to(device).eval()
    with torch.inference_mode():
        for features, labels in torch.utils.data.DataLoader(data, batch_size=256):
            evaluator.update(labels, model(features.to(device)))
    return evaluator


if __name__ == "__main__":
    print(evaluate(*make_model_and_data(), "cuda" if torch.cuda.is_available() else "cpu").compute())
