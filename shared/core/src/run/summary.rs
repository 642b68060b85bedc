//! What a run achieved, in the sentences of its outcome's message.

use itertools::Itertools;

use super::{ResourceStatus, Run, RunStep, State, Status, Work, envelope::WORST};
use crate::{
    error::{first, one_line},
    ids::{Kind, Span, Starter, Time, stamp},
    input::{Action, Input, Syntax},
};

impl Run {
    /// Such as `drill shop succeeded in 2m.`
    pub fn verdict(&self, status: Status, ended: Time) -> String {
        let verb = match status {
            Status::Succeeded => "succeeded in",
            Status::Stopped => "was stopped after",
            Status::Running | Status::Failed => "failed after",
        };
        format!("{} {verb} {}.", self.input.words(), Span::elapsed(self.key.started, ended))
    }

    /// What its message says that the lines of its steps do not.
    pub fn remarks(&self) -> Vec<String> {
        let Some(status) = self.outcome.as_ref().map(|outcome| outcome.status) else { return Vec::new() };
        let details = match self.input.action {
            _ if !self.has_own_details() => Vec::new(),
            Action::Shift => self.shift_summary(),
            Action::Unshift => [self.unshift_summary(status), self.nothing_held()].concat(),
            Action::Prepare => vec![self.preparation()],
            _ => self.nothing_held(),
        };
        [details, self.scale_doubts(), self.counts_kept(), self.others_behind(), self.elsewhere(status)].concat()
    }

    fn has_own_details(&self) -> bool {
        let leaves_it_to_plans = matches!(self.input.action, Action::Shift | Action::Unshift | Action::Restore);
        self.steps.iter().any(|step| step.began.is_some()) && !(leaves_it_to_plans && self.is_only_of_plans())
    }

    pub(super) fn summary(&self, status: Status, now: Time) -> String {
        if self.key.dry {
            return [
                self.dry_summary(status),
                self.counts_kept(),
                self.left_out(),
                self.others_behind(),
                self.elsewhere(status),
            ]
            .concat()
            .join(" ");
        }
        let details = match self.input.action {
            _ if !self.has_own_details() => Vec::new(),
            Action::Shift => [self.shift_summary(), self.scale_summary()].concat(),
            Action::Unshift => [self.unshift_summary(status), self.release_summary()].concat(),
            Action::Prepare => [self.scale_summary(), vec![self.preparation()]].concat(),
            _ => [self.scale_summary(), self.switch_summary(), self.release_summary()].concat(),
        };
        [
            vec![self.verdict(status, now)],
            Vec::from_iter(sentence("At risk", &self.risks_taken())),
            details,
            self.plan_summary(),
            self.counts_kept(),
            self.left_out(),
            self.not_started(),
            self.others_behind(),
            self.elsewhere(status),
        ]
        .concat()
        .join(" ")
    }

    fn preparation(&self) -> String {
        let until = stamp(self.key.started + self.input.lasts());
        let restore = self.deployment.command(&format!("restore {}", self.input.plan));
        format!("What it raised is held until at least {until}. Prepare again to extend that; `{restore}` ends it.")
    }

    /// A plan that failed is in the cause.
    fn plan_summary(&self) -> Vec<String> {
        let passed = self.steps.iter().filter(|step| step.plan_call().is_some() && step.state() == State::Ready);
        first(
            WORST,
            &passed.map(|step| one_line(&step.headline(), 300).trim_end_matches('.').to_owned() + ".").collect_vec(),
        )
    }

    fn others_behind(&self) -> Vec<String> {
        self.left_behind.iter().cloned().collect()
    }

    /// It runs other plans, and has no resource of its own.
    fn is_only_of_plans(&self) -> bool {
        self.steps.iter().any(|step| step.plan_call().is_some()) && self.steps.iter().all(|step| step.rows.is_empty())
    }

    fn counts_kept(&self) -> Vec<String> {
        self.counts_kept.iter().map(|why| format!("The desired counts are kept, because {why}.")).collect()
    }

