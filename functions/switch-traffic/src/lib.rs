//! Polls a step that moves traffic, or that waits for alarms. On its schedule, it puts this Region's flags right.

mod flags;

use serde::{Deserialize, Serialize};
use switchyard_shared::{
    aws::Aws,
    error::Result,
    run::{AnySwitch, Envelope, Next},
    runtime::Invocation,
    switch::poll,
};

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Request {
    Invocation(Invocation),
    Schedule { source: String },
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum TrafficReply {
    Invocation(Box<Envelope>),
    Schedule(Vec<String>),
}

pub async fn handle(aws: &Aws, request: Request) -> Result<TrafficReply> {
    match request {
        Request::Invocation(invocation) => Ok(TrafficReply::Invocation(poll_step(aws, invocation).await?.into())),
        Request::Schedule { .. } => flags::put_right(aws).await.map(TrafficReply::Schedule),
    }
}

async fn poll_step(aws: &Aws, invocation: Invocation) -> Result<Envelope> {
    invocation
        .run_step(aws, Next::SwitchTraffic, async |context, run, index| {
            match run.steps[index].switch().map(|work| work.switch.clone()) {
                Some(AnySwitch::Dns(dns)) => poll(&dns, context, run, index).await,
                Some(AnySwitch::RoutingControls(controls)) => poll(&controls, context, run, index).await,
                Some(AnySwitch::Alarms(alarms)) => poll(&alarms, context, run, index).await,
                Some(AnySwitch::Database(_)) | None => Ok(()),
            }
        })
        .await
}
