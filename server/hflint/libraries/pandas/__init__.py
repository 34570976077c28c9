"""pandas, as far as data passes through it on its way to a tokenizer or a dataset.

`state` says what is known, `loading` makes it, and `frames` and `series` hold the methods.
`selection` reads and assigns subscripts. Columns are described by the cells of `datasets.cells`.
"""