    fn dry_summary(&self, status: Status) -> Vec<String> {
        let (what, cuts) = (self.input.words(), if self.input.force { self.cuts() } else { Vec::new() });
        let risks = self.risks_taken();
        let verdict = match (status, &cuts[..]) {
            (Status::Succeeded, []) if !risks.is_empty() => "would work, at a risk",
            (Status::Succeeded, []) => "found nothing in the way",
            (Status::Succeeded, _) => "would cut capacity",
            _ => "would fail",
        };
        let warning = (!cuts.is_empty()).then(|| {
            let keeping = self.offer(&Input { force: false, keep_counts: true, ..self.input.clone() });
            let (here, cuts) = (&self.deployment.region, first(WORST, &cuts).join(", "));
            format!("If {here} carries the load, lower no count: run {keeping}. Forced, it cuts {cuts}.")
        });
        let verdict = format!("Dry run of {what} {verdict}. Nothing was changed.");
        [verdict].into_iter().chain(sentence("At risk", &risks)).chain(warning).collect()
    }

    fn left_out(&self) -> Vec<String> {
        let skipped = self.steps.iter().filter(|step| step.skipped);
        let skipped = skipped.map(|step| format!("{} ({})", step.name, step.note)).collect_vec();
        sentence("Left out", &skipped).into_iter().collect()
    }

    fn not_started(&self) -> Vec<String> {
        let names = self.steps.iter().filter(|step| !step.is_reached()).map(|it| &it.name);
        sentence("Not started", &names.collect_vec()).into_iter().collect()
    }

    /// A release that found nothing may have been meant for the other Region. That may be down, so it is not asked.
    fn elsewhere(&self, status: Status) -> Vec<String> {
        let acts = |step: &RunStep| match step.work {
            Work::Release => !step.rows.is_empty(),
            Work::Plan(_) => true,
            _ => step.work == Work::EndShifts && step.rows.iter().any(|row| row.state != State::Skipped),
        };
        let idle = status == Status::Succeeded && self.input.action.is_release() && !self.steps.iter().any(acts);
        let hint = |other| {
            // Do not suggest `force` for the other Region, which may carry the load.
            let input = Input { force: false, ..self.input.clone() };
            let offer = Syntax::of(&self.key.id).offer(&input, &self.deployment.in_region(other));
            format!("This is {}; if you meant {other}, run {offer}.", self.deployment.region)
        };
        let is_meant_for_here =
            self.input.expired || matches!(self.key.starter(), Starter::CommandEverywhere | Starter::Plan);
        self.other_region.iter().filter(|_| idle && !is_meant_for_here).map(hint).collect()
    }

    pub(super) fn rows_of(&self, wanted: fn(&Work) -> bool) -> Vec<&ResourceStatus> {
        self.rows().filter(|(step, _)| wanted(&step.work)).map(|(_, row)| row).collect()
    }

    /// A step that was left out is named as that, so its resources are not counted.
    fn scale_summary(&self) -> Vec<String> {
        let scaled = self.rows().filter(|(step, _)| matches!(step.work, Work::Scale(_)) && !step.skipped);
        let rows = scaled.map(|(_, row)| row).collect_vec();
        let ready = rows.iter().filter(|row| row.state == State::Ready).collect_vec();
        let short = listed("Short of the target", rows.iter().filter(|row| row.is_short()));
        let reached = self.rows().filter(|(step, _)| step.is_reached()).map(|(_, row)| row).collect_vec();
        let left_behind = reached.iter().filter(|row| row.settings.optional && row.state < State::Ready);
        let total = (!rows.is_empty()).then(|| format!("{} of {} resources ready.", ready.len(), rows.len()));
        let skipped = listed("Skipped", rows.iter().filter(|row| row.state == State::Skipped && self.zone.is_none()));
        let counts = [total, skipped, short].into_iter().flatten();
        counts.chain(self.scale_doubts()).chain(listed("Optional and not ready", left_behind)).collect()
    }

    /// About resources that passed.
    fn scale_doubts(&self) -> Vec<String> {
        let rows = self.rows_of(|work| matches!(work, Work::Scale(_)));
        let older = listed("Rolled back to an older version", rows.iter().filter(|row| row.health.rolled_back));
        let unpinned = rows.iter().filter(|row| row.raise.unpinned.is_some());
        older.into_iter().chain(listed("Minimum not set, so a scaling policy may lower the count", unpinned)).collect()
    }

