//! One plan's standing in full, and the sentences that the board shares with it.

use console::style;
use switchyard_shared::{
    clock,
    ids::{Span, Starter, stamp},
    run::Run,
};

use super::{Local, OtherRegion, Standing};
use crate::{
    process::output::clean,
    views::{ending::risk_lines, report::text},
};

impl Standing {
    /// `with_resources` is false where this Region's run is about to be followed.
    pub fn text(&self, with_resources: bool) -> String {
        let (name, here) = (style(&self.name).bold(), &self.here.deployment.region);
        let mut lines = vec![format!("{name} in {here}: applied {}, hash {}", stamp(self.applied), self.hash)];
        lines.extend(self.apart());
        lines.extend(self.live.as_ref().map(|live| clean(format!("Live: {}", live.words()))));
        lines.extend(self.live.iter().flat_map(|live| &live.work).map(|work| clean(format!("Work: {work}."))));
        lines.extend(self.here.run().is_none().then(|| format!("It has had no run in {here}.")));
        lines.extend(self.side(&self.here, with_resources));
        if let Some(there) = self.there().filter(|there| there.run().is_some() || !there.is_idle()) {
            lines.push(format!("In {}:", there.deployment.region));
            lines.extend(self.side(there, true).iter().map(|line| format!("  {line}")));
        }
        match (self.locals().all(Local::is_idle) && !self.has_holds_under, self.silence()) {
            (true, None) => lines.push("Nothing is raised or shifted.".into()),
            (true, Some(silence)) => lines.extend([format!("Nothing is raised or shifted in {here}."), silence]),
            (false, silence) => lines.extend(silence),
        }
        lines.extend(self.settling());
        lines.extend(self.next.iter().map(ToString::to_string));
        lines.join("\n  ")
    }

    fn side(&self, local: &Local, with_resources: bool) -> Vec<String> {
        let run = local.latest_run.iter().flat_map(|report| text::standing(report, with_resources));
        run.chain(self.about_its_run(local)).chain(local.lines()).collect()
    }

    pub(super) fn apart(&self) -> Option<String> {
        let live = self.live.as_ref()?;
        let label = if live.apart.is_some() { style("APART:").red() } else { style("MOVING:") };
        Some(format!("{} {}.", label.bold(), clean(live.apart.as_ref().or(live.midway.as_ref())?)))
    }

    /// What it has put at risk. Then that it cannot be resumed, or else that it has passed its objective.
    pub(super) fn about_its_run(&self, local: &Local) -> Vec<String> {
        let Some(run) = local.unfinished.as_ref().or(local.run()) else { return Vec::new() };
        let is_told_by_parent = self.has_parent && run.key.starter() == Starter::Plan;
        let risks = if is_told_by_parent { Vec::new() } else { risk_lines(run) };
        let is_overtaken = self.overtaken.contains(&local.deployment.region) && local.running().is_none();
        let verdict = match is_overtaken {
            true => Some(format!(
                "The other Region has failed over since run {}, so that run cannot be resumed.",
                run.key.id
            )),
            false => lateness(run),
        };
        risks.into_iter().chain(verdict).collect()
    }

    pub(super) fn silence(&self) -> Option<String> {
        let OtherRegion { region, silence, .. } = self.other_region.as_ref()?;
        Some(clean(format!("{region} is silent ({}), so its runs, holds and shifts are not shown.", silence.as_ref()?)))
    }

    pub(super) fn settling(&self) -> impl Iterator<Item = String> {
        self.flags_owed.iter().map(|line| clean(format!("{line}.")))
    }
}

/// The clock runs on after a failure.
fn lateness(run: &Run) -> Option<String> {
    let objective = run.objective.filter(|_| !run.input.action.only_scales() && !run.overtaken)?;
    let done = run.recovered();
    let took = Span::elapsed(run.recovery_began(), done.unwrap_or_else(clock::now));
    let over = Span(took.0.checked_sub(objective.0).filter(|over| *over > 0)?);
    let since = match (run.triggered, &run.resumes) {
        (Some(_), _) => ", counted from the alarm",
        (None, Some(_)) => ", counted from its first run",
        (None, None) => "",
    };
    Some(match done {
        Some(_) => format!("The recovery took {took}, which is {over} over its objective of {objective}."),
        None => {
            format!("{} the recovery is {over} over its objective of {objective}{since}.", style("LATE:").red().bold())
        }
    })
}
