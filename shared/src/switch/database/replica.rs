//! An RDS read replica: when to promote it, and how to tell a promoted replica from a stale former primary.

use super::{AVAILABLE, Case, Lag, NEEDED_READ_TIME_LIMIT, OPTIONAL_READ_TIME_LIMIT, Write, ask, place};
use crate::{
    aws::rds::DbInstance,
    error::Result,
    ids::Arn,
    observer::Observer,
    switch::{
        Decision::{self, Done, Refuse, Wait},
        Intent, Reply,
    },
};

pub struct SeenReplica {
    pub instance: DbInstance,
    /// Asked only about an instance that is no replica, and that this recovery has not promoted.
    pub peer: Option<Result<DbInstance>>,
    pub lag: Lag,
}

impl DbInstance {
    pub(super) fn is_replica(&self) -> bool {
        !self.source.is_empty()
    }

    pub(super) fn replicates(&self, source: &Arn) -> bool {
        [source.as_str(), source.name()].iter().any(|name| name.eq_ignore_ascii_case(&self.source))
    }

    /// Such as `replicating` or `error`.
    pub(super) fn replication(&self) -> Option<&str> {
        self.status_infos.iter().find(|info| info.status_type == "read replication").map(|info| info.status.as_str())
    }
}

async fn instance(observer: &Observer<'_>, arn: &Arn) -> Result<DbInstance> {
    observer.fleet.clients(arn).await?.db_instance(arn.name()).await
}

pub(super) async fn read(case: &Case<'_>, observer: &Observer<'_>) -> Result<SeenReplica> {
    let mut seen = SeenReplica { instance: instance(observer, case.ours).await?, peer: None, lag: Lag::not_read() };
    if seen.instance.is_replica() {
        seen.lag = Lag::read(observer, case.ours, case.theirs).await;
    } else if !seen.was_our_replica(case) {
        let patience = if case.at.input.ungraceful() { OPTIONAL_READ_TIME_LIMIT } else { NEEDED_READ_TIME_LIMIT };
        seen.peer = Some(ask(patience, instance(observer, case.theirs)).await);
    }
    Ok(seen)
}

/// After a promotion both instances take writes, since nothing demotes the source.
pub(super) async fn writers(case: &Case<'_>, observer: &Observer<'_>) -> Result<Vec<Arn>> {
    if instance(observer, case.ours).await?.is_replica() {
        return Ok(vec![case.theirs.clone()]);
    }
    let both =
        ask(OPTIONAL_READ_TIME_LIMIT, instance(observer, case.theirs)).await.is_ok_and(|theirs| !theirs.is_replica());
    Ok([case.ours].into_iter().chain(both.then_some(case.theirs)).cloned().collect())
}

impl SeenReplica {
    fn is_about(&self, intent: &Intent<Write>) -> bool {
        matches!(&intent.write, Write::Promote { resource_id, .. } if *resource_id == self.instance.dbi_resource_id)
    }

    /// This recovery saw this very instance replicate its partner. An earlier recovery's record proves nothing: the
    /// partner may have taken over again while this Region was down.
    fn was_our_replica(&self, case: &Case<'_>) -> bool {
        case.sent.iter().any(|intent| intent.is_ours(case.at) && self.is_about(intent))
    }

    /// An outage shows as `error`. After these, the source went on taking writes.
    pub(super) fn lag_if_replicating(&self) -> Lag {
        match self.instance.replication() {
            Some(status @ ("stopped" | "terminated" | "replication stop point reached")) => {
                Lag::Unknown(format!("replication is {status}"))
            }
            _ => self.lag.clone(),
        }
    }

    pub(super) fn decide(&self, case: &Case<'_>) -> Decision<Write> {
        let (ours, theirs, status) = (place(case.ours), place(case.theirs), &self.instance.status);
        if !self.instance.is_replica() {
            return self.standalone(case);
        }
        let stands = |intent: &Intent<Write>| {
            intent.may_yet_show(case.at.now) || (intent.is_ours(case.at) && intent.reply == Reply::Taken)
        };
        if case.unrefused().any(|intent| self.is_about(intent) && stands(intent)) {
            return Wait(format!("{ours} is {status}, and still a replica"));
        }
        if !self.instance.replicates(case.theirs) {
            return Refuse(format!(
                "{ours} replicates {}, not {theirs}. Correct the plan's ARNs",
                self.instance.source
            ));
        }
        let lag = self.lag_if_replicating();
        if !case.may_lose_data() {
            return Refuse(format!(
                "promoting {ours} can lose data, and cannot be undone. {}",
                case.ungraceful_way_out(&lag)
            ));
        }
        // A promotion of ours whose reply was lost has stopped the lag metric, so the status comes first.
        let is_available = status == AVAILABLE;
        match case.refusal_for_lag(&lag) {
            Some(refusal) if is_available || !self.was_our_replica(case) => refusal,
            _ if !is_available => {
                Wait(format!("{ours} is a replica and is {status}; only an available one can be promoted"))
            }
            _ => {
                // Left out, the retention would be cut to one day.
                let backup_retention = self.instance.backup_retention_period.max(1);
                let write = Write::Promote { resource_id: self.instance.dbi_resource_id.clone(), backup_retention };
                let before = format!("replica of {theirs}, {}", lag.text(case.at.now));
                case.send(write, before, format!("writer {ours}, without what was not replicated"))
            }
        }
    }

    fn standalone(&self, case: &Case<'_>) -> Decision<Write> {
        let (ours, theirs, status) = (place(case.ours), place(case.theirs), &self.instance.status);
        let done = match &self.peer {
            _ if self.was_our_replica(case) => {
                format!("{ours} is promoted; nothing stops {theirs} from taking writes too")
            }
            Some(Ok(peer)) if peer.replicates(case.ours) => {
                format!("{ours} is the writer, and {theirs} is its replica")
            }
            peer => {
                let partner = match peer {
                    Some(Err(error)) => format!("{theirs} cannot be read ({error})"),
                    _ => format!("{theirs} does not replicate it"),
                };
                return Refuse(format!(
                    "{ours} is not a replica, this recovery did not promote it, and {partner}. Its data may be out of \
                     date. {}. Otherwise make it again, as a replica of {theirs}",
                    case.skipping()
                ));
            }
        };
        if status == AVAILABLE { Done(done) } else { Wait(format!("{ours} is not a replica, but is still {status}")) }
    }
}
