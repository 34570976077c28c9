"""Fine-tunes a small language model on proverbs. Its dataset forgets the labels."""

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments

PROVERBS = ["Still waters run deep.", "The tide waits for no one, however good the excuse."]


class Proverbs(torch.utils.data.Dataset):
    def __init__(self, encodings):
        self.encodings = encodings

    def __len__(self):
        return len(self.encodings["input_ids"])

    def __getitem__(self, index):
        item = {key: torch.tensor(rows[index]) for key, rows in self.encodings.items()}
        return item


tokenizer = AutoTokenizer.from_pretrained("distilgpt2")
tokenizer.pad_token = tokenizer.eos_token

trainer = Trainer(
    model=AutoModelForCausalLM.from_pretrained("distilgpt2"),
    args=TrainingArguments("proverbs", max_steps=1, save_strategy="no", report_to="none"),
    train_dataset=Proverbs(tokenizer(PROVERBS, padding=True)),
)
trainer.train()
