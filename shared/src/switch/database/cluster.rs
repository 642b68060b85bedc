//! A global cluster: when to switch over, fail over, cancel, wait or refuse.

use super::{AVAILABLE, Case, Lag, Write, ask, place};
use crate::{
    aws::{
        SECOND_READ,
        rds::{DbCluster, GlobalCluster},
    },
    error::{Error, Result},
    ids::{Arn, Span, stamp},
    input::Input,
    observer::Observer,
    rules::live::Shown,
    sides::OTHER_REGION_TIME_LIMIT,
    switch::{
        Decision::{self, Done, DoneAfter, Refuse, UnderWay, Wait},
        Intent, Reply,
    },
};

pub const GLOBAL_CLUSTER_BUSY: &str = "InvalidGlobalClusterStateFault";

/// How long a run that may lose data lets a switchover go on while the writer's Region answers.
const STUCK_AFTER: Span = Span(30);
/// How long a graceful run waits for its switchover while the writer's Region is silent.
const USUAL_SWITCHOVER: Span = Span::minutes(1);
const ERRORS_PASS: Span = Span(10);
/// AWS may show a failover until the old Region returns. The new writer counts once it has been available this long.
const STEADY_FOR: Span = Span(30);

pub struct SeenCluster {
    /// As this Region shows it.
    pub global: GlobalCluster,
    pub cluster: DbCluster,
    /// The name and status of our cluster's writer instance.
    pub writer_instance: Option<(String, String)>,
    /// What the Region of `peer_to_ask` said.
    pub peer: Option<Result<(GlobalCluster, DbCluster)>>,
    pub lag: Lag,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    Idle,
    Switchover,
    Failover,
    Cancelling,
}

impl GlobalCluster {
    pub(super) fn writer(&self) -> Option<&Arn> {
        self.members.iter().find(|member| member.is_writer).map(|member| &member.arn)
    }

    pub(super) fn has_member(&self, arn: &Arn) -> bool {
        self.members.iter().any(|member| member.arn == *arn)
    }

    pub(super) fn is_resyncing(&self, arn: &Arn) -> bool {
        self.members.iter().any(|it| it.arn == *arn && it.synchronization_status.as_deref() == Some("pending-resync"))
    }

    pub(super) fn activity(&self) -> Activity {
        let state = &self.failover_state;
        match state.status.as_str() {
            "" => Activity::Idle,
            "cancelling" => Activity::Cancelling,
            _ if state.is_data_loss_allowed.unwrap_or(self.status == "failing-over") => Activity::Failover,
            _ => Activity::Switchover,
        }
    }

    /// Of the switchover or failover that is under way.
    fn target(&self) -> Option<Arn> {
        let moves = matches!(self.activity(), Activity::Switchover | Activity::Failover);
        self.failover_state.to_db_cluster_arn.parse().ok().filter(|_| moves)
    }
}

async fn read_global(observer: &Observer<'_>, through: &Arn, name: &str) -> Result<GlobalCluster> {
    let global = observer.fleet.clients(through).await?.global_cluster(name).await?;
    if global.members.is_empty() {
        Err(Error::unlisted("rds:DescribeGlobalClusters", "any member"))
    } else {
        Ok(global)
    }
}

async fn read_both(observer: &Observer<'_>, arn: &Arn, name: &str) -> Result<(GlobalCluster, DbCluster)> {
    // In this order: a cluster that was read first could still show what it was before the global cluster's change.
    let global = read_global(observer, arn, name).await?;
    Ok((global, observer.fleet.clients(arn).await?.db_cluster(arn.name()).await?))
}

