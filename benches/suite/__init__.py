"""The benchmark behind `benches/run`.

`cases` says what is measured, `inputs` makes the files, and `drivers` and `peers` run the jobs.
`features`, `targets` and `scaling` each turn some cases into tables.
"""
