"""A batch on the server, and what can be done with it."""

from typing import ClassVar, Self, get_args

from ridgelab.handle import Handle
from ridgelab.job import Job
from ridgelab.progress import Standing
from ridgelab_schemas import batch
from ridgelab_schemas.figures import BatchFigureName
from ridgelab_schemas.job import State


class Batch(batch.Batch, Handle):
    _collection: ClassVar[str] = "/v1/batches"
    _figures: ClassVar[tuple[str, ...]] = get_args(BatchFigureName)

    def jobs(self, state: State | None = None) -> list[Job]:
        """In the order in which they were submitted."""
        return list(Job.every(self._transport, batch=self.id, state=state))[::-1]

    def retry(self, cancelled: bool = False) -> Self:
        """Queue the failed jobs again, and if asked the cancelled ones."""
        return self._update(self._transport.post(f"{self._path}/retry", cancelled=cancelled))

    @property
    def headline(self) -> str:
        return f"Batch {self.id}: {self.counts}"

    def _standing(self) -> Standing:
        return Standing(1 - self.counts.unfinished / self.counts.total, str(self.counts))