pub(super) async fn read(case: &Case<'_>, observer: &Observer<'_>, name: &str) -> Result<SeenCluster> {
    let mut read = read_both(observer, case.ours, name).await?;
    // One late answer must not pass for a switch that has ended without moving the writer.
    let is_unmoved = read.0.activity() == Activity::Idle && read.0.writer() != Some(case.ours);
    if is_unmoved && case.unrefused().any(|intent| intent.is_ours(case.at) && intent.write.moves_writer()) {
        tokio::time::sleep(SECOND_READ).await;
        read = read_both(observer, case.ours, name).await?;
    }
    let (global, cluster) = read;
    let mut seen = SeenCluster { global, cluster, writer_instance: None, peer: None, lag: Lag::not_read() };
    let is_writer = seen.global.writer() == Some(case.ours);
    if let Some(instance) = seen.cluster.instances.iter().find(|it| is_writer && it.is_cluster_writer) {
        let status = observer.fleet.clients(case.ours).await?.db_instance(&instance.name).await?.status;
        seen.writer_instance = Some((instance.name.clone(), status));
    }

    let asked = seen.peer_to_ask(case);
    let is_needed = !case.at.input.ungraceful() || !(is_writer || case.may_lose_data());
    let peer = async { Some(ask(case.time_limit(is_needed), read_both(observer, asked.as_ref()?, name)).await) };
    let lag = async {
        if is_writer || seen.global.activity() == Activity::Failover {
            return Lag::not_read();
        }
        case.lag(observer, seen.global.writer().unwrap_or(case.theirs)).await
    };
    (seen.peer, seen.lag) = futures::join!(peer, lag);

    let writer_answers = match (&seen.peer, seen.global.writer()) {
        (Some(peer), _) => peer.is_ok(),
        (None, Some(writer)) if case.doubts(&seen.lag) => {
            ask(OTHER_REGION_TIME_LIMIT, read_global(observer, writer, name)).await.is_ok()
        }
        (None, _) => false,
    };
    if writer_answers {
        seen.lag = seen.lag.unless_old(case.at.now);
    }
    Ok(seen)
}

/// While a switch is under way, it shows both of its Regions.
pub(super) async fn shown(case: &Case<'_>, observer: &Observer<'_>, name: &str) -> Result<Shown> {
    let global = read_global(observer, case.ours, name).await?;
    Ok(Shown { regions: case.regions_of(global.writer().into_iter().chain(&global.target())), ..Shown::default() })
}

/// It goes by whole words, since a cluster's name may hold any, as `conversions-west` and `db-version-2` do.
fn is_about_versions(refusal: &str) -> bool {
    let mut words = refusal.split(' ').map(|word| word.trim_end_matches(['.', ',']));
    refusal.contains("patch level") || words.any(|word| ["version", "versions"].contains(&word))
}

impl Write {
    fn moves_writer(&self) -> bool {
        matches!(self, Self::Switchover { .. } | Self::Failover)
    }
}

impl SeenCluster {
    /// A plain failover asks no other Region.
    pub(super) fn peer_to_ask(&self, case: &Case<'_>) -> Option<Arn> {
        let (global, writer) = (&self.global, self.global.writer()?);
        let elsewhere = global.target().filter(|target| target != case.ours);
        match global.activity() {
            Activity::Switchover if elsewhere.is_some() => {
                elsewhere.filter(|_| writer == case.ours || case.may_lose_data())
            }
            // A Region that has just returned may still name itself, so that needs our own switch or a second word.
            _ if writer == case.ours => {
                let we_switched = case.unrefused().any(|intent| intent.is_ours(case.at) && intent.write.moves_writer());
                (!we_switched && self.unready(case).is_none()).then(|| case.theirs.clone())
            }
            Activity::Failover => None,
            Activity::Switchover => Some(writer.clone()),
            Activity::Idle | Activity::Cancelling => (!case.may_lose_data()).then(|| writer.clone()),
        }
    }

