//! Tells the topic what is new, and stores each finding with its hold, where `status` and `check` read it.

use std::collections::BTreeMap;

use futures::{StreamExt, stream};
use itertools::Itertools;
use switchyard_shared::{
    aws::Aws,
    clock,
    error::{Result, first, one_line},
    input::Action,
    observer::AT_ONCE,
    plan::Plan,
    rules::{
        floor::{Finding, Floor, Holder, Trouble, Watch},
        journal::{Entry, Hold},
        next,
        problem::Matter,
    },
    runtime::{Event, Notice},
    table::Stored,
};

use crate::resource::Held;

/// The most resources that a notice lists for one kind of trouble.
const LISTED: usize = 20;

pub async fn findings(aws: &Aws, plan: &Plan, findings: &[(&Held<'_>, Finding)]) -> Result<()> {
    let now = clock::now();
    let news = findings.iter().filter_map(|(held, finding)| {
        let (hold, (trouble, details)) = (held.floor.watched, finding.as_ref()?);
        tracing::warn!(plan = plan.name, name = hold.name, ?trouble, details, "a hold was not met");
        hold.watch.is_news(*trouble, now).then_some((*trouble, hold, details.as_str()))
    });
    let news = news.sorted_by_key(|(trouble, hold, _)| (*trouble, hold.name.clone())).collect_vec();
    let is_sent = !news.is_empty() && notice(aws, plan, &news).send(aws).await;
    let stored = stream::iter(findings).map(async |(held, finding)| {
        let hold = held.floor.watched;
        let told = is_sent && finding.as_ref().is_some_and(|(trouble, _)| hold.watch.is_news(*trouble, now));
        store(aws, &held.stored.key, hold, hold.watch.after(finding, told, now)).await
    });
    stored.buffer_unordered(AT_ONCE).collect::<Vec<_>>().await.into_iter().collect()
}

/// Clears the findings of holds that are no longer compared with the fleet.
pub async fn forget_unwatched(aws: &Aws, entries: &[Stored<Entry>], holders: &BTreeMap<String, Holder>) -> Result<()> {
    for Stored { key, value: entry, .. } in entries {
        let watched = Floor::of(entry, holders, clock::now()).map(|floor| floor.watched);
        for hold in entry.holds.iter().filter(|hold| holders.contains_key(&hold.plan) && Some(*hold) != watched) {
            let has_lapsed = holders[&hold.plan].has_lapsed(hold);
            store(aws, key, hold, Watch { has_lapsed, ..hold.watch.after(&None, false, clock::now()) }).await?;
        }
    }
    Ok(())
}

/// Stores nothing if the hold has changed since it was read.
async fn store(aws: &Aws, key: &str, hold: &Hold, watch: Watch) -> Result<()> {
    if watch == hold.watch {
        return Ok(());
    }
    let change = async |entry: Option<&Entry>| {
        Ok(entry.cloned().and_then(|mut entry| {
            entry.holds.iter_mut().find(|it| *it == hold)?.watch = watch.clone();
            Some(entry)
        }))
    };
    aws.table().update(key, change).await.map(drop)
}

/// `news` has the worst trouble first.
fn notice(aws: &Aws, plan: &Plan, news: &[(Trouble, &Hold, &str)]) -> Notice {
    let lists = news.chunk_by(|a, b| a.0 == b.0).map(|alike| {
        let heading = match alike[0].0 {
            Trouble::Cut => "Below its hold, and NOT raised again. Raise it by hand, or with a run",
            Trouble::Unhealthy => "Fewer are healthy than the run required",
            Trouble::RaisedAgain => "Raised again. Find what changed it (Terraform, a pipeline?) and stop that",
        };
        let lines = alike.iter().map(|(_, hold, details)| format!("{}: {}", hold.name, one_line(details, 400)));
        format!("{heading}:\n{}", first(LISTED, &lines.collect_vec()).join("\n"))
    });
    let is_cut_standby = |(trouble, hold, _): &(Trouble, &Hold, &str)| {
        *trouble == Trouble::Cut && matches!(hold.action, Action::Activate | Action::Prepare)
    };
    let again = news.iter().any(is_cut_standby).then(|| next::to_raise_again(&plan.name, &aws.deployment).to_string());
    let endings = news.iter().filter_map(|(_, hold, _)| next::to_release(&plan.name, hold.action, &aws.deployment));
    let follow = format!("To follow them: {}", aws.deployment.command(&format!("status {}", plan.name)));
    let (labels, what) = match news[0].0 {
        Trouble::RaisedAgain => (Event::RaisedAgain.of(&plan.name, None), "was raised again"),
        Trouble::Cut | Trouble::Unhealthy => {
            (Event::HoldUnmet.about(&plan.name, Matter::Holds), "is short of held capacity")
        }
    };
    Notice {
        labels,
        subject: format!("{} {what} in {}", plan.name, aws.deployment.region),
        body: lists.chain(again).chain([follow]).chain(endings.map(|way| way.to_string()).unique()).collect(),
    }
}
