"""A pretrained sentiment model's real outputs, evaluated end to end. It downloads 270 MB from Hugging Face.

The sentences were written for this example, and are model-labelled. They are too few to judge the model by, as the
report's intervals show.
"""

from collections.abc import Iterator

import torch
import transformers

import scoresweep

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

# Each sentence's kind, its sentiment, and the sentence.
SENTENCES = [
    ("plain", "positive", "A warm, funny film with a cast that never puts a foot wrong."),
    ("plain", "positive", "The last half hour is the best thing I have seen this year."),
    ("plain", "positive", "Beautifully shot and quietly moving."),
    ("plain", "positive", "I left the cinema grinning."),
    ("plain", "positive", "A clever script keeps the old story fresh."),
    ("plain", "positive", "The children loved it, and so did I."),
    ("plain", "negative", "Two dull hours with people I never came to care about."),
    ("plain", "negative", "The jokes are stale and the plot makes no sense."),
    ("plain", "negative", "A lazy sequel that wastes a good cast."),
    ("plain", "negative", "I checked my watch every ten minutes."),
    ("plain", "negative", "Loud, ugly and far too long."),
    ("plain", "negative", "The dialogue is wooden and the ending is a cheat."),
    ("twisted", "positive", "I expected to hate it, and I was wrong."),
    ("twisted", "positive", "There is not a dull minute in it."),
    ("twisted", "positive", "My only complaint is that it had to end."),
    ("twisted", "positive", "It wrecked me, and I would see it again tomorrow."),
    ("twisted", "positive", "Nobody could call this a failure."),
    ("twisted", "positive", "Bleak, brutal and impossible to forget."),
    ("twisted", "negative", "The best part was the closing credits."),
    ("twisted", "negative", "A wonderful cure for insomnia."),
    ("twisted", "negative", "The poster is excellent."),
    ("twisted", "negative", "I so wanted to love this."),
    ("twisted", "negative", "It has everything but a reason to watch it."),
    ("twisted", "negative", "Perfect, if you enjoy watching paint dry."),
]


def model_outputs(batch_size: int = 8) -> Iterator[tuple[tuple[str, ...], tuple[str, ...], torch.Tensor]]:
    """Batches of kinds, sentiments and logits. The logits' columns are negative and positive."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(MODEL).eval()
    for start in range(0, len(SENTENCES), batch_size):
        kinds, sentiments, sentences = zip(*SENTENCES[start : start + batch_size], strict=True)
        yield kinds, sentiments, model(**tokenizer(list(sentences), padding=True, return_tensors="pt")).logits


def evaluate() -> scoresweep.BinaryReport:
    evaluator = scoresweep.BinaryEvaluator(logits=True, at="threshold=0")
    for kinds, sentiments, logits in model_outputs():
        evaluator.update(sentiments, logits, by={"kind": kinds})
    return evaluator.compute()


if __name__ == "__main__":
    print(evaluate())
