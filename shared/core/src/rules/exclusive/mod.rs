//! Work that must run in one Region only. A resource has two sides, and each Region keeps a `Note` about it.
//!
//! A step *claims* the work before its first write. If it starts its side without seeing the other stopped, the stop is
//! *owed*. While one is owed, either Region's schedule stops the side with the earlier claim.

mod owed;
mod step;
mod whereabouts;

use std::collections::BTreeMap;

pub use owed::{Settlement, keeper, settle};
use serde::{Deserialize, Serialize};
pub use step::{Next, Seen, Taking};
pub use whereabouts::Whereabouts;

use crate::{
    error::{ErrorName, Result},
    fleet::{Bounds, Capacity, Suspensions},
    ids::{Arn, Kind, Region, Time},
    relay::Autoscaler,
    run::Change,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    Starting,
    On,
    Stopping,
    Off,
    /// A mapping that is being created or updated does not say how it will end.
    Changing,
}

/// A service, workload, mapping or rule in one Region.
#[derive(Clone, Debug, PartialEq)]
pub struct Side {
    pub activity: Activity,
    /// In AWS's words, such as `Disabling`.
    pub state: String,
    /// Only a service or a workload has one.
    pub size: Option<Size>,
    /// When a mapping's state last changed.
    pub changed: Option<Time>,
    /// Why a start would be in vain, with the way out.
    pub cannot_start: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Size {
    pub capacity: Capacity,
    pub suspensions: Suspensions,
}

impl Size {
    /// It has tasks, or autoscaling may give it some.
    pub fn may_run(self) -> bool {
        self.capacity.desired > 0 || self.capacity.bounds.is_some_and(|bounds| bounds.max > 0)
    }

    /// A stop sets the maximum to 0 first.
    pub fn is_shut(self) -> bool {
        self.capacity.bounds.is_some_and(|bounds| bounds.max == 0)
    }
}

/// An HPA leaves a count of 0 alone, so it needs no stop. KEDA must be paused at 0, which shows as bounds of 0.
pub fn workload_bounds(autoscaler: Option<Autoscaler>, desired: u32) -> Result<Option<Bounds>> {
    match autoscaler {
        Some(Autoscaler::Hpa(Bounds { min: 0, .. })) => {
            let cause = "its HPA has a minimum of 0, so it could start again by itself after a stop";
            Err(ErrorName::ResourceUnusable.because(cause).fixed_by("set `minReplicas` to 1, or use KEDA"))
        }
        Some(Autoscaler::Keda(keda)) if keda.is_paused() && keda.pinned.unwrap_or(desired) == 0 => {
            Ok(Some(Bounds { min: 0, max: 0 }))
        }
        Some(Autoscaler::Keda(keda)) => Ok(Some(keda.bounds)),
        Some(Autoscaler::Hpa(_)) | None => Ok(None),
    }
}

impl Side {
    pub fn is_told_to_run(&self) -> bool {
        matches!(self.activity, Activity::Starting | Activity::On)
    }

    /// What stops it. Nothing for a mapping between states, which refuses writes.
    pub fn calls_to_stop(&self) -> Vec<Call> {
        let Some(size) = self.size else {
            return Vec::from_iter((self.activity == Activity::On).then_some(Call::Disable));
        };
        if !size.may_run() {
            return Vec::new();
        }
        // The bounds come first, or a policy would undo the count. A scheduled action could undo the bounds.
        let shut = Call::Bounds(Bounds { min: 0, max: 0 }, Suspensions { schedule: true, ..size.suspensions });
        let bounds = size.capacity.bounds.filter(|bounds| bounds.max > 0).map(|_| shut);
        bounds.into_iter().chain((size.capacity.desired > 0).then_some(Call::Count(0))).collect()
    }

    pub fn is_stopped(&self) -> bool {
        self.activity == Activity::Off && !self.size.is_some_and(Size::may_run)
    }
}

/// One write. Each sets absolute values, so it can be sent twice.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Call {
    Bounds(Bounds, Suspensions),
    Count(u32),
    Enable,
    Disable,
}

