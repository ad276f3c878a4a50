"""Checks the adapter that is installed in a host."""

from runtend.errors import RuntendError
from runtend.hosts.host import Host
from runtend.hosts.installing.versions import describe_support, version_of, version_problem
from runtend.link.connection.client import Client


def check_adapter(host: Host, client: Client, *, with_tap: bool) -> str:
    installation = host.installation()
    if not installation.installed:
        return f"not installed; `runtend install {host.name}`"

    version = version_of(installation.executable())
    problem = version_problem(host, version)
    if problem:
        raise RuntendError(problem)
    if not installation.is_current():
        raise RuntendError(f"the plugin is from another runtend; run `runtend install {host.name}` again")

    trial = host.trial()
    trial.run(client)

    sentences = [f"in {version}, a reminder reached a scripted model", describe_support(host, version)]
    remark = trial.remark()
    if remark:
        sentences.append(remark)
    if with_tap:
        limits = installation.tap_limits()
        if limits:
            sentences.append(f"Filters: {'; '.join(limits)}")
    return ". ".join(sentences)
