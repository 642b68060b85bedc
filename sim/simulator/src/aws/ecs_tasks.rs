//! ECS: tasks and the container instances under them. A task's id is its service's index, then its own number.

use itertools::{Either, Itertools};
use serde_json::{Value, json};

use super::{
    Reply, Request,
    ecs::{CONTAINER, Cluster, last_part, missing, provider, service_not_found, task_definition_arn},
    epoch, object,
};
use crate::{
    HostTrouble, Kind, Launch, Network,
    model::{CONTAINER_PORT, Member, Phase, Resource, StopCause, Stopped, World, instance_id},
};

fn arn(service: &Resource, kind: &str, id: u128) -> String {
    let cluster = if service.spec.short_arn { String::new() } else { format!("{}/", service.spec.cluster) };
    service.scope.arn("ecs", &format!("{kind}/{cluster}{id:032x}"))
}

fn task_arn(service: &Resource, number: u32) -> String {
    arn(service, "task", (service.index as u128) << 40 | u128::from(number))
}

pub fn list_tasks(world: &mut World, request: &Request) -> Reply {
    let cluster = Cluster::of(world, request)?;
    let services = match request.text("serviceName") {
        Some(name) => vec![cluster.service(name).ok_or_else(service_not_found)?],
        None => cluster.services().collect(),
    };
    let wanted = request.text("desiredStatus").unwrap_or("RUNNING");
    let tasks = services.into_iter().flat_map(|service| {
        let real = service.members.iter().filter(|task| desired_status(task) == wanted).map(|task| task.number);
        let vanishing = (0..service.spec.vanishing).filter(|_| wanted == "RUNNING").map(|n| u32::MAX - n);
        let stopped = service.stopped.iter().filter(|_| wanted == "STOPPED").map(|it| it.member.number);
        vanishing.chain(stopped).chain(real).map(move |number| (service, number))
    });
    let (arns, next) = request.page(tasks, ("maxResults", 100, 100), |(service, n)| task_arn(service, n).into())?;
    Ok(object([("taskArns", arns), ("nextToken", next)]))
}

pub fn describe_tasks(world: &mut World, request: &Request) -> Reply {
    describe_each(world, request, "tasks", |cluster, service, id| {
        match service.members.binary_search_by_key(&(id as u32), |task| task.number) {
            Ok(place) => Some(describe_task(cluster, service, &service.members[place])),
            Err(_) => {
                let stopped = service.stopped.iter().find(|it| it.member.number == id as u32)?;
                Some(describe_stopped(cluster, service, stopped))
            }
        }
    })
}

pub fn describe_container_instances(world: &mut World, request: &Request) -> Reply {
    let with_health = request.items("include").contains(&json!("CONTAINER_INSTANCE_HEALTH"));
    describe_each(world, request, "containerInstances", |_, service, id| {
        let trouble = service.host_trouble(id);
        let health = if trouble == Some(HostTrouble::Impaired) { "IMPAIRED" } else { "OK" };
        Some(json!({
            "containerInstanceArn": arn(service, "container-instance", id),
            "ec2InstanceId": instance_id(id),
            "status": if trouble == Some(HostTrouble::Draining) { "DRAINING" } else { "ACTIVE" },
            "agentConnected": trouble != Some(HostTrouble::Disconnected),
            "healthStatus": with_health.then(|| {
                json!({"overallStatus": health, "details": [{"type": "CONTAINER_RUNTIME", "status": health}]})
            }),
            "attributes": [{"name": "ecs.availability-zone", "value": service.scope.zone_name((id >> 32) as u8)}],
        }))
    })
}

/// Describes each id in the batch called `list`, or reports it missing.
fn describe_each(
    world: &World,
    request: &Request,
    list: &str,
    describe: impl Fn(&Cluster, &Resource, u128) -> Option<Value>,
) -> Reply {
    let arns = request.batch(list, 1..=100)?;
    let cluster = Cluster::of(world, request)?;
    let find = |arn: &str| {
        let id = u128::from_str_radix(last_part(arn), 16).ok()?;
        let service = world.resources.get(usize::try_from(id >> 40).ok()?)?;
        let inside = service.kind == Kind::Service && service.scope == request.scope;
        (inside && service.spec.cluster == cluster.name).then(|| describe(&cluster, service, id))?
    };
    let (found, failures): (Vec<_>, Vec<_>) =
        arns.into_iter().partition_map(|arn| find(arn).map_or_else(|| Either::Right(missing(arn)), Either::Left));
    Ok(object([(list, found.into()), ("failures", failures.into())]))
}

fn desired_status(task: &Member) -> &'static str {
    if task.phase == Phase::Draining { "STOPPED" } else { "RUNNING" }
}

