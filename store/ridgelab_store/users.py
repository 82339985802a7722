"""Users and their tokens. A token is random, so a plain hash of it is safe to store."""

import hashlib
import re
import secrets
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, Table, bindparam, insert, select, true, update

from ridgelab_schemas.problem import Refusal
from ridgelab_store.tables import users

ADMIN = "admin"

_BY_TOKEN = select(users.c.id, users.c.name, users.c.admin).where(users.c.token_hash == bindparam("hash"))
_CHARGE = (
    update(users)
    .where(users.c.id == bindparam("user"))
    .values(
        virtual_time=users.c.virtual_time + bindparam("seconds"),
        device_seconds=users.c.device_seconds + bindparam("seconds"),
        stored_bytes=users.c.stored_bytes + bindparam("bytes"),
    )
)


@dataclass(frozen=True)
class User:
    id: int
    name: str
    admin: bool

    def reaches(self, table: Table) -> ColumnElement[bool]:
        return true() if self.admin else table.c.user_id == self.id


def new_token() -> str:
    return "rl_" + secrets.token_urlsafe(32)


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def authenticate(connection: Connection, token: str) -> User | None:
    row = connection.execute(_BY_TOKEN, {"hash": digest(token)}).first()
    return User(*row) if row else None


def add(connection: Connection, name: str, admin: bool = False) -> str:
    """Return the token of a new user, or a new token for a revoked one."""
    if not re.fullmatch(r"\w[\w.@-]{0,63}", name):
        raise Refusal("invalid_request", "A name has 1 to 64 letters, digits and . _ @ -, but no . @ - first.")
    if name == ADMIN or connection.scalar(select(users.c.token_hash).where(users.c.name == name)):
        raise Refusal("conflict", f"The user {name} exists. For a new token, revoke the user and add them again.")
    token = new_token()
    grant(connection, name, token, admin)
    return token


def grant(connection: Connection, name: str, token: str, admin: bool) -> None:
    values = {"token_hash": digest(token), "admin": admin}
    if not connection.execute(update(users).where(users.c.name == name).values(values)).rowcount:
        connection.execute(insert(users).values(name=name, **values))


def revoke(connection: Connection, name: str) -> None:
    if name == ADMIN:
        raise Refusal("conflict", "To replace the admin's token, delete the file `token` in the home and restart.")
    connection.execute(update(users).where(users.c.id == id_of(connection, name)).values(token_hash=None))


def id_of(connection: Connection, name: str) -> int:
    user_id: int | None = connection.scalar(select(users.c.id).where(users.c.name == name))
    if user_id is None:
        raise Refusal("not_found", f"There is no user {name}. See `ridgelab users list`.")
    return user_id


def charge(connection: Connection, user_id: int, seconds: float = 0.0, stored_bytes: int = 0) -> None:
    connection.execute(_CHARGE, {"user": user_id, "seconds": seconds, "bytes": stored_bytes})