    pub(super) fn decide(&self, case: &Case<'_>) -> Decision<Write> {
        let (global, activity) = (&self.global, self.global.activity());
        if !global.has_member(case.ours) {
            let (ours, skipping) = (place(case.ours), case.skipping());
            return Refuse(format!(
                "{ours} is not in the global cluster: it was detached, or the plan is wrong. {skipping}"
            ));
        }
        let Some(writer) = global.writer() else { return Wait("the global cluster names no writer".into()) };
        if let Some(decision) = self.latest_write(case) {
            return decision;
        }
        if let Some(target) = global.target().filter(|target| target != case.ours) {
            let is_stuck = activity == Activity::Switchover && *writer != target && self.peer_is_silent();
            return match is_stuck {
                // That leaves the writer where it is, and so loses nothing.
                true if writer == case.ours => self.cancel(case, writer),
                true if case.may_lose_data() => self.fail_over(case, writer),
                _ => Refuse(format!(
                    "the writer is being moved to {}. Find out why, and resume once that has ended",
                    place(&target)
                )),
            };
        }
        match activity {
            _ if writer == case.ours => self.arrival(case),
            Activity::Failover => Wait(self.progress(writer)),
            _ if case.may_lose_data() => self.fail_over(case, writer),
            _ => self.switch_over(case, writer),
        }
    }

    /// Notes that an unanswered write has shown, and waits for a cancellation that could still move the writer away.
    fn latest_write(&self, case: &Case<'_>) -> Option<Decision<Write>> {
        let (activity, is_to_us) = (self.global.activity(), self.global.target().as_ref() == Some(case.ours));
        let unanswered = case.sent.last().filter(|it| it.is_ours(case.at) && it.reply == Reply::Unanswered);
        let shows = unanswered.is_some_and(|intent| match intent.write {
            Write::Switchover { .. } => {
                (activity == Activity::Switchover && is_to_us) || activity == Activity::Cancelling
            }
            Write::Failover => activity == Activity::Failover && is_to_us,
            Write::Cancel { .. } => activity == Activity::Cancelling,
            Write::Promote { .. } => false,
        });
        if shows {
            return Some(UnderWay(self.progress(self.global.writer()?)));
        }
        // If the switchover has ended first, AWS takes a cancellation for a switchover back.
        let latest = case.unrefused().next_back().filter(|intent| intent.may_yet_show(case.at.now))?;
        let is_away = matches!(&latest.write, Write::Cancel { writer } if writer != case.ours);
        let is_open = latest.reply == Reply::Unanswered || self.global.writer() == Some(case.ours);
        (is_away && is_open).then(|| Wait("waiting to see what came of cancelling the switchover".into()))
    }

    fn progress(&self, writer: &Arn) -> String {
        let what = match self.global.activity() {
            Activity::Idle => "no switch shows yet",
            Activity::Switchover => "the switchover is under way",
            Activity::Failover => "the failover is under way",
            Activity::Cancelling => "the switchover is being cancelled",
        };
        format!("{what}; the writer is {}", place(writer))
    }

    fn peer_is_silent(&self) -> bool {
        matches!(&self.peer, Some(Err(error)) if error.transient && !error.is_throttling())
    }

    /// Why our cluster could not take writes as the writer.
    pub(super) fn unready(&self, case: &Case<'_>) -> Option<String> {
        let (name, status) = (case.ours.name(), &self.cluster.status);
        match &self.writer_instance {
            _ if self.cluster.instances.is_empty() => Some(format!("{name} has no instance; add one")),
            None => Some(format!("{name} has no writer instance yet")),
            Some((instance, status)) if status != AVAILABLE => Some(format!("its instance {instance} is {status}")),
            Some(_) => (status != AVAILABLE).then(|| format!("{name} is {status}")),
        }
    }

