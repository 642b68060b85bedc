//! An `alarms` step, which waits for CloudWatch alarms to be `OK`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Ungraceful, review::Review};
use crate::ids::{Arn, Kind, Region, Span};

/// As many as CloudWatch describes in one call, in each of two Regions.
const MOST_ALARMS: usize = 200;

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Alarms {
    /// A run waits until those in its own Region are OK.
    pub arns: Vec<Arn>,
    /// 60m unless set.
    pub timeout: Option<Span>,
    pub ungraceful: Option<Ungraceful>,
}

impl Alarms {
    pub fn in_region(&self, region: &Region) -> Vec<&Arn> {
        self.arns.iter().filter(|arn| arn.is_in(region)).collect()
    }
}

impl Review<'_> {
    pub(super) fn alarms_step(&mut self, at: &str, alarms: &Alarms) {
        let field = format!("{at}.arns");
        self.arns(&field, &alarms.arns, &[Kind::Alarm]);
        self.require(
            (1..=MOST_ALARMS).contains(&alarms.arns.len()),
            field,
            format_args!("list 1 to {MOST_ALARMS} alarms"),
        );
        self.timeout(at, alarms.timeout);
    }
}