impl Call {
    pub fn action(self, kind: Kind) -> &'static str {
        match (self, kind) {
            (Self::Bounds(..), _) => kind.traits().calls.bounds,
            (Self::Count(_), _) => kind.traits().calls.count,
            (Self::Enable, Kind::Rule) => "events:EnableRule",
            (Self::Disable, Kind::Rule) => "events:DisableRule",
            (Self::Enable | Self::Disable, _) => "lambda:UpdateEventSourceMapping",
        }
    }

    /// Its line in a dry run and in the report.
    pub fn change(self, name: &str, arn: &Arn, side: &Side, at: Time) -> Change {
        let capacity = side.size.map(|size| size.capacity);
        let of_bounds = |bounds: Bounds| format!("minimum {}, maximum {}", bounds.min, bounds.max);
        let (before, after) = match self {
            Self::Bounds(bounds, _) => (capacity.and_then(|it| it.bounds).map(of_bounds), of_bounds(bounds)),
            Self::Count(count) => (capacity.map(|it| format!("desired {}", it.desired)), format!("desired {count}")),
            Self::Enable => (Some("disabled".into()), "enabled".into()),
            Self::Disable => (Some("enabled".into()), "disabled".into()),
        };
        let before = format!("{name} in {}: {}", arn.region().map_or("", Region::as_str), before.unwrap_or_default());
        Change { at, call: self.action(arn.kind()).into(), before, after }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Purpose {
    Stop,
    Start,
    /// The other side may still run, so its stop is owed.
    StartAnyway,
}

/// The calls that stop or start one side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Move {
    pub purpose: Purpose,
    pub region: Region,
    pub calls: Vec<Call>,
    /// Of a service, before the calls.
    pub size: Option<Size>,
}

impl Move {
    pub fn stop(region: &Region, side: &Side) -> Self {
        Self { purpose: Purpose::Stop, region: region.clone(), calls: side.calls_to_stop(), size: side.size }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastSize {
    pub at: Time,
    pub size: Size,
}

/// What one Region's table says of a resource.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Note {
    /// When the latest step began that wrote in order to bring the work here.
    pub claimed: Option<Time>,
    /// AWS has taken every call of a start since then.
    pub has_started: bool,
    pub owes_stop: bool,
    /// Until then, a start that this Region sent may still land, or not show.
    pub starts_until: Option<Time>,
    /// The same for its stops, by the Region that each was sent to.
    pub stops_until: BTreeMap<Region, Time>,
    /// By Region, what a service had before it was stopped.
    pub sizes: BTreeMap<Region, LastSize>,
}

impl Note {
    pub fn claim(&mut self, at: Time) {
        if self.claimed < Some(at) {
            self.claimed = Some(at);
            self.has_started = false;
        }
    }

    /// Until when an earlier move of this kind may land.
    pub fn lands_until(&self, sent: &Move) -> Option<Time> {
        match sent.purpose {
            Purpose::Stop => self.stops_until.get(&sent.region).copied(),
            Purpose::Start | Purpose::StartAnyway => self.starts_until,
        }
    }

    pub fn set_lands_until(&mut self, sent: &Move, until: Time) {
        match sent.purpose {
            Purpose::Stop => _ = self.stops_until.insert(sent.region.clone(), until),
            Purpose::Start | Purpose::StartAnyway => self.starts_until = Some(until),
        }
    }

    /// A service that is stopped, or half stopped, does not replace what it had.
    pub fn remember(&mut self, region: &Region, size: Size, at: Time) {
        let earlier = self.sizes.get(region).copied();
        if !size.may_run() || size.is_shut() || earlier.is_some_and(|earlier| earlier.at > at) {
            return;
        }
        let desired = match (size.capacity.desired, earlier) {
            (0, Some(earlier)) => earlier.size.capacity.desired,
            (desired, _) => desired,
        };
        let scale_in = size.suspensions.scale_in.or(earlier.and_then(|earlier| earlier.size.suspensions.scale_in));
        let size = Size {
            capacity: Capacity { desired, ..size.capacity },
            suspensions: Suspensions { scale_in, ..size.suspensions },
        };
        self.sizes.insert(region.clone(), LastSize { at, size });
    }
}
