//! Every minute, puts the flags right, so that losing either Region's flag moves no traffic and no flag stands in the
//! way of the next failover.

use futures::future::try_join_all;
use itertools::Itertools;
use switchyard_shared::{
    aws::Aws,
    clock,
    dns::{
        FlagWrite, Wiring,
        flag::{Flag, Setting, State, next_change, served_by},
    },
    error::{Error, Result},
    group::Group,
    ids::{Region, Span},
    observer::Observer,
    plan::{Dns, Plan},
    rules::live::Regions,
    runtime::{Event, Notice},
};
use tokio::sync::OnceCell;

use crate::settle::{Attempt, Settle};

/// A run writes the two flags one after the other.
const BETWEEN_A_RUNS_WRITES: Span = Span(2);

pub struct Flags<'a> {
    aws: &'a Aws,
    dns: &'a Dns,
    /// All that move the name.
    plans: Vec<&'a Plan>,
    wiring: OnceCell<Option<Wiring>>,
}

pub fn of<'a>(aws: &'a Aws, plans: &[&'a Plan]) -> Vec<Flags<'a>> {
    let names = plans.iter().flat_map(|plan| plan.dns_names().into_iter().map(move |dns| (dns, *plan)));
    let flags = |users: Vec<(&'a Dns, &'a Plan)>| {
        let plans = users.iter().map(|(_, plan)| *plan).collect();
        Flags { aws, dns: users[0].0, plans, wiring: OnceCell::new() }
    };
    names.grouped_by(|(dns, _)| dns.identity()).into_values().map(flags).collect()
}

impl Settle for Flags<'_> {
    fn title(&self) -> String {
        self.dns.title()
    }

    async fn attempt(&self) -> Result<Attempt> {
        let (aws, here) = (self.aws, &self.aws.deployment.region);
        let Some(there) = self.plans[0].other_region(here) else { return Ok(Attempt::Ended(None)) };
        let stored = async || Wiring::stored(&aws.table(), self.dns, [here, there]).await;
        let Some(wiring) = self.wiring.get_or_try_init(stored).await? else { return Ok(Attempt::Ended(None)) };
        let (own, other) = futures::join!(wiring.flag(aws, here), wiring.flag(aws, there));
        let own = own?;
        let tried = async { Name { aws, wiring, plans: &self.plans }.change(&own, &other?).await };
        Attempt::of(tried.await, own.state() == State::Takeover)
    }
}

struct Name<'a> {
    aws: &'a Aws,
    wiring: &'a Wiring,
    plans: &'a [&'a Plan],
}

impl Name<'_> {
    /// Makes at most one change.
    async fn change(&self, own: &Flag, other: &Flag) -> Result<Option<String>> {
        let Self { aws, wiring, plans } = *self;
        let (primary, routing) = (wiring.primary.as_ref(), wiring.routing());
        let may_yield = |given_up| next_change(own, other, Setting { routing, writer: None, given_up: Some(given_up) });
        if may_yield(&own.region).or(may_yield(&other.region)).is_none() {
            return Ok(None);
        }
        if clock::now() < own.written().max(other.written()) + BETWEEN_A_RUNS_WRITES {
            return Err(Error::transient("a flag has only just been set"));
        }

        let lives = try_join_all(plans.iter().map(|plan| Observer::live_at_a_glance(aws, plan)));
        let (lives, answers) = futures::join!(lives, wiring.ask(aws.transport()));
        let lives = lives?;
        let served = answers.served(wiring).unwrap_or_else(|| served_by([own, other], primary));
        let writers: Regions = lives.iter().flat_map(|live| live.writers.clone()).collect();
        let gave_up = |flag: &&Flag| {
            let is_own = flag.region == own.region;
            let mut failovers =
                lives.iter().map(|live| if is_own { live.failovers_here } else { live.failovers_there });
            failovers.any(|it| it.was_given_up_after(flag.written())) && !served.contains(&flag.region)
        };
        let given_up = [own, other].into_iter().filter(gave_up).exactly_one().ok().map(|flag| &flag.region);
        let setting = Setting { routing, writer: writers.iter().exactly_one().ok(), given_up };
        let Some((flag, to)) = next_change(own, other, setting) else { return Ok(None) };

        let unchanged = if flag.region == own.region { other } else { own };
        let flagged = served_by([own, other], primary);
        let after = served_by([&flag.set_to(to), unchanged], primary);
        let has_settled = wiring.has_settled([own, other]);
        let must_wait = match to {
            // It speeds what the flags say already. But a move that the health checks never made is a person's to finish.
            State::StandDown => has_settled && after == flagged && served != flagged,
            // Any other change is harmless only once the health checks have acted on the flags as they are.
            _ => {
                let lags = |own: &Flag, other: &Flag| answers.is_in(&own.region) == Some(!own.is_in(other));
                !has_settled || lags(own, other) || own.state() == State::StandDown && lags(other, own)
            }
        };
        let has_database = lives.iter().any(|live| live.has_database);
        if has_database && setting.writer.is_none() && after != flagged && after != served {
            return Ok(Some("left as it is until the writer is known".into()));
        }
        if must_wait {
            return Ok(Some("left as it is until the health checks follow the flags".into()));
        }
        FlagWrite::new(flag, &wiring.sides[&flag.region].flag, to).send(aws).await?;

        let line = format!("the flag in {} was set to say that its Region {}", flag.region, to.meaning());
        if after != flagged && after != served {
            self.tell(&unchanged.region, &served, &after).await;
        }
        Ok(Some(line))
    }

    async fn tell(&self, prevailing: &Region, before: &Regions, after: &Regions) {
        let (plan, [before, after]) =
            (&self.plans[0].name, [before, after].map(|regions| regions.iter().join(" and ")));
        let what = format!(
            "two failovers were at odds, and the one in {prevailing} stands. {before} had the traffic until now."
        );
        let next = crate::see_status(self.aws, plan);
        let body = vec![format!("{}: {what}", self.wiring.name), next];
        let subject = format!("DNS of {plan} moves to {after}");
        Notice { labels: Event::DnsMoved.of(plan, None), subject, body }.send(self.aws).await;
    }
}
