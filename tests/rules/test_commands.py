import pytest

from runtend.core.jobs.commands import hands_off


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
