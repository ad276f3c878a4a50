"""What a command can tell about the agent's shell that it runs in: its session, and its sandbox."""

import os

from runtend.hosts.registry import HOSTS
from runtend.link.sessions.open_sessions import open_session_file
from runtend.system.home import Home


def agent_session_id() -> str | None:
    """Return the id of the agent's session that this process runs in, if a link on this machine serves it."""
    for host in HOSTS:
        session = os.environ.get(host.session_variable)
        if session and open_session_file(Home.from_environment(), session).exists():
            return session
    return None


def sandbox_has_no_network() -> bool:
    return any(os.environ.get(variable) for host in HOSTS for variable in host.no_network_variables)


def shell_variables() -> list[str]:
    """Return the names of all the variables that the two functions above read."""
    names = []
    for host in HOSTS:
        names.append(host.session_variable)
        names.extend(host.no_network_variables)
    return names
