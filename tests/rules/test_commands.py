import pytest

from runtend.core.jobs.commands import hands_off, is_service, runs_elsewhere


@pytest.mark.parametrize(
    ("command", "tool"),
    [
        ("sbatch train.slurm", "sbatch"),
        ("bash -c 'cd exp && /usr/bin/sbatch train.slurm'", "sbatch"),
        ("sudo docker run --gpus all -itd image", "docker run"),
        ("docker compose up --detach", "docker compose up"),
        ("tmux new -d -s train ./train.sh", "tmux new"),
        ("sbatch --wait train.slurm", None),
        ("docker run --rm image ls -d /data", None),
        ("grep sbatch notes.txt", None),
        ("srun python train.py", None),
    ],
)
def test_commands_that_only_hand_work_elsewhere_are_known(command, tool):
    assert hands_off(command) == tool


@pytest.mark.parametrize(
    ("command", "tool"),
    [
        ("ssh gpu1 python train.py", "ssh"),
        ("bash -c 'timeout 1h ssh gpu1 ./go'", "ssh"),
        ("docker exec -it box make", "docker"),
        ("kubectl -n ml exec pod -- make", "kubectl"),
        ("sbatch job.sh", "sbatch"),
        ("python ssh_stats.py --docker run", None),
    ],
)
def test_commands_whose_work_runs_elsewhere_are_known(command, tool):
    assert runs_elsewhere(command) == tool


@pytest.mark.parametrize(
    ("command", "service"),
    [
        ("python -m http.server 8000", True),
        ("cd web && npm run dev 2>&1 | tee dev.log", True),
        ("uv run uvicorn app:app --reload", True),
        ("python manage.py runserver", True),
        ("docker compose logs -f api", True),
        ("npm run build", False),
        ("pip install tensorboard", False),
        ("python train.py | tail -n 5", False),
        ("tensorboard --logdir runs & python train.py", False),
    ],
)
def test_services_are_known(command, service):
    assert is_service(command) == service
