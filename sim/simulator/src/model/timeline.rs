//! A value with its past, for readers that lag behind.

use super::Time;

/// Never empty, and in order of time. The first value also holds before its time.
#[derive(Clone)]
pub struct Timeline<T>(Vec<(Time, T)>);

impl<T: PartialEq> Timeline<T> {
    pub fn new(value: T) -> Self {
        Self(vec![(Time::MIN_UTC, value)])
    }

    pub fn at(&self, time: Time) -> &T {
        &self.0[self.0.partition_point(|(from, _)| *from <= time).saturating_sub(1)].1
    }

    /// Even if its time has not come.
    pub fn latest(&self) -> &T {
        self.at(Time::MAX_UTC)
    }

    /// A value cannot take effect before the one that was set before it.
    pub fn set(&mut self, from: Time, value: T) {
        if *self.latest() != value {
            self.0.push((self.times().fold(from, Time::max), value));
        }
    }

    pub fn times(&self) -> impl Iterator<Item = Time> {
        self.0.iter().map(|(from, _)| *from)
    }
}
