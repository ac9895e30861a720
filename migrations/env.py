"""Run by `cuewave.store.schema`, which supplies a connection that is inside a transaction."""

from alembic import context

from cuewave.store.schema import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
    transactional_ddl=True,
)
context.run_migrations()
