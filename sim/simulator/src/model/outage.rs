//! Outages: faults that are broad enough to affect AWS's own replication and health checks too.

use wildmatch::WildMatch;

use super::{Time, World};
use crate::{Effect, Fault};

pub struct Outage {
    region: WildMatch,
    action: WildMatch,
    pub(super) ends: Option<Time>,
}

impl Outage {
    /// None unless the fault hangs or fails every call, narrowed by nothing but `region` and `action`.
    pub fn of(fault: &Fault, ends: Option<Time>) -> Option<Self> {
        let Fault { caller, origin, account, resource, page, nth, times, .. } = fault;
        let narrowed = [caller, origin, account, resource].iter().any(|it| it.is_some())
            || page.is_some()
            || nth.or(*times).is_some();
        let pattern = |text: &Option<String>| WildMatch::new(text.as_deref().unwrap_or("*"));
        (matches!(fault.effect, Effect::Hang | Effect::Fail) && !narrowed).then(|| Self {
            region: pattern(&fault.region),
            action: pattern(&fault.action),
            ends,
        })
    }
}

impl World {
    /// Whether the service behind an IAM action is down in the Region.
    pub fn service_is_down(&self, region: &str, action: &str) -> bool {
        let mut active = self.outages.iter().filter(|it| it.ends.is_none_or(|ends| self.now < ends));
        active.any(|it| it.region.matches(region) && it.action.matches(action))
    }

    pub fn region_is_down(&self, region: &str) -> bool {
        // Only a pattern for every action matches an empty one.
        self.service_is_down(region, "")
    }
}