    /// This Region names our cluster as the writer.
    fn arrival(&self, case: &Case<'_>) -> Decision<Write> {
        let ours = place(case.ours);
        if let Some(why) = self.unready(case) {
            return Wait(format!("{ours} is named as the writer, but {why}"));
        }
        let done = match &self.peer {
            Some(Ok((theirs, _))) if theirs.writer() != Some(case.ours) => {
                let (other, named) = (&case.at.other_region, theirs.writer().map_or("no cluster".into(), place));
                return Wait(format!("this Region names {ours} as the writer, but {other} names {named}"));
            }
            // This Region's answer may be stale, and the other Region is there to say so.
            Some(Err(error)) if !self.peer_is_silent() => {
                let why = format!(
                    "this Region names {ours} as the writer, but {} did not confirm it ({error})",
                    case.at.other_region
                );
                return if error.is_throttling() { Wait(why) } else { Refuse(format!("{why}. {}", case.skipping())) };
            }
            Some(Err(_)) => format!("{ours} is the writer, though {} could not confirm it", case.at.other_region),
            Some(Ok(_)) | None => format!("{ours} is the writer"),
        };
        match self.global.activity() {
            Activity::Idle => Done(done),
            Activity::Switchover | Activity::Cancelling if !case.at.input.ungraceful() => {
                Wait(self.progress(case.ours))
            }
            _ => DoneAfter(STEADY_FOR, format!("{done}, while AWS still shows {}", self.global.failover_state.status)),
        }
    }

    /// What stands in the way of a new write, of which `is_like` picks the earlier ones.
    fn obstacle(&self, case: &Case<'_>, writer: &Arn, is_like: fn(&Write) -> bool) -> Option<Decision<Write>> {
        let earlier = || case.unrefused().filter(|intent| is_like(&intent.write));
        let is_busy = ["switching-over", "failing-over"].contains(&self.global.status.as_str());
        let is_open = |intent: &Intent<Write>| {
            intent.may_yet_show(case.at.now)
                || (intent.is_ours(case.at) && is_busy && self.global.activity() == Activity::Idle)
        };
        if earlier().any(is_open) {
            return Some(Wait(self.progress(writer)));
        }
        if let Some(taken) = earlier().rfind(|intent| intent.is_ours(case.at) && intent.reply == Reply::Taken) {
            let afresh = case.at.offer(&Input { comment: None, ..case.at.input.clone() });
            return Some(Refuse(format!(
                "AWS took the switch at {}, but the writer is {}; RDS's events say why. To send it again, run \
                 {afresh}. Resume only if you have moved the writer yourself",
                stamp(taken.at),
                place(writer)
            )));
        }
        if self.cluster.instances.is_empty() {
            return Some(Refuse(format!("{} has no instance, so it could take no writes. Add one", place(case.ours))));
        }
        // Versions do not mend themselves, and AWS refuses them with the code that it uses for passing states.
        let refusal = case.sent.last().filter(|intent| intent.run == case.at.run)?.refusal()?;
        is_about_versions(&refusal)
            .then(|| Refuse(format!("{}. Upgrade the clusters to the same version", refusal.trim_end_matches('.'))))
    }

    /// This recovery's switchover is under way, and has not yet had its usual time.
    fn is_switching_for(&self, case: &Case<'_>) -> bool {
        let sent = case.unrefused().rfind(|it| it.is_ours(case.at) && matches!(it.write, Write::Switchover { .. }));
        self.global.activity() == Activity::Switchover && sent.is_some_and(|it| case.at.now < it.at + USUAL_SWITCHOVER)
    }

