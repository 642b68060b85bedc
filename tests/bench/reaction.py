"""How soon things happen on small fleets."""

import json
import random
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from statistics import mean, median

import baseline
from world import ACCOUNT, COMMAND, WEST, Figure, Json, World, pair, plan, sandbox, seconds, timed

TRIALS = 15
TARGET = 6
METRIC = {"Namespace": "Bench", "MetricName": "east", "Statistic": "Sum", "Period": 60, "EvaluationPeriods": 1}
ALARM = {"AlarmName": "east", "Threshold": 1, "ComparisonOperator": "GreaterThanThreshold", **METRIC}


def ready_at(world: World, names: list[str]) -> float:
    states = world.states()
    return max(min(seconds(it["at"]) for it in states[name]["history"] if it["healthy"] >= TARGET) for name in names)


def noticing() -> Iterator[Figure]:
    """The trials' delays are spread evenly over one period of the stock waiters."""
    rng = random.Random(1)
    trials = [[f"t{trial}-{number}" for number in range(rng.randint(1, 10))] for trial in range(TRIALS)]
    services: list[Json] = []
    for trial, names in enumerate(trials):
        delays = {"startDelay": f"{1000 * trial + rng.randrange(1000)}ms", "healthDelay": "1s"}
        services += [spec for name in names for spec in pair(name, TARGET, {"min": 1, "max": 4, **delays})]

    ours = []
    with sandbox({"services": services}) as world:
        for trial, names in enumerate(trials):
            world.apply(plan(f"trial-{trial}", names))
            report = world.run("activate", f"trial-{trial}", "--to", WEST)
            ours.append(seconds(report["steps"][0]["ended"]) - ready_at(world, names))

    with sandbox({"services": services}) as world, ThreadPoolExecutor(TRIALS) as pool:
        clients = world.script_clients()

        def lateness(trial: int) -> float:
            # Staggered, so that the trials do not throttle each other.
            time.sleep(2 * trial)
            baseline.recover(clients, dict.fromkeys(trials[trial], TARGET), 600)
            return time.time() - ready_at(world, trials[trial])

        theirs = list(pool.map(lateness, range(TRIALS)))
    measure, met = f"Ready to noticed, 1 to 10 services, mean of {TRIALS}", mean(ours) <= min(1.5, mean(theirs) / 5)
    yield Figure(measure, f"{mean(ours):.2f} s", "≤ 1.5 s, and 1/5 of the script's", met, f"{mean(theirs):.1f} s")


def alarm() -> Iterator[Figure]:
    took = [alarm_to_write(size) for size in [1, 1000]]
    text = ", ".join(f"{it:.2f}" for it in took) + " s"
    yield Figure("Alarm event to first scaling write, cold, 1 and 1,000 services", text, "< 3 s", max(took) < 3)


def alarm_to_write(size: int) -> float:
    names = [f"web-{number}" for number in range(size)]
    alarm = f"arn:aws:cloudwatch:{WEST}:{ACCOUNT}:alarm:east"
    with sandbox({"services": [spec for name in names for spec in pair(name, TARGET)]}) as world:
        cloudwatch = world.client("cloudwatch")
        cloudwatch.put_metric_alarm(**ALARM)
        world.apply(plan("shop", names) | {"triggers": [{"when": [alarm], "run": {"action": "activate", "to": WEST}}]})
        cloudwatch.set_alarm_state(AlarmName="east", StateValue="ALARM", StateReason="benchmark")
        event = {"source": "aws.cloudwatch", "detail-type": "CloudWatch Alarm State Change", "detail": {}}
        sent = time.time()
        world.invoke("route-event", event | {"resources": [alarm]})
        while not (writes := [call for call in world.calls(sent) if call["action"] == "ecs:UpdateService"]):
            if time.time() > sent + 60:
                raise RuntimeError("the alarm started nothing")
            time.sleep(0.5)
        return seconds(writes[0]["at"]) - sent


