"""Scripts and notebooks as text and syntax. Knows nothing of Hugging Face or LSP.

    bytes ─ stored ─▶ document ─ scanner ─▶ lines ─ outline ─▶ units ─ statements ─▶ syntax

`parser` drives the last three steps, and repeats them only for what an edit has changed.
"""