fn describe_task(cluster: &Cluster, service: &Resource, task: &Member) -> Value {
    let spec = &service.spec;
    let status = match task.phase {
        Phase::Stuck => "PROVISIONING",
        Phase::Starting | Phase::Hooked => "PENDING",
        Phase::Checking | Phase::Up => "RUNNING",
        Phase::Draining => "DEACTIVATING",
    };
    let placed = task.phase != Phase::Stuck;
    let on_ec2 = spec.launch == Launch::Ec2;
    let host = (placed && on_ec2).then(|| arn(service, "container-instance", service.host_of(task)));

    let (mut bindings, mut interfaces, mut attachments) = (Vec::new(), Vec::new(), Vec::new());
    match spec.network {
        Network::Bridge if task.phase >= Phase::Checking => {
            // A port that no load balancer uses comes first, and the real one is bound twice.
            let port = service.host_port(task);
            let binding = |(ip, inner, outer)| json!({"bindIP": ip, "containerPort": inner, "hostPort": outer});
            let ports =
                [("0.0.0.0", 9090, port + 2000), ("0.0.0.0", CONTAINER_PORT, port), ("::", CONTAINER_PORT, port)];
            bindings = ports.map(binding).into();
        }
        // The agent reports no bindings in `host` mode.
        Network::Bridge | Network::Host => {}
        _ if !placed => attachments.push(json!({"type": "ElasticNetworkInterface", "status": "PRECREATED"})),
        network => {
            // Spelled out in full, while the target group shortens it: only parsed addresses are equal.
            let ipv6 = task.ipv6().segments().map(|part| format!("{part:04x}")).join(":");
            let ipv6 = (network == Network::Ipv6).then_some(ipv6);
            interfaces.push(json!({"privateIpv4Address": task.ipv4(), "ipv6Address": ipv6}));
            let details = [json!({"name": "privateIPv4Address", "value": task.ipv4()})];
            attachments.push(json!({"type": "ElasticNetworkInterface", "status": "ATTACHED", "details": details}));
        }
    }
    let (image, health) = (service.image(), json!(service.task_health(task)));
    let container = object([
        ("name", CONTAINER.into()),
        ("image", image.reference.into()),
        // The agent reports the digest once it has pulled the image.
        ("imageDigest", task.started.map(|_| image.digest).into()),
        ("lastStatus", if task.started.is_some() { "RUNNING" } else { "PENDING" }.into()),
        ("healthStatus", health.clone()),
        ("networkBindings", bindings.into()),
        ("networkInterfaces", interfaces.into()),
    ]);
    object([
        ("taskArn", task_arn(service, task.number).into()),
        ("clusterArn", cluster.arn.as_str().into()),
        ("taskDefinitionArn", task_definition_arn(service).into()),
        ("group", format!("service:{}", spec.name).into()),
        ("startedBy", service.deployment_id().into()),
        ("createdAt", epoch(task.created).into()),
        ("startedAt", task.started.map(epoch).into()),
        ("healthStatus", health),
        ("capacityProviderName", provider(service).into()),
        ("lastStatus", status.into()),
        ("desiredStatus", desired_status(task).into()),
        ("launchType", if on_ec2 { "EC2" } else { "FARGATE" }.into()),
        ("availabilityZone", service.scope.zone_name(task.zone).into()),
        ("containerInstanceArn", host.into()),
        ("attachments", attachments.into()),
        ("containers", vec![container].into()),
    ])
}

fn describe_stopped(cluster: &Cluster, service: &Resource, Stopped { member, at, cause }: &Stopped) -> Value {
    let scaling = format!("Scaling activity initiated by (deployment {})", service.deployment_id());
    let unpulled = format!("CannotPullContainerError: failed to resolve ref {}: not found", service.image().reference);
    let (code, why, reason, exit_code) = match cause {
        StopCause::Scheduler => ("ServiceSchedulerInitiated", scaling.as_str(), None, Some(0)),
        StopCause::StartFailed if service.lacks_its_image() => ("TaskFailedToStart", unpulled.as_str(), None, None),
        StopCause::StartFailed => {
            ("TaskFailedToStart", "Task failed to start", Some("CannotStartContainerError"), None)
        }
        StopCause::Exited(reason) => {
            let killed = reason.as_ref().is_some_and(|reason| reason.starts_with("OutOfMemory"));
            let exit_code = if killed { 137 } else { 1 };
            ("EssentialContainerExited", "Essential container in task exited", reason.as_deref(), Some(exit_code))
        }
    };
    let mut task = describe_task(cluster, service, &Member { phase: Phase::Draining, ..member.clone() });
    (task["lastStatus"], task["stoppedAt"]) = ("STOPPED".into(), epoch(*at).into());
    (task["stopCode"], task["stoppedReason"]) = (code.into(), why.into());
    let container = &mut task["containers"][0];
    container["lastStatus"] = "STOPPED".into();
    (container["reason"], container["exitCode"]) = (reason.into(), exit_code.into());
    task
}
