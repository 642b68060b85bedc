//! What a database or traffic step would meet if it ran now. `check-plan` answers, as its role can read them all.

use std::time::Duration;

use chrono::TimeDelta;
use futures::future::join_all;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Situation, database, routing};
use crate::{
    aws::Aws,
    clock,
    error::{ErrorName, Result, one_line},
    observer::Observer,
    plan::Accounts,
    run::{AnySwitch, Run},
};

const QUICKLY: TimeDelta = TimeDelta::seconds(5);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum About {
    /// Of a database step that has passed: is the writer still here?
    Writer,
    /// Of a step that is to come: would it be refused?
    Move,
    /// As `Move`, with the lag, for a person who is about to decide.
    Lag,
}

impl About {
    /// With a moment for the call itself.
    fn time_limit(self) -> Duration {
        Duration::from_secs(match self {
            Self::Writer | Self::Lag => 8,
            // The writer's Region gets 12 seconds.
            Self::Move => 20,
        })
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Question {
    at: Situation,
    accounts: Accounts,
    steps: Vec<AskedStep>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct AskedStep {
    name: String,
    switch: AnySwitch,
    about: About,
    after_hook: bool,
    /// For a step of another plan.
    #[serde(default)]
    accounts: Option<Accounts>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    pub step: String,
    /// In words, with the limit.
    pub lag: Option<String>,
    pub obstacle: Option<Obstacle>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Obstacle {
    WriterMoved(String),
    Refused(String),
    /// The step could not even read its own Region.
    Unreadable(String),
}

impl Forecast {
    /// The lag, and whether the run as it stands must fail.
    pub fn words(&self) -> String {
        let lag = self.lag.as_deref().unwrap_or("lag unknown (check-plan did not answer)");
        match &self.obstacle {
            Some(Obstacle::Refused(why)) => {
                format!("{lag}. As things stand, that step will be refused: {}", one_line(why, 900))
            }
            _ => lag.into(),
        }
    }
}

impl Question {
    /// About steps of a whole run, by their places.
    pub fn about(whole: &Run, asked: &[(usize, About)]) -> Result<Self> {
        let mut steps: Vec<AskedStep> = Vec::new();
        for &(place, about) in asked {
            for it in whole.steps[place].moves().into_iter().filter(|it| about == About::Move || it.is_database()) {
                // Several plans may run the one that has it.
                if steps.iter().all(|known| known.name != it.step) {
                    let (after_hook, accounts) = (it.after_hook || whole.has_hook_before(place), it.accounts.cloned());
                    steps.push(AskedStep {
                        name: it.step.into(),
                        switch: it.switch.clone(),
                        about,
                        after_hook,
                        accounts,
                    });
                }
            }
        }
        // As for a step that has waited for a while already, since it is how the step would end that matters.
        let at = Situation { began: clock::now() - TimeDelta::minutes(1), ..Situation::of(whole, 0, clock::now())? };
        Ok(Self { at, accounts: whole.accounts.clone(), steps })
    }

    /// About the lag of each database that a whole run has yet to move.
    pub fn about_lags(whole: &Run) -> Result<Self> {
        let ahead = whole.steps.iter().positions(|step| step.ended.is_none());
        Self::about(whole, &ahead.map(|place| (place, About::Lag)).collect_vec())
    }

    /// If `check-plan` does not answer, nothing is known to stand in the way.
    pub async fn ask(&self, aws: &Aws) -> Vec<Forecast> {
        let Some(time_limit) = self.steps.iter().map(|step| step.about.time_limit()).max() else { return Vec::new() };
        let reply =
            aws.here().invoke(&aws.deployment.function("check-plan"), &json!({"forecast": self}), time_limit).await;
        let reply = reply.inspect_err(|error| tracing::warn!(%error, "no forecast"));
        reply.ok().and_then(|reply| serde_json::from_value(reply).ok()).unwrap_or_else(|| {
            self.steps.iter().map(|step| Forecast { step: step.name.clone(), lag: None, obstacle: None }).collect()
        })
    }

    pub async fn answer(&self, aws: &Aws) -> Vec<Forecast> {
        let of_step = async |step: &AskedStep| {
            let observer = Observer::new(aws, step.accounts.as_ref().unwrap_or(&self.accounts));
            Box::pin(self.forecast(&observer, step)).await
        };
        join_all(self.steps.iter().map(&of_step)).await
    }

    async fn forecast(&self, observer: &Observer<'_>, step: &AskedStep) -> Forecast {
        let at = Situation {
            step: step.name.clone(),
            is_glance: step.about == About::Lag,
            now: clock::now(),
            ..self.at.clone()
        };
        let tried = async {
            let time_limit = step.about.time_limit() - Duration::from_secs(2);
            let once = async || super::try_out(&step.switch, observer, &at, step.after_hook).await;
            // A refusal that came quickly may be from a moment's errors.
            let twice = async {
                match once().await {
                    Err(_) if clock::now() < at.now + QUICKLY && !at.is_glance => once().await,
                    tried => tried,
                }
            };
            let tried = tokio::time::timeout(time_limit, twice).await;
            match tried.unwrap_or_else(|_| Err(crate::error::Error::too_slow())) {
                Err(error) if error.name == ErrorName::SwitchRefused => Some(Obstacle::Refused(error.to_string())),
                Err(error) if error.transient => Some(Obstacle::Unreadable(error.to_string())),
                // The step has a role of its own, which may be allowed what this one is not.
                Err(_) | Ok(()) => None,
            }
        };
        let (lag, obstacle) = match (&step.switch, step.about) {
            (AnySwitch::Database(database), About::Writer) => {
                (None, database::writer_moved(database, &step.name, observer, &at).await.map(Obstacle::WriterMoved))
            }
            (AnySwitch::Database(database), About::Lag) => {
                futures::join!(database::lag_words(database, observer, &at), tried)
            }
            (AnySwitch::RoutingControls(controls), _) => {
                let (rule, tried) = futures::join!(routing::refusing_rule(controls, observer, &at), tried);
                (None, rule.map(Obstacle::Refused).or(tried))
            }
            _ => (None, tried.await),
        };
        Forecast { step: step.name.clone(), lag, obstacle }
    }
}
