"""What release 0.1.0 stored opens whole, in both databases."""

from pathlib import Path

import pytest
import torch
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from ridgelab_numerics.job import run_job
from ridgelab_schemas.barron import Certificate
from ridgelab_schemas.job import Job
from ridgelab_schemas.network import Network
from ridgelab_store import artifacts, attempts, datasets, jobs, tables, users
from ridgelab_store.database import Database
from ridgelab_store.workers import Worker

TABLES = ["scheduler", "users", "batches", "jobs", "labels", "artifacts"]


def restore(database):
    script = Path(__file__).with_name(f"release_0.1.0.{database.url.get_backend_name()}.sql").read_text()
    with database.engine.begin() as connection:
        driver = connection.connection.driver_connection
        (driver.executescript if database.is_sqlite else driver.execute)(script)
    # The script may have changed its connection's settings.
    database.engine.dispose()


def contents(database):
    with database.read() as connection:
        return [set(connection.exec_driver_sql(f"SELECT * FROM {table}")) for table in TABLES]


def test_a_database_of_release_0_1_0_opens_whole(database_url):
    database = Database(database_url)
    restore(database)
    before = contents(database)
    database.migrate()
    assert all(before)
    assert contents(database) == before
    with database.write() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
        ada = users.authenticate(connection, users.add(connection, "ada", admin=True))
        found = [Job.model_validate_json(text) for text in jobs.as_json(connection, jobs.page(connection, ada, 9).rows)]
        [row] = jobs.page(connection, ada, 9, label=["study=old"]).rows
        stored = {
            name: artifacts.read(connection, row.number, name) for name in artifacts.sizes(connection, row.number)
        }
        assert attempts.claim(connection, Worker("new", "cpu", "general", 2**40), 60).id == found[0].id
        assert datasets.page(connection, ada, 9).rows == []
    database.engine.dispose()
    assert [job.state for job in found] == ["queued", "failed", "succeeded", "succeeded"]
    first = found[-1]
    assert Network.model_validate_json(stored["network/2"])(0.5) == pytest.approx(0.75, abs=first.result.errors.Linf)
    certificate = Certificate.model_validate_json(stored["certificate/variation_seminorm"])
    assert certificate.lower == first.result.barron.variation_seminorm.lower
    wider = first.request.model_copy(update={"width": 4, "barron": "off"})
    *_, last = run_job(wider, torch.device("cpu"), stored["checkpoint"])
    assert [row.error for row in last.result.history[:2]] == [row.error for row in first.result.history]
    assert last.result.error < first.result.error
