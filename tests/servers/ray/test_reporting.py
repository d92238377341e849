"""The event log, the replay folder, shadow mode, the fallback and the price file."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
import ray
from prometheus_client import CollectorRegistry
from ray.autoscaler._private.kuberay import run_autoscaler
from ray.autoscaler.v2 import autoscaler
from ray.autoscaler.v2.instance_manager.instance_manager import InstanceManager
from ray.autoscaler.v2.instance_manager.instance_storage import InstanceStorage
from ray.autoscaler.v2.instance_manager.storage import InMemoryStorage
from ray.autoscaler.v2.scheduler import ResourceDemandScheduler
from ray.core.generated.instance_manager_pb2 import Instance, UpdateInstanceManagerStateRequest
from scheduling import event_log, group, instance, kind, launched, request, tasks

import scaleplan
from scaleplan.ray import Scheduler, install, read_prices

CPU = kind("cpu", {"CPU": 4})
BIG = kind("big", {"CPU": 4, "licence": 1})
WORK = request([CPU, BIG], asks=[tasks(2, {"CPU": 4})])


def lines_of(scheduler, log, asked):
    log.lines.clear()
    scheduler.schedule(asked)
    return list(log.lines)


def test_rays_usual_lines_are_kept():
    log = event_log()
    asked = request([CPU, BIG], [instance(BIG, idle_s=9)], idle_timeout_s=1)
    asked.node_type_configs["cpu"] = kind("cpu", {"CPU": 4}, min=2)
    assert lines_of(Scheduler(log, {"cpu": 1, "big": 2}), log, asked) == [
        "Adding 2 node(s) of type cpu.",
        "Removing 1 nodes of type big (idle).",
        "Resized to 8 CPUs.",
        "scaleplan: these launches cost 2.00/h; no plan costs less than 2.00/h.",
    ]


def test_explanations_are_logged_only_when_they_change():
    log = event_log()
    scheduler, misspelt, large = Scheduler(log), tasks(1, {"license": 1}), tasks(1, {"CPU": 9})
    ours, rays = lines_of(scheduler, log, request([BIG], asks=[misspelt]))
    assert ours.startswith("scaleplan: {license: 1} x1") and "licence" in ours
    assert rays.startswith("No available node types can fulfill resource requests")
    assert lines_of(scheduler, log, request([BIG], asks=[misspelt])) == []

    lines = lines_of(scheduler, log, request([BIG], asks=[large, misspelt]))
    assert len(lines) == 2 and not any("license" in line for line in lines)
    assert lines_of(scheduler, log, request([BIG], asks=[misspelt, large])) == []
    assert lines_of(scheduler, log, request([BIG])) == []
    assert lines_of(scheduler, log, request([BIG], asks=[misspelt])) == [ours, rays]


def test_a_task_that_waits_for_its_placement_group_is_not_called_misspelt():
    log, waiting = event_log(), tasks(1, {"CPU_group_" + "a" * 36: 1})
    asked = request([CPU], asks=[waiting], groups=[group("PACK", [{"CPU": 1}])])
    assert lines_of(Scheduler(log), log, asked)[0] == "Adding 1 node(s) of type cpu."
    assert not any("CPU_group" in line for line in log.lines)


def test_a_flood_is_cut_short_and_names_stay_text():
    log = event_log()
    asks = [tasks(1, {f"r{number}\x1b[2J": 1}) for number in range(50)]
    ours = lines_of(Scheduler(log), log, request([CPU], asks=asks))[:-1]
    assert ours[20:] == ["scaleplan: 30 more requests cannot be met."]
    assert all(line.isprintable() for line in ours)


def test_a_type_without_a_price_does_not_stop_planning():
    log = event_log()
    assert launched(Scheduler(log, {"cpu": 1}).schedule(WORK)) == {"cpu": 2}
    assert "scaleplan: no price for big, so all prices are estimated" in log.lines[0]


def test_a_type_that_is_avoided_is_named_once_with_the_cause_whatever_its_priority():
    log, failed = event_log(), instance(CPU, Instance.ALLOCATION_FAILED)
    failed.im_instance.status_history[0].details = "InsufficientInstanceCapacity"
    scheduler = Scheduler(log, set=["node_types.cpu.priority=9"])
    asked = request([CPU, BIG], [failed], WORK.resource_requests)
    assert launched(scheduler.schedule(asked)) == {"big": 2}
    assert log.lines[0] == (
        "scaleplan: avoiding cpu, which failed to launch (InsufficientInstanceCapacity). For 10 "
        "minutes it gets only work that no other type can take."
    )
    assert not any("avoiding" in line for line in lines_of(scheduler, log, asked))


@pytest.mark.parametrize("cause", ["no capacity", "There are workers to be deleted from: {'a'}"])
def test_the_cause_of_a_failure_survives_rays_instance_manager(monkeypatch, cause):
    for name in ("ResourceDemandScheduler", "KubeRayProvider"):
        monkeypatch.setattr(autoscaler, name, getattr(autoscaler, name))
    install()
    failed, storage = instance(CPU, Instance.REQUESTED), InstanceStorage("c", InMemoryStorage())
    id = failed.im_instance.instance_id
    version = storage.batch_upsert_instances([failed.im_instance]).version
    change = UpdateInstanceManagerStateRequest(expected_version=version)
    change.updates.add(
        instance_id=id, new_instance_status=Instance.ALLOCATION_FAILED, details=cause
    )
    InstanceManager(storage, []).update_instance_manager_state(change)
    failed.im_instance = storage.get_instances()[0][id]
    assert failed.im_instance.status == Instance.ALLOCATION_FAILED
    log = event_log()
    lines = lines_of(Scheduler(log), log, request([CPU], [failed]))
    assert [f"failed to launch ({cause})" in line for line in lines] == [True] * ("no" in cause)


def test_an_untested_ray_is_named_once(monkeypatch):
    log = event_log()
    scheduler = Scheduler(log)
    assert lines_of(scheduler, log, request([CPU])) == []
    monkeypatch.setattr(ray, "__version__", "3.1.4")
    (line,) = lines_of(scheduler, log, request([CPU]))
    assert "this is Ray 3.1.4, and scaleplan is tested with 2.54.0 and" in line
    assert lines_of(scheduler, log, request([CPU])) == []


def test_a_ray_that_lacks_what_is_imported_is_named():
    code = "import ray._raylet as r, ray.autoscaler.v2.scheduler; del r.IMPLICIT_RESOURCE_PREFIX"
    command = [sys.executable, "-c", f"{code}; import scaleplan.ray"]
    last = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()[-1]
    assert "scaleplan.ray cannot load" in last and f"this is Ray {ray.__version__}" in last


def measured(**options):
    """A scheduler, and a function that reads its metrics."""
    registry, scheduler = CollectorRegistry(), Scheduler(**options)
    config = SimpleNamespace(
        get_head_node_type=lambda: "cpu", get_node_type_configs=lambda: {"cpu": CPU}
    )
    scheduler._start(config, registry, "s")
    return scheduler, lambda name, **labels: registry.get_sample_value(
        f"scaleplan_{name}", {"SessionName": "s", **labels}
    )


def test_metrics_follow_the_rounds():
    scheduler, metric = measured()
    scheduler.schedule(request([CPU], asks=[tasks(3, {"CPU": 9}), tasks(102, {"CPU": 4})]))
    reasons = ("too_large", "at_limit", "no_match")
    assert [metric("unmet_requests", reason=each) for each in reasons] == [3, 2, 0]
    scheduler.schedule(WORK)
    assert [metric("unmet_requests", reason=each) for each in reasons] == [0, 0, 0]
    assert metric("fallback_rounds_total") == 0 and metric("solve_seconds_sum") > 0

    scheduler.schedule(request([CPU], floor=[tasks(1, {"GPU": 1.5})]))
    assert (metric("fallback_rounds_total"), metric("solve_seconds_count")) == (1, 2)
    assert metric("unmet_requests", reason="too_large") is None
    assert metric("shadow_saving_per_hour") is None


def test_the_saving_in_shadow_mode_adds_up_rounds_that_serve_the_same_work():
    kinds = [kind("one", {"CPU": 1}), kind("eight", {"CPU": 8})]
    options = {"prices": {"one": 1, "eight": 20, "cpu": 9}, "shadow": True}
    for settings, saving in (([], 24), (["max_nodes=0"], 0), (["max_launch=1"], 0)):
        scheduler, metric = measured(**options, set=settings)
        for asks in ([tasks(8, {"CPU": 1})], [], [tasks(8, {"CPU": 1})]):
            scheduler.schedule(request(kinds, asks=asks))
        assert metric("shadow_saving_per_hour") == saving


def test_the_replay_folder_gives_the_same_plan(tmp_path):
    folder = tmp_path / "new/replay"
    Scheduler(prices={"cpu": 3, "big": 2}, replay_dir=folder).schedule(WORK)
    replayed = scaleplan.plan(folder / "problem.json")
    assert replayed.launch == [scaleplan.Launch("big", 2)]
    assert replayed.to_json() == (folder / "plan.json").read_text()
    assert sorted(path.name for path in folder.iterdir()) == ["plan.json", "problem.json"]


def test_faults_in_reporting_do_not_change_the_reply(tmp_path):
    (tmp_path / "file").touch()
    log, prices = event_log(), {"cpu": 3, "big": 2}
    reply = Scheduler(log, prices, replay_dir=tmp_path / "file/replay").schedule(WORK)
    assert launched(reply) == {"big": 2} and "cannot write to" in log.lines[-1]
    assert launched(Scheduler(object(), prices).schedule(WORK)) == {"big": 2}


def test_rays_scheduler_takes_a_round_that_fails(tmp_path):
    log = event_log()
    scheduler = Scheduler(log, replay_dir=tmp_path)
    odd = request([kind("gpu", {"GPU": 2})], floor=[tasks(1, {"GPU": 1.5})])
    assert launched(scheduler.schedule(odd)) == {"gpu": 1}
    assert "planning failed, so Ray's own scheduler decides. InvalidError" in log.lines[0]
    assert "Adding 1 node(s) of type gpu." in log.lines
    assert json.loads((tmp_path / "failed-problem.json").read_text())["floors"]
    assert not any("failed" in line for line in lines_of(scheduler, log, odd))

    scheduler.schedule(WORK)
    assert json.loads((tmp_path / "plan.json").read_text())["revision"] == "round 3"


def test_in_shadow_mode_ray_decides():
    kinds = [kind("one", {"CPU": 1}), kind("eight", {"CPU": 8})]
    log, asked = event_log(), request(kinds, asks=[tasks(8, {"CPU": 1})])
    scheduler = Scheduler(log, {"one": 1, "eight": 20}, shadow=True)
    rays = launched(ResourceDemandScheduler().schedule(asked))
    assert launched(scheduler.schedule(asked)) == rays == {"eight": 1}
    assert log.lines[0] == "Adding 1 node(s) of type eight."
    assert log.lines[-1] == (
        "scaleplan (shadow): would launch 8 one for 8.00/h, where Ray launches 1 eight for "
        "20.00/h: that saves 12.00/h."
    )


def test_install_replaces_the_name_that_ray_builds_its_scheduler_by(monkeypatch):
    monkeypatch.setattr(autoscaler, "ResourceDemandScheduler", ResourceDemandScheduler)
    monkeypatch.setattr(autoscaler, "KubeRayProvider", autoscaler.KubeRayProvider)
    with pytest.raises(TypeError):
        install(price={})
    install(prices={"cpu": 3, "big": 2})
    assert launched(autoscaler.ResourceDemandScheduler(None).schedule(WORK)) == {"big": 2}


def test_rays_v1_autoscaler_is_refused_if_it_would_ignore_settings(monkeypatch, caplog):
    for name in ("ResourceDemandScheduler", "KubeRayProvider"):
        monkeypatch.setattr(autoscaler, name, getattr(autoscaler, name))
    monkeypatch.setattr("ray.autoscaler._private.monitor.Monitor", lambda: "v1")
    install(set=["max_nodes=3"])
    with pytest.raises(scaleplan.InvalidError, match="Set autoscalerOptions.version to v2"):
        run_autoscaler.Monitor()
    install()
    assert run_autoscaler.Monitor() == "v1" and "scaleplan is not in use" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ['no: "0.5"\r\n010: 2e0\r\n', '{\n\t"no": 0.5,\n\t"010": 2\n}'])
def test_price_files_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "prices").write_bytes(text.encode(encoding))
    assert read_prices(tmp_path / "prices") == {"no": 0.5, "010": 2}


@pytest.mark.parametrize(
    "text, says",
    [
        ("a: 1,5", "a: '1,5' is not a price"),
        ("a: -1", "a: '-1' is not a price"),
        ("a: $1", "a: '$1' is not a price"),
        ("a:", "a: '' is not a price"),
        ("a: [1]", "is not a price"),
        ("a: 1\na: 2", "a is listed twice"),
        ("a,1", "no prices"),
        ("", "no prices"),
        ("a: 1\nb: ]", "line 2"),
    ],
)
def test_bad_price_files(tmp_path, text, says):
    (tmp_path / "prices").write_text(text)
    with pytest.raises(scaleplan.InvalidError) as raised:
        read_prices(tmp_path / "prices")
    assert says in str(raised.value)


def test_the_launcher_refuses_a_missing_price_file_before_it_starts_anything(tmp_path):
    command = [sys.executable, "-m", "scaleplan.ray", "monitor", "--prices", "absent.yaml"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stderr.strip()[-38:]) == (
        2,
        "absent.yaml: No such file or directory",
    )
