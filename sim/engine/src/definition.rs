//! The part of the Amazon States Language that the engine models. Any other field or state is refused.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct Definition {
    #[serde(default, rename = "Comment")]
    _comment: IgnoredAny,
    #[serde(rename = "QueryLanguage")]
    _language: Language,
    pub start_at: String,
    pub states: BTreeMap<String, Commented>,
}

#[derive(Deserialize)]
enum Language {
    #[serde(rename = "JSONata")]
    Jsonata,
}

#[derive(Deserialize)]
pub struct Commented {
    #[serde(default, rename = "Comment")]
    _comment: IgnoredAny,
    #[serde(flatten)]
    pub state: State,
}

/// Each `Value` may hold expressions.
#[derive(Deserialize)]
#[serde(tag = "Type", rename_all_fields = "PascalCase", deny_unknown_fields)]
pub enum State {
    Task(Task),
    Wait {
        seconds: Value,
        next: String,
    },
    Choice {
        choices: Vec<Choice>,
        default: String,
    },
    /// Only as the last state.
    Pass {
        #[serde(rename = "End")]
        _end: IgnoredAny,
    },
    Fail {
        error: Value,
        cause: Value,
    },
}

/// It invokes a function, and waits for the reply.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct Task {
    #[serde(rename = "Resource")]
    _resource: Resource,
    pub arguments: Arguments,
    pub output: Value,
    #[serde(default)]
    pub retry: Vec<Retrier>,
    #[serde(default)]
    pub catch: Vec<Catcher>,
    pub next: String,
}

#[derive(Deserialize)]
enum Resource {
    #[serde(rename = "${Invoke}")]
    Invoke,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct Arguments {
    pub function_name: String,
    pub payload: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct Choice {
    pub condition: Value,
    pub next: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct Retrier {
    pub error_equals: ErrorNames,
    interval_seconds: f64,
    backoff_rate: f64,
    pub max_attempts: u32,
    max_delay_seconds: Option<f64>,
    jitter_strategy: Option<Jitter>,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Jitter {
    Full,
    None,
}

impl Retrier {
    /// The wait after it has already retried so many times.
    pub fn delay(&self, retries: u32) -> Duration {
        let backed_off = self.interval_seconds * self.backoff_rate.powf(retries.into());
        let longest = backed_off.min(self.max_delay_seconds.unwrap_or(f64::MAX));
        Duration::from_secs_f64(match self.jitter_strategy {
            Some(Jitter::Full) => longest * fastrand::f64(),
            Some(Jitter::None) | None => longest,
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct Catcher {
    pub error_equals: ErrorNames,
    pub output: Value,
    pub next: String,
}

#[derive(Deserialize)]
pub struct ErrorNames(Vec<String>);

impl ErrorNames {
    pub fn include(&self, error: &str) -> bool {
        let is_terminal = matches!(error, "States.DataLimitExceeded" | "States.Runtime");
        self.0.iter().any(|name| name == error || (name == "States.ALL" && !is_terminal))
    }
}
