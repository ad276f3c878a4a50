SECRET = "s3cret"


def reached(machine, webhook, env=None):
    """The paths that a test of all destinations goes to."""
    webhook.letters.clear()
    machine.call("notify", env=env)
    return sorted(letter.split()[0] for letter in webhook.letters)


def test_two_destinations_of_one_scheme_are_both_kept_listed_and_removed_by_name(machine, webhook):
    first, second = (webhook.url(f"{SECRET}-{number}") for number in (1, 2))
    done = [machine.call("notify", url) for url in (first, second, second)]
    assert "as json-2" in done[1].stdout
    assert "already there, as json-2" in done[2].stdout
    assert "destination json-2" in webhook.letters[-1]
    assert reached(machine, webhook) == [f"/{SECRET}-1", f"/{SECRET}-2"]

    done.append(machine.call("notify", "--list"))
    assert [line.split()[0] for line in done[-1].stdout.splitlines()] == ["json", "json-2"]
    done.append(machine.call("notify", "--remove", "json"))
    assert reached(machine, webhook) == [f"/{SECRET}-2"]
    assert first not in (machine.home / "runtend.toml").read_text()
    assert [each.returncode for each in done] == [0] * 5

    mistakes = [["--remove", second], [second.partition("://")[2]], [f"nosuch://{SECRET}"], [f"json://[{SECRET}"]]
    refused = [machine.call("notify", *mistake) for mistake in [*mistakes, [first, "--name", "json-2"]]]
    assert [each.returncode for each in refused] == [2] * 5
    assert SECRET not in "".join(each.stdout + each.stderr for each in done + refused)


def test_adding_one_keeps_what_was_picked_on_the_settings_page(machine, webhook):
    machine.configure(f"escalation.destinations = {{ desk = '{webhook.url('desk')}', off = '{webhook.url('off')}' }}")
    machine.call("notify", "desk")
    machine.call("notify", webhook.url("phone"), "--name", "phone")
    assert reached(machine, webhook) == ["/desk", "/phone"]


def test_a_member_picks_several_of_the_teams_and_drops_one_for_themselves_alone(machine, webhook):
    places = ", ".join(f"{name} = '{webhook.url(name)}'" for name in ("chat", "mail", "pager"))
    machine.configure(f"[escalation]\ndestinations = {{ {places} }}\ndefault = ['chat']")
    token = machine.call("token", "create", "ada").stdout
    ada = {"RUNTEND_URL": machine.local.running().url, "RUNTEND_TOKEN": token}
    assert "the team's default: chat" in machine.call("notify", "mail", env=ada).stdout
    machine.call("notify", "pager", env=ada)
    assert reached(machine, webhook, ada) == ["/mail", "/pager"]
    machine.call("notify", "--remove", "mail", env=ada)
    assert reached(machine, webhook, ada) == ["/pager"]
    assert "mail   json://…  not in use" in machine.call("notify", "--list", env=ada).stdout


def test_a_second_url_or_a_second_name_for_one_is_refused_without_showing_it(machine, webhook):
    url = webhook.url(SECRET)
    two = machine.call("notify", url, webhook.url(f"{SECRET}-2"))
    assert "one destination at a time" in two.stderr
    machine.call("notify", url).check_returncode()
    renamed = machine.call("notify", url, "--name", "phone")
    assert "already there, as json" in renamed.stderr
    assert (two.returncode, renamed.returncode) == (2, 2)
    assert SECRET not in two.stderr + renamed.stderr


def test_one_that_the_running_monitor_keeps_is_not_said_to_be_removed(machine, webhook):
    machine.configure(f"escalation.destinations.desk = '{webhook.url('desk')}'")
    machine.call("status", env={"RUNTEND_ESCALATION__DEFAULT": '["desk"]'}).check_returncode()
    done = machine.call("notify", "--remove", "desk")
    assert (done.returncode, done.stdout) == (1, "")
    assert "the monitor still has it" in done.stderr
