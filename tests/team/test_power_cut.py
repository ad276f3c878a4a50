from tests.support.deployment import Deployment


def test_a_teams_redis_starts_on_what_a_power_cut_leaves(tmp_path):
    with Deployment(tmp_path / "server").up("api") as team:
        team.member("ada")
        team.stop()
        with next(team.folder.glob("data/appendonlydir/*.incr.aof")).open("ab") as file:
            file.write(bytes(4096))
        team.up("api")
        assert "ada" in [token["name"] for token in team.as_admin("GET", "/v1/tokens").json()]
        assert "Lost: the last 4,096 bytes" in team.running["redis"].stderr
