//! A database's replication lag over time, as CloudWatch publishes it.

use std::time::Duration;

use chrono::TimeDelta;
use itertools::Itertools;

use super::{Database, Time, World};
use crate::{LagInOutage, LagPoint, Replication, Span};

/// How far the first reading reaches back before the simulator's start.
const HISTORY: TimeDelta = TimeDelta::hours(24);

#[derive(Clone, Copy)]
pub struct LagChange {
    at: Time,
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Absent,
    /// In seconds.
    Steady(f64),
    /// From this many seconds, by one a second.
    Climbing(f64),
}

impl World {
    pub(super) fn record_lag(&mut self, index: usize) {
        let database = &self.databases[index];
        let lag = database.spec.lag.0.as_secs_f64();
        // An instance reports -1 when replication is not active.
        let inactive = if database.is_cluster { Reading::Absent } else { Reading::Steady(-1.0) };
        let is_active = matches!(database.spec.replication, Replication::Replicating | Replication::Degraded);
        let reading = match self.source_of(database) {
            _ if database.is_primary() || self.region_is_down(&database.scope.region) => Reading::Absent,
            _ if !is_active || database.rejoin.is_some() => inactive,
            Some(source) if self.region_is_down(&source.scope.region) => match database.spec.lag_in_outage {
                LagInOutage::Stops => inactive,
                LagInOutage::Freezes => Reading::Steady(lag),
                LagInOutage::Climbs => Reading::Climbing(lag),
            },
            _ => Reading::Steady(lag),
        };
        let changes = &mut self.databases[index].lag;
        match changes.last() {
            None => changes.push(LagChange { at: self.now - HISTORY, reading }),
            Some(last) if last.reading != reading => changes.push(LagChange { at: self.now, reading }),
            Some(_) => {}
        }
    }
}

impl Database {
    /// Its last three figures, without those that say that it does not replicate.
    pub(super) fn latest_lags(&self, now: Time) -> Vec<LagPoint> {
        let figures = self.lag_readings(now).into_iter().filter(|(_, seconds)| *seconds >= 0.0);
        figures.map(|(at, seconds)| LagPoint { at, lag: Span(Duration::from_secs_f64(seconds)) }).tail(3).collect()
    }

    /// In seconds: a reading at each change, and one in each minute between changes.
    pub fn lag_readings(&self, now: Time) -> Vec<(Time, f64)> {
        let newest = now - self.spec.lag_age.0;
        let ends = self.lag.iter().skip(1).map(|next| next.at).chain([now + TimeDelta::nanoseconds(1)]);
        let mut readings = Vec::new();
        for (&LagChange { at: start, reading }, end) in self.lag.iter().zip(ends) {
            let minutes = (start.timestamp() / 60 + 1..).map_while(|minute| Time::from_timestamp(minute * 60, 0));
            for at in [start].into_iter().chain(minutes).take_while(|at| *at < end && *at <= newest) {
                match reading {
                    Reading::Absent => break,
                    Reading::Steady(lag) => readings.push((at, lag)),
                    Reading::Climbing(lag) => {
                        let taken = end.min(at + TimeDelta::minutes(1));
                        readings.push((at, lag + (taken - start).num_seconds() as f64));
                    }
                }
            }
        }
        readings
    }
}
