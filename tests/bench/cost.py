"""What one Region costs in a quiet month, from the requests that its schedules make and us-east-1's list prices."""

import time
from collections import Counter
from collections.abc import Iterator

from application import CLUSTERS, NAME, ZONE
from reaction import ALARM as TRIGGER_ALARM
from world import ACCOUNT, EAST, WEST, Figure, Json, pair, plan, sandbox

SERVICES = 100
MONTH = 730 * 60
# An unchanged sample is stored once in this many minutes.
MINUTES = 7
ALARMS = 6

WRITE_UNIT, READ_UNIT = 0.625e-6, 0.125e-6
INVOCATION, FUNCTION_SECOND = 0.2e-6, 0.25 * 16.6667e-6
LOG_BYTE, ALARM, METRIC_READ, CLOUDWATCH_CALL = 0.5e-9, 0.10, 0.01e-3, 0.01e-3
S3_READ, DNS_QUERY = 0.4e-6, 0.4e-6
# Allowances for what the local stack cannot show: AWS's latency, as if no calls overlapped, and the logs.
SECONDS_A_CALL, LOG_BYTES = 0.05, 2000


def dollars(calls: list[Json], invocations: int, dns_queries: int) -> float:
    """Takes each item as 1 KB, which a day of samples fits in, and a query of the samples as one item for each service.

    Any other query reads the one plan, or a journal that is empty while nothing is held. Each is allowed 8 KB.
    """
    count = Counter(call["action"] for call in calls)
    queries = [call["params"]["ExpressionAttributeValues"] for call in calls if call["action"] == "dynamodb:Query"]
    queried = sum(SERVICES / 4 if values[":pk"]["S"] == "samples" else 2 for values in queries)
    metrics = sum(len(call["params"].get("MetricDataQueries", [])) for call in calls)
    return (
        (count["dynamodb:PutItem"] + count["dynamodb:UpdateItem"]) * WRITE_UNIT
        + (count["dynamodb:GetItem"] + queried) * READ_UNIT
        + count["cloudwatch:DescribeAlarms"] * CLOUDWATCH_CALL
        + metrics * METRIC_READ
        + count["s3:GetObject"] * S3_READ
        + dns_queries * DNS_QUERY
        + len(calls) * SECONDS_A_CALL * FUNCTION_SECOND
        + invocations * (INVOCATION + LOG_BYTES * LOG_BYTE)
    )


def idle_cost() -> Iterator[Figure]:
    names = [f"web-{number}" for number in range(SERVICES)]
    trigger = {"when": [f"arn:aws:cloudwatch:{WEST}:{ACCOUNT}:alarm:east"], "run": {"action": "activate", "to": WEST}}
    roles = {EAST: "PRIMARY", WEST: "SECONDARY"}
    fleet = {
        "services": [spec for name in names for spec in pair(name, 6, min=1, max=10)],
        "databases": [{"arn": arn, "globalCluster": "orders"} for arn in CLUSTERS],
        "healthCheckDelay": "1s",
        "hostedZones": [{"records": [{"name": NAME, "region": it, "failover": role} for it, role in roles.items()]}],
    }
    shop = plan("shop", names) | {"triggers": [trigger]}
    shop["activate"] += [
        {"name": "orders", "database": {"globalCluster": "orders", "arns": CLUSTERS, "allowDataLoss": True}},
        {"name": "traffic", "dns": {"hostedZoneId": ZONE, "recordName": NAME}},
    ]
    with sandbox(fleet) as world:
        world.client("cloudwatch").put_metric_alarm(**TRIGGER_ALARM)
        world.apply(shop)
        world.run("enable-dns-switch", "shop", "--yes")
        started, before = time.time(), world.fleet("snapshot")["dnsQueries"]
        for minute in range(1, MINUTES + 1):
            time.sleep(max(started + 60 * minute - time.time(), 0))
            world.invoke("sample-capacity")
            world.invoke("route-event")
            world.invoke("keep-floor")
            world.invoke("switch-traffic")
        after = world.fleet("snapshot")["dnsQueries"]
        minutely = dollars(world.calls(started), 4 * MINUTES, after - before) / MINUTES
        started = time.time()
        world.invoke("check-plan")
        check = dollars(world.calls(started), 1, world.fleet("snapshot")["dnsQueries"] - after)
        month = MONTH * (minutely + check / 30) + ALARMS * ALARM
    yield Figure(
        f"Idle cost, {SERVICES} services, a database and a name", f"${month:.2f} a month a Region", "≤ $3", month <= 3
    )
