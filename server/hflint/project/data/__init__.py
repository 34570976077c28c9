"""The splits and columns of datasets and data files, from a bounded look at them.

`tables` hands a data file to `delimited`, `records` or `parquet`. `hub`, `shipped` and `saved`
describe whole datasets, whose column types come from `features`.
"""
