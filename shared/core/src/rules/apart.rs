//! Whether customers and the writer have come apart, going only by what could be read, and how to mend that.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::live::{Regions, Shown, Sign, Subject};
use crate::{
    ids::{Deployment, Region},
    input::{Action, Input, Mode},
    plan::{Plan, Step},
};

/// A command, and what it is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Way {
    pub purpose: String,
    pub command: String,
}

impl std::fmt::Display for Way {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.purpose, self.command)
    }
}

/// The signs that show a Region.
fn placed(signs: &[Sign]) -> impl Iterator<Item = (&Sign, &Shown)> + Clone {
    signs.iter().filter_map(|sign| Some((sign, sign.shown.as_ref().ok().filter(|shown| !shown.regions.is_empty())?)))
}

fn words(regions: &Regions) -> String {
    regions.iter().join(" and ")
}

fn from_the_writer(signs: &[Sign]) -> Option<String> {
    let traffic = placed(signs).filter(|(sign, _)| sign.subject == Subject::Traffic);
    let databases = placed(signs).filter(|(sign, _)| sign.subject != Subject::Traffic);
    traffic.cartesian_product(databases).find_map(|((name, served), (database, writer))| {
        served.regions.is_disjoint(&(&writer.regions | &writer.possible)).then(|| {
            let (there, here) = (words(&served.regions), words(&writer.regions));
            format!(
                "step {} sends customers to {there}, but the writer of step {} is in {here}",
                name.step, database.step
            )
        })
    })
}

/// Where a failover that is going has got to. None while the load is in one Region.
pub(super) fn midway(signs: &[Sign], is_split: bool) -> Option<String> {
    if let Some(why) = from_the_writer(signs) {
        return Some(format!("{why}, so those customers cannot write"));
    }
    let place = |is_traffic: bool, one: &str, both: &str| {
        let shown = placed(signs).filter(|(sign, _)| (sign.subject == Subject::Traffic) == is_traffic);
        let regions: Regions = shown.flat_map(|(_, shown)| shown.regions.iter().cloned()).collect();
        (!regions.is_empty()).then(|| format!("{} {}", if regions.len() > 1 { both } else { one }, words(&regions)))
    };
    let customers = place(true, "customers are in", "customers are in");
    let writer = place(false, "the writer is in", "writes are moving between");
    Some(customers.into_iter().chain(writer).join(", and ")).filter(|said| is_split && !said.is_empty())
}

pub(super) fn why(signs: &[Sign]) -> Option<String> {
    let traffic = placed(signs).filter(|(sign, _)| sign.subject == Subject::Traffic);
    let miswired = signs.iter().find_map(|sign| sign.shown.as_ref().ok()?.miswired.clone());
    let from_each_other = || {
        traffic.clone().tuple_combinations().find_map(|((one, first), (another, second))| {
            first.regions.is_disjoint(&second.regions).then(|| {
                let (there, here) = (words(&first.regions), words(&second.regions));
                format!("step {} sends customers to {there}, but step {} sends them to {here}", one.step, another.step)
            })
        })
    };
    let divided = || traffic.clone().find_map(|(_, shown)| shown.divided.clone());
    miswired.or_else(|| from_the_writer(signs)).or_else(from_each_other).or_else(divided)
}

/// Each way is a run that has a step which `mends`.
pub(super) fn ways(plan: &Plan, deployment: &Deployment, signs: &[Sign], mends: fn(&Step) -> bool) -> Vec<Way> {
    let is_miswired = signs.iter().flat_map(|sign| &sign.shown).any(|shown| shown.miswired.is_some());
    let repair = is_miswired.then(|| Way {
        purpose: "To repair the name, which moves nobody".into(),
        command: deployment.command(&format!("enable-dns-switch {}", plan.name)),
    });
    // A run could not move a name that does not follow its flags.
    let when = if is_miswired { "Once it is repaired, to" } else { "To" };
    let moves = plan.regions.iter().filter_map(|region| way_to(plan, &deployment.in_region(region), signs, mends));
    repair.into_iter().chain(moves.map(|way| Way { purpose: format!("{when} {}", way.purpose), ..way })).collect()
}

/// None if no run can bring the writer there.
fn way_to(plan: &Plan, deployment: &Deployment, signs: &[Sign], mends: fn(&Step) -> bool) -> Option<Way> {
    let region: &Region = &deployment.region;
    let elsewhere =
        placed(signs).filter(|(sign, shown)| sign.subject != Subject::Traffic && !shown.regions.iter().eq([region]));
    let replicas = elsewhere.clone().filter(|(sign, _)| sign.subject == Subject::Replica).collect_vec();
    if replicas.iter().any(|(_, shown)| !shown.has_replica) {
        return None;
    }
    let moves_writer =
        |action| plan.steps(action, region).iter().any(|step| step.database.is_some() || step.plan.is_some());
    let can = |action: &Action| {
        plan.steps(*action, region).into_iter().any(mends)
            && (elsewhere.clone().next().is_none() || moves_writer(*action))
    };
    let input = match [Action::Activate, Action::Deactivate].into_iter().find(can)? {
        Action::Activate => Input { to: Some(region.clone()), ..Input::new(&plan.name, Action::Activate) },
        action => {
            Input { away_from: plan.other_region(region).map(Region::to_string), ..Input::new(&plan.name, action) }
        }
    };
    // Both instances take writes, so the step cannot prove that this one has the latest. A person must say so.
    let is_one_of_two = |(sign, shown): &(&Sign, &Shown)| {
        sign.subject == Subject::Replica && !shown.has_replica && shown.possible.is_empty()
    };
    let skip_steps = placed(signs).filter(is_one_of_two).map(|(sign, _)| sign.step.clone()).collect_vec();
    let (mode, cost) = match (&replicas[..], &skip_steps[..]) {
        ([], []) => (None, ""),
        ([], _) => (None, ", which leaves behind what the other instance has taken since the promotion"),
        _ => (Some(Mode::Ungraceful), ", which promotes its replica and may lose data"),
    };
    let command = deployment.command(&Input { mode, skip_steps, ..input }.command_line());
    Some(Way { purpose: format!("bring it together in {region}{cost}"), command })
}
