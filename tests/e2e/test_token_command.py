import pytest

from tests.support.machine import Machine
from tests.support.waiting import eventually


def test_a_lost_laptop_costs_a_member_nothing_and_starting_afresh_needs_confirming(machine):
    def as_member(token, *arguments):
        return machine.call(*arguments, env={"RUNTEND_URL": machine.local.running().url, "RUNTEND_TOKEN": token})

    first = machine.call("token", "create", "ada", "--label", "laptop")
    assert "in use" not in first.stderr
    as_member(first.stdout, "mute", "nan_loss").check_returncode()
    (line,) = [line for line in machine.call("token", "list").stdout.splitlines() if "ada" in line]
    assert '"laptop", last used' in line
    machine.call("token", "revoke", line.split()[0]).check_returncode()

    second = machine.call("token", "create", "ada")
    assert "ada is already in use (1 mute)" in second.stderr
    unconfirmed = machine.call("token", "start-afresh", "ada", input="")
    assert (unconfirmed.returncode, "ada has 1 token, 1 mute" in unconfirmed.stderr) == (1, True)
    assert "nan_loss" in as_member(second.stdout, "status", "--json").stdout

    machine.call("token", "start-afresh", "ada", "--confirm", "ada").check_returncode()
    assert "in use" not in machine.call("token", "create", "ada").stderr


def test_what_a_revoked_token_could_not_send_goes_with_the_members_new_one(machine, tmp_path):
    with Machine(tmp_path / "desktop") as desktop:

        def log_in():
            token = machine.call("token", "create", "ada").stdout
            desktop.call("login", machine.local.running().url, input=token).check_returncode()

        log_in()
        machine.call("token", "revoke", "ada")
        desktop.call("run", "--purpose", "unsent", "--", "true")
        log_in()
        desktop.train()
        eventually(lambda: "unsent" in [watch["purpose"] for watch in desktop.status()["watches"]])


@pytest.mark.parametrize("by", ["name", "id"])
def test_another_admin_cannot_revoke_the_local_monitors_own_token(machine, by):
    token = machine.call("token", "create", "lead", "--admin").stdout
    lead = {"RUNTEND_URL": machine.local.running().url, "RUNTEND_TOKEN": token}
    (own,) = [line.split() for line in machine.call("token", "list").stdout.splitlines() if "monitor's own" in line]
    done = machine.call("token", "revoke", {"id": own[0], "name": own[3]}[by], env=lead)
    assert "the monitor's own token" in done.stderr
    assert machine.status()["user"] == "local"


@pytest.mark.parametrize("arguments", [("revoke", ""), ("revoke", ".."), ("revoke", "ada/"), ("start-afresh", "")])
def test_what_cannot_be_a_name_is_called_so(machine, arguments):
    done = machine.call("token", *arguments)
    assert (done.returncode, "is not a name or an id" in done.stderr) == (2, True)
