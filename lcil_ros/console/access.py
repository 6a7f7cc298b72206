"""Who may open the console. Any site in the operator's browser can send it requests."""

import hmac
import ipaddress
import os
import secrets
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from lcil_ros.errors import InputError

TOKEN_VARIABLE = "LCIL_CONSOLE_TOKEN"
MIN_TOKEN_CHARACTERS = 16


@dataclass(frozen=True)
class Access:
    """`names` are the hosts that a request may name. With a `token`, so is any IP address."""

    address: str
    token: str
    names: frozenset[str]

    @staticmethod
    def to(address: str, more_names: Iterable[str] = ()) -> "Access":
        """Makes up a token if one is needed and the environment has none."""
        address = "127.0.0.1" if address.lower() == "localhost" else address
        if not (bound := _ip(address)):
            raise InputError(
                f"the console's address '{address}' is not an IP address; give 127.0.0.1, "
                "one of this machine's, or 0.0.0.0 for all of them"
            )
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if token and len(token) < MIN_TOKEN_CHARACTERS:
            raise InputError(f"{TOKEN_VARIABLE} needs {MIN_TOKEN_CHARACTERS} characters or more")
        names = {name.lower() for name in more_names if name}
        # A further name means a proxy, which may lead here from anywhere.
        if not token and (names or not bound.is_loopback):
            token = secrets.token_urlsafe(MIN_TOKEN_CHARACTERS)
        if token:
            ours = socket.gethostname().lower()
            names |= {ours, f"{ours}.local"}
        return Access(address, token, frozenset({"localhost", *names}))

    def refusal(self, host: str, origin: str | None) -> str:
        """Why a request with these headers is refused, or ""."""
        try:
            named, came_from = urlsplit(f"//{host}"), urlsplit(origin or "")
        except ValueError:
            return "the Host or the Origin cannot be read"
        name = named.hostname or ""
        address = _ip(name)
        # A foreign name that resolves to this machine would make its site the same origin.
        known = name in self.names or (address and (address.is_loopback or self.token))
        if not known or named.netloc != host or "@" in host:
            return "this is not the console's host name; add it to the parameter host_names"
        same = came_from.scheme in ("http", "https") and came_from.netloc.lower() == host.lower()
        return "" if origin is None or same else "another site may not use the console"

    def admits(self, token: str) -> bool:
        given = token.encode(errors="replace")
        return not self.token or hmac.compare_digest(given, self.token.encode(errors="replace"))

    def url(self, port: int, secure: bool) -> str:
        bound = ipaddress.ip_address(self.address)
        host = f"[{bound}]" if bound.version == 6 else str(bound)
        scheme = "https" if secure else "http"
        return f"{scheme}://{socket.gethostname() if bound.is_unspecified else host}:{port}/"

    @property
    def fragment(self) -> str:
        """For the end of the URL. A browser sends it to no server, and no link passes it on."""
        return f"#token={quote(self.token, safe='')}" if self.token else ""


def _ip(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None
