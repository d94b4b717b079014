"""Alembic runs this file to migrate the connection that `service_kit.migrations` hands it."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
