"""Alembic's entry point. `Database.migrate` supplies a connection that holds the write lock."""

from alembic import context

from ridgelab_store.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
context.run_migrations()
