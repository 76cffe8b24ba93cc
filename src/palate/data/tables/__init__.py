"""Tables as people make them: from files and frames to clean columns.

- Finding bytes: `sources`, `archives`.
- Making a `sheet` of them: `files`, which picks `delimited`, `workbooks` or `records`; `frames`.
- Naming its `columns`, from the `lexicon`.
- Parsing `cells`: `lists` (with `repair`), `numbers`, `dates`, `durations`, `portions`, `ratings`.
- Checking whole tables: `recipes` (with `identifiers` and `nutrition`), `interactions`.
"""
