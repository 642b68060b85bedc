//! ARC runs a workflow's blocks in turn, and those of a Parallel block at once. A plan says the same with `needs`.

use std::collections::BTreeSet;

use itertools::Itertools;
use switchyard_shared::{ids::Region, plan::Step};

use super::Import;
use crate::views::draft::Names;

/// The steps that one of a workflow's blocks became.
pub type Stage = Vec<Step>;

/// An action's steps so far.
#[derive(Default)]
pub struct List {
    pub steps: Vec<Step>,
    names: Names,
}

impl Import {
    /// Adds steps that start once those named in `before` have succeeded. Returns what the next stage waits for.
    pub(super) fn add_stage(&mut self, list: &mut List, stage: Stage, before: &[String]) -> Vec<String> {
        let writes = stage.iter().map(|step| writes(step, &self.draft.plan.regions)).collect_vec();
        let clash = |a: usize, b: usize| !writes[a].is_disjoint(&writes[b]);
        let follows = |a: usize, b: usize| clash(a, b) || are_parts(&stage[a], &stage[b]);
        let earlier = (0..stage.len()).map(|a| (0..a).filter(|b| follows(a, *b)).collect_vec()).collect_vec();

        let names = stage.iter().map(|step| self.name(&mut list.names, step)).collect_vec();
        // Of some of the stage's steps, those that none of the others follows.
        let last_of = |some: &[usize]| {
            let followed: BTreeSet<_> = some.iter().flat_map(|index| &earlier[*index]).collect();
            some.iter().filter(|index| !followed.contains(index)).map(|index| names[*index].clone()).collect_vec()
        };
        for (index, step) in stage.iter().enumerate() {
            if let Some(other) = (0..index).rfind(|other| clash(index, *other) && !are_parts(step, &stage[*other])) {
                let change =
                    format!("It writes what {} writes, so it runs after that step, not beside it.", names[other]);
                self.note(&names[index], change);
            }
            let prepares = |other: &Step| other.scale.is_some() || other.database.is_some();
            if (step.dns.is_some() || step.routing_controls.is_some()) && stage.iter().any(prepares) {
                let risk = "As in ARC, it moves traffic while capacity or a database is still being made ready.";
                self.note(&names[index], format!("{risk} Add those steps to its `needs` to wait for them."));
            }
            let needs = if earlier[index].is_empty() { before.to_vec() } else { last_of(&earlier[index]) };
            let is_default = needs.iter().eq(list.steps.last().map(|previous| &previous.name));
            list.steps.push(Step { name: names[index].clone(), needs: (!is_default).then_some(needs), ..step.clone() });
        }
        if stage.is_empty() { before.to_vec() } else { last_of(&(0..stage.len()).collect_vec()) }
    }

    fn name(&mut self, names: &mut Names, step: &Step) -> String {
        let name = names.take(&step.name, step.only_in.as_ref().map(Region::as_str));
        if name != step.name {
            self.note(&step.name, format!("The step is now named {name}."));
        }
        name
    }
}

/// What it writes, in each Region that runs it.
fn writes(step: &Step, regions: &[Region]) -> BTreeSet<(usize, String)> {
    let places = regions.iter().enumerate().filter(|(_, region)| step.runs_in(region));
    let written = |region| step.kind().map(|kind| kind.writes(region)).unwrap_or_default();
    places.flat_map(|(place, region)| written(region).into_iter().map(move |name| (place, name))).collect()
}

/// One block became both steps, and they go in turn.
fn are_parts(a: &Step, b: &Step) -> bool {
    a.name == b.name && (a.only_in != b.only_in || a.routing_controls.is_some() && b.routing_controls.is_some())
}
