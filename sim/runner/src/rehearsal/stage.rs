//! The user's side of a rehearsal: the hooks and alarms that its plans name.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result, ensure};
use chrono::SecondsFormat;
use itertools::Itertools;
use serde_json::{Value, json};
use switchyard_shared::{
    clock,
    group::Group,
    ids::{Arn, Kind},
    plan::Plan,
};

use crate::{
    judge::AlarmChange,
    scenario::{AlarmState, Alarms, Hooks, Scenario, one_or_many::OneOrMany, plans::arns},
    world::{Console, Hook, HookReply, World},
};

/// The most that Lambda allows.
const HOOK_TIME_LIMIT: Duration = Duration::from_secs(900);

pub struct Stage {
    /// By function name.
    hooks: BTreeMap<String, Hook>,
    alarms: Vec<Alarm>,
}

struct Alarm {
    arn: Arn,
    state: AlarmState,
}

impl Stage {
    /// Creates each hook, answering `ok`, and each alarm, in `OK`, unless the scenario says otherwise.
    pub async fn set(world: &World, plans: &[Plan], scenario: &Scenario) -> Result<Self> {
        let mut stage = Self { hooks: BTreeMap::new(), alarms: Vec::new() };
        for (name, arns) in arns(plans, Kind::Function).grouped_by(|arn| arn.name()) {
            let hook = Hook::new()?;
            let is_missing = scenario.hooks.get(name).is_some_and(|replies| replies.0 == [HookReply::Missing]);
            let functions = arns.into_iter().filter(|_| !is_missing).grouped_by(|arn| (arn.account(), arn.region()));
            for arns in functions.into_values() {
                let aliases = arns.iter().filter_map(|arn| arn.as_str().split(':').nth(7)).map(String::from);
                hook.deploy(&console(world, arns[0]), name, aliases.collect(), HOOK_TIME_LIMIT).await?;
            }
            stage.hooks.insert(name.into(), hook);
        }
        stage.script(&scenario.hooks)?;

        for arn in arns(plans, Kind::Alarm) {
            let mut alarm = Alarm { arn: arn.clone(), state: AlarmState::Missing };
            alarm.set(world, scenario.alarms.get(arn.name()).copied().unwrap_or(AlarmState::Ok)).await?;
            stage.alarms.push(alarm);
        }
        stage.must_have(&scenario.alarms)?;
        Ok(stage)
    }

    pub fn script(&self, hooks: &Hooks) -> Result<()> {
        for (name, replies) in hooks {
            self.hooks.get(name).with_context(|| format!("no plan has a hook named {name}"))?.script(&replies.0)?;
        }
        Ok(())
    }

    /// By function name, the events that it got.
    pub fn invocations(&self) -> Result<BTreeMap<String, Vec<Value>>> {
        self.hooks.iter().map(|(name, hook)| Ok((name.clone(), hook.events()?))).collect()
    }

    pub fn forget_invocations(&self) -> Result<()> {
        self.hooks.values().try_for_each(Hook::forget_events)
    }

    /// Neither platform sends alarm events, so we `deliver` them. An alarm already in its state only repeats the event.
    pub async fn sound(
        &mut self,
        world: &World,
        states: &Alarms,
        deliver: bool,
        log: &mut Vec<AlarmChange>,
    ) -> Result<()> {
        self.must_have(states)?;
        // Ministack dates a change to the second. In a new one, it comes after the `apply` or change before it.
        tokio::time::sleep(Duration::from_millis(1001 - u64::from(clock::now().timestamp_subsec_millis() % 1000)))
            .await;
        let mut events = Vec::new();
        for alarm in &mut self.alarms {
            let Some(&state) = states.get(alarm.arn.name()) else { continue };
            if alarm.state != state {
                log.push(AlarmChange { at: clock::now(), arn: alarm.arn.clone(), state });
            }
            alarm.set(world, state).await?;
            if deliver && state != AlarmState::Missing {
                events.push((console(world, &alarm.arn), alarm.event()));
            }
        }
        for (console, event) in events {
            console.invoke("route-event", &event).await?;
        }
        Ok(())
    }

    /// Every hook answers `ok`, and every alarm is `OK`.
    pub fn all_well(&self) -> (Hooks, Alarms) {
        let hooks = self.hooks.keys().map(|name| (name.clone(), OneOrMany(vec![HookReply::Ok])));
        (hooks.collect(), self.alarms.iter().map(|alarm| (alarm.arn.name().into(), AlarmState::Ok)).collect())
    }

    fn must_have(&self, states: &Alarms) -> Result<()> {
        let unknown =
            states.keys().filter(|name| self.alarms.iter().all(|alarm| alarm.arn.name() != **name)).join(", ");
        ensure!(unknown.is_empty(), "no plan has an alarm named {unknown}");
        Ok(())
    }
}

impl Alarm {
    async fn set(&mut self, world: &World, state: AlarmState) -> Result<()> {
        match std::mem::replace(&mut self.state, state) {
            before if before == state => Ok(()),
            _ if state == AlarmState::Missing => console(world, &self.arn).delete_alarm(self.arn.name()).await,
            _ => console(world, &self.arn).set_alarm(self.arn.name(), json!(state).as_str().unwrap_or_default()).await,
        }
    }

    fn event(&self) -> Value {
        let detail = json!({"alarmName": self.arn.name(), "state": {"value": self.state}});
        let mut event = event("aws.cloudwatch", "CloudWatch Alarm State Change", region(&self.arn), detail);
        event["resources"] = json!([self.arn]);
        event
    }
}

fn console(world: &World, arn: &Arn) -> Console {
    world.console_of(arn.account().as_str(), region(arn))
}

fn region(arn: &Arn) -> &str {
    arn.region().map_or("", |region| region.as_str())
}

/// An event in EventBridge's envelope.
pub fn event(source: &str, detail_type: &str, region: &str, detail: Value) -> Value {
    json!({
        "version": "0",
        "id": "00000000-0000-4000-8000-000000000000",
        "detail-type": detail_type,
        "source": source,
        "account": switchyard_ministack::ACCOUNT,
        "time": clock::now().to_rfc3339_opts(SecondsFormat::Secs, true),
        "region": region,
        "resources": [],
        "detail": detail,
    })
}
