//! Who started a run, and who answered its approvals. Step Functions does not tell an execution who started it, so
//! a name is only what the caller stated. CloudTrail has the proof.

use chrono::TimeDelta;
use serde::Serialize;
use switchyard_shared::{
    ids::{Deployment, Starter, Time, stamp},
    input::quoted,
    run::{Run, RunStep, Work},
};

const STATED: &str = "as stated by the caller";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct People {
    started_by: &'static str,
    caller: Option<String>,
    cloud_trail: String,
    /// Those given during this run, and not to a run that it resumes.
    answers: Vec<Answer>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    step: String,
    approved: bool,
    at: Time,
    caller: Option<String>,
    cloud_trail: String,
}

impl People {
    pub fn of(run: &Run) -> Self {
        let answer = |step: &RunStep| match &step.work {
            Work::Approval(Some(it)) if it.at >= run.key.started => Some(Answer {
                step: step.name.clone(),
                approved: it.approved,
                at: it.at,
                caller: it.caller.clone(),
                cloud_trail: look_up(&run.deployment, &it.by, it.at),
            }),
            _ => None,
        };
        Self {
            started_by: match run.key.starter() {
                Starter::Trigger => "a trigger, going by the execution's name",
                Starter::Command | Starter::CommandEverywhere => {
                    "the switchyard command, going by the execution's name"
                }
                Starter::Run | Starter::Other => "unknown: the console, an API call or a rule",
            },
            caller: run.caller.clone(),
            cloud_trail: look_up(&run.deployment, &run.key.id, run.key.started),
            answers: run.steps.iter().filter_map(answer).collect(),
        }
    }

    /// By label.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let who = |caller: &Option<String>, or: &str| caller.as_ref().map_or(or.into(), |it| format!("{it}, {STATED}"));
        let answers = self.answers.iter().flat_map(|it| {
            let who = format!("{} (step {}, at {})", who(&it.caller, "no caller was stated"), it.step, stamp(it.at));
            [(if it.approved { "Approved by" } else { "Declined by" }, who), ("To prove it", it.cloud_trail.clone())]
        });
        let start = [("Started by", who(&self.caller, self.started_by)), ("To prove it", self.cloud_trail.clone())];
        start.into_iter().chain(answers).collect()
    }
}

/// The command that prints the CloudTrail event of an execution's start.
fn look_up(deployment: &Deployment, execution: &str, started: Time) -> String {
    let [from, to] = [-1, 1].map(|minutes| stamp(started + TimeDelta::minutes(minutes)));
    // With its closing quote, so that the ARN of `drill-1` does not match `drill-10`.
    let (region, arn) = (&deployment.region, deployment.execution(execution).replace('\'', "\\'"));
    let query = format!("Events[?contains(CloudTrailEvent,'{arn}\"')].CloudTrailEvent");
    format!(
        "aws cloudtrail lookup-events --region {region} --start-time {from} --end-time {to} --lookup-attributes \
         AttributeKey=EventName,AttributeValue=StartExecution --query {} --output text",
        quoted(query)
    )
}
