//! The history of each DNS name: which Regions were served, and whether they were ready for it.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use itertools::Itertools;

use super::{Resource, World, dns_name};
use crate::{Move, RecordSpec, TrafficPoint, TrafficState};

/// A TXT record is a witness, and sends no client anywhere.
fn carries_traffic(record: &RecordSpec) -> bool {
    record.r#type != "TXT" && (record.region.is_some() || record.alias.is_some())
}

impl World {
    /// Starts a history for each name in the fleet file.
    pub(super) fn track_names(&mut self) {
        let records = self.traffic.zones.iter().flat_map(|zone| zone.records.latest()).filter(|it| carries_traffic(it));
        let names = records.map(|it| it.name.trim_end_matches('.').replace("\\052", "*"));
        self.served = names.map(|name| (name, TrafficState::default())).collect();
    }

    pub(super) fn record_traffic(&mut self) {
        if self.served.is_empty() {
            return;
        }
        let writers: BTreeMap<_, _> =
            self.databases.iter().map(|it| (it.family.clone(), self.writer_of(&it.family))).collect();
        let mut healthy = BTreeMap::new();
        for resource in &self.resources {
            *healthy.entry(resource.scope.region.clone()).or_default() += self.healthy_now(resource);
        }
        let mut states = std::mem::take(&mut self.served);
        for (name, state) in &mut states {
            (state.by_type, state.ttl) = self.served_by_type(&dns_name(name));
            let served = state.by_type.values().flatten().cloned().sorted().dedup().collect_vec();
            if let Some(before) = state.history.last().map(|point| &point.served) {
                state.moves.extend(served.iter().filter(|it| !before.contains(it)).map(|to| self.move_to(to, before)));
                state.unready_moves = state.moves.iter().filter(|it| !it.had_writer || !it.had_capacity).count();
            }
            state.served.clone_from(&served);
            let point = TrafficPoint { at: self.now, served, writers: writers.clone(), healthy: healthy.clone() };
            if state.history.last().is_none_or(|last| TrafficPoint { at: self.now, ..last.clone() } != point) {
                state.history.push(point);
            }
        }
        self.served = states;
    }

    /// The Regions for each type of record, and the longest TTL among the name's records.
    fn served_by_type(&self, name: &str) -> (BTreeMap<String, BTreeSet<String>>, u32) {
        let (mut by_type, mut ttl) = (BTreeMap::<_, BTreeSet<_>>::new(), 0);
        for zone in self.traffic.zones.iter().filter(|zone| zone.spec.delegated) {
            for record in zone.records.at(self.now).iter().filter(|it| it.name == name && carries_traffic(it)) {
                let regions =
                    self.served_records(zone, name, &record.r#type).into_iter().flat_map(|it| it.region.clone());
                by_type.entry(record.r#type.clone()).or_default().extend(regions);
                ttl = record.effective_ttl().max(ttl);
            }
        }
        (by_type, ttl)
    }

    fn healthy_now(&self, resource: &Resource) -> u32 {
        if self.region_is_down(&resource.scope.region) { 0 } else { resource.last_point().healthy }
    }

    fn move_to(&self, to: &str, from: &[String]) -> Move {
        let here = self.resources.iter().filter(|it| it.scope.region == to);
        let healthy: BTreeMap<_, _> = here.map(|it| (it.spec.name.clone(), self.healthy_now(it))).collect();
        let mut left = self.resources.iter().filter(|it| from.contains(&it.scope.region));
        let mut databases = self.database_states().into_values().filter(|it| it.regions.iter().any(|it| it == to));
        Move {
            at: self.now,
            to: to.into(),
            had_writer: databases.all(|it| it.writer.as_deref() == Some(to)),
            had_capacity: left.all(|it| healthy.get(&it.spec.name).is_none_or(|count| *count >= it.spec.desired)),
            healthy,
        }
    }

    pub(super) fn traffic_states(&self) -> BTreeMap<String, TrafficState> {
        let mut states = self.served.clone();
        for state in states.values_mut() {
            let since = self.now - Duration::from_secs(state.ttl.into());
            let first = state.history.partition_point(|point| point.at <= since).saturating_sub(1);
            state.cached = state.history[first..].iter().flat_map(|it| it.served.clone()).sorted().dedup().collect();
        }
        states
    }
}
