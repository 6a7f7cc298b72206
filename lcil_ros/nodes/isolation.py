"""Keeps a simulated robot's topics away from any real robot's."""

import os
import random
import socket
from collections.abc import MutableMapping

from lcil_ros.errors import LcilError
from lcil_ros.nodes.lineup import PROFILE_VARIABLES

# Higher domains use ports that Linux hands out to other programs.
_DOMAINS = range(1, 102)
_WAYS_OUT = [
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    *PROFILE_VARIABLES,
    "CYCLONEDDS_URI",
]


def isolate(environment: MutableMapping[str, str] = os.environ, domain: int | None = None) -> int:
    """Confines DDS to this machine and to a domain of its own, whose id it returns."""
    if domain is None:
        domain = _unused_domain(environment.get("ROS_DOMAIN_ID", "0"))
    for name in _WAYS_OUT:
        environment.pop(name, None)
    environment.update(ROS_DOMAIN_ID=str(domain), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    if environment.get("ROS_DISTRO") == "humble":
        environment["ROS_LOCALHOST_ONLY"] = "1"
    return domain


def joining_hint(domain: int) -> str:
    return (
        "To join from another terminal: "
        f"export ROS_DOMAIN_ID={domain} ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST"
    )


def _unused_domain(usual: str) -> int:
    for domain in random.SystemRandom().sample(_DOMAINS, len(_DOMAINS)):
        # The ports of discovery and of a domain's first participants, by the RTPS standard.
        first = 7400 + 250 * domain
        if str(domain) != usual and all(map(_is_free, range(first, first + 40))):
            return domain
    raise LcilError("every ROS domain on this machine is in use")


def _is_free(port: int) -> bool:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True
