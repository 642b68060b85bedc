//! The one clock. `clippy.toml` forbids any other, so that a rehearsal can let time pass without waiting for it.
//! Durations and sleeps use `tokio::time`.

use std::cell::Cell;

use tokio::time::Instant;

use crate::ids::Time;

/// A time, and tokio's reading at that time.
#[derive(Clone, Copy)]
struct Start {
    time: Time,
    instant: Instant,
}

thread_local! {
    static START: Cell<Option<Start>> = const { Cell::new(None) };
}

pub fn now() -> Time {
    match START.get() {
        Some(start) => start.time + start.instant.elapsed(),
        #[expect(clippy::disallowed_methods, reason = "this is the one clock")]
        None => chrono::Utc::now(),
    }
}

/// From now on, this thread's clock starts at `time` and moves only as tokio's does.
pub fn start_at(time: Time) {
    START.set(Some(Start { time, instant: Instant::now() }));
}
