//! Which steps wait for which. `needs` names earlier steps only, so there are no cycles.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Step, review::Review};
use crate::error::suggest;

/// For each step of a list, the places of all the steps that it needs, directly or not.
pub type Needs = Vec<BTreeSet<usize>>;

pub fn of(steps: &[Step]) -> Needs {
    let mut all = Needs::new();
    for (index, step) in steps.iter().enumerate() {
        let direct = match &step.needs {
            None => index.checked_sub(1).into_iter().collect_vec(),
            Some(names) => {
                steps[..index].iter().positions(|it| names.iter().any(|name| name.trim() == it.name)).collect()
            }
        };
        all.push(direct.iter().flat_map(|need| &all[*need]).chain(&direct).copied().collect());
    }
    all
}

/// The needs among `kept`, a part of `list`. A step that is not kept passes its needs on.
pub fn among(list: &[Step], kept: &[&Step]) -> Needs {
    let places = list.iter().positions(|step| kept.iter().any(|it| it.name == step.name)).collect_vec();
    let all = of(list);
    places.iter().map(|place| places.iter().positions(|need| all[*place].contains(need)).collect()).collect()
}

/// The seconds until the last step ends, if each starts as its needs end.
pub fn longest_path(needs: &Needs, seconds: impl Fn(usize) -> u32) -> u32 {
    let mut ends: Vec<u32> = Vec::new();
    for (index, needs) in needs.iter().enumerate() {
        ends.push(needs.iter().map(|need| ends[*need]).max().unwrap_or(0).saturating_add(seconds(index)));
    }
    ends.into_iter().max().unwrap_or(0)
}

impl Review<'_> {
    pub(super) fn needs(&mut self, list: &str, steps: &[Step]) {
        let names = steps.iter().map(|step| step.name.as_str()).collect_vec();
        for (index, step) in steps.iter().enumerate() {
            for (place, need) in step.needs.iter().flatten().map(|need| need.trim()).enumerate() {
                let why = match names.iter().position(|name| *name == need) {
                    Some(found) if found < index => continue,
                    Some(found) if found == index => "a step cannot need itself; remove it".into(),
                    Some(_) => format!("{need} comes later in the list; move it above {}", step.name),
                    None => format!("no step of `{list}` is named {need:?}; {}", suggest(need, &names[..index])),
                };
                self.report(format_args!("{list}[{index}].needs[{place}]"), why);
            }
        }
        self.unordered_writes(list, steps);
    }

    fn unordered_writes(&mut self, list: &str, steps: &[Step]) {
        let needs = of(steps);
        let mut clashes = Vec::new();
        for region in &self.plan.regions {
            let mut last_writer = BTreeMap::new();
            for (index, step) in steps.iter().enumerate().filter(|(_, step)| step.runs_in(region)) {
                for written in step.kinds().into_iter().flat_map(|kind| kind.writes(region)) {
                    let earlier = last_writer.insert(written.clone(), index);
                    let unordered = earlier.filter(|earlier| *earlier != index && !needs[index].contains(earlier));
                    clashes.extend(unordered.map(|earlier| (index, earlier, written)));
                }
            }
        }
        for (index, earlier, written) in clashes.into_iter().unique_by(|(index, earlier, _)| (*index, *earlier)) {
            let (later, earlier) = (&steps[index].name, &steps[earlier].name);
            self.report(
                format_args!("{list}[{index}].{}", if steps[index].needs.is_some() { "needs" } else { "name" }),
                format_args!("steps {earlier} and {later} could write {written} at the same time; add {earlier} to the `needs` of {later}"),
            );
        }
    }
}
