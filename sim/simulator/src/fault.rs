//! Rules that make calls fail or misbehave. A silent Region is `{region: us-east-1, effect: hang}`.

use std::fmt;

use anyhow::{Result, ensure};
use chrono::{DateTime, Utc};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;
use smart_default::SmartDefault;
use wildmatch::WildMatch;

use crate::{Call, Span};

/// Applies to the calls that match every field given. Text may hold `*`.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Fault {
    #[default(Effect::Fail)]
    pub effect: Effect,
    /// For `late`.
    pub delay: Option<Span>,
    /// The error code, in place of the service's usual one.
    pub code: Option<String>,
    /// A label for `clearFaults`.
    pub name: Option<String>,
    pub caller: Option<String>,
    /// The Region of the function that calls. With `region`, it cuts one Region off from another.
    pub origin: Option<String>,
    /// An IAM action, such as `ecs:UpdateService` or `ecs:*`.
    pub action: Option<String>,
    pub account: Option<String>,
    pub region: Option<String>,
    /// Any text among the request's parameters, or one part of an ARN there.
    pub resource: Option<String>,
    pub page: Option<usize>,
    /// The first matching call to spoil, counted from 1.
    pub nth: Option<u32>,
    /// How many to spoil: one if `nth` is given, or else all.
    pub times: Option<u32>,
    /// The rule lapses this long after it is added.
    pub lasts: Option<Span>,
    /// A scenario passes even if this spoils no call.
    #[serde(default)]
    pub optional: bool,
}

/// A fault that was added, and what became of it.
#[derive(Clone, Debug)]
pub struct FaultState {
    pub fault: Fault,
    pub added: DateTime<Utc>,
    /// When it lapses, or was cleared.
    pub ends: Option<DateTime<Utc>>,
    /// How many calls it has spoiled.
    pub fired: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    Throttle,
    /// HTTP 500.
    Fail,
    Deny,
    /// Accepts the call, applies nothing and never answers.
    Hang,
    /// The previous answer to the same read, or else the fleet before its last write. Spares consistent reads.
    Stale,
    /// Applies the call, then breaks the connection.
    LoseReply,
    /// Applies and answers the call after `delay`, even if the caller has gone.
    Late,
    /// A reply that lists no resource and no failure. Spares writes and the engine's calls, as `missing` does.
    Empty,
    /// The service's own "not found".
    Missing,
}

impl Fault {
    /// A rule that spoils every call, to be narrowed with struct update syntax.
    pub fn new(effect: Effect) -> Self {
        Self { effect, ..Self::default() }
    }

    pub fn matches(&self, call: &Call) -> bool {
        let fits =
            |pattern: &Option<String>, text: &str| pattern.as_ref().is_none_or(|p| WildMatch::new(p).matches(text));
        fits(&self.caller, &call.caller)
            && fits(&self.origin, call.origin.as_deref().unwrap_or_default())
            && fits(&self.action, &call.action)
            && fits(&self.account, &call.account)
            && fits(&self.region, &call.region)
            && self.page.is_none_or(|page| page == call.page)
            && self.resource.as_ref().is_none_or(|pattern| call.mentions(pattern))
    }

    pub(crate) fn check(&self) -> Result<()> {
        ensure!(self.nth != Some(0) && self.page != Some(0), "`nth` and `page` count from 1");
        if let Some(action) = &self.action {
            ensure!(action.contains([':', '*']), "`{action}` is not an IAM action such as ecs:UpdateService");
        }
        ensure!(self.delay.is_some() == (self.effect == Effect::Late), "`effect: late` and `delay` go together");
        if let Some(code) = &self.code {
            let is_error = matches!(self.effect, Effect::Deny | Effect::Throttle | Effect::Fail);
            ensure!(is_error, "`code` goes with `deny`, `throttle` or `fail`");
            ensure!(code.chars().all(|c| c.is_ascii_alphanumeric() || c == '.'), "`{code}` is not an error code");
        }
        Ok(())
    }

    /// Whether the `n`th matching call is one to spoil.
    pub(crate) fn spoils(&self, n: u32) -> bool {
        let times = self.times.or(self.nth.map(|_| 1));
        n.checked_sub(self.nth.unwrap_or(1)).is_some_and(|spoiled| times.is_none_or(|times| spoiled < times))
    }
}

/// The fields that are given, as in a file.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let fields = json!(self);
        let given = fields.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null() && **value != false);
        write!(f, "{{{}}}", given.map(|(name, value)| format!("{name}: {value}")).format(", "))
    }
}
