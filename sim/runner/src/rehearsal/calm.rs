//! The end of an incident: the world mends, and a person types only what `status` offers.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result};
use console::style;
use itertools::Itertools;
use serde_json::json;
use switchyard_simulator::{Change, Kind};
use tokio::time::{Instant, sleep};

use super::{Rehearsal, incident::ONE_ROUND};
use crate::{
    judge::Calm,
    world::{POLL, Printing},
};

/// The person gives up after this many for each plan.
const MOST_COMMANDS: usize = 25;
/// The person cancels a run that takes longer.
const LONGEST_RUN: Duration = Duration::from_secs(15 * 60);
/// `status` says to wait this long for DNS to settle.
const LONGEST_SETTLING: Duration = Duration::from_secs(5 * 60);

/// A command in the output of `status`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Offer {
    /// It is quoted in a failure's cause, and not on a line of its own.
    is_quoted: bool,
    words: String,
}

impl Offer {
    fn all_in(status: &str) -> Vec<Self> {
        let due = status.lines().filter(|line| !line.trim_start().starts_with("Once "));
        let on_lines = due.filter_map(|line| line.split_once(": switchyard ")).map(|(_, words)| (false, words));
        let quoted =
            status.split('`').skip(1).step_by(2).filter_map(|it| Some((true, it.strip_prefix("switchyard ")?)));
        let offers = on_lines.chain(quoted).map(|(is_quoted, words)| Self { is_quoted, words: words.into() });
        // `--force` is offered to someone who knows more than `status` does.
        offers.filter(|it| it.words.contains("--region") && !it.words.contains("--force")).collect()
    }

    fn verb(&self) -> &str {
        self.words.split(' ').next().unwrap_or_default()
    }
}

impl Rehearsal {
    pub(super) async fn calm(&mut self) -> Result<()> {
        self.mend().await?;
        let mut calm = Calm { typed: Vec::new(), statuses: Vec::new() };
        // Its own source, so that the person's choices do not depend on how many calls were made.
        let mut random = fastrand::Rng::with_seed(self.scenario.seed);
        let mut tries = BTreeMap::<String, u32>::new();
        let mut rested = Duration::ZERO;
        while calm.typed.len() < MOST_COMMANDS * self.scenario.plan.0.len().max(1) {
            let has_ended = self.wait_for_runs().await?;
            let boards = self.in_each_region("status").await?;
            let mut offers = boards.iter().flat_map(|board| Offer::all_in(board)).collect_vec();
            let is_offered = |verb| offers.iter().any(|it| !it.is_quoted && it.verb() == verb);
            let verb = match (is_offered("approve"), is_offered("cancel")) {
                (true, _) => Some("approve"),
                (false, true) if has_ended => continue,
                (false, true) => Some("cancel"),
                (false, false) => None,
            };
            offers.retain(|offer| verb.is_none_or(|verb| offer.verb() == verb));
            if offers.iter().all(|offer| offer.is_quoted) {
                let is_settling = boards.iter().any(|board| board.contains("Once DNS has settled"));
                if rested > if is_settling { LONGEST_SETTLING } else { Duration::ZERO } {
                    break;
                }
                // What the health checks and the schedules still do may call for more.
                let rest = self.health_check_delay + ONE_ROUND;
                sleep(rest).await;
                rested += rest;
                continue;
            }
            rested = Duration::ZERO;
            random.shuffle(&mut offers);
            let rank = |offer: &Offer| (tries.get(&offer.words).copied().unwrap_or(0), offer.is_quoted);
            let words = offers.into_iter().min_by_key(rank).context("there is an offer")?.words;
            *tries.entry(words.clone()).or_default() += 1;
            self.type_offer(&words).await?;
            calm.typed.push(words);
        }
        calm.statuses = self.in_each_region("status --all").await?;
        calm.statuses.iter().for_each(|status| self.audience.show(status.trim_end()));
        self.diary.calm = Some(calm);
        Ok(())
    }

    /// Ends every fault. What people did by hand stays.
    async fn mend(&mut self) -> Result<()> {
        let simulator = self.world.simulator()?;
        simulator.change(Change::ClearFaults { name: None, region: None })?;
        let fleet = simulator.snapshot();
        let mut mends = Vec::new();
        for state in fleet.resources.iter().filter(|state| state.kind != Kind::LoadBalancer) {
            let set = json!({"placementCap": null, "failingStarts": false});
            mends.push(json!({"update": {"region": state.region, "name": state.arn, "set": set}}));
        }
        for state in fleet.databases.values() {
            let members = state.regions.iter().zip(&state.arns);
            mends.extend(members.map(|(region, arn)| json!({"update": {"region": region, "name": arn, "set": {"lag": "800ms", "lagAge": "0s"}}})));
        }
        for (_, change) in &self.diary.changes {
            if let Change::FailZone { region, zone, .. } = change {
                mends.push(json!({"healZone": {"region": region, "zone": zone}}));
            }
        }
        for mend in mends {
            self.world.change(&serde_json::from_value(mend)?).await?;
        }
        let (hooks, alarms) = self.stage.all_well();
        self.stage.script(&hooks)?;
        self.sound(&alarms, false).await?;
        // For the calls that hang to time out, and for the health checks to see the Regions again.
        sleep(self.health_check_delay + Duration::from_secs(15)).await;
        Ok(())
    }

    /// Waits until no run is going, or one asks for approval. False if that took too long.
    async fn wait_for_runs(&mut self) -> Result<bool> {
        let began = Instant::now();
        loop {
            sleep(Duration::from_secs(5)).await;
            if !self.has_running_execution().await? {
                return Ok(true);
            }
            if began.elapsed() > LONGEST_RUN {
                return Ok(false);
            }
            let may_ask = self.has_approvals() && began.elapsed().as_secs() % 20 < 10;
            if may_ask && self.in_each_region("status").await?.iter().any(|status| status.contains("To approve: ")) {
                return Ok(true);
            }
        }
    }

    fn has_approvals(&self) -> bool {
        self.files.to_string().contains(r#""approval""#)
    }

    async fn in_each_region(&self, command: &str) -> Result<Vec<String>> {
        let mut statuses = Vec::new();
        for region in self.world.regions() {
            statuses.push(self.world.run(region, command).await?.text());
        }
        Ok(statuses)
    }

    /// Returns once the command has ended, or has started its last run.
    async fn type_offer(&mut self, words: &str) -> Result<()> {
        self.audience.show(style(format!("$ switchyard {words}")).bold());
        let words = shlex::split(&format!("{words} --yes")).context("`status` offered a command with an open quote")?;
        let runs = if words.iter().any(|word| word == "--everywhere") { 2 } else { 1 };
        for who in self.typists(&words)? {
            let mut job = self.command_as(&who, &words, Printing::Kept)?;
            while job.poll().await?.exit.is_none() && job.outcome().text().matches("Started ").count() < runs {
                sleep(POLL).await;
            }
        }
        Ok(())
    }
}
