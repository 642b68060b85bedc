//! A `lambda` step, which calls the user's function.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    Step, Ungraceful,
    review::{Review, TIMEOUTS},
};
use crate::ids::{Arn, Kind, Region, Span};

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Hook {
    /// The function, in each Region where it is called.
    pub arns: Vec<Arn>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub payload: Map<String, Value>,
    /// 60m unless set.
    pub timeout: Option<Span>,
    /// 30s unless set.
    pub retry_interval: Option<Span>,
    pub ungraceful: Option<Ungraceful>,
    /// `deactivatingRegion` calls the Region being left, and needs `ungraceful: skip`.
    pub region_to_run: Option<RegionToRun>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum RegionToRun {
    ActivatingRegion,
    DeactivatingRegion,
}

impl Hook {
    /// The function that a run executing in `region` calls.
    pub fn function_for(&self, region: &Region) -> Option<&Arn> {
        let here = self.region_to_run != Some(RegionToRun::DeactivatingRegion);
        self.arns.iter().find(|arn| arn.is_in(region) == here)
    }
}

impl Review<'_> {
    pub(super) fn hook(&mut self, at: &str, step: &Step, hook: &Hook) {
        let field = format!("{at}.arns");
        self.arns(&field, &hook.arns, &[Kind::Function]);
        self.one_a_region(&field, &hook.arns);
        for region in self.plan.regions.iter().filter(|region| step.runs_in(region)) {
            self.require(
                hook.function_for(region).is_some(),
                &field,
                format_args!("a run in {region} has no function to call; add its ARN, or limit the step with `onlyIn`"),
            );
        }
        self.timeout(at, hook.timeout);
        self.within(format_args!("{at}.retryInterval"), hook.retry_interval, TIMEOUTS);
        self.require(
            hook.region_to_run != Some(RegionToRun::DeactivatingRegion) || hook.ungraceful.is_some(),
            format_args!("{at}.regionToRun"),
            "the Region being left may be down; add `ungraceful: skip`",
        );
        for key in ["StepName", "ExecutionId", "switchyard"] {
            let free = !hook.payload.contains_key(key);
            self.require(free, format_args!("{at}.payload.{key}"), "Switchyard sets this key; use another");
        }
    }
}
