//! Which triggers an event concerns.

use std::collections::BTreeMap;

use aws_lambda_events::eventbridge::EventBridgeEvent;
use serde_json::Value;
use switchyard_shared::{
    error::one_line,
    fleet::Alarm,
    ids::{Arn, Deployment},
    plan::{Trigger, When},
};

#[derive(Clone, Debug, PartialEq)]
pub enum Wake {
    Sweep,
    Alarm { arn: Arn, suppressed: bool },
    Autoshift,
}

impl Wake {
    /// Only the envelope is typed: the library's alarm types refuse metric-math and plain composite alarms.
    pub fn from_event(event: Value, deployment: &Deployment) -> Result<Self, String> {
        let event: EventBridgeEvent = serde_json::from_value(event)
            .map_err(|error| format!("not an EventBridge event: {}", one_line(&error.to_string(), 200)))?;
        if event.region.as_ref().is_some_and(|region| region != deployment.region.as_str()) {
            return Err("the event is from another Region".into());
        }
        match (event.source.as_str(), event.detail_type.as_str()) {
            ("aws.events", "Scheduled Event") => Ok(Self::Sweep),
            // Not "Manual Shift Started", which our own shifts send, nor a practice run's or an experiment's events.
            ("aws.arc-zonal-shift", "Autoshift In Progress") => Ok(Self::Autoshift),
            ("aws.cloudwatch", "CloudWatch Alarm State Change") => Ok(Self::Alarm {
                arn: event.resources.iter().flatten().next().ok_or("the event names no alarm")?.parse()?,
                suppressed: event.detail["state"]["actionsSuppressedBy"].is_string(),
            }),
            (source, kind) => Err(one_line(&format!("{source} events of type {kind:?} start nothing"), 200)),
        }
    }

    pub fn concerns(&self, trigger: &Trigger) -> bool {
        match self {
            Self::Sweep => true,
            Self::Alarm { arn, .. } => trigger.alarms().any(|alarm| alarm == arn),
            Self::Autoshift => trigger.when == When::Autoshift,
        }
    }

    /// Suppression is the one thing read from the event itself. That is safe, as it can only hold a run back.
    pub fn note_suppression(&self, alarms: &mut BTreeMap<Arn, Alarm>) {
        if let Self::Alarm { arn, suppressed: true } = self
            && let Some(alarm) = alarms.get_mut(arn)
        {
            // As a wait period: the event may be an old one, and the next sweep goes by the live state.
            alarm.suppressed_by.get_or_insert("WaitPeriod".into());
        }
    }
}
