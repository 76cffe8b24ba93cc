"""The layouts that people have, each turned into sheets with our columns.

`discovery` finds the files and recognises their layout: our own tables, a `published` set, or a
`collection` of documents, which `schema_org` and `apps` read as `entries`.
"""
