//! Whether a database could become the writer in this Region.

use super::{
    AVAILABLE, Case, Lag,
    cluster::{self, Activity},
    place, replica,
};
use crate::{
    ids::Span,
    switch::{Grade, Verdict},
};

/// A healthy database publishes its lag every minute.
const FRESH_FOR: Span = Span::minutes(5);
const CORRECT: &str = "correct the step's `arns` or `globalCluster`, and apply the plan";
const AGAIN: &str = "check again later";

fn fail(check: &'static str, message: String, fix: &str) -> Verdict {
    Grade::Fail(fix.into()).of(check, message)
}

fn warn(check: &'static str, message: String, fix: &str) -> Verdict {
    Grade::Warn(fix.into()).of(check, message)
}

fn status(name: &str, status: &str) -> Verdict {
    let message = format!("{name} is {status}");
    match status {
        AVAILABLE | "backing-up" => Grade::Ok.of("database", "the database is available"),
        "stopped" | "stopping" | "failed" | "deleting" | "storage-full" => {
            fail("database", message, "start or repair it")
        }
        _ if status.starts_with("inaccessible") || status.starts_with("incompatible") => {
            fail("database", message, "repair it")
        }
        _ => warn("database", message, "a run waits until it is available"),
    }
}

fn lag(case: &Case<'_>, lag: &Lag) -> Verdict {
    let text = lag.text(case.at.now);
    match (case.lag_fault(lag).filter(|_| case.step.allow_data_loss), lag) {
        (Some(fault), _) => fail("lag", fault, "find out why; until then an ungraceful run needs --accept-lag"),
        (None, Lag::Known { at, .. }) if case.at.now <= *at + FRESH_FOR => {
            Grade::Ok.of("lag", "the lag is known, and within any limit")
        }
        (None, _) => warn("lag", text, "see in the RDS console whether it replicates"),
    }
}

pub(super) fn cluster(case: &Case<'_>, seen: &cluster::SeenCluster) -> Vec<Verdict> {
    let (ours, global) = (place(case.ours), &seen.global);
    if let Some(stranger) = case.step.arns.iter().find(|arn| !global.has_member(arn)) {
        return vec![fail("database", format!("{} is not in the global cluster", place(stranger)), CORRECT)];
    }
    let mut verdicts = vec![match global.activity() {
        _ if seen.cluster.instances.is_empty() => {
            fail("database", format!("{ours} has no instance, so it could take no writes"), "add an instance to it")
        }
        Activity::Idle => status(&ours, &seen.cluster.status),
        _ => warn("database", format!("a switch is under way ({})", global.failover_state.status), AGAIN),
    }];
    // The check in the other Region judges the way there.
    if global.writer() == Some(case.ours) || global.activity() != Activity::Idle {
        return verdicts;
    }
    verdicts.push(match &seen.peer {
        Some(Ok((_, theirs))) if theirs.engine_version == seen.cluster.engine_version => {
            Grade::Ok.of("version", "the clusters have the same engine version")
        }
        Some(Ok((_, theirs))) => {
            let (our_version, their_version) = (&seen.cluster.engine_version, &theirs.engine_version);
            fail(
                "version",
                format!("{ours} has version {our_version} and the writer {their_version}"),
                "upgrade the older one",
            )
        }
        Some(Err(error)) => Grade::Skip(AGAIN.into()).of("version", format!("the writer could not be read: {error}")),
        None => Grade::Skip(AGAIN.into()).of("version", "the global cluster names no writer"),
    });
    verdicts.push(match global.is_resyncing(case.ours) {
        true => fail(
            "replication",
            format!("{ours} is pending-resync"),
            "let it catch up; if it does not, add it to the global cluster afresh",
        ),
        false => lag(case, &seen.lag),
    });
    verdicts
}

pub(super) fn replica(case: &Case<'_>, seen: &replica::SeenReplica) -> Vec<Verdict> {
    let (ours, theirs, instance) = (place(case.ours), place(case.theirs), &seen.instance);
    let remake = "make the instance that lacks the latest data again, as a replica of the other";
    let replication = match (&seen.peer, instance.replication()) {
        (Some(Ok(peer)), _) if peer.replicates(case.ours) => Grade::Ok.of("replication", "the replica replicates"),
        (Some(Err(error)), _) if error.transient => {
            Grade::Skip(AGAIN.into()).of("replication", format!("{theirs} could not be read: {error}"))
        }
        (Some(Err(error)), _) => fail("replication", format!("{theirs} could not be read: {error}"), CORRECT),
        (Some(Ok(_)), _) => fail("replication", format!("neither of {ours} and {theirs} replicates the other"), remake),
        (None, _) if !instance.replicates(case.theirs) => {
            fail("replication", format!("{ours} replicates {}, not {theirs}", instance.source), CORRECT)
        }
        (None, Some("replicating")) => Grade::Ok.of("replication", "the replica replicates"),
        (None, Some(state @ ("replication degraded" | "replication stop point set"))) => {
            warn("replication", format!("{ours} shows {state}"), "see its events in the RDS console")
        }
        (None, Some(state)) => fail(
            "replication",
            format!("the replication of {ours} shows {state}"),
            "repair it, or make the replica again",
        ),
        (None, None) => Grade::Skip(AGAIN.into()).of("replication", format!("{ours} shows no replication status")),
    };
    let mut verdicts = vec![status(&ours, &instance.status), replication];
    if instance.is_replica() {
        verdicts.push(lag(case, &seen.lag_if_replicating()));
        let message = format!("no run can promote {ours}, since that can always lose data");
        verdicts.extend((!case.step.allow_data_loss).then(|| fail("consent", message, "set `allowDataLoss: true`")));
    }
    verdicts
}
