//! Who a rehearsal is played for, and at what pace.

use std::{
    fmt::Display,
    io::{Write, stdout},
    time::Duration,
};

use console::style;

/// How much faster than real time a step begins.
const FIRST_SPEED: f64 = 15.0;
/// The speed doubles over this much of a step, and goes on rising, so that a wait of hours takes under a minute.
const SPEEDING_UP: Duration = Duration::from_secs(150);
/// After a line of narration.
const READING_TIME: Duration = Duration::from_millis(900);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Audience {
    Absent,
    /// Narration and the commands' own output are printed as they come.
    Reading,
    /// As `Reading`, with the virtual clock slowed to a pace that a person can follow.
    Watching,
}

impl Audience {
    pub(super) fn show(self, text: impl Display) {
        let text = text.to_string();
        if self != Self::Absent && !text.is_empty() {
            // A reader that has left, such as `head`, is no reason to panic.
            _ = writeln!(stdout(), "{text}");
        }
    }

    pub(super) fn hear(self, narration: &str) {
        self.show(format_args!("\n{}", style(narration).cyan().bold()));
        self.hold(READING_TIME);
    }

    /// `simulated` time passes, in a step that has lasted `so_far`.
    pub(super) fn watch(self, simulated: Duration, so_far: Duration) {
        self.hold(simulated.div_f64(FIRST_SPEED * (1.0 + so_far.div_duration_f64(SPEEDING_UP))));
    }

    #[expect(clippy::disallowed_methods, reason = "this is real time, in which the virtual clock stands still")]
    fn hold(self, real: Duration) {
        if self == Self::Watching {
            std::thread::sleep(real);
        }
    }
}