    /// A switch that failed is in the cause.
    fn switch_summary(&self) -> Vec<String> {
        let is_switch = |step: &&RunStep| matches!(step.work, Work::Switch(_) | Work::Trial(_));
        let begun = self.steps.iter().filter(is_switch).filter(|step| step.began.is_some());
        let lines = begun.filter(|step| !step.has_failed()).map(|step| one_line(&step.headline(), 400) + ".");
        first(WORST, &lines.collect_vec())
    }

    fn shift_summary(&self) -> Vec<String> {
        let rows = self.rows_of(|work| matches!(work, Work::StartShifts(_)));
        let zone = self.zone.as_ref().map(ToString::to_string).unwrap_or_default();
        let (groups, balancers): (Vec<&&ResourceStatus>, Vec<_>) =
            rows.iter().filter(|row| row.shift.is_some()).partition(|row| row.arn.is_steered());
        let (unknown, balancers): (Vec<_>, Vec<_>) =
            balancers.into_iter().partition(|row| row.shift.iter().any(|it| it.effect_unknown));
        let unknown = listed(&format!("Shifted away from {zone}, with the effect unknown"), unknown.into_iter());
        let those = |label: &str, moves: Option<bool>| {
            listed(label, balancers.iter().copied().filter(|row| row.shift.iter().all(|it| it.moves_traffic == moves)))
        };
        let moved = those(&format!("Traffic moved away from {zone} on"), Some(true));
        let unseen = those(&format!("Shifted away from {zone} by DNS, unless failing open"), None);
        let open = those("Shifted but failing open, so not moving traffic", Some(false));
        let has_balancer = self.steps.iter().flat_map(|o| &o.rows).any(|row| row.arn.kind() == Kind::LoadBalancer);
        let why = if has_balancer { "" } else { ": the plan has no load balancer" };
        let none = (moved.is_none() && unseen.is_none() && unknown.is_none())
            .then(|| format!("No traffic was moved away from {zone}{why}."));
        let steered = listed("New instances start elsewhere for", groups.into_iter());
        let ends = rows.iter().filter_map(|row| row.shift.as_ref()?.expires).min();
        let ends = ends.map(|at| format!("The first shift ends at {}; run shift again to extend ours.", stamp(at)));
        [moved, unseen, unknown, none, open, steered, ends].into_iter().flatten().collect()
    }

    fn unshift_summary(&self, status: Status) -> Vec<String> {
        let rows = self.rows_of(|work| *work == Work::EndShifts);
        let ended = listed("Shift ended on", rows.iter().filter(|row| row.state == State::Ready));
        let released = self.rows_of(|work| *work == Work::Release).iter().any(|row| row.state == State::Ready);
        let verdict = match status {
            Status::Succeeded => ended.is_none().then(|| "Nothing was shifted.".into()),
            _ => (!released).then(|| "Capacity raised for the shift is kept.".into()),
        };
        ended.into_iter().chain(verdict).collect()
    }

    fn release_summary(&self) -> Vec<String> {
        let rows = self.rows_of(|work| *work == Work::Release);
        let released = listed("Released", rows.iter().filter(|row| row.state == State::Ready));
        released.into_iter().chain(self.nothing_held()).collect()
    }

    pub const NOTHING_HELD: &str = "No capacity was held.";

    fn nothing_held(&self) -> Vec<String> {
        let is_idle =
            |it: &RunStep| it.work == Work::Release && it.ended.is_some() && !it.has_failed() && it.rows.is_empty();
        self.steps.iter().any(is_idle).then(|| Self::NOTHING_HELD.into()).into_iter().collect()
    }
}

fn listed<'a, 'b: 'a>(label: &str, rows: impl Iterator<Item = &'a &'b ResourceStatus>) -> Option<String> {
    sentence(label, &rows.map(|row| &row.name).unique().collect_vec())
}

fn sentence(label: &str, items: &[impl ToString]) -> Option<String> {
    (!items.is_empty()).then(|| format!("{label}: {}.", first(WORST, items).join(", ")))
}
