import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select
from support.servers import program

from ridgelab_schemas.problem import Refusal
from ridgelab_store import batches, changes, datasets, jobs, states, status, tables, upkeep, users
from ridgelab_store.database import Database
from ridgelab_store.idempotency import Key


def test_the_migrations_build_the_declared_tables(store):
    store.database.migrate()
    with store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_tokens_are_stored_hashed_and_can_be_revoked(store):
    token = store(users.add, "ada")
    with store.database.read() as connection:
        assert token[3:] not in str(connection.execute(select(tables.users)).all())
    ada = store(users.authenticate, token)
    store(users.revoke, "ada")
    assert store(users.authenticate, token) is None
    assert store(users.authenticate, store(users.add, "ada")) == ada
    assert store(users.authenticate, token) is None


@pytest.mark.parametrize("name", ["ada", "admin", "", "a b", "x" * 65, "ada\n", "\x1b[2J"])
def test_taken_and_odd_names_are_refused(store, ada, name):
    with pytest.raises(Refusal):
        store(users.add, name)


def test_racing_submissions_with_one_key_make_one_job(store, ada, bob):
    with ThreadPoolExecutor(6) as pool:
        [job_id] = set(pool.map(lambda _: store.submit(ada, Key("k", "body")), range(12)))
    assert store.submit(bob, Key("k", "body")) != job_id
    with pytest.raises(Refusal, match="another body"):
        store.submit(ada, Key("k", "other"))


def test_a_batch_past_a_limit_leaves_nothing(store, ada, bob):
    store.settings.max_queued_jobs = 5
    store.batch(ada, 3)
    with pytest.raises(Refusal, match="3 jobs queued"):
        store.batch(ada, 3)
    store.batch(bob, 5)
    assert store(status.status, True).jobs.queued == 8


def test_deleting_makes_room_under_the_storage_limit(store, ada):
    store.settings.max_stored_bytes = 5000
    job_id = store.submit(ada)
    store.finish(store.claim(), result="{}", artifacts={"network": "x" * 5000}, keep=["network"])
    with pytest.raises(Refusal, match="Delete old"):
        store.submit(ada)
    changes.delete_final(store.database, tables.jobs.c.id == job_id)
    assert store.job(store.submit(ada))["state"] == "queued"


def test_labels_of_any_length_and_content_filter_exactly(store, ada):
    long = "".join(map(chr, range(0x20000, 0x20000 + 1000)))
    both = store.submit(ada, labels={"a": long, "b": "%'; --"})
    one = store.submit(ada, labels={"a": long})
    assert [row.id for row in store(jobs.page, ada, 9, label=[f"a={long}"]).rows] == [one, both]
    assert [row.id for row in store(jobs.page, ada, 9, label=[f"a={long}", "b=%'; --"]).rows] == [both]
    assert not store(jobs.page, ada, 9, label=["b=%"]).rows


@pytest.mark.parametrize("find", [jobs.find, batches.find, datasets.find])
def test_a_nul_in_an_id_is_not_found(store, ada, find):
    with pytest.raises(Refusal, match="no "):
        store(find, ada, "\x00")


def test_both_databases_give_back_json_with_a_nul_whole(store, ada):
    """A failure's message may quote a user's bad cell, and PostgreSQL's text cannot hold a raw NUL."""
    job_id = store.submit(ada)
    store(states.fail, store.claim().number, "bad_cell", "cat\0fish")
    assert store.job(job_id)["problem"]["detail"] == "cat\0fish"


def test_a_batch_that_lost_a_job_is_not_attached_to_again(store, ada):
    batch_id = store.batch(ada, 2, Key("k", "body"))
    claim = store.claim()
    store.finish(claim)
    assert store.batch(ada, 2, Key("k", "body")) == batch_id
    changes.delete_final(store.database, tables.jobs.c.id == claim.id)
    assert store.batch(ada, 2, Key("k", "body")) != batch_id


def test_pruning_takes_old_final_jobs_and_their_empty_batches(store, ada, bob):
    for user in (ada, bob):
        store(changes.cancel, tables.jobs.c.batch_id == store.batch(user, 250))
    store.submit(ada)
    assert store(upkeep.preview, store(upkeep.old_jobs, 3600, None, None)) == []
    which = store(upkeep.old_jobs, 0, "ada", None)
    assert [group[:3] for group in store(upkeep.preview, which)] == [("ada", "cancelled", 250)]
    changes.delete_final(store.database, which)
    assert [user.jobs.total for user in store(status.usage)] == [1, 250]
    assert not store(batches.page, ada, 9).rows


def test_a_backup_restores(store, ada, tmp_path, request):
    job_id, file = store.submit(ada), tmp_path / "backup"
    upkeep.backup(store.database, file)
    assert file.stat().st_mode & 0o777 == 0o600
    with pytest.raises(Refusal, match="exists"):
        upkeep.backup(store.database, file)
    url = f"sqlite:///{file}"
    if not store.database.is_sqlite:
        url = request.getfixturevalue("postgres").new_database()
        subprocess.run([program("pg_restore"), f"--dbname={url}", file], check=True)
    with Database(url).read() as connection:
        assert jobs.find(connection, ada, job_id).state == "queued"


def test_a_dump_that_fails_says_why_and_leaves_no_file(postgres, tmp_path):
    with pytest.raises(Refusal, match=r"(?s)pg_dump failed.*does not exist"):
        upkeep.backup(Database(f"{postgres.new_database()}_gone"), tmp_path / "backup")
    assert not list(tmp_path.iterdir())
