"""Find Hugging Face mistakes before the program runs."""
