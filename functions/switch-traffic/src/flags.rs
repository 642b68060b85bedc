//! Every minute, puts this Region's own flags right, so that losing either Region's flag moves no traffic and no flag
//! stands in the way of the next failover.

use futures::future::{join_all, try_join_all};
use itertools::{Itertools, iproduct};
use switchyard_shared::{
    aws::Aws,
    dns::{
        FlagWrite, Wiring,
        flag::{Owed, owed, served_by},
    },
    error::Result,
    group::Group,
    ids::Region,
    plan::{Dns, Plan},
    rules::lock::Lock,
    runtime::{Event, Notice},
    table::AppliedPlan,
};

/// Returns a line for each name that was changed or could not be.
pub async fn put_right(aws: &Aws) -> Result<Vec<String>> {
    let stored = aws.table().list_readable::<AppliedPlan>().await?;
    let plans = stored.iter().map(|stored| &stored.value.plan);
    let names = plans.flat_map(|plan| plan.dns_names().into_iter().map(move |dns| (dns, plan)));
    let by_name = names.grouped_by(|(dns, _)| dns.identity());
    let lines = join_all(by_name.values().map(async |users| {
        let (dns, plans) = (users[0].0, users.iter().map(|(_, plan)| *plan).collect_vec());
        let line = one(aws, dns, &plans).await.unwrap_or_else(|error| Some(format!("left as it is: {error}")))?;
        tracing::info!(name = %dns.record_name, "{line}");
        Some(format!("{}: {line}", dns.record_name))
    }));
    Ok(lines.await.into_iter().flatten().collect())
}

/// `plans` are all that move the name.
async fn one(aws: &Aws, dns: &Dns, plans: &[&Plan]) -> Result<Option<String>> {
    let here = &aws.deployment.region;
    let Some(there) = plans[0].other_region(here) else { return Ok(None) };
    let Some(wiring) = Wiring::stored(&aws.table(), dns, [here, there]).await? else { return Ok(None) };
    // The flags come before the locks: a run that begins later changes this Region's flag, or is a later decision.
    let (own, other) = futures::try_join!(wiring.flag(aws, here), wiring.flag(aws, there))?;
    let primary = wiring.primary.as_ref();
    if owed(&own, &other, primary, false).is_none() {
        return Ok(None);
    }
    let answers = wiring.ask(aws.transport()).await;
    let locks = locks(aws, plans, [here, there]).await?;
    if let Some((region, lock)) = locks.iter().find(|(_, lock)| !lock.released) {
        return Ok(Some(format!("left as it is while run {} is going in {region}", lock.holder.id)));
    }

    let gave_up = |region| locks.iter().any(|(of, lock)| *of == region && lock.gave_up_failover());
    let prevails = if gave_up(here) == gave_up(there) { own.is_later_than(&other) } else { gave_up(there) };
    let Some(Owed { to, .. }) = owed(&own, &other, primary, prevails) else { return Ok(None) };
    // The change is harmless only once the health checks have acted on the flags as they are.
    if !wiring.has_settled([&own, &other]) || answers.is_in(here) == Some(!own.is_in(&other)) {
        return Ok(Some("left as it is until the health checks follow the flags".into()));
    }
    FlagWrite::new(&own, &wiring.sides[here].flag, to).send(aws).await?;

    let line = format!("the flag in {here} went from {} to {to}", own.state());
    let [before, after] = [&own, &own.set_to(to)].map(|own| served_by([own, &other], primary).iter().join(" and "));
    if before != after {
        let what =
            format!("{line}, since it was at odds with the flag in {there}. {before} had the traffic until now.");
        let next = format!("See where things stand: {}", aws.deployment.command(&format!("status {}", plans[0].name)));
        let body = vec![format!("{}: {what}", wiring.name), next];
        let labels = Event::DnsMoved.of(&plans[0].name, None);
        Notice { labels, subject: format!("DNS of {} moves to {after}", plans[0].name), body }.send(aws).await;
    }
    Ok(Some(line))
}

async fn locks<'r>(aws: &Aws, plans: &[&Plan], regions: [&'r Region; 2]) -> Result<Vec<(&'r Region, Lock)>> {
    let reads = iproduct!(regions, plans).map(async |(region, plan)| {
        Result::<_>::Ok(aws.table_in(region).get::<Lock>(&plan.name).await?.map(|lock| (region, lock)))
    });
    Ok(try_join_all(reads).await?.into_iter().flatten().collect())
}
