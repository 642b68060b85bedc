//! Which of a workload's pods count, and what is wrong with the rest.

use itertools::Itertools;
use switchyard_shared::{
    error::one_line,
    group::Group,
    ids::{Span, Time, Workload, WorkloadKind},
    relay::{self, PodState},
};

use super::{Nodes, Scaled};
use crate::objects::{Condition, Controller, Event, condition, pods::Pod};

/// A container that waits for these has no fault of its own.
const STARTING: [&str; 2] = ["ContainerCreating", "PodInitializing"];
/// A pod that is pending for longer, with no reason in its status, may have one in the events.
const SLOW_START: Span = Span(30);
/// A controller tries a failed pod again at least this often.
const EVENT_LIFE: Span = Span::minutes(20);
const MOST_REASONS: usize = 2;

pub fn summary(pod: &Pod, controller: &Controller, nodes: &Nodes, now: Time) -> relay::Pod {
    let node = pod.spec.node_name.as_deref();
    let ready = condition(&pod.status.conditions, "Ready").filter(|ready| ready.status == "True");
    let min_ready = Span(controller.spec.min_ready_seconds);
    let state = match ready.map(|ready| ready.last_transition_time.unwrap_or(now)) {
        _ if pod.is_terminating() => PodState::Terminating,
        None if pod.status.phase == "Pending" => PodState::Pending,
        None => PodState::NotReady,
        Some(_) if node.is_some_and(|node| nodes.is_lost(node)) => PodState::OnLostNode,
        Some(since) if min_ready.0 > 0 && now < since + min_ready => PodState::NotAvailable,
        Some(_) if pod.spec.containers.iter().all(|container| container.readiness_probe.is_some()) => PodState::Probed,
        Some(since) => PodState::Started(since),
    };
    let addresses = pod.status.addresses.iter().map(|address| address.ip).collect();
    relay::Pod { state, addresses, zone: node.and_then(|node| nodes.zone_of(node)) }
}

/// Whether something may be wrong that only an event would say.
pub fn needs_events(scaled: &Scaled, pods: &[&Pod], now: Time) -> bool {
    lacks_pods_silently(scaled, pods) || pods.iter().any(|pod| is_slow(pod, now) && fault(pod).is_none())
}

/// A StatefulSet has no condition for a pod that it could not create.
fn lacks_pods_silently(scaled: &Scaled, pods: &[&Pod]) -> bool {
    scaled.workload.kind == WorkloadKind::StatefulSet && pods.len() < scaled.controller.replicas() as usize
}

fn is_slow(pod: &Pod, now: Time) -> bool {
    pod.status.phase == "Pending" && pod.metadata.creation_timestamp.is_some_and(|at| at + SLOW_START < now)
}

fn fault(pod: &Pod) -> Option<&Condition> {
    let unplaced = condition(&pod.status.conditions, "PodScheduled").filter(|it| it.status == "False");
    let containers = pod.status.init_container_statuses.iter().chain(&pod.status.container_statuses);
    let mut waits = containers.filter_map(|container| container.state.waiting.as_ref());
    unplaced.or_else(|| waits.find(|wait| !STARTING.contains(&wait.reason.as_str())))
}

/// `pods` leaves out those that are terminating.
pub fn trouble(scaled: &Scaled, pods: &[&Pod], warnings: &[Event], now: Time) -> Option<String> {
    let controller = &scaled.controller;
    let latest_warning = |uid: &str| {
        let own = warnings.iter().filter(|event| event.involved_object.uid == uid);
        let recent = own.filter(|event| event.last_timestamp.is_none_or(|at| now < at + EVENT_LIFE));
        recent.max_by_key(|event| event.last_timestamp).map(|event| (&event.reason, &event.message))
    };
    let failure = condition(&controller.status.conditions, "ReplicaFailure").filter(|it| it.status == "True");
    let of_workload = match failure {
        Some(failure) => Some((&failure.reason, &failure.message)),
        None => latest_warning(&controller.metadata.uid).filter(|_| lacks_pods_silently(scaled, pods)),
    };
    let of_pods = pods.iter().filter_map(|pod| match fault(pod) {
        Some(fault) => Some((&fault.reason, &fault.message)),
        None => latest_warning(&pod.metadata.uid).filter(|_| is_slow(pod, now)),
    });
    let commonest = of_pods.grouped().into_iter().sorted_by_key(|(_, messages)| std::cmp::Reverse(messages.len()));
    let of_pods = commonest.map(|(reason, messages)| words(&format!("{} {reason}", messages.len()), messages[0]));
    let of_workload = of_workload.map(|(reason, message)| words(reason, message) + &way_out(&scaled.workload, message));
    let reasons = of_workload.into_iter().chain(of_pods).take(MOST_REASONS).join("; ");
    (!reasons.is_empty()).then(|| format!("Kubernetes: {reasons}"))
}

/// A controller is not told that a quota was raised, and waits up to 1,000 s to try again. Any change of the workload ends
/// that wait, but the relay may write only its count.
fn way_out(Workload { namespace, kind, name }: &Workload, refusal: &str) -> String {
    if !refusal.contains("exceeded quota") {
        return String::new();
    }
    let kind = kind.name().to_lowercase();
    format!(". Raise the quota, then: kubectl -n {namespace} annotate --overwrite {kind}/{name} retry=$RANDOM")
}

fn words(reason: &str, message: &str) -> String {
    one_line(&if message.is_empty() { reason.into() } else { format!("{reason}: {message}") }, 260)
}
