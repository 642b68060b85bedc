//! Notices for the topic, written for a phone: what happened, to what, and what to do next.

use itertools::Itertools;

use super::{Event, Labels};
use crate::{
    aws::{Aws, briefly},
    clock,
    error::{ErrorName, Result, one_line},
    ids::{Deployment, Span, Time, stamp},
    input::{Action, Input},
    rules::{
        next,
        problem::{Matter, Problem},
    },
    run::{IF_NOBODY_CAN_SIGN, Run, RunStep, Status},
    table::Noticed,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub labels: Labels,
    pub subject: String,
    /// Paragraphs.
    pub body: Vec<String>,
}

impl Notice {
    pub fn started(run: &Run) -> Self {
        let (event, verb) =
            if run.resumes.is_some() { (Event::Resumed, "resumed") } else { (Event::Started, "started") };
        let options = Input { comment: None, ..run.input.clone() }.command_line();
        let what = format!("{} {verb} at {}, as run {}.", one_line(&options, 2000), stamp(run.key.started), run.key.id);
        let comment = run.input.comment.as_ref().map(|comment| format!("Comment: {}", one_line(comment, 1024)));
        let next = ["status", "cancel"].map(|verb| run.deployment.command(&format!("{verb} {}", run.input.plan)));
        Self::about(
            run,
            event,
            verb,
            [Some(what), comment, Some(format!("Follow it: {}\nStop it: {}", next[0], next[1]))],
        )
    }

    pub fn ended(run: &Run) -> Option<Self> {
        let outcome = run.outcome.as_ref()?;
        let (event, verb) = match (outcome.status, outcome.error) {
            (Status::Stopped, _) => (Event::Stopped, "was stopped".into()),
            (_, Some(ErrorName::Superseded)) => (Event::TakenOver, "was taken over".into()),
            (_, Some(error)) => (Event::Failed, format!("failed ({error})")),
            (_, None) if run.steps.iter().any(RunStep::is_short) => {
                (Event::SucceededShort, "succeeded short of its target".into())
            }
            (_, None) => (Event::Succeeded, "succeeded".into()),
        };
        // A failure's cause has its own.
        let undo = Some(next::after(run).iter().join("\n")).filter(|ways| outcome.error.is_none() && !ways.is_empty());
        let steps = step_lines("Steps", run.steps.iter());
        let report = format!("Report: {}", run.deployment.command(&format!("report {}", run.key.id)));
        Some(Self::about(
            run,
            event,
            &verb,
            [Some(outcome.message.clone()), outcome.cause.clone(), steps, undo, Some(report)],
        ))
    }

    /// None unless the approval with this id waits.
    pub fn approval(run: &Run, id: &str) -> Option<Self> {
        let (step, _) = run.waiting_approvals().into_iter().find(|(_, waiting)| waiting == id)?;
        let left = step.time_left(clock::now()).max(Span(1));
        let what = format!("{} waits at step {} for up to {left}.", run.input.words(), step.name);
        let lags = Some(step.lag_lines().join("\n")).filter(|lines| !lines.is_empty());
        let before = step_lines("Before it", run.steps.iter().filter(|step| step.ended.is_some()));
        let active = run.active().into_iter().map(|(_, step)| step).collect_vec();
        let beside = step_lines("Beside it", active.iter().copied().filter(|it| it.name != step.name));
        let after = step_lines("After it", run.steps.iter().filter(|it| !it.is_reached() && !active.contains(it)));
        let [approve, decline] = [Action::Approve, Action::Decline].map(|answer| run.answering_command(answer, id));
        let answer = format!("Approve: {approve}\nDecline: {decline}");
        let input = run.answering_input(Action::Approve, id);
        let how = match &step.signing {
            Some(signing) => {
                format!("It needs {}. Only the command can sign. {IF_NOBODY_CAN_SIGN}.", signing.quorum.words())
            }
            None => format!("Or start an execution of {} with:\n{input}", run.deployment.stack),
        };
        let body = [Some(what), step.description.clone(), lags, before, beside, after, Some(answer), Some(how)];
        let matter = Matter::Approval { run: run.key.clone(), action: run.input.action, id: id.into() };
        let labels = Event::NeedsApproval.about(&run.input.plan, matter);
        Some(Self { labels, ..Self::about(run, Event::NeedsApproval, "needs approval", body) })
    }

    /// For a branch that has failed while others go on, which may take long.
    pub fn branch_failed(run: &Run, branch: &Run) -> Option<Self> {
        let failure = branch.failures().into_iter().next()?;
        let going = step_lines("Still going", run.active().into_iter().map(|(_, step)| step))?;
        let what = format!("{}: {}. The steps that need it will not start.", failure.error, failure.cause);
        let ways = next::to_resume(branch).iter().join("\n");
        let next = format!("{ways}\nA resume also calls again any hook that has not yet finished.");
        Some(Self::about(run, Event::StepFailed, "has a failed step", [Some(what), Some(going), Some(next)]))
    }

