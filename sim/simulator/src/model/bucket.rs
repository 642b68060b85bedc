//! The token bucket behind AWS's rate limits.

use super::Time;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rate {
    /// Operations with equal rates under one name share a bucket.
    pub name: &'static str,
    pub burst: u32,
    pub per_second: u32,
}

pub struct Bucket {
    rate: Rate,
    tokens: f64,
    filled: Time,
}

impl Bucket {
    pub fn full(rate: Rate, now: Time) -> Self {
        Self { rate, tokens: rate.burst.into(), filled: now }
    }

    /// Takes a token, if the `percent` of the bucket that is ours holds one.
    pub fn take(&mut self, now: Time, percent: u32) -> bool {
        let share = f64::from(percent) / 100.0;
        let refill = (now - self.filled).as_seconds_f64() * f64::from(self.rate.per_second) * share;
        self.tokens = (self.tokens + refill).min(f64::from(self.rate.burst) * share);
        self.filled = now;
        let granted = self.tokens >= 1.0;
        if granted {
            self.tokens -= 1.0;
        }
        granted
    }
}
