//! CloudWatch's alarms. They watch no metric, so each stays as it was set.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{Engine, Place, Time, epoch, text};

pub type Alarms = BTreeMap<String, Alarm>;

pub struct Alarm {
    state: String,
    since: Time,
}

impl Engine {
    /// Creates the alarm if need be.
    pub fn set_alarm(&self, place: &Place, name: &str, state: &str) {
        let alarm = Alarm { state: state.into(), since: self.now() };
        self.with(place, |services| services.alarms.insert(name.into(), alarm));
    }

    pub fn delete_alarm(&self, place: &Place, name: &str) {
        self.with(place, |services| services.alarms.remove(name));
    }

    pub(crate) fn describe_alarms(&self, place: &Place, params: &Value) -> Value {
        let names = params["AlarmNames"].as_array().into_iter().flatten().map(text);
        let found: Vec<_> = self.with(place, |services| {
            let describe = |(name, alarm): (&String, &Alarm)| {
                json!({
                    "AlarmName": name,
                    "AlarmArn": place.arn("cloudwatch", &format!("alarm:{name}")),
                    "StateValue": alarm.state,
                    "StateUpdatedTimestamp": epoch(alarm.since),
                    "StateTransitionedTimestamp": epoch(alarm.since),
                })
            };
            names.filter_map(|name| services.alarms.get_key_value(name)).map(describe).collect()
        });
        json!({"MetricAlarms": found, "CompositeAlarms": []})
    }
}