    /// None unless the run is going, and its recovery has taken longer than its objective.
    pub fn over_objective(run: &Run, now: Time) -> Option<Self> {
        let (began, until) = (run.recovery_began(), run.recovered().unwrap_or(now));
        let objective = run.objective.filter(|objective| run.outcome.is_none() && until > began + *objective)?;
        let what = format!("The recovery began at {}, and has passed its objective of {objective}.", stamp(began));
        let going = step_lines("Still going", run.active().into_iter().map(|(_, step)| step));
        let next = format!("Follow it: {}", run.deployment.command(&format!("status {}", run.input.plan)));
        Some(Self::about(run, Event::OverObjective, "is over its objective", [Some(what), going, Some(next)]))
    }

    pub fn reminder(problem: &Problem, deployment: &Deployment) -> Self {
        let Problem { plan, matter, subject, told, .. } = problem;
        let view = if matches!(matter, Matter::Check { .. }) { "check" } else { "status" };
        Self {
            labels: Event::Reminder.about(plan, matter.clone()),
            subject: format!("still open: {subject}"),
            body: vec![
                format!("The notice of {} still stands. It clears when {}.", stamp(*told), matter.clears_when()),
                format!("See where things stand: {}", deployment.command(&format!("{view} {plan}"))),
            ],
        }
    }

    pub fn cleared(problem: &Problem, why: &str) -> Self {
        let Problem { plan, matter, subject, told, .. } = problem;
        Self {
            labels: Event::Cleared.about(plan, matter.clone()),
            subject: format!("cleared: {subject}"),
            body: vec![format!("The notice of {} no longer stands: {why}.", stamp(*told))],
        }
    }

    fn about<const N: usize>(run: &Run, event: Event, verb: &str, body: [Option<String>; N]) -> Self {
        let subject = format!("{} {} {verb} in {}", run.input.action, run.input.plan, run.deployment.region);
        Self {
            labels: Labels { matter: matter_of(run, event), ..event.of(&run.input.plan, Some(run.input.action)) },
            subject,
            body: body.into_iter().flatten().collect(),
        }
    }

    /// A notice that cannot be sent is logged, and fails nothing. One about a problem also stores it as open.
    ///
    /// False if it should be sent again. That includes a problem that was not stored, which nothing would clear.
    pub async fn send(&self, aws: &Aws) -> bool {
        let (subject, body) = (format!("Switchyard: {}", self.subject), self.body.join("\n\n"));
        let sent = aws.publish(&subject, &body, self.labels.attributes(&aws.deployment)).await;
        if let Err(error) = sent {
            tracing::error!(%error, subject, body, "notice not sent");
            return false;
        }
        let stored = briefly(self.store_problem(aws)).await;
        stored.inspect_err(|error| tracing::error!(%error, subject, "problem not stored")).is_ok()
    }

    /// Whether it is about a problem that is not stored as open.
    pub async fn lacks_its_record(&self, aws: &Aws) -> Result<bool> {
        let Some((plan, matter)) = self.labels.opens() else { return Ok(false) };
        Ok(aws.table().get::<Problem>(&matter.key(plan)).await?.is_none())
    }

    async fn store_problem(&self, aws: &Aws) -> Result<()> {
        let Some((plan, matter)) = self.labels.opens() else { return Ok(()) };
        let problem = Problem {
            plan: plan.clone(),
            matter: matter.clone(),
            subject: self.subject.clone(),
            told: clock::now(),
            reminded: None,
        };
        aws.table().set(&matter.key(plan), &problem).await
    }

    /// Sends it unless a notice about `topic` has gone out before.
    pub async fn send_once(&self, aws: &Aws, topic: &str) -> Result<()> {
        let table = aws.table();
        if table.get::<Noticed>(topic).await?.is_none() && self.send(aws).await {
            table.set(topic, &Noticed(clock::now())).await?;
        }
        Ok(())
    }
}

/// The problem that this event leaves the run with.
fn matter_of(run: &Run, event: Event) -> Option<Matter> {
    let (action, outcome) = (run.input.action, run.outcome.as_ref());
    let since = match event {
        // It changed nothing, and leaves nothing to do. The `restore` that ends a preparation is never refused so.
        Event::Failed if action == Action::Restore && run.leaves_nothing_to_resume() => return None,
        Event::Failed | Event::Stopped | Event::StepFailed | Event::OverObjective => run.key.started,
        // Its own success must not clear it.
        Event::SucceededShort => outcome?.ended,
        _ => return None,
    };
    Some(Matter::Run { action, since })
}

fn step_lines<'a>(heading: &str, steps: impl Iterator<Item = &'a RunStep>) -> Option<String> {
    let lines = steps.map(|step| one_line(&step.headline(), 400)).join("\n");
    (!lines.is_empty()).then(|| format!("{heading}:\n{lines}"))
}
