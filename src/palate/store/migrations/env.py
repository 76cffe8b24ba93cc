"""Alembic runs this for each command, inside the transaction that `upgrade` has begun."""

from alembic import context

context.configure(context.config.attributes["connection"], version_table="palate_alembic_version")
context.run_migrations()
