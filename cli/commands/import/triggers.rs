//! ARC's triggers name their alarms; ours hold the ARNs.

use anyhow::{Context, Result};
use itertools::Itertools;
use switchyard_shared::{
    ids::Arn,
    input::Action,
    plan::{Trigger, TriggerRun, When},
};

use super::{
    Import, minutes,
    source::{self, Colour},
};

impl Import {
    pub(super) fn triggers(&mut self, plan: &source::Plan) -> Result<()> {
        plan.triggers.iter().try_for_each(|trigger| self.trigger(plan, trigger))?;
        self.keep_opposites_apart();
        for (index, trigger) in self.draft.plan.triggers.clone().iter().enumerate() {
            if trigger.alarms().any(|arn| arn.region().is_some_and(|region| !trigger.acts_in(region))) {
                let change =
                    "It reads an alarm in the Region that it leaves, and cannot fire while that is unreadable.";
                self.note(&format!("triggers[{index}]"), change);
            }
        }
        for (name, alarm) in &plan.associated_alarms {
            let arn = &alarm.resource_identifier;
            if self.draft.plan.arns().any(|used| used == arn) {
                self.reach(name, arn.account(), alarm.cross_account_role.clone(), alarm.external_id.clone());
            } else {
                self.note(name, format!("No trigger or step uses {arn}, so it is left out."));
            }
        }
        Ok(())
    }

    /// Triggers toward opposite Regions each need an `unless`. The other one's alarms serve, if they are in the Region
    /// that takes the load: those in the failed Region could not be read.
    fn keep_opposites_apart(&mut self) {
        let plan = &self.draft.plan;
        let to = |trigger: &Trigger| plan.regions.iter().find(|region| trigger.acts_in(region));
        let guards = |trigger: &Trigger| -> Vec<Arn> {
            let here = to(trigger);
            let opposite = plan.triggers.iter().filter(|other| to(other) != here).flat_map(Trigger::firing);
            let usable = |arn: &&Arn| arn.region() == here && !trigger.firing().contains(arn);
            opposite.filter(usable).unique().cloned().collect()
        };
        for (index, guards) in plan.triggers.iter().map(guards).collect_vec().into_iter().enumerate() {
            let unless = &mut self.draft.plan.triggers[index].unless;
            if unless.is_empty() && !guards.is_empty() {
                *unless = guards;
                let change = "Its `unless` is new: the opposite trigger's alarms must be OK, or both could fire.";
                self.note(&format!("triggers[{index}]"), change);
            }
        }
    }

    fn trigger(&mut self, plan: &source::Plan, trigger: &source::Trigger) -> Result<()> {
        let target = &trigger.target_region;
        let (action, to, away_from) = match trigger.action {
            source::Action::Activate => (Action::Activate, Some(target.clone()), None),
            source::Action::Deactivate => (Action::Deactivate, None, Some(target.to_string())),
            source::Action::PostRecovery => {
                self.note("triggers", format!("The one that starts postRecovery in {target} is left out."));
                return Ok(());
            }
        };
        let alarms = |colour| -> Result<Vec<_>> {
            let names =
                trigger.conditions.iter().filter(|it| it.condition == colour).map(|it| &it.associated_alarm_name);
            let find = |name| {
                let alarm =
                    plan.associated_alarms.get(name).map(|alarm: &source::Alarm| alarm.resource_identifier.clone());
                alarm.with_context(|| format!("a trigger names the alarm {name:?}; add it to `associatedAlarms`"))
            };
            names.map(find).collect()
        };
        if alarms(Colour::Red)?.is_empty() {
            let change =
                format!("The one for {target} with only green alarms is left out: nothing fails back by itself.");
            self.note("triggers", change);
            return Ok(());
        }
        let field = format!("triggers[{}]", self.draft.plan.triggers.len());
        self.draft.comment(&field, trigger.description.clone().unwrap_or_default());
        self.draft.plan.triggers.push(Trigger {
            when: When::Alarms(alarms(Colour::Red)?),
            unless: alarms(Colour::Green)?,
            run: Some(TriggerRun { action, to, away_from, lasts: None, mode: None }),
            cooldown: trigger.min_delay_minutes_between_executions.map(minutes),
        });
        let change = "It is live from `apply`, so delete ARC's trigger then, or both will start a recovery. \
            One alarm episode starts one run, and an episode that began before `apply` starts none.";
        self.note(&field, change);
        if self.needs_ungraceful {
            let change = "Its run is graceful, so it stops at a database where ARC would risk data and go on. \
                To go on unasked, add `mode: ungraceful` to its `run`.";
            self.note(&field, change);
        }
        Ok(())
    }
}
