"""HTTP to one server: where it is, the token, and retries."""

import logging
import os
import ssl
import uuid
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError
from pydantic_core import PydanticSerializationError, to_json
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_delay, wait_random_exponential

from ridgelab.errors import RequestRefused, RidgelabError, ServerUnreachable
from ridgelab_schemas.home import Home
from ridgelab_schemas.job import MAX_WAIT
from ridgelab_schemas.problem import Problem

Schema = TypeVar("Schema", bound=BaseModel)

_PASSING_STATUSES = (502, 503, 504)
_ATTEMPTS_IN_SILENCE = 6
_PAGE = 200

log = logging.getLogger("ridgelab")


def encode(body: object) -> bytes:
    try:
        return to_json(body, fallback=_from_numpy)
    except PydanticSerializationError as error:
        raise RidgelabError(f"A request holds only numbers, text, lists and dicts. {error}") from None


def _from_numpy(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else list(value)


def parse(schema: type[Schema], response: httpx.Response) -> Schema:
    """A newer server may send fields that this client has not heard of."""
    return schema.model_validate_json(response.content, extra="ignore")


class Transport:
    def __init__(self, url: str | None, token: str | None, patience: float, home: Home) -> None:
        self._url, self._token, self._home = url and url.rstrip("/"), token and token.strip(), home
        if self._url and not self._url.startswith(("http://", "https://")):
            raise RidgelabError(f"The server's address must start with http:// or https://, unlike {self._url!r}.")
        if self._token and not (self._token.isascii() and self._token.isprintable()):
            raise RidgelabError("The token has characters that no token has. Copy it again.")
        self._patience = patience
        self._has_answered = False
        is_https = bool(self._url and self._url.startswith("https://"))
        self._http = httpx.Client(
            timeout=httpx.Timeout(MAX_WAIT + 30, connect=10),
            # Certificates are slow to load, so plain HTTP gets a context that has none, and trusts nobody.
            verify=True if is_https else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            # The home's token must not go through a proxy named in the environment.
            trust_env=bool(url and token),
        )

    @classmethod
    def configured(cls, url: str | None, token: str | None, patience: float, home: Home | None) -> "Transport":
        if home is None:
            url, token = url or os.environ.get("RIDGELAB_URL"), token or os.environ.get("RIDGELAB_TOKEN")
        return cls(url, token, patience, home or Home())

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, **query: Any) -> httpx.Response:
        return self.request("GET", path, query)

    def every(self, schema: type[Schema], path: str, **filters: Any) -> Iterator[Schema]:
        """The items of a collection, fetched a page at a time."""
        cursor = None
        while True:
            page = self.get(path, limit=_PAGE, cursor=cursor, **filters).json()
            yield from (schema.model_validate(item, extra="ignore") for item in page["items"])
            if (cursor := page["next"]) is None:
                return

    def post(self, path: str, body: object = None, key: str | None = None, **query: Any) -> httpx.Response:
        """A submission always carries a key, so that a retry cannot queue it twice."""
        if body is None:
            return self.request("POST", path, query)
        headers = {"Idempotency-Key": key or uuid.uuid4().hex, "Content-Type": "application/json"}
        return self.request("POST", path, query, headers=headers, content=encode(body))

    def request(self, method: str, path: str, query: Mapping[str, Any], **options: Any) -> httpx.Response:
        retrying = Retrying(
            retry=retry_if_exception(self._may_pass),
            wait=wait_random_exponential(0.05, max=5),
            stop=stop_after_delay(self._patience),
            before_sleep=self._mention_outage,
            reraise=True,
        )
        params = {name: value for name, value in query.items() if value is not None}
        return retrying(self._send, method, path, params=params, **options)

    def _mention_outage(self, state: RetryCallState) -> None:
        if state.attempt_number == _ATTEMPTS_IN_SILENCE and state.outcome:
            log.warning("%s Trying again for up to %g s.", state.outcome.exception(), self._patience)

    def _may_pass(self, error: BaseException) -> bool:
        """A server that was never reached is more likely a wrong address than a restart."""
        if isinstance(error, RequestRefused):
            return error.problem.status in _PASSING_STATUSES
        return isinstance(error, ServerUnreachable) and self._has_answered

    def _send(self, method: str, path: str, headers: Mapping[str, str] | None = None, **options: Any) -> httpx.Response:
        url, token = self._destination()
        headers = {**(headers or {}), "Authorization": f"Bearer {token}"}
        try:
            response = self._http.request(method, url + path, headers=headers, **options)
        except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError) as error:
            raise RidgelabError(f"This cannot be sent to {url}: {error}") from None
        except httpx.TransportError as error:
            self._has_answered |= not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            raise ServerUnreachable(f"No answer from {url}: {error}") from None
        self._has_answered = True
        if response.is_success:
            return response
        try:
            problem = parse(Problem, response)
        except ValidationError:
            detail = f"{url} answered {response.status_code} {response.reason_phrase}, and not as ridgelab does."
            problem = Problem(title=response.reason_phrase, status=response.status_code, code="http", detail=detail)
        raise RequestRefused(problem)

    def _destination(self) -> tuple[str, str]:
        """Asked anew for each request: the home's token goes only to its own live server."""
        if self._url and self._token:
            return self._url, self._token
        local = self._home.server_url()
        if self._url and self._url != local:
            raise ServerUnreachable(f"No token for {self._url}. Set RIDGELAB_TOKEN; the admin gives out tokens.")
        if local is None:
            remedy = "Start one with `ridgelab serve`, or set RIDGELAB_URL and RIDGELAB_TOKEN."
            raise ServerUnreachable(f"No server is running in {self._home.path}. {remedy}")
        return local, self._token or self._home.token_file.read_text().strip()
