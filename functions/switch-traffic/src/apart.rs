//! Tells the topic, once, when a plan's customers and its writer have come apart, or its exclusive work runs in both
//! Regions or in neither. It moves nothing.

use std::time::Duration;

use itertools::Itertools;
use switchyard_shared::{
    aws::Aws,
    error::Result,
    observer::Observer,
    plan::Plan,
    rules::{
        live::Live,
        next,
        problem::{Matter, Problem},
    },
    runtime::{Event, Notice},
};

/// A routing control's endpoint can be this far behind, so what one look found is believed only after this long.
const CONFIRM_AFTER: Duration = Duration::from_secs(15);

pub async fn look(aws: &Aws, plan: &Plan) -> Result<()> {
    let (table, together) = (aws.table(), Matter::Apart { why: None });
    let key = together.key(&plan.name);
    let (live, open) = futures::try_join!(Observer::live_at_a_glance(aws, plan), table.get::<Problem>(&key))?;
    let told = open.as_ref().map_or(&together, |problem| &problem.matter);
    let is_told = |live: &Live| *told == Matter::Apart { why: live.apart.clone() };
    if is_told(&live) {
        return Ok(());
    }

    tokio::time::sleep(CONFIRM_AFTER).await;
    let live = Observer::live(aws, plan).await?;
    match (&live.apart, &open) {
        _ if is_told(&live) => {}
        (Some(why), _) => _ = notice(aws, plan, &live, why).send(aws).await,
        (None, Some(problem)) if !live.has_unread_sign && !live.has_unread_work => {
            table.set(&key, &Problem { matter: together.clone(), ..problem.clone() }).await?;
        }
        (None, _) => {}
    }
    Ok(())
}

fn notice(aws: &Aws, plan: &Plan, live: &Live, why: &str) -> Notice {
    let status = crate::see_status(aws, &plan.name);
    let silent = plan.other_region(&aws.deployment.region).filter(|_| !live.other_region_answered);
    let ways = next::to_mend(live, silent).iter().join("\n");
    let body = [format!("In plan {}, {why}. Nothing moves by itself.", plan.name), ways, status];
    Notice {
        labels: Event::Apart.about(&plan.name, Matter::Apart { why: Some(why.into()) }),
        subject: format!("{} is apart, as seen from {}", plan.name, aws.deployment.region),
        body: body.into_iter().filter(|paragraph| !paragraph.is_empty()).collect(),
    }
}
