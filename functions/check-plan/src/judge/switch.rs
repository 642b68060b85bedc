//! A switch step. Each kind has its own checks, in `Switch::check`.

use switchyard_shared::{
    run::AnySwitch,
    switch::{self, Grade, Situation},
};

use super::{Review, fail, ok, skip, unread, warn};
use crate::report::Level;

impl Review<'_> {
    pub(super) async fn switch(&self, step: &str, switch: AnySwitch) {
        let check = async {
            switchyard_shared::switch::check(
                &switch,
                &self.facts.observer,
                &Situation::without_run(self.plan, self.deployment, self.now)?,
            )
            .await
        };
        let verdicts = match self.facts.in_time(check).await {
            Ok(verdicts) => verdicts,
            Err(error) => return self.note(step, "switch", unread(Level::Fail, &error)),
        };
        for switch::Verdict { check, grade, message } in verdicts {
            let judgement = match grade {
                Grade::Ok => ok(&message),
                Grade::Skip(fix) => skip(message, fix),
                Grade::Warn(fix) => warn(message, fix),
                Grade::Fail(fix) => fail(message, fix),
            };
            self.note(step, check, judgement);
        }
    }
}
