from support import fleet_load


def test_nothing_is_lost_or_doubled_when_the_broker_restarts_and_an_agent_is_killed():
    found = fleet_load.run(16, seconds=1, lease=4)
    assert found["events"] == found["raised, by the devices' own counters"] >= 16 * 6
    assert (found["lost"], found["counted twice"], found["wrong models"]) == (0, 0, 0)
    assert found["models of their own"] == 16
