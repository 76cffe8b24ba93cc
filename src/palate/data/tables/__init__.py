"""Parsing messy input tables into clean columns.

`files` finds the bytes, `formats` makes a `sheet` of them, and `columns` names its columns.
`cells`, `numbers` and `dates` parse values. `recipes` and `interactions` check whole tables.
"""
