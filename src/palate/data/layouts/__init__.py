"""The supported input layouts, each converted to sheets with palate's columns.

`discovery` finds the files and recognises their layout: our own tables, a `published` set, or a
`collection` of documents, which `schema_org` and `apps` read as `entries`.
"""
