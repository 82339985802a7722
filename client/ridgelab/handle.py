"""What a job and a batch have in common on the client's side."""

import base64
import html
import io
import math
import time
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self
from urllib.parse import quote
from zipfile import ZipFile

import httpx
from pydantic import PrivateAttr

from ridgelab.errors import RequestRefused, RidgelabError
from ridgelab.figure import Figure, FilePath
from ridgelab.progress import Standing, progress_bar
from ridgelab.transport import Transport, parse
from ridgelab_schemas.figures import CAPTIONS, FigureName
from ridgelab_schemas.model import Model

if TYPE_CHECKING:
    import pandas

_LONG_POLL_SECONDS = 30
_REDRAW_SECONDS = 0.5


class Handle(Model):
    """The server's latest word on it. Methods that ask again update it in place, and return it."""

    id: str
    _collection: ClassVar[str]
    _figures: ClassVar[tuple[str, ...]] = tuple(CAPTIONS)
    _transport: Transport = PrivateAttr()

    @property
    @abstractmethod
    def final(self) -> bool: ...

    @property
    @abstractmethod
    def headline(self) -> str:
        """Its id and how it stands, in one line."""

    @abstractmethod
    def _standing(self) -> Standing: ...

    @classmethod
    def fetch(cls, transport: Transport, name: str) -> Self:
        return cls.received(transport, transport.get(f"{cls._collection}/{quote(name, safe='')}"))

    @classmethod
    def every(cls, transport: Transport, **filters: Any) -> Iterator[Self]:
        return (item._bound(transport) for item in transport.every(cls, cls._collection, **filters))

    @classmethod
    def received(cls, transport: Transport, response: httpx.Response) -> Self:
        return parse(cls, response)._bound(transport)

    def refresh(self, wait: float = 0) -> Self:
        return self._update(self._transport.get(self._path, wait=wait))

    def wait(self, timeout: float | None = None, progress: bool | None = None) -> Self:
        """Until it is final, whether it succeeded or not. A TimeoutError or Ctrl-C leaves it running.

        By default a progress bar is drawn in a terminal or a notebook, and not in a log.
        """
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        with progress_bar(progress) as draw:
            while not self.final:
                if draw:
                    draw(self._standing())
                self.refresh(max(0, min(deadline - time.monotonic(), _REDRAW_SECONDS if draw else _LONG_POLL_SECONDS)))
                if not self.final and time.monotonic() >= deadline:
                    raise TimeoutError(f"{self.id} is not final after {timeout:g} s. It goes on running.")
        return self

    def cancel(self) -> Self:
        """Finished widths and the best network so far are kept."""
        return self._update(self._transport.post(f"{self._path}/cancel"))

    def delete(self) -> None:
        self._transport.request("DELETE", self._path, {})

    def table(self, history: bool = True) -> list[dict[str, Any]]:
        """A row for each job and width; with `history=False`, each job's last row alone."""
        rows: list[dict[str, Any]] = self._transport.get(f"{self._path}/table.json", history=history).json()
        return rows

    def to_csv(self, history: bool = True) -> str:
        return self.read("table.csv", history=history).decode()

    def to_pandas(self, history: bool = True) -> "pandas.DataFrame":
        """The table as a DataFrame. It needs pandas, which ridgelab does not install."""
        import pandas

        return pandas.DataFrame(self.table(history))

    def summary(self, history: bool = True) -> list[dict[str, Any]]:
        """The numbers of the plot: a row for each setting, approximation and size, with the seeds pooled."""
        rows: list[dict[str, Any]] = self._transport.get(f"{self._path}/summary.json", history=history).json()
        return rows

    def to_latex(self, history: bool = True) -> str:
        """Tables that need only booktabs. With `history=False`, one row for each setting."""
        return self.read("table.tex", history=history).decode()

    def plot(
        self,
        path: FilePath | None = None,
        figure: FigureName = "plot",
        *,
        title: bool = True,
        width: int | None = None,
        axes: Sequence[int] | None = None,
        at: Sequence[float] | None = None,
    ) -> Figure:
        """A figure for a notebook to show, saved to `path` if there is one. By default, error against neurons.

        `width` picks the network of `fit` or `regions`. A slice of `fit` runs along two `axes`, counting from 1,
        through the point `at`.
        """
        if figure not in self._figures:
            raise RidgelabError(f"The figure must be one of {', '.join(self._figures)}, unlike {figure!r}.")
        lists = {name: list(values) for name, values in {"axes": axes, "at": at}.items() if values is not None}
        drawn = Figure(self._transport, f"{self._path}/{figure}", {"title": title, "width": width, **lists})
        if path is not None:
            drawn.save(path)
        return drawn

    def save_paper(self, path: FilePath) -> None:
        """The LaTeX, the PDF figures, the CSV tables and the requests: into a folder, or as a file ending in .zip."""
        content = self.read("paper.zip")
        if Path(path).suffix.lower() == ".zip":
            Path(path).write_bytes(content)
        else:
            ZipFile(io.BytesIO(content)).extractall(path)

    def read(self, name: str, **query: Any) -> bytes:
        """One of its files by the name in its route, such as `summary.csv`."""
        return self._transport.get(f"{self._path}/{quote(name, safe='')}", **query).content

    def __repr__(self) -> str:
        return f"<{self.headline}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        """For notebooks. The server has escaped the tables, and nothing in an image can run."""
        parts = [f"<p><b>{html.escape(self.headline)}</b></p>"]
        # Until there is a network, the server refuses both.
        with suppress(RequestRefused):
            parts.append(self.read("table.html").decode())
            image = base64.b64encode(self.plot().read()).decode()
            parts.append(f'<img alt="{CAPTIONS["plot"]}" src="data:image/svg+xml;base64,{image}">')
        return "\n".join([*parts, *(f"<p>{html.escape(remark)}</p>" for remark in self._remarks())])

    def _remarks(self) -> list[str]:
        return []

    @property
    def _path(self) -> str:
        return f"{self._collection}/{self.id}"

    def _update(self, response: httpx.Response) -> Self:
        vars(self).update(vars(parse(type(self), response)))
        return self

    def _bound(self, transport: Transport) -> Self:
        self._transport = transport
        return self
