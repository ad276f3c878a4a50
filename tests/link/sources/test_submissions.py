import pytest

from runtend.link.sources.submissions import AgentSubmissions, JobAddress

ID = "5e" * 32
CONTAINER = JobAddress("container", f"{ID};docker")


@pytest.mark.parametrize(
    "command",
    [
        "docker run -d postgres",
        "docker rm -f db; docker run -d --name db postgres",
        "docker run -d --name db postgres && sleep 3 && docker logs db",
    ],
)
def test_a_container_that_an_agent_leaves_running_is_found(command):
    assert AgentSubmissions().of_call(command, f"{ID}\n") == [CONTAINER]


@pytest.mark.parametrize(
    "command",
    [
        "docker run --rm alpine sha256sum /bin/sh",
        "docker compose up -d",
        "echo docker run -d postgres",
        "runtend run -- docker run -d postgres",
        "docker run -d --name job lab/train && docker wait job",
        "docker run -d --name db postgres; docker logs db; docker rm -f db",
        "docker run -d --name db postgres; ./check.sh; docker container stop db",
    ],
)
def test_a_line_that_leaves_no_container_to_follow_gives_none(command):
    assert AgentSubmissions().of_call(command, f"{ID}\n") == []


def test_a_networks_id_is_not_taken_for_a_containers():
    output = f"{'ab' * 32}\n{ID}\n"
    assert AgentSubmissions().of_call("docker network create shop && docker run -d postgres", output) == [CONTAINER]


def test_a_job_is_found_once_though_its_command_is_both_a_hosts_job_and_a_call():
    submissions = AgentSubmissions()
    submissions.note_output("job-1", "sbatch train.sh", "Submitted batch job 12\n")
    assert submissions.of_ended_job("job-1", "sbatch train.sh") == [JobAddress("slurm", "12")]
    assert submissions.of_call("sbatch train.sh", "Submitted batch job 12\n") == []


def test_a_hosts_job_that_has_waited_for_what_it_submitted_leaves_nothing_to_follow():
    submissions = AgentSubmissions()
    submissions.note_output("job-1", "sbatch --wait train.sh", "Submitted batch job 12\n")
    assert submissions.of_ended_job("job-1", "sbatch --wait train.sh") == []
