"""The layouts that people have, each turned into sheets in our terms.

- `search` finds the files, and `recognition` says which layout their sheets are in.
- The `published` sets: `foodrecsys`, `foodcom_raw`, `foodcom_reviews`, `tada`.
- A `collection` of `documents`, read as `entries`: `schema_org`, `nextcloud`, `mealie`, `tandoor`.
"""