def shifting() -> Iterator[Figure]:
    spec = {"region": WEST, "count": 4, "desired": 9}
    balancers = [{"region": WEST, "name": "edge", "count": 2}]
    fleet = {"services": [spec | {"name": "web"}], "groups": [spec | {"name": "render"}], "loadBalancers": balancers}
    for how, flags in [("prescaled", []), ("ungraceful", ["--ungraceful"])]:
        with sandbox(fleet) as world:
            arns = [it["arn"] for it in world.fleet("snapshot")["resources"]]
            zonal = {"resources": arns, "survivingPercent": 100 if flags else 66}
            world.apply({"name": "shop", "regions": [WEST], "zonal": zonal})
            report = world.run("shift", "shop", "--away-from", f"{WEST}a", *flags)
            starts = [call for call in world.calls() if call["action"] == "arc-zonal-shift:StartZonalShift"]
            last = max(seconds(it["at"]) for it in starts if "loadbalancer" in it["params"]["resourceIdentifier"])
        took = last - seconds(report["started"])
        measure = f"Start to load balancers' shift, {len(arns)} resources, {how}, cold"
        yield Figure(measure, f"{took:.2f} s", "< 2 s", took < 2)


def shifting_a_thousand() -> Iterator[Figure]:
    # With their load balancer, they are the most that a plan may have.
    names = [f"web-{number}" for number in range(999)]
    # Each has its target outside the zone already, so the polls differ only by the shift.
    services = [spec for name in names for spec in pair(name, TARGET, {"desired": 9})]
    with sandbox({"services": services}) as world:
        balancers = [it for it in world.fleet("snapshot")["resources"] if it["kind"] == "loadBalancer"]
        zonal = ["scale-up", *(it["arn"] for it in balancers if it["region"] == WEST)]
        world.apply(plan("shop", names) | {"zonal": {"resources": zonal, "survivingPercent": 66}})

        def polled(*words: str) -> tuple[float, int]:
            started = seconds(world.run(*words)["started"])
            return started, sum(it["caller"].endswith("poll-target-health") for it in world.calls(started))

        _, usual = polled("drill", "shop")
        started, shifted = polled("shift", "shop", "--away-from", f"{WEST}a", "--ungraceful")
        took = min(seconds(it["at"]) for it in world.calls() if it["action"].endswith(":StartZonalShift")) - started
    yield Figure("Start to the first load balancer's shift, 1,000 resources", f"{took:.2f} s", "≤ 3 s", took <= 3)
    text = f"{shifted:,} to {usual:,} ({shifted / usual:.2f} ×)"
    yield Figure("Calls of their polls, under the shift and without", text, "≤ 1.2 ×", shifted <= 1.2 * usual)


def following() -> Iterator[Figure]:
    """Beside a scale step of 1,000 services, a chain of steps that each wait for an alarm that is OK."""
    names = [f"web-{number}" for number in range(1000)]
    alarms = {"alarms": {"arns": [f"arn:aws:cloudwatch:{WEST}:{ACCOUNT}:alarm:east"], "timeout": "1m"}}
    shop = plan("shop", names)
    shop["activate"] += [
        {"name": "step-0", "needs": [], **alarms},
        *({"name": f"step-{it}", **alarms} for it in range(1, 20)),
    ]
    with sandbox({"services": [spec for name in names for spec in pair(name, 2, {"desired": 2})]}) as world:
        world.client("cloudwatch").put_metric_alarm(**ALARM)
        world.client("cloudwatch").set_alarm_state(AlarmName="east", StateValue="OK", StateReason="benchmark")
        world.apply(shop)
        steps = world.run("activate", "shop", "--to", WEST)["steps"][1:]
    took = max(seconds(step["began"]) - seconds(need["ended"]) for need, step in pairwise(steps))
    yield Figure(
        "From a step's last need to its start, beside 1,000 services, worst of 19", f"{took:.2f} s", "≤ 2 s", took <= 2
    )


def commands() -> Iterator[Figure]:
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(plan("shop", (f"web-{number}" for number in range(1000))), file, indent=2)
        file.flush()
        took = median(timed(COMMAND, "validate", file.name) for _ in range(9))
    yield Figure("`validate`, 1,000 resources", f"{took * 1000:.0f} ms", "< 100 ms", took < 0.1)
