//! What the functions of a Region could reach, and when.

use chrono::TimeDelta;
use switchyard_shared::ids::Time;
use switchyard_simulator::{Fault, FaultState};
use wildmatch::WildMatch;

use super::{Period, Record};

/// A call that meets a fault can hold up its function for this long after the fault has gone.
const AFTERMATH: TimeDelta = TimeDelta::seconds(15);

/// Calls from the functions of one Region.
#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub from: &'a str,
    /// None for any Region.
    pub to: Option<&'a str>,
    /// Such as `dynamodb`. None for any.
    pub service: Option<&'a str>,
}

impl<'a> Route<'a> {
    /// To every service of the Region itself.
    pub fn within(region: &'a str) -> Self {
        Self { from: region, to: Some(region), service: None }
    }

    pub fn to(service: &'a str, from: &'a str, to: &'a str) -> Self {
        Self { from, to: Some(to), service: Some(service) }
    }

    pub fn meets(self, fault: &Fault) -> bool {
        let fits = |pattern: Option<&str>, text: Option<&str>| {
            pattern.zip(text).is_none_or(|(pattern, text)| WildMatch::new(pattern).matches(text))
        };
        let service = fault.action.as_deref().and_then(|action| action.split(':').next());
        fits(fault.origin.as_deref(), Some(self.from))
            && fits(fault.region.as_deref(), self.to)
            && fits(service, self.service)
    }
}

impl Record {
    /// When any of the routes had a fault.
    pub fn troubles(&self, routes: &[Route<'_>]) -> Vec<Period> {
        let met = self.faults.iter().filter(|state| routes.iter().any(|route| route.meets(&state.fault)));
        met.map(|state| self.period_of(state)).map(|it| Period { to: it.to + AFTERMATH, ..it }).collect()
    }

    pub fn period_of(&self, state: &FaultState) -> Period {
        Period { from: state.added, to: state.ends.unwrap_or(self.end()) }
    }

    pub fn was_clear(&self, routes: &[Route<'_>], during: Period) -> bool {
        !self.troubles(routes).iter().any(|trouble| trouble.overlaps(during))
    }

    /// The parts of `during` in which the routes had no fault and the schedules fired.
    pub fn clear_parts(&self, routes: &[Route<'_>], during: Period) -> Vec<Period> {
        during.without([self.troubles(routes), self.diary.skipped.clone()].concat())
    }

    /// Whether `region` could know by `at` what the other Region did at `done`: by asking, or from its sampler's copy.
    pub fn could_know(&self, region: &str, done: Time, at: Time) -> bool {
        let routes = [Route::to("dynamodb", region, self.other(region)), Route::to("dynamodb", region, region)];
        let was_copied =
            self.clear_parts(&routes, Period { from: done, to: at }).iter().any(|it| it.length().num_seconds() > 65);
        was_copied || self.was_clear(&routes, Period::before(at, 5))
    }

    /// Whether every call to the Region went unanswered or failed, all through `during`.
    pub fn was_down(&self, region: &str, during: Period) -> bool {
        self.faults.iter().any(|state| {
            let whole = Fault { effect: state.fault.effect, region: Some(region.into()), ..Fault::default() };
            let period = self.period_of(state);
            Fault { name: None, lasts: None, optional: false, ..state.fault.clone() } == whole
                && period.contains(during.from)
                && period.contains(during.to)
        })
    }
}
