import pytest

from runtend.text.commands.background import background_work, ends_processes


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("nohup python -u train.py > run.log 2>&1 &", "run.log"),
        ("nohup python train.py &", "nohup.out"),
        ("cd api && npm run dev &> /tmp/dev.log & disown; sleep 3; curl localhost:3000", "dev.log"),
        ("(npx vite >/tmp/vite.log 2>&1 &) ; sleep 4", "vite.log"),
        ("setsid -f ./serve >> logs/serve-$(date +%s).log", "serve-17.log"),
        ("pkill -f app.py; python app.py > $LOG 2>&1 &", "anything.txt"),
        ("make all 2>&1 | tee -a build[1].log &", "build[1].log"),
    ],
)
def test_work_in_the_background_names_its_file(line, name):
    assert [work.may_write(name) for work in background_work(line)] == [True]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cd api && source env && python app.py > a.log 2>&1 &", ("api", True)),
        ("make; cd /srv; cd api; ./app &> a.log &", ("/srv/api", True)),
        ("make && ./app > a.log &", ("", False)),
        ("./app >> a.log &", ("", False)),
        ("nohup ./app &", ("", False)),
        ("sudo ./app > a.log &", ("", False)),
    ],
)
def test_whether_a_file_holds_only_this_runs_lines_a_moment_later(line, expected):
    assert [(work.folder, work.begins_its_file) for work in background_work(line)] == [expected]


@pytest.mark.parametrize(
    "line",
    [
        "python train.py > run.log 2>&1",
        "npm run dev > /dev/null 2>&1 &",
        "make a > a.log & make b > b.log & wait",
        "node server.js > s.log 2>&1 & sleep 2; curl localhost:3000; kill $!",
        "tail -f app.log > seen.log &",
        "ssh -N -L 5432:db:5432 bastion > tunnel.log 2>&1 &",
        "kubectl port-forward svc/api 8080:80 > forward.log &",
        "docker logs -f db > db.log &",
        "echo 'nohup python train.py > run.log &' >> notes.txt",
    ],
)
def test_other_lines_leave_nothing_to_follow(line):
    assert background_work(line) == []


@pytest.mark.parametrize(
    "line",
    [
        "kill %1",
        "sudo pkill -f vite || true",
        "lsof -ti:3000 | xargs -r kill -9",
        "fuser -k 8000/tcp",
        "npx kill-port 3000",
        "make stop-api",
        "npm run dev:restart",
        "./scripts/stop.sh",
    ],
)
def test_lines_that_end_processes(line):
    assert ends_processes(line)


@pytest.mark.parametrize("line", ["kill -0 4312 && echo alive", "pgrep -f train.py", "tail run.log", "docker stop db"])
def test_lines_that_end_none(line):
    assert not ends_processes(line)
