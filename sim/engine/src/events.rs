//! EventBridge: the template's schedules, and its rules for the events that the engine itself makes.

use std::time::Duration;

use chrono::SecondsFormat;
use serde_json::{Value, json};
use tokio::time::{Instant, interval_at, sleep};

use crate::{Engine, FunctionResource, Place};

/// From an event to its target. It is an assumption.
const DELIVERY_DELAY: Duration = Duration::from_millis(200);
/// Lambda waits one minute before its first retry of an event, and two before its second.
const RETRY_DELAY: Duration = Duration::from_secs(60);

impl Engine {
    /// From now on, the template's schedules fire. As on AWS, each has its own second of the minute.
    pub fn enable_schedules(&self, place: &Place) {
        let Some(template) = self.with_stack(place, |stack| stack.template) else { return };
        for function in &template.functions {
            for schedule in &function.schedules {
                let first = Instant::now() + schedule.rate - Duration::from_millis(fastrand::u64(..60_000));
                let mut ticks = interval_at(first, schedule.rate);
                let (engine, place) = (self.clone(), place.clone());
                tokio::spawn(async move {
                    loop {
                        let due = ticks.tick().await;
                        if engine.with(&place, |services| services.quiet_until.is_some_and(|until| due < until)) {
                            continue;
                        }
                        let usual = || engine.event(&place, "aws.events", "Scheduled Event", json!({}));
                        engine.deliver(&place, function, schedule.input.clone().unwrap_or_else(usual));
                    }
                });
            }
        }
    }

    /// No schedule fires for this long, so that hours can pass at no cost.
    pub fn skip_schedules(&self, place: &Place, time: Duration) {
        self.with(place, |services| services.quiet_until = Some(Instant::now() + time));
    }

    pub(crate) fn put_event(&self, place: &Place, source: &str, detail_type: &str, detail: Value) {
        let Some(template) = self.with_stack(place, |stack| stack.template) else { return };
        let event = self.event(place, source, detail_type, detail);
        // A pattern names the machine by its logical id, and a place has only one.
        let mut compared = event.clone();
        compared["detail"]["stateMachineArn"] = "StateMachine".into();
        let targets =
            template.rules.iter().filter(|rule| fits(&rule.pattern, &compared)).flat_map(|rule| &rule.targets);
        for function in targets.filter_map(|id| template.function(id)) {
            self.deliver(place, function, event.clone());
        }
    }

    fn event(&self, place: &Place, source: &str, detail_type: &str, detail: Value) -> Value {
        json!({
            "version": "0",
            "id": "00000000-0000-4000-8000-000000000000",
            "detail-type": detail_type,
            "source": source,
            "account": place.account,
            "time": self.now().to_rfc3339_opts(SecondsFormat::Secs, true),
            "region": place.region,
            "resources": [],
            "detail": detail,
        })
    }

    fn deliver(&self, place: &Place, function: &'static FunctionResource, event: Value) {
        let Some(name) = self.with_stack(place, |stack| function.deployed_name(&stack.name)) else { return };
        let (engine, place) = (self.clone(), place.clone());
        tokio::spawn(async move {
            sleep(DELIVERY_DELAY).await;
            for retries in 0..=function.event_retries as u32 {
                sleep(RETRY_DELAY * retries).await;
                if let Ok(Ok(_)) = engine.invoke(&place, &name, event.clone()).await {
                    break;
                }
            }
        });
    }
}

/// Only patterns that list their values are modelled.
fn fits(pattern: &Value, event: &Value) -> bool {
    match pattern {
        Value::Object(fields) => fields.iter().all(|(name, pattern)| fits(pattern, &event[name])),
        Value::Array(choices) => choices.contains(event),
        _ => false,
    }
}
