"""What is known of a pretrained checkpoint: from its files, or from the shipped table."""
