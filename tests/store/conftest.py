import pytest
from support.lab import SINE

from ridgelab_schemas.request import JobRequest
from ridgelab_store import attempts, jobs, submission, users
from ridgelab_store.database import Database
from ridgelab_store.idempotency import Key
from ridgelab_store.settings import Settings
from ridgelab_store.submission import Entry
from ridgelab_store.workers import Worker

GENERAL = Worker("general", "cpu", "general", 2**40)


class Store:
    """The store's functions, each in a transaction of its own."""

    def __init__(self, url):
        self.database, self.settings = Database(url), Settings()
        self.database.migrate()

    def __call__(self, function, *arguments, **options):
        with self.database.write() as connection:
            return function(connection, *arguments, **options)

    def user(self, name, admin=False):
        return self(users.authenticate, self(users.add, name, admin))

    def entry(self, **fields):
        return Entry.of(JobRequest.model_validate(SINE | fields), self.settings)

    def submit(self, user, key=None, **fields):
        return self(submission.add_job, self.settings, user.id, self.entry(**fields), key or Key())

    def batch(self, user, count, key=None, **fields):
        entries = [self.entry(**fields) for _ in range(count)]
        return self(submission.add_batch, self.settings, user.id, entries, key or Key())

    def claim(self, worker=GENERAL, lease=60):
        return self(attempts.claim, worker, lease)

    def finish(self, claim, seconds=1.0, **report):
        with self.database.write() as connection:
            held = attempts.record(connection, claim, attempts.Report(seconds, **report), 60)
            if held:
                attempts.succeed(connection, claim)
        return held

    def job(self, job_id):
        return self(jobs.documents, [self(jobs.find, users.User(0, "admin", True), job_id)])[0]


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """Of an empty database."""
    sqlite = request.param == "sqlite"
    return f"sqlite:///{tmp_path}/db" if sqlite else request.getfixturevalue("postgres").new_database()


@pytest.fixture
def store(database_url):
    opened = Store(database_url)
    yield opened
    opened.database.engine.dispose()


@pytest.fixture
def ada(store):
    return store.user("ada")


@pytest.fixture
def bob(store):
    return store.user("bob")
