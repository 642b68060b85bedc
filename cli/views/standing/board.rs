//! Every plan at a glance: a row each, and below them only what needs a person.

use std::collections::BTreeMap;

use console::{measure_text_width, style};
use itertools::Itertools;
use switchyard_runner::Stream;
use switchyard_shared::{
    clock,
    ids::{Region, Span, Time},
    rules::next::Raised,
    run::{Run, Status},
    switch::Lag,
};

use super::{Local, Standing, waits};
use crate::{
    process::{
        host,
        output::{clean, columns},
    },
    views::report::verdict,
};

const LEGEND: &str = "Under a Region: its latest check, that check's age, and what it holds.";
const UNSURE_LEGEND: &str = "A ? under LIVE: load may be in both Regions.";
/// The places of two columns. Those of the Regions follow `DRILL`.
const LIVE: usize = 1;
const DRILL: usize = 4;

/// `lags` has those of each plan's own databases.
pub fn text(standings: &[Standing], lags: &BTreeMap<String, Vec<Lag>>) -> String {
    let regions = standings.iter().flat_map(Standing::regions).sorted().dedup().collect_vec();
    let heading = ["PLAN", "LIVE", "RUN", "LAG", "DRILL"].map(String::from).into_iter();
    let heading = heading.chain(regions.iter().map(ToString::to_string)).collect_vec();
    let rows = standings.iter().map(|it| {
        let lags = it.under.iter().chain([&it.name]).filter_map(|name| lags.get(name)).flatten().collect_vec();
        let cells = [it.name.clone(), it.live_cell(), it.run_cell(), lag_cell(&lags), it.drill_cell()];
        cells.into_iter().chain(regions.iter().map(|region| it.region_cell(region))).collect_vec()
    });
    let silences = standings.iter().filter_map(Standing::silence).unique();
    let rows = [heading].into_iter().chain(rows).collect_vec();
    let is_unsure = rows.iter().any(|row| row[LIVE].ends_with('?'));
    let legend = is_unsure.then_some(UNSURE_LEGEND).into_iter().chain([LEGEND]).map(|it| style(it).dim().to_string());
    let width = host::columns(Stream::Out).unwrap_or(usize::MAX);
    let table = table(&rows, width, standings.iter().any(Standing::is_in_incident)).into_iter().chain(legend);

    // Those that run others come first, since their commands cover the rest.
    let widest_first = standings.iter().sorted_by_key(|it| std::cmp::Reverse(it.under.len()));
    let notes = widest_first.filter_map(|it| {
        let notes = it.notes(standings);
        (!notes.is_empty()).then(|| format!("{}\n  {}", style(&it.name).bold(), notes.join("\n  ")))
    });
    [table.chain(silences).join("\n")].into_iter().chain(notes).join("\n\n")
}

/// A row that wraps cannot be read. So a table that is too wide leaves out `DRILL` in an incident, and if that is not
/// enough, it gives the Regions a table of their own.
fn table(rows: &[Vec<String>], width: usize, is_incident: bool) -> Vec<String> {
    let with = |is_kept: fn(usize) -> bool| {
        let kept = |row: &Vec<String>| (0..row.len()).filter(|it| is_kept(*it)).map(|it| row[it].clone()).collect_vec();
        columns(rows.iter().map(kept))
    };
    let fits = |lines: &Vec<String>| lines.iter().all(|line| measure_text_width(line) <= width);
    let mut tables = [with(|_| true)].into_iter().chain(is_incident.then(|| with(|place| place != DRILL)));
    tables.find(fits).unwrap_or_else(|| {
        [with(|place| place <= DRILL), vec![String::new()], with(|place| place == 0 || place > DRILL)].concat()
    })
}

impl Standing {
    fn is_in_incident(&self) -> bool {
        let is_busy = |local: &Local| self.open_run(local).is_some() || local.raised() == Raised::Failover;
        self.silence().is_some() || self.locals().any(is_busy)
    }

    fn regions(&self) -> impl Iterator<Item = &Region> {
        [&self.here.deployment.region].into_iter().chain(self.other_region.as_ref().map(|other| &other.region))
    }

    fn live_cell(&self) -> String {
        let Some(live) = &self.live else { return "-".into() };
        match live.regions.iter().collect_vec()[..] {
            _ if live.apart.is_some() => "APART".into(),
            [] => "unknown".into(),
            [only] if live.is_certain => only.to_string(),
            [only] => format!("{only}?"),
            _ if live.is_active_active && live.is_certain => "both".into(),
            _ => "both?".into(),
        }
    }

