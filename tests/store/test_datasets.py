import numpy as np
import pytest
from sqlalchemy import func, select, update

from ridgelab_schemas.dataset import Column, TableSummary
from ridgelab_schemas.problem import Refusal
from ridgelab_store import datasets, submission, tables, uploads
from ridgelab_store.idempotency import Key


def add(store, user, rows=20, key=None):
    columns = [Column(name=name, kind="number", min=0, max=1, bad_cells=0) for name in "xy"]
    summary = TableSummary(rows=rows, columns=columns, bad_cells=[], notes=[])
    cells = np.arange(2.0 * rows).reshape(2, rows)
    return uploads.add(store.database, store.settings, user.id, None, summary, list(cells), key or Key())


def held(store):
    """Chunks, and the bytes charged for them."""
    with store.database.read() as connection:
        count = connection.scalar(select(func.count()).select_from(tables.chunks))
        return count, connection.scalar(select(func.sum(tables.users.c.stored_bytes)))


def test_chunks_come_back_whole_and_are_charged_until_deleted(store, ada):
    rows = datasets.CHUNK_ROWS + 5
    dataset_id = add(store, ada, rows, Key("key", "body"))
    assert add(store, ada, 20, Key("key", "body")) == dataset_id
    row = store(datasets.find, ada, dataset_id)
    content = b"".join(store(datasets.read_chunk, row.number, 1, part) for part in range(2))
    assert np.array_equal(np.frombuffer(content), np.arange(rows, 2 * rows))
    assert held(store) == (4, row.stored_bytes)
    uploads.remove(store.database, ada, dataset_id)
    assert held(store) == (0, 0)


def test_the_quota_counts_data_sets(store, ada):
    store.settings.max_stored_bytes = 1000
    with pytest.raises(Refusal, match=r"the limit is 1\.0KB"):
        add(store, ada, 100)
    assert held(store) == (0, 0)


def test_what_a_crash_left_is_unseen_and_then_swept(store, ada):
    dataset_id = add(store, ada)
    store(lambda connection: connection.execute(update(tables.datasets).values(partial_until=1)))
    assert store(datasets.page, ada, 9).rows == []
    # A job that was checked just before its data set went.
    entry = store.entry(target={"dataset": dataset_id, "inputs": ["x"], "outputs": ["y"]}, domain=None)
    with pytest.raises(Refusal, match="has been deleted"):
        store(submission.add_job, store.settings, ada.id, entry, Key())
    assert (store(datasets.find, ada, add(store, ada)).stored_bytes) == held(store)[1]
    assert held(store)[0] == 2
