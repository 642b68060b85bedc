//! Who started a run, and who answered its approvals. A signer is proved by STS. A caller is only what an input stated.

use serde::Serialize;
use switchyard_shared::{
    ids::{Signer, Starter, Time, stamp},
    plan::Quorum,
    run::{self, Run, RunStep, Signing},
};

const NAMELESS: &str = "someone who gave no name";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct People {
    started_by: &'static str,
    signer: Option<Signer>,
    caller: Option<String>,
    /// Those given during this run, and not to a run that it resumes.
    answers: Vec<Answer>,
}

#[derive(Serialize)]
struct Answer {
    step: String,
    approved: bool,
    at: Time,
    signer: Option<Signer>,
    caller: Option<String>,
    /// The name of the execution that gave it.
    execution: String,
    comment: Option<String>,
}

/// Where a signed approval stands.
#[derive(Serialize)]
pub struct Signatures {
    #[serde(flatten)]
    quorum: Quorum,
    signed: Vec<Signer>,
    missing: usize,
}

impl Signatures {
    pub fn of(signing: &Signing) -> Self {
        Self {
            quorum: signing.quorum.clone(),
            signed: signing.approvers().cloned().collect(),
            missing: signing.missing(),
        }
    }
}

impl Answer {
    fn of(step: &RunStep, answer: &run::Answer) -> Self {
        let run::Answer { approved, by, caller, signer, at, comment } = answer.clone();
        Self { step: step.name.clone(), approved, at, signer, caller, execution: by, comment }
    }

    fn fact(&self) -> (&'static str, String) {
        let who = who(self.signer.as_ref(), self.caller.as_deref(), "no caller was stated");
        let comment = self.comment.as_ref().map(|comment| format!(": {comment}")).unwrap_or_default();
        let fact = format!("{who} (step {}, at {}, execution {}){comment}", self.step, stamp(self.at), self.execution);
        (if self.approved { "Approved by" } else { "Declined by" }, fact)
    }
}

impl People {
    pub fn of(run: &Run) -> Self {
        let answers = run.steps.iter().flat_map(|step| step.answers().iter().map(move |it| Answer::of(step, it)));
        Self {
            started_by: match run.key.starter() {
                Starter::Trigger => "a trigger, going by the execution's name",
                Starter::Command | Starter::CommandEverywhere => {
                    "the switchyard command, going by the execution's name"
                }
                Starter::Plan => "a step of another plan, going by the execution's name",
                Starter::Run | Starter::Other => "unknown: the console, an API call or a rule",
            },
            signer: run.signer.clone(),
            caller: run.caller.clone(),
            answers: answers.filter(|answer| answer.at >= run.key.started).collect(),
        }
    }

    /// By label.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let start = ("Started by", who(self.signer.as_ref(), self.caller.as_deref(), self.started_by));
        [start].into_iter().chain(self.answers.iter().map(Answer::fact)).collect()
    }
}

/// The proof comes first, so that no stated name can pass for a proved one.
fn who(signer: Option<&Signer>, caller: Option<&str>, otherwise: &str) -> String {
    match (signer, caller) {
        (Some(signer), _) => format!("verified by AWS: {signer}"),
        (None, Some(caller)) => format!("not verified: {caller}, as stated by the caller"),
        (None, None) => otherwise.into(),
    }
}

/// Who started a run, in a few words.
pub fn starter(run: &Run) -> String {
    let otherwise = match (run.key.starter(), run.input.parent()) {
        (Starter::Trigger, _) => "a trigger".into(),
        (Starter::Plan, Some(parent)) => format!("plan {parent}"),
        _ => NAMELESS.into(),
    };
    briefly(run.signer.as_ref(), run.caller.as_deref()).unwrap_or(otherwise)
}

/// Who gave an answer, in a few words.
pub fn answerer(answer: &run::Answer) -> String {
    briefly(answer.signer.as_ref(), answer.caller.as_deref()).unwrap_or(NAMELESS.into())
}

/// A stated name is in quotes, and behind its warning, so that it cannot pass for a proved one.
fn briefly(signer: Option<&Signer>, caller: Option<&str>) -> Option<String> {
    let proved = signer.map(|signer| format!("{} (verified by AWS)", signer.short()));
    proved.or_else(|| caller.map(|caller| format!("someone not verified, who gave the name {caller:?}")))
}