    /// The run of a Region that is going, or that waits to be resumed.
    fn open_run<'a>(&self, local: &'a Local) -> Option<&'a Run> {
        let is_overtaken = self.overtaken.contains(&local.deployment.region);
        let unfinished = local.unfinished.as_ref().filter(|_| !is_overtaken);
        // The latest run may have an end that the table has not heard of.
        let settled = |run: &'a Run| local.run().filter(|latest| latest.key == run.key).unwrap_or(run);
        local.running().or(unfinished.map(settled))
    }

    fn run_cell(&self) -> String {
        let open = self.locals().filter_map(|local| self.open_run(local)).min_by_key(|run| run.outcome.is_some());
        let Some(run) = open.or(self.last_run()) else { return "-".into() };
        let asks = !run.waiting_approvals().is_empty() || !run.followed_approvals().is_empty();
        match run.outcome.as_ref().map(|outcome| outcome.status) {
            None | Some(Status::Running) if asks => "ASKS",
            None | Some(Status::Running) => "running",
            Some(Status::Failed) => "FAILED",
            Some(Status::Stopped) => "stopped",
            Some(Status::Succeeded) if run.steps.iter().any(|step| step.is_short()) => "short",
            Some(Status::Succeeded) => "ok",
        }
        .into()
    }

    fn drill_cell(&self) -> String {
        match self.locals().filter_map(|local| local.latest_drill).max_by_key(|drill| drill.won) {
            None if self.live.is_none() => "-".into(),
            None if self.silence().is_some() => "?".into(),
            None => "never".into(),
            Some(drill) if drill.succeeded => age(drill.won),
            Some(drill) if drill.ended.is_none() => "begun".into(),
            Some(drill) => format!("FAIL {}", age(drill.won)),
        }
    }

    fn region_cell(&self, region: &Region) -> String {
        let Some(local) = self.locals().find(|local| local.deployment.region == *region) else {
            return if self.regions().contains(region) { "SILENT" } else { "-" }.into();
        };
        let check = match local.latest_check {
            None => "no check".into(),
            Some(check) => format!("{} {}", if check.failures == 0 { "ok" } else { "FAIL" }, age(check.at)),
        };
        let raised = (local.raised() != Raised::Nothing).then(|| "raised".into());
        [Some(check), raised, local.is_shifted().then(|| "shifted".into())].into_iter().flatten().join(", ")
    }

    fn notes(&self, all: &[Self]) -> Vec<String> {
        let mut notes = Vec::from_iter(self.apart());
        for local in self.locals() {
            let region = &local.deployment.region;
            // The run of a plan that runs this one says the same.
            let is_told = |run: &&Run| {
                let above = all.iter().filter(|it| it.under.contains(&self.name));
                let open = above.flat_map(|it| it.locals().filter_map(|local| it.open_run(local)));
                let mut calls = open.flat_map(|it| &it.steps).filter_map(|step| step.plan_call());
                calls.any(|call| call.run.as_ref() == Some(&run.key))
            };
            if let Some(run) = self.open_run(local).filter(|run| !is_told(run)) {
                let why = run.cause_alone().map(|cause| format!(" {cause}")).unwrap_or_default();
                notes.push(clean(format!("In {region}, {}: {}.{why}", run.input.words(), verdict(run))));
                notes.extend(waits::lines(run, all));
            }
            let is_last = self.last_run().is_some_and(|run| run.deployment.region == *region);
            let is_held = local.raised() == Raised::Failover || self.has_holds_under;
            let is_news = self.open_run(local).is_some() || (is_last && is_held);
            notes.extend(self.about_its_run(local).into_iter().filter(|_| is_news));
            notes.extend(local.holds.iter().filter_map(|held| held.trouble(region)));
            notes
                .extend(local.unreadable.iter().map(|why| clean(format!("A hold may be missing in {region}: {why}."))));
            if local.latest_check.is_some_and(|check| check.failures > 0) && self.next.is_empty() {
                let command = local.deployment.command(&format!("check {}", self.name));
                notes.push(format!("Its latest check in {region} failed; `{command}` says why."));
            }
        }
        notes.into_iter().chain(self.settling()).chain(self.next.iter().map(ToString::to_string)).collect()
    }
}

/// The worst, where one that is not known counts as worse than any.
fn lag_cell(lags: &[&Lag]) -> String {
    let rank = |lag: &&&Lag| if let Lag::Known { millis, .. } = lag { *millis } else { u64::MAX };
    match lags.iter().max_by_key(rank) {
        None => "-".into(),
        Some(lag @ Lag::Known { at, .. }) if lag.is_old(clock::now()) => format!("{} ({} old)", lag.figure(), age(*at)),
        Some(lag) => lag.figure(),
    }
}

fn age(since: Time) -> String {
    let age = Span::between(since, clock::now());
    if age >= Span::hours(48) { format!("{}d", age.0 / Span::hours(24).0) } else { age.rough().to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_row_is_wider_than_the_window() {
        let rows = [
            ["PLAN", "LIVE", "RUN", "LAG", "DRILL", "us-east-1", "us-west-2"],
            ["storefront", "us-west-2?", "running", "800ms (6m old)", "?", "SILENT", "no check, raised"],
        ];
        let rows = rows.map(|row| row.map(String::from).to_vec());
        for (width, is_incident, lines, has_drill) in
            [(90, true, 2, true), (80, true, 2, false), (80, false, 5, true), (60, true, 5, true)]
        {
            let table = table(&rows, width, is_incident);
            assert!(table.iter().all(|line| line.len() <= width), "{table:#?}");
            assert_eq!((table.len(), table[0].contains("DRILL")), (lines, has_drill), "{table:#?}");
            assert!(table[lines - 1].starts_with("storefront") && table[lines - 1].ends_with("raised"));
        }
    }
}
