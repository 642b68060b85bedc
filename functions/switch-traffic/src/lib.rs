//! Polls a step that moves traffic or exclusive work, a drill's trial of traffic, or a step that waits for alarms. On
//! its schedule, it puts the flags and that work right, and looks whether a plan has come apart.

mod apart;
mod flags;
mod settle;
mod work;

use futures::future::join_all;
use serde::{Deserialize, Serialize};
use switchyard_shared::{
    acting,
    aws::Aws,
    error::Result,
    run::{AnySwitch, Envelope, Next, Work},
    runtime::{Invocation, Tagged},
    switch::{poll, poll_trial},
    table::AppliedPlan,
};

#[derive(Deserialize)]
#[serde(try_from = "Tagged")]
pub enum Request {
    Invocation(Invocation),
    Scheduled,
}

impl TryFrom<Tagged> for Request {
    type Error = String;

    fn try_from(event: Tagged) -> Result<Self, String> {
        if event.is_scheduled() {
            Ok(Self::Scheduled)
        } else if event.has("run") {
            Ok(Self::Invocation(event.whole()?))
        } else {
            Err("it is neither the state machine's `run` nor the schedule's event".into())
        }
    }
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
        Request::Scheduled => look_after_traffic(aws).await.map(TrafficReply::Schedule),
    }
}

/// Returns a line for each flag or piece of work that was changed, or could not be. Fails if a plan could not be looked at.
async fn look_after_traffic(aws: &Aws) -> Result<Vec<String>> {
    let stored = aws.table().list_readable::<AppliedPlan>().await?;
    let plans: Vec<_> = stored.iter().map(|stored| &stored.value.plan).filter(|plan| plan.can_be_apart()).collect();
    let looks = join_all(plans.iter().map(|plan| Box::pin(apart::look(aws, plan))));
    let (flags, work) = (flags::of(aws, &plans), work::of(aws, &plans));
    let (of_flags, of_work, looks) = futures::join!(settle::put_right(&flags), settle::put_right(&work), looks);
    looks.into_iter().collect::<Result<()>>().map(|()| [of_flags, of_work].concat())
}

async fn poll_step(aws: &Aws, invocation: Invocation) -> Result<Envelope> {
    acting::run_step(invocation, aws, Next::SwitchTraffic, async |context, run, index| {
        if let Work::Trial(_) = run.steps[index].work {
            return poll_trial(context, run, index).await;
        }
        match run.steps[index].switch().map(|work| work.switch.clone()) {
            Some(AnySwitch::Dns(dns)) => poll(&dns, context, run, index).await,
            Some(AnySwitch::RoutingControls(controls)) => poll(&controls, context, run, index).await,
            Some(AnySwitch::Exclusive(work)) => Box::pin(poll(&work, context, run, index)).await,
            Some(AnySwitch::Alarms(alarms)) => poll(&alarms, context, run, index).await,
            Some(AnySwitch::Database(_)) | None => Ok(()),
        }
    })
    .await
}

/// How a notice from the schedule ends.
fn see_status(aws: &Aws, plan: &str) -> String {
    format!("See where things stand: {}", aws.deployment.command(&format!("status {plan}")))
}
