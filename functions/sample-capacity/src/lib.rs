//! Every minute, copies into this Region's table what a run here will need from elsewhere: the sources' capacity, the
//! other Region's last failover, each account's zones, and the endpoints of routing controls. Each part stands alone,
//! so one that fails costs the others nothing.

mod clusters;
mod resample;
mod sources;

use chrono::TimeDelta;
use futures::future::join_all;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use switchyard_shared::{
    aws::{Aws, briefly},
    clock,
    error::Result,
    ids::{AccountId, Region},
    plan::Plan,
    rules::{journal::Entry, lock::Lock},
    run::{Envelope, Next, Run},
    runtime::{Invocation, Tagged},
    table::{AppliedPlan, Peer, StoredZones},
};

#[derive(Deserialize)]
#[serde(try_from = "Tagged")]
pub enum Request {
    /// A run wants the other Region's facts afresh: a `restore`, or a failover that has raised.
    Invocation(Invocation),
    /// Every plan is sampled, and what has changed is stored.
    Scheduled,
    /// This plan was just applied, so all its samples are stored, changed or not.
    Applied { plan: String },
}

impl TryFrom<Tagged> for Request {
    type Error = String;

    fn try_from(event: Tagged) -> Result<Self, String> {
        if event.is_scheduled() {
            Ok(Self::Scheduled)
        } else if event.has("run") {
            Ok(Self::Invocation(event.whole()?))
        } else if event.has_only("plan") {
            Ok(Self::Applied { plan: event.field("plan")? })
        } else {
            Err(r#"to sample a plan now, send {"plan": "NAME"}"#.into())
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum SamplerReply {
    Invocation(Box<Envelope>),
    Sampled(Sampled),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sampled {
    /// Sources that now have a sample.
    pub sources: usize,
    /// What was not stored, and why.
    pub missed: Vec<String>,
}

pub async fn handle(aws: &Aws, request: Request) -> Result<SamplerReply> {
    match request {
        Request::Invocation(invocation) => {
            refresh(aws, invocation).await.map(|envelope| SamplerReply::Invocation(envelope.into()))
        }
        Request::Scheduled => sample(aws, None).await.map(SamplerReply::Sampled),
        Request::Applied { plan } => sample(aws, Some(&plan)).await.map(SamplerReply::Sampled),
    }
}

async fn refresh(aws: &Aws, invocation: Invocation) -> Result<Envelope> {
    invocation
        .run_step(aws, Next::SampleCapacity, async |context, run, index| match run.must_resample() {
            true => resample::after_failover(aws, context, run, index).await,
            false => read_peer(aws, run, index).await,
        })
        .await
}

async fn read_peer(aws: &Aws, run: &mut Run, index: usize) -> Result<()> {
    let plan = &run.input.plan;
    // With nothing to release, the answer decides nothing, so a silent Region gets only a moment.
    let journal = aws.table().list_readable::<Entry>().await;
    let has_holds = journal.map_or(true, |all| all.iter().flat_map(|it| &it.value.holds).any(|it| it.plan == *plan));
    let copy = async |other| match has_holds {
        true => copy_peer(aws, plan, other).await,
        false => briefly(copy_peer(aws, plan, other)).await,
    };
    let note = match &run.other_region {
        Some(other) => match copy(other).await {
            Ok(()) => format!("read {other}'s latest failover"),
            // Try once more, so that one failed read does not get the restore refused.
            Err(error) if has_holds && error.transient && run.steps[index].polls == 0 => return Err(error),
            Err(error) => format!("{other} could not be read, so the last copy stands: {error}"),
        },
        None => "the plan has one Region".into(),
    };
    run.steps[index].finish(note, clock::now());
    Ok(())
}

async fn sample(aws: &Aws, only: Option<&str>) -> Result<Sampled> {
    let (here, forced) = (&aws.deployment.region, only.is_some());
    let stored = aws.table().list_readable::<AppliedPlan>().await?;
    let plans =
        stored.into_iter().map(|stored| stored.value.plan).filter(|plan| only.is_none_or(|only| plan.name == only));
    let plans = plans.collect_vec();

    let peers = plans.iter().filter_map(|plan| Some((plan, plan.other_region(here)?))).map(async |(plan, other)| {
        // Not reported as missed: `restore` reads it afresh, and `check` says when the other Region cannot be read.
        let copied = async {
            copy_peer(aws, &plan.name, other).await?;
            if plan.triggers.iter().any(|trigger| trigger.acts_in(here)) {
                aws.table().copy_pairing(&aws.table_in(other), &plan.name, here).await?;
            }
            Result::<()>::Ok(())
        };
        if let Err(error) = copied.await {
            tracing::warn!(plan = plan.name, %error, "the other Region's table was not read");
        }
    });
    let zones = plans.iter().flat_map(|plan| accounts(aws, plan).into_iter().map(move |account| (plan, account)));
    let zones = zones.sorted_by_key(|(plan, _)| plan.zonal.is_none()).unique_by(|(_, account)| account.clone());
    let zones = zones.map(async |(plan, account)| {
        let error = copy_zones(aws, plan, &account, forced).await.err()?;
        tracing::warn!(%account, %error, "zones not stored");
        plan.zonal.as_ref().map(|_| format!("the zones of account {account}: {error}"))
    });
    let (sampled, zones, clusters, _) = futures::join!(
        sources::sample(aws, &plans, forced, None),
        join_all(zones),
        clusters::copy(aws, &plans, forced),
        join_all(peers)
    );
    let mut sampled = sampled?;
    sampled.missed.extend(zones.into_iter().flatten().chain(clusters));
    tracing::info!(
        sources = sampled.sources,
        missed = sampled.missed.len(),
        first_missed = sampled.missed.first(),
        "sampled"
    );
    Ok(sampled)
}

async fn copy_peer(aws: &Aws, plan: &str, other: &Region) -> Result<()> {
    let Some(lock) = aws.table_in(other).get::<Lock>(plan).await? else { return Ok(()) };
    let failovers = lock.failovers();
    let newer = async |old: Option<&Peer>| {
        let old = old.cloned().unwrap_or_default();
        // A slow invocation must not put back an older copy.
        let is_newer =
            old.failovers != failovers && old.failovers.latest().is_none_or(|at| failovers.latest() >= Some(at));
        Ok(is_newer.then_some(Peer { failovers, ..old }))
    };
    aws.table().update(plan, newer).await.map(drop)
}

/// The accounts whose zone names a run here may meet.
fn accounts(aws: &Aws, plan: &Plan) -> Vec<AccountId> {
    let here = &aws.deployment.region;
    let resources = plan.sized_in(here).into_iter().chain(plan.zonal_in(here));
    resources.map(|placed| placed.arn.account().clone()).chain([aws.deployment.account.clone()]).unique().collect()
}

async fn copy_zones(aws: &Aws, plan: &Plan, account: &AccountId, forced: bool) -> Result<()> {
    let table = aws.table();
    let stored = table.get::<StoredZones>(account.as_str()).await?;
    if !forced && stored.is_some_and(|stored| clock::now() - stored.read < TimeDelta::days(1)) {
        return Ok(());
    }

    let clients = aws.fleet(&plan.accounts).clients_of(account, &aws.deployment.region).await?;
    table.set(account.as_str(), &StoredZones { zones: clients.describe_zones().await?, read: clock::now() }).await
}
