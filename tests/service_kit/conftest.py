import pytest

from service_kit.database import open_database
from service_kit.settings import ServiceSettings

# A store with a column of each kind, and a table that refers to another.
MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "1", None

def upgrade():
    op.create_table(
        "notes",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("text", sa.Text),
    )
    op.create_table(
        "marks",
        sa.Column("note", sa.BigInteger, sa.ForeignKey("notes.id", ondelete="CASCADE")),
        sa.Column("data", sa.LargeBinary),
        sa.Column("is_read", sa.Boolean),
        sa.Column("weight", sa.Double),
        sa.Column("at", sa.DateTime(timezone=True)),
    )
    op.execute("INSERT INTO notes (text) VALUES ('from the migration')")
"""


@pytest.fixture
def migrations(tmp_path_factory):
    folder = tmp_path_factory.mktemp("migrations")
    (folder / "v1.py").write_text(MIGRATION)
    return folder


@pytest.fixture
def open_notes(tmp_path, migrations):
    return lambda folder=tmp_path: open_database(ServiceSettings(data_dir=folder), "notes", migrations)