    fn switch_over(&self, case: &Case<'_>, writer: &Arn) -> Decision<Write> {
        let (ours, way_out) = (place(case.ours), case.ungraceful_way_out(&self.lag));
        let (their_view, their_cluster) = match &self.peer {
            Some(Ok(answer)) => answer,
            None => return Wait(self.progress(writer)),
            Some(Err(error)) if error.is_throttling() => return Wait(format!("asking {}: {error}", place(writer))),
            // A Region that answers with errors may do so for only a moment.
            Some(Err(error))
                if error.transient
                    && error.code.is_some()
                    && !case.at.run.dry
                    && case.at.now < case.at.began + ERRORS_PASS =>
            {
                return Wait(format!("asking {}: {error}", place(writer)));
            }
            // AWS carries the switchover out, so one that is under way may well end though the Region is slow to answer.
            Some(Err(error)) if error.transient && self.is_switching_for(case) => {
                return Wait(format!("{}, which does not answer. {way_out}", self.progress(writer)));
            }
            Some(Err(error)) => {
                let silence = if error.transient { "does not answer" } else { "cannot be read" };
                let writer = place(writer);
                return Refuse(format!("a switchover needs the writer, and {writer} {silence} ({error}). {way_out}"));
            }
        };
        if self.global.activity() != Activity::Idle {
            return Wait(self.progress(writer));
        }
        if let Some(decision) = self.obstacle(case, writer, Write::moves_writer) {
            return decision;
        }
        let (our_version, their_version) = (&self.cluster.engine_version, &their_cluster.engine_version);
        if our_version != their_version {
            let writer = place(writer);
            return Refuse(format!(
                "{ours} has version {our_version} and {writer} {their_version}. Upgrade the older one"
            ));
        }
        let statuses = [(ours.clone(), &self.cluster.status), (place(writer), &their_cluster.status)];
        let unready = statuses.into_iter().find(|(_, status)| *status != AVAILABLE);
        if their_view.writer() != Some(writer) || their_view.activity() != Activity::Idle {
            Wait("the two Regions do not agree yet on the global cluster's state".into())
        } else if self.global.is_resyncing(case.ours) || their_view.is_resyncing(case.ours) {
            Wait(format!("{ours} has not caught up with the writer (pending-resync)"))
        } else if let Some((name, status)) = unready {
            Wait(format!("{name} is {status}. {way_out}"))
        } else {
            let before = format!("writer {}, {}", place(writer), self.lag.text(case.at.now));
            case.send(Write::Switchover { writer: writer.clone() }, before, format!("writer {ours}, with no data lost"))
        }
    }

    fn fail_over(&self, case: &Case<'_>, writer: &Arn) -> Decision<Write> {
        let is_switching = self.global.activity() == Activity::Switchover;
        if is_switching && !self.peer_is_silent() {
            let ours = case.unrefused().rfind(|it| it.is_ours(case.at) && matches!(it.write, Write::Switchover { .. }));
            if case.at.now < ours.map_or(case.at.began, |intent| intent.at) + STUCK_AFTER {
                return Wait(format!("{}; a failover replaces it after {STUCK_AFTER}", self.progress(writer)));
            }
        }
        if let Some(decision) = self.obstacle(case, writer, |write| *write == Write::Failover) {
            return decision;
        }
        let lag = self.lag_if_replicating(case);
        if let Some(refusal) = case.refusal_for_lag(&lag) {
            return refusal;
        }
        let was_busy = case.sent.last().is_some_and(|intent| {
            let is_busy = matches!(&intent.reply, Reply::Refused(why) if why.starts_with(GLOBAL_CLUSTER_BUSY));
            is_busy && intent.write == Write::Failover && intent.run == case.at.run
        });
        if let cancel @ Decision::Write(..) = self.cancel(case, writer)
            && is_switching
            && was_busy
        {
            return cancel;
        }
        let before = format!("writer {}, {}", place(writer), lag.text(case.at.now));
        case.send(Write::Failover, before, format!("writer {}, without what was not replicated", place(case.ours)))
    }

    /// The last figure of a cluster that has fallen out of step says nothing of what it lacks now.
    pub(super) fn lag_if_replicating(&self, case: &Case<'_>) -> Lag {
        if self.global.is_resyncing(case.ours) { Lag::Unknown("it is pending-resync".into()) } else { self.lag.clone() }
    }

    fn cancel(&self, case: &Case<'_>, writer: &Arn) -> Decision<Write> {
        let write = Write::Cancel { writer: writer.clone() };
        let stands = |intent: &Intent<Write>| {
            intent.may_yet_show(case.at.now) || (intent.is_ours(case.at) && intent.reply == Reply::Taken)
        };
        if case.unrefused().any(|intent| intent.write == write && stands(intent)) {
            return Wait("waiting for AWS to cancel the stuck switchover".into());
        }
        case.send(write, "a stuck switchover".into(), format!("cancelled, with writer {}", place(writer)))
    }
}
