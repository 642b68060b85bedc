//! How a run ended and, if it failed, the cause and the ways on.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Failure, ResourceStatus, Run, State, Work, envelope::WORST};
use crate::{
    error::ErrorName,
    ids::Time,
    input::{Action, Input},
    rules::{consent, resume},
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    Running,
    Succeeded,
    Failed,
    /// Its execution was ended from outside.
    Stopped,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub status: Status,
    pub ended: Time,
    /// What it achieved, in a sentence or two.
    pub message: String,
    pub error: Option<ErrorName>,
    pub cause: Option<String>,
}

impl Run {
    /// Writes the outcome, once.
    pub fn conclude(&mut self, now: Time) {
        if self.outcome.is_some() {
            return;
        }
        let failures = self.failures();
        let error = failures.first().map(|failure| failure.error);
        let cause = error.map(|error| {
            let listed = failures.iter().take(WORST).map(|failure| failure.cause.trim_end_matches('.')).join(". ");
            let more = failures.len().checked_sub(WORST).filter(|more| *more > 0).map(|n| format!(" And {n} more."));
            let way_out = self.way_out(error);
            let listed =
                if way_out.contains(consent::TO_LOSE_DATA) { consent::without_offers(&listed) } else { listed };
            format!("{listed}.{}{way_out}", more.unwrap_or_default())
        });
        let status = if error.is_some() { Status::Failed } else { Status::Succeeded };
        self.outcome = Some(Outcome { status, ended: now, message: self.summary(status, now), error, cause });
    }

    /// Ends a run whose execution was stopped. A redrive reaches the same end: its deadlines and verdicts are old.
    pub fn stop(&mut self, now: Time) {
        let error = ErrorName::Superseded;
        let (id, hints) = (&self.key.id, self.restore_hint() + &self.resume_hint());
        let cause = format!(
            "Run {id} was stopped. Nothing was rolled back, and the console's redrive does not continue it.{hints}"
        );
        let message = self.summary(Status::Stopped, now);
        self.outcome.get_or_insert(Outcome {
            status: Status::Stopped,
            ended: now,
            message,
            error: Some(error),
            cause: Some(cause),
        });
    }

    /// Ends a run whose execution failed before it could close the run.
    pub fn abandon(&mut self, failure: Failure, now: Time) {
        if self.outcome.is_none() {
            self.halted.get_or_insert(failure);
            self.conclude(now);
        }
    }

    /// It succeeded, was overtaken, or was a `restore` that the guard refused.
    pub fn leaves_nothing_to_resume(&self) -> bool {
        self.overtaken
            || self
                .outcome
                .as_ref()
                .is_some_and(|outcome| matches!(outcome.error, None | Some(ErrorName::RestoreRefused)))
    }

    /// Whether `resume` goes past it to an unfinished failover. A preparation and its expiry may start by themselves.
    pub fn yields_resume(&self) -> bool {
        self.leaves_nothing_to_resume() || self.input.action == Action::Prepare || self.input.expired
    }

    /// Each desired count that its release lowers, such as `checkout from 24 to 6`.
    pub fn cuts(&self) -> Vec<String> {
        let cut = |row: &ResourceStatus| {
            let (before, after) = (row.before?.desired, row.after?.desired);
            (after < before).then(|| format!("{} from {before} to {after}", row.name))
        };
        self.rows_of(|work| *work == Work::Release).into_iter().filter_map(cut).collect()
    }

    /// The first is the one that names the run's error.
    pub fn failures(&self) -> Vec<Failure> {
        let named = |name: &str, error, cause: &str| Failure { error, cause: format!("{name}: {cause}") };
        let of_steps = self.steps.iter().flat_map(|step| {
            // Steps whose plans run the same plan fail alike.
            let alike = || self.steps.iter().filter(|it| it.failure == step.failure).map(|it| &it.name).join(", ");
            let whole = step.failure.as_ref().map(|failure| named(&alike(), failure.error, &failure.cause));
            let rows = step.failed_rows().filter_map(move |row| Some(named(&row.name, row.error?, &row.reason)));
            whole.into_iter().chain(rows)
        });
        let all = self.halted.clone().into_iter().chain(of_steps).chain(self.unpinned_in_drill());
        all.unique_by(|failure| failure.cause.clone()).sorted_by_key(|failure| failure.error).collect()
    }

    /// A recovery goes on without a service's minimum. A drill is there to find that out beforehand.
    fn unpinned_in_drill(&self) -> impl Iterator<Item = Failure> {
        let rows = self.rows().map(|(_, row)| row).filter(|row| row.state == State::Ready && !row.settings.optional);
        rows.filter(|_| self.input.action == Action::Drill).filter_map(|row| {
            let (why, _) = row.raise.unpinned.as_ref()?;
            let cause =
                format!("{}: its minimum could not be set, so a failover's count may not last: {why}", row.name);
            Some(Failure { error: ErrorName::AwsError, cause })
        })
    }

    fn way_out(&self, error: ErrorName) -> String {
        use ErrorName::*;
        let has_said = matches!(error, InvalidInput | RunInProgress | Superseded | RestoreRefused);
        if has_said || self.key.dry {
            return self.restore_hint();
        }
        // It may never have had the lock, and `resume` would then take over some other run.
        if self.halted.is_some() && self.invocations == 0 {
            return format!(" It did nothing. To try again, run {}.", self.offer(&self.typed()));
        }
        self.restore_hint() + &self.resume_hint()
    }

    /// The input that starts the same run again.
    fn typed(&self) -> Input {
        if self.resumes.is_some() { self.input.clone().as_resume() } else { self.input.clone() }
    }

    /// People expect a drill to clean up after itself, so one that could not says so.
    fn restore_hint(&self) -> String {
        let began = self.steps.iter().any(|step| step.began.is_some());
        let released = self.steps.iter().any(|o| o.work == Work::Release && o.state() == State::Ready);
        if self.input.action != Action::Drill || self.key.dry || !began || released {
            return String::new();
        }
        format!(
            " What the drill raised stays until `{}`.",
            self.deployment.command(&format!("restore {}", self.input.plan))
        )
    }

    fn resume_hint(&self) -> String {
        resume::after_failure(self)
            .iter()
            .map(|way| format!(" {}, run {}.", way.purpose, self.offer(&way.input)))
            .join("")
    }

    /// Why it failed, without the ways on, for a view that lists those by themselves.
    pub fn cause_alone(&self) -> Option<&str> {
        let cause = self.outcome.as_ref()?.cause.as_deref()?;
        Some(cause.strip_suffix(&self.resume_hint()).unwrap_or(cause))
    }

    /// Its cause ends with the ways on. Any other has said what to do instead.
    pub fn offers_resume(&self) -> bool {
        self.cause_alone() != self.outcome.as_ref().and_then(|outcome| outcome.cause.as_deref())
    }
}
