//! What the zone's name servers answer, and whether that proves that traffic has moved.

use std::collections::{BTreeMap, BTreeSet};

use itertools::{Itertools, iproduct};

use super::{Wiring, flag::served, wiring::Target};
use crate::ids::Region;

/// Of a zone's four name servers. Every one that answers must agree.
const FEWEST_SERVERS: usize = 2;

/// Several rounds of answers from all of the name servers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answers {
    /// How many name servers answered every question.
    pub servers: usize,
    /// For each Region, whether its witness said that it is in.
    pub witnesses: BTreeMap<Region, BTreeSet<bool>>,
    /// By type of record, for each type that has an answer.
    pub records: BTreeMap<String, Destinations>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Destinations {
    /// Where the answers lead. None stands for an answer that cannot be placed.
    pub seen: BTreeSet<Option<Region>>,
    /// The Regions whose answers would be recognized.
    pub recognizable: BTreeSet<Region>,
}

/// The one Region that has one of an answer's values.
pub fn destination(answer: &[String], values: &BTreeMap<&Region, Vec<String>>) -> Option<Region> {
    let sharing = values.iter().filter(|(_, values)| answer.iter().any(|value| values.contains(value)));
    sharing.exactly_one().ok().map(|(region, _)| (*region).clone())
}

impl Answers {
    /// What a Region's witness says, if all agree.
    pub fn is_in(&self, region: &Region) -> Option<bool> {
        self.witnesses.get(region)?.iter().copied().exactly_one().ok()
    }

    /// The Regions that the health checks let in, if the witnesses leave no doubt.
    pub fn witnessed(&self, wiring: &Wiring) -> Option<BTreeSet<Region>> {
        let (a, b) = wiring.sides.keys().collect_tuple()?;
        Some(served([(a, self.is_in(a)?), (b, self.is_in(b)?)], wiring.primary.as_ref()))
    }

    /// The Regions that are served, if the answers leave no doubt.
    pub fn served(&self, wiring: &Wiring) -> Option<BTreeSet<Region>> {
        let witnessed = self.witnessed(wiring);
        let seen = self.records.values().flat_map(|it| it.seen.iter().flatten().cloned());
        let all: BTreeSet<_> = seen.chain(witnessed.iter().flatten().cloned()).collect();
        (!all.is_empty() && (witnessed.is_some() || wiring.primary.is_some())).then_some(all)
    }

    /// A record of fixed values has answered with one that is neither Region's.
    pub fn has_stray(&self, wiring: &Wiring) -> bool {
        let has_values =
            |kind: &String| wiring.sides.values().all(|side| matches!(side.targets.get(kind), Some(Target::Values(_))));
        self.records.iter().any(|(kind, it)| has_values(kind) && it.seen.contains(&None) && !it.recognizable.is_empty())
    }

    /// A type of record that has no health checks of ours, and that may lead elsewhere than `here`.
    pub fn forgotten_type(&self, wiring: &Wiring, here: &Region) -> Option<&str> {
        let is_wired = |kind: &str| wiring.sides.values().any(|side| side.targets.contains_key(kind));
        let strays = |it: &Destinations| it.seen.iter().any(|region| region.as_ref() != Some(here));
        self.records.iter().find(|(kind, it)| !is_wired(kind) && strays(it)).map(|(kind, _)| kind.as_str())
    }

    pub fn too_few(&self, wiring: &Wiring) -> Option<String> {
        let all = wiring.name_servers.len();
        (self.servers < FEWEST_SERVERS.min(all))
            .then(|| format!("{} of the zone's {all} name servers answer", self.servers))
    }

    /// What proves that `here` is in, and with `alone` that nothing else is served; or else what is missing.
    pub fn prove(&self, wiring: &Wiring, here: &Region, there: &Region, alone: bool) -> Result<&'static str, String> {
        self.too_few(wiring).map_or(Ok(()), Err)?;
        let primary = wiring.primary.as_ref();
        let said = |region| self.witnesses.get(region).into_iter().flatten().copied();
        let states = iproduct!(said(here).collect_vec(), said(there).collect_vec()).collect_vec();
        for &(here_is_in, there_is_in) in &states {
            let is_served = served([(here, here_is_in), (there, there_is_in)], primary).iter().eq([here]);
            match (alone, here_is_in) {
                (true, _) if is_served => {}
                (false, true) => {}
                (_, false) => return Err(format!("the health checks still keep {here} out")),
                (true, true) => return Err(format!("the health checks have not yet taken {there} out")),
            }
        }

        // The witnesses prove the health checks. The records show whether they are attached.
        let is_only = alone || primary == Some(here);
        let wired = |kind: &&String| wiring.sides[here].targets.contains_key(*kind);
        let records = self.records.iter().filter(|(kind, _)| is_only && wired(kind)).collect_vec();
        for (kind, Destinations { seen, recognizable }) in &records {
            if seen.contains(&Some(there.clone())) {
                return Err(format!("the name servers still answer {kind} queries with {there}"));
            }
            if primary.is_some() && recognizable.contains(here) && !seen.contains(&Some(here.clone())) {
                return Err(format!("the name servers do not answer {kind} queries with the record of {here}"));
            }
            if seen.contains(&None) && matches!(wiring.sides[here].targets[*kind], Target::Values(_)) {
                return Err(format!("the name servers answer {kind} queries with a value that is not that of {here}"));
            }
        }
        let leads_here = |(_, it): &(_, &Destinations)| it.seen.iter().eq([&Some(here.clone())]);
        match (primary.is_some() && !records.is_empty() && records.iter().all(leads_here), states.is_empty()) {
            (true, _) => Ok("the record itself"),
            (false, false) => Ok("its witness records"),
            (false, true) => Err("the record cannot prove it, and the name servers have no witness record".into()),
        }
    }
}
