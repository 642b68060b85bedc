//! Zonal shifts, and the zones that they leave.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::ids::{Time, ZoneId, ZoneName};

/// Zones in which a resource's members do not count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Avoid {
    pub zones: BTreeSet<ZoneName>,
    /// How many zones the resource has in all.
    pub of: u32,
    /// A shifted group starts new instances in the other zones.
    pub steered: bool,
}

impl Avoid {
    /// None if the resource is in none of the zones that were left.
    pub fn among(all: &BTreeSet<ZoneName>, left: &BTreeSet<ZoneName>, steered: bool) -> Option<Self> {
        let of = u32::try_from(all.len()).unwrap_or(u32::MAX);
        (!all.is_disjoint(left)).then(|| Self { zones: all & left, of, steered })
    }

    /// The zones of both.
    pub fn both(own: Option<Self>, also: Option<&Self>) -> Option<Self> {
        match (own, also) {
            (Some(own), Some(also)) => Some(Self { zones: &own.zones | &also.zones, ..own }),
            (own, also) => own.or_else(|| also.cloned()),
        }
    }
}

/// What ARC knows of a resource that is opted in to zonal shift.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Managed {
    pub shifts: Vec<Shift>,
    /// Empty if ARC does not say.
    pub zones: Vec<ZoneId>,
    /// Zonal autoshift is switched on.
    pub autoshift: bool,
}

/// An active shift.
#[derive(Clone, Debug, PartialEq)]
pub struct Shift {
    pub id: Option<String>,
    pub origin: Origin,
    pub away_from: ZoneId,
    pub applied: bool,
    /// An autoshift has no expiry.
    pub expires: Option<Time>,
    pub comment: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Manual,
    Autoshift,
    Experiment,
    Practice,
}
