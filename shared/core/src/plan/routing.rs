//! A `routingControls` step, which sets ARC routing controls.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{Error, MapAccess, Visitor},
};

use super::{Step, Ungraceful, review::Review};
use crate::ids::{Arn, Kind, Region, Span};

/// As many as ARC changes in one transaction.
pub const MOST_CONTROLS: usize = 10;

/// Has one entry for each Region that takes the load.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct RoutingControls {
    #[serde(flatten)]
    #[schemars(with = "BTreeMap<String, ControlStates>")]
    pub regions: BTreeMap<Region, ControlStates>,
    /// 60m unless set.
    pub timeout: Option<Span>,
    pub ungraceful: Option<Ungraceful>,
}

/// Up to 10 routing controls of one control panel, set together.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ControlStates {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub turn_on: Vec<Arn>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub turn_off: Vec<Arn>,
}

/// By hand, because serde's `flatten` would lose the line and the field of a mistake.
impl<'de> Deserialize<'de> for RoutingControls {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for RoutingControls {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an entry for each Region")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match (key.as_str(), key.parse::<Region>()) {
                ("timeout", _) => self.timeout = map.next_value()?,
                ("ungraceful", _) => self.ungraceful = map.next_value()?,
                (_, Ok(region)) if self.regions.contains_key(&region) => {
                    return Err(Error::custom(format_args!("{region} is listed twice; remove one")));
                }
                (_, Ok(region)) => drop(self.regions.insert(region, map.next_value()?)),
                _ => return Err(Error::unknown_field(&key, &["a Region", "timeout", "ungraceful"])),
            }
        }
        Ok(self)
    }
}

impl ControlStates {
    pub fn arns(&self) -> impl Iterator<Item = &Arn> {
        self.turn_on.iter().chain(&self.turn_off)
    }
}

impl RoutingControls {
    pub fn arns(&self) -> impl Iterator<Item = &Arn> {
        self.regions.values().flat_map(ControlStates::arns).unique()
    }

    /// Each control that a run in `region` sets, and whether it turns it on.
    pub fn wanted_in(&self, region: &Region) -> BTreeMap<Arn, bool> {
        let Some(states) = self.regions.get(region) else { return BTreeMap::new() };
        states.arns().map(|arn| (arn.clone(), states.turn_on.contains(arn))).collect()
    }
}

impl Review<'_> {
    pub(super) fn routing_controls(&mut self, at: &str, step: &Step, controls: &RoutingControls) {
        for region in self.plan.regions.iter().filter(|region| step.runs_in(region)) {
            self.require(
                controls.regions.contains_key(region),
                at,
                format_args!(
                    "a run in {region} has no controls to set; add `{region}`, or limit the step with `onlyIn`"
                ),
            );
        }
        for (region, states) in &controls.regions {
            let at = format!("{at}.{region}");
            self.region(&at, region);
            self.arns(&format!("{at}.turnOn"), &states.turn_on, &[Kind::RoutingControl]);
            self.arns(&format!("{at}.turnOff"), &states.turn_off, &[Kind::RoutingControl]);
            self.require(
                (1..=MOST_CONTROLS).contains(&states.arns().count()),
                &at,
                format_args!(
                    "list 1 to {MOST_CONTROLS} controls under `turnOn` and `turnOff`; put more in another step"
                ),
            );
            for arn in states.arns().duplicates() {
                self.report(&at, format_args!("{arn} is listed twice; remove one"));
            }
        }
        self.require(
            controls.arns().filter(|arn| arn.kind() == Kind::RoutingControl).map(Arn::control_panel).all_equal(),
            at,
            "the controls are on more than one control panel; give each panel a step of its own",
        );
        self.timeout(at, controls.timeout);
    }
}
