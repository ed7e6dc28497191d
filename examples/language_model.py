"""Perplexity and token-level calibration of a language model, batch by batch.

Each batch holds 50,257 logits per token. The accumulator reduces them as they arrive, and keeps
only sums and the confidence of each top token. Needs `torch` and `transformers`, and downloads
distilbert/distilgpt2 from Hugging Face.
"""

import math

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import poprisk as pr

MODEL = "distilbert/distilgpt2"
PADDING = -100
BATCH_SIZE = 4
TEXTS = [
    "The ferry leaves at seven, and the first bus does not reach the harbour until ten past.",
    "She planted tomatoes along the south wall, where the bricks stay warm after sunset.",
    "Nobody had told the new baker that the oven runs hot on the left.",
    "If it rains on Saturday, the match will be moved to the following week.",
    "The library closes early in August, so return your books before the end of the month.",
    "He counted the coins twice and still came up short.",
    "A good map shows what matters for the journey and leaves out almost everything else.",
    "The committee met for three hours and agreed only on the date of its next meeting.",
    "Water boils at a lower temperature in the mountains, which is why rice takes longer there.",
    "My neighbour repairs old radios in his garage and gives most of them away.",
    "The train stopped outside the station for twenty minutes without any explanation.",
    "Add the flour a little at a time, and stop as soon as the dough leaves the bowl clean.",
    "By the time we found the path again, the sun had gone down behind the hill.",
    "The test failed on Monday and passed on Tuesday, although no one had changed the code.",
    "Her first novel sold badly, but the second paid for the house.",
    "Please keep the gate shut, because the sheep have learned how to open the shed.",
]

tokenizer = AutoTokenizer.from_pretrained(MODEL)
tokenizer.pad_token = tokenizer.eos_token
model = AutoModelForCausalLM.from_pretrained(MODEL).eval()

accumulator = pr.Accumulator(exact=False)
torch_total, tokens = 0.0, 0
for start in range(0, len(TEXTS), BATCH_SIZE):
    batch = tokenizer(TEXTS[start : start + BATCH_SIZE], padding=True, return_tensors="pt")
    with torch.no_grad():
        logits = model(**batch).logits[:, :-1]
    # Each position predicts the next token.
    y = batch.input_ids.masked_fill(batch.attention_mask == 0, PADDING)[:, 1:]

    # The tokens of one text are not independent, so each text is a cluster for the intervals.
    accumulator.update(y, logits=logits, ignore_index=PADDING, clusters=range(len(y)))

    torch_total += torch.nn.functional.cross_entropy(
        logits.flatten(0, 1).double(), y.flatten(), ignore_index=PADDING, reduction="sum"
    ).item()
    tokens += int((y != PADDING).sum())

report = accumulator.result()
loss, perplexity = report["cross_entropy"], report["perplexity"]
print(report)
print(f"\nperplexity {perplexity.value:.1f}", end=" ")
print(f"(95%: {perplexity.low:.1f} to {perplexity.high:.1f}) over {tokens} tokens")
print(f"calibration error of the top token {report['calibration_error'].value:.3f}")
print(f"cross entropy {loss.value:.6f}; PyTorch gives {torch_total / tokens:.6f}")

assert report.rows == tokens
assert math.isclose(loss.value, torch_total / tokens, rel_tol=1e-5)
