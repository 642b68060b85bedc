//! Whether a `dns` step would work: its flags, its wiring in Route 53, and what the name servers answer.

use itertools::Itertools;

use crate::{
    dns::{Survey, Wiring, enable_command, flag::Flag},
    error::{ErrorName, Result},
    observer::Observer,
    plan::Dns,
    switch::{Grade, Situation, Verdict},
    transport::Transport,
};

const FLAGS: &str = "dns-flags";
const WIRING: &str = "dns-wiring";
const ANSWERS: &str = "dns-answers";

pub(super) async fn all(dns: &Dns, wiring: Option<Wiring>, observer: &Observer<'_>, at: &Situation) -> Vec<Verdict> {
    let repair = format!("run {}", enable_command(&at.deployment, &at.input.plan));
    let Some(wiring) = wiring else {
        let fix = format!("deploy both stacks with DnsSwitch=true, and {repair}");
        return vec![Grade::Fail(fix).of(WIRING, format!("{} is not set up", dns.record_name))];
    };
    let aws = observer.fleet.aws();
    let (own, other) = futures::join!(wiring.flag(aws, at.here()), wiring.flag(aws, &at.other_region));
    let both = own.as_ref().ok().zip(other.as_ref().ok()).map(<[_; 2]>::from);
    let (routed, answers) = futures::join!(
        in_route53(dns, &wiring, observer, &repair),
        answers(observer.fleet.aws().transport(), &wiring, both, &repair)
    );
    let routed = routed.unwrap_or_else(|error| {
        let grade = match error.name {
            ErrorName::SwitchRefused => Grade::Fail(format!("correct the records, and {repair}")),
            _ if error.transient => Grade::Warn("check again later; a run does not need Route 53's API".into()),
            _ => Grade::Fail("correct the step's `hostedZoneId` and `account`, or that account's role".into()),
        };
        vec![grade.of(WIRING, format!("{}: {error}", wiring.name))]
    });
    [flags(&wiring, &own, &other, at, &repair), routed, vec![answers]].concat()
}

fn flags(wiring: &Wiring, own: &Result<Flag>, other: &Result<Flag>, at: &Situation, repair: &str) -> Vec<Verdict> {
    let own = match own {
        Ok(own) => own,
        Err(error) => return vec![Grade::Fail(format!("check the bucket, and {repair}")).of(FLAGS, error.to_string())],
    };
    let missing = other.iter().chain([own]).filter(|flag| flag.object.is_none());
    let missing = missing.map(|flag| format!("the flag in {} does not exist", flag.region));
    let owed = wiring.debts(own, other.as_ref().map_err(|_| &at.other_region));
    let unread = other.as_ref().err().filter(|_| owed.is_empty());
    let unread = unread.map(|error| format!("the flag in {} cannot be read: {error}", at.other_region));
    let wait = "wait: each Region puts its own flag right, once both answer and neither has a run going";
    let about = |grade: Grade, text: String| grade.of(FLAGS, format!("{}: {text}", wiring.name));
    let verdicts = (missing.map(|text| about(Grade::Fail(repair.into()), text)))
        .chain(owed.into_iter().map(|text| about(Grade::Warn(wait.into()), text)))
        .chain(unread.map(|text| about(Grade::Warn("check again when that Region answers".into()), text)))
        .collect_vec();
    if verdicts.is_empty() { vec![about(Grade::Ok, "no flag is owed".into())] } else { verdicts }
}

async fn in_route53(dns: &Dns, wiring: &Wiring, observer: &Observer<'_>, repair: &str) -> Result<Vec<Verdict>> {
    let deployment = observer.fleet.deployment();
    let account = dns.account.as_ref().unwrap_or(&deployment.account);
    let clients = observer.fleet.clients_of(account, &deployment.region).await?;
    let flags = wiring.sides.iter().map(|(region, side)| (region.clone(), side.flag.clone()));
    let survey = Survey::read(&clients, dns, flags.collect()).await?;

    let checks = survey.missing_checks().into_iter().map(|(region, role)| {
        format!("the health check for \"{region} {}\" is missing, disabled or changed", role.label())
    });
    let records = survey.unattached().into_iter().map(|(region, record)| {
        format!("the {} record of {region} does not have its health check attached", record.r#type)
    });
    let witnesses =
        survey.missing_witnesses().into_iter().map(|it| format!("the witness of {it} is missing or changed"));
    // Each of these follows from the one before, so only the first kind of fault is named.
    let mut faults =
        [checks.collect_vec(), records.collect(), witnesses.collect()].into_iter().find(|it| !it.is_empty());
    if faults.is_none() && survey.wiring(clients.transport(), wiring.network).await? != *wiring {
        faults = Some(vec!["its records or name servers have changed since it was set up".into()]);
    }
    let about = |grade: Grade, text: &str| grade.of(WIRING, format!("{}: {text}", wiring.name));
    let mut verdicts = faults.iter().flatten().map(|text| about(Grade::Fail(repair.into()), text)).collect_vec();
    if let Some(why) = survey.why_unreadable(&clients).await? {
        let fix = "restore the bucket's policy, and compare the stack's HealthCheckerRanges with AWS's list";
        verdicts.push(about(Grade::Fail(fix.into()), &why));
    }
    if survey.pairs.iter().flatten().any(|(_, it)| it.alias_target.as_ref().is_some_and(|it| it.evaluate_target_health))
    {
        let fix = "turn it off, unless traffic may move before capacity and databases do";
        let why = "`EvaluateTargetHealth` is on, so Route 53 can move traffic by itself, or keep it from moving";
        verdicts.push(about(Grade::Warn(fix.into()), why));
    }
    if verdicts.is_empty() {
        verdicts.push(about(Grade::Ok, "each record has its health check, and the checkers can read both flags"));
    }
    Ok(verdicts)
}

async fn answers(transport: &dyn Transport, wiring: &Wiring, flags: Option<[&Flag; 2]>, repair: &str) -> Verdict {
    let about = |grade: Grade, text: &str| grade.of(ANSWERS, format!("{}: {text}", wiring.name));
    let Some(side) = wiring.sides.values().next().filter(|_| !wiring.is_private()) else {
        return about(Grade::Skip("look the name up from inside a VPC".into()), "a private zone cannot be asked");
    };
    let (answers, resolved) =
        futures::join!(wiring.ask(transport), wiring.network.resolve(transport, &side.witness, "TXT"));
    if let Some(why) = answers.too_few(wiring) {
        return about(Grade::Fail(format!("check again, and if it stays so, {repair}")), &why);
    }
    if let Some([a, b]) = flags.filter(|flags| wiring.has_settled(*flags)) {
        for (own, other) in [(a, b), (b, a)] {
            if answers.is_in(&own.region) != Some(own.is_in(other)) {
                return about(
                    Grade::Fail(repair.into()),
                    &format!("the witness of {} does not follow the flags", own.region),
                );
            }
        }
    }
    if resolved.is_some_and(|values| values.is_empty()) {
        let fix = "delegate the domain to this zone, or give the step the `hostedZoneId` of the zone in use";
        return about(Grade::Fail(fix.into()), "clients are not sent to this zone's name servers");
    }
    let served = answers.served(wiring).map(|served| format!(", with {}", served.iter().join(" and ")));
    about(Grade::Ok, &format!("{} name servers answer{}", answers.servers, served.unwrap_or_default()))
}
