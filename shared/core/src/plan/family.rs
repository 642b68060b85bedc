//! Plans that run plans: which runs which, and what is wrong between them.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Plan, Step, StepKind, needs, review::Review};
use crate::{error::suggest, group::Group};

/// With the plan that runs them.
const MOST_PLANS: usize = 200;

/// The plans that are applied in a Region, or that are given together.
#[derive(Clone, Debug, Default)]
pub struct Plans(BTreeMap<String, Plan>);

/// Plans that move one thing, and that nothing puts in order.
#[derive(Clone, Debug, PartialEq)]
pub struct Unlinked {
    pub plans: Vec<String>,
    /// Such as `the database shop-orders`.
    pub shared: String,
}

impl FromIterator<Plan> for Plans {
    fn from_iter<I: IntoIterator<Item = Plan>>(plans: I) -> Self {
        Self(plans.into_iter().map(|plan| (plan.name.clone(), plan)).collect())
    }
}

impl Plan {
    /// The names in its `plan` steps.
    pub fn children(&self) -> Vec<&str> {
        self.all_steps().filter_map(Step::child).unique().collect()
    }

    /// It does more than run other plans and wait, so it has customers of its own.
    pub fn has_own_work(&self) -> bool {
        let is_own =
            |kind: StepKind<'_>| !matches!(kind, StepKind::Plan(_) | StepKind::Approval(_) | StepKind::Alarms(_));
        self.all_steps().filter_map(Step::kind).any(is_own)
    }

    pub fn has_own_moves(&self) -> bool {
        self.all_steps().filter(|step| step.child().is_none()).filter_map(Step::kind).any(StepKind::moves_load)
    }

    /// Each database, name and routing control that it moves.
    fn moved(&self) -> BTreeSet<String> {
        let databases = self.all_steps().flat_map(|step| &step.database).map(|database| {
            let instances = || database.arns.iter().map(|arn| arn.name()).sorted().dedup().join(" and ");
            format!("the database {}", database.global_cluster.as_ref().map_or_else(instances, ToString::to_string))
        });
        let names = self.dns_names().into_iter().flat_map(|dns| {
            dns.names().into_iter().map(|name| format!("the name {name} in zone {}", dns.hosted_zone_id))
        });
        let controls = self.all_steps().flat_map(|step| &step.routing_controls).flat_map(|it| it.arns());
        databases.chain(names).chain(controls.map(|arn| format!("the routing control {arn}"))).collect()
    }
}

impl Plans {
    pub fn get(&self, name: &str) -> Option<&Plan> {
        self.0.get(name)
    }

    pub fn all(&self) -> impl Iterator<Item = &Plan> {
        self.0.values()
    }

    /// With this plan in place of the one of its name.
    pub fn with(mut self, plan: &Plan) -> Self {
        self.0.insert(plan.name.clone(), plan.clone());
        self
    }

    /// The plans that `root` runs, directly or not. Each comes once, and after all those that it runs.
    pub fn under<'a>(&'a self, root: &'a Plan) -> Vec<&'a Plan> {
        let mut found = Vec::new();
        self.visit(root, &mut BTreeSet::from([root.name.as_str()]), &mut found);
        found
    }

    fn visit<'a>(&'a self, plan: &'a Plan, seen: &mut BTreeSet<&'a str>, found: &mut Vec<&'a Plan>) {
        for child in plan.children().into_iter().filter_map(|name| self.get(name)) {
            if seen.insert(&child.name) {
                self.visit(child, seen, found);
                found.push(child);
            }
        }
    }

    /// `root`, and then the plans that it runs.
    pub fn covered_by<'a>(&'a self, root: &'a Plan) -> Vec<&'a Plan> {
        [root].into_iter().chain(self.under(root)).collect()
    }

    /// The plans that have a step for this one.
    pub fn parents_of(&self, name: &str) -> Vec<&Plan> {
        self.all().filter(|plan| plan.children().contains(&name)).collect()
    }

    /// The plans that run this one, directly or not.
    pub fn above(&self, name: &str) -> Vec<&Plan> {
        self.all().filter(|plan| self.under(plan).iter().any(|it| it.name == name)).collect()
    }

    /// The plans with customers of their own that need this one: they run it, or a plan runs them after it.
    pub fn dependents(&self, name: &str) -> Vec<&Plan> {
        let covered =
            |step: &Step| step.child().and_then(|it| self.get(it)).map(|it| self.covered_by(it)).unwrap_or_default();
        let runs_it = |step: &Step| covered(step).iter().any(|plan| plan.name == name);
        let mut found = self.above(name);
        for list in found.clone().into_iter().flat_map(|parent| [&parent.activate, &parent.deactivate]) {
            let needs = needs::of(list);
            let later = list.iter().zip(&needs).filter(|(_, needs)| needs.iter().any(|need| runs_it(&list[*need])));
            found.extend(later.flat_map(|(step, _)| covered(step)));
        }
        let under = self.get(name).map(|plan| self.covered_by(plan)).unwrap_or_default();
        found
            .into_iter()
            .filter(|plan| plan.has_own_work() && !under.contains(plan))
            .unique_by(|plan| &plan.name)
            .collect()
    }

    /// The other plans whose failovers move something that a failover of `root` moves.
    pub fn moving_with<'a>(&'a self, root: &'a Plan) -> Vec<&'a Plan> {
        let moved = self.covered_by(root).into_iter().filter(|plan| plan.has_own_moves());
        let movers = moved.flat_map(|plan| [plan].into_iter().chain(self.above(&plan.name)));
        movers.filter(|plan| plan.name != root.name).unique_by(|plan| &plan.name).collect()
    }

    /// The plans that need what a failover of `root` moves, and that it does not run. Each has the plan that it needs.
    pub fn left_behind_by<'a>(&'a self, root: &'a Plan) -> Vec<(&'a Plan, &'a str)> {
        let covered = self.covered_by(root);
        let moved = covered.iter().copied().filter(|plan| plan.has_own_moves()).map(|plan| plan.name.as_str());
        let others = moved.flat_map(|moved| self.above(moved).into_iter().map(move |other| (other, moved)));
        others.filter(|(other, _)| other.has_own_work() && !covered.contains(other)).collect()
    }

    /// Whether a run of it may move data or traffic. One that is not known may.
    pub fn moves_load(&self, name: &str) -> bool {
        self.get(name).is_none_or(|plan| self.covered_by(plan).into_iter().any(Plan::has_own_moves))
    }

    /// Why `root` cannot run its plans, with the way out.
    pub fn fault(&self, root: &Plan) -> Option<String> {
        let covered = self.covered_by(root);
        if covered.len() > MOST_PLANS {
            return Some(format!(
                "plan {} covers {} plans, past the limit of {MOST_PLANS}; split it",
                root.name,
                covered.len()
            ));
        }
        let missing = covered.iter().find_map(|plan| {
            let name = plan.children().into_iter().find(|name| self.get(name).is_none() && *name != root.name)?;
            let hint = suggest(name, &self.0.keys().filter(|it| **it != plan.name).collect_vec());
            Some(format!("plan {} runs plan {name}, which is not applied here ({hint}); apply it", plan.name))
        });
        missing.or_else(|| self.mismatch(root)).or_else(|| raised_work(&covered).into_iter().next())
    }

    /// As `fault`, among the plans that are known.
    pub fn mismatch(&self, root: &Plan) -> Option<String> {
        self.covered_by(root).into_iter().find_map(|plan| {
            let mut children = plan.children().into_iter().filter_map(|name| self.get(name));
            children.find_map(|child| self.mismatch_of(plan, child))
        })
    }

    fn mismatch_of(&self, parent: &Plan, child: &Plan) -> Option<String> {
        let regions = |plan: &Plan| plan.regions.iter().sorted().join(" and ");
        let (name, other) = (&parent.name, &child.name);
        if self.covered_by(child).iter().any(|plan| plan.children().contains(&name.as_str())) {
            Some(format!(
                "plan {name} runs plan {other}, which leads back to it in a circle; remove one of those steps"
            ))
        } else if regions(parent) != regions(child) {
            let (ours, theirs) = (regions(parent), regions(child));
            Some(format!(
                "plan {name} is for {ours}, but runs plan {other}, which is for {theirs}; give both the same Regions"
            ))
        } else if parent.deactivate.is_empty() != child.deactivate.is_empty() {
            Some(format!(
                "plan {name} runs plan {other}, but only one of them has `deactivate` steps; give them to both, or to neither"
            ))
        } else {
            None
        }
    }

    pub fn unlinked(&self) -> Vec<Unlinked> {
        let runs = |parent: &Plan, child: &Plan| self.under(parent).iter().any(|it| it.name == child.name);
        let movers = self.all().flat_map(|plan| plan.moved().into_iter().map(move |shared| (shared, plan))).grouped();
        let loose = movers.into_iter().map(|(shared, plans)| {
            let pairs = plans.into_iter().tuple_combinations().filter(|(a, b)| !runs(a, b) && !runs(b, a));
            let plans = pairs.flat_map(|(a, b)| [a.name.clone(), b.name.clone()]).sorted().dedup().collect();
            Unlinked { plans, shared }
        });
        loose.filter(|it| !it.plans.is_empty()).collect()
    }
}

/// One plan's exclusive work that another plan raises.
pub fn raised_work(plans: &[&Plan]) -> Vec<String> {
    let mut clashes = Vec::new();
    for (plan, other) in plans.iter().cartesian_product(plans).filter(|(plan, other)| plan.name != other.name) {
        let work = plan.regions.first().map(|region| plan.work_from(region)).unwrap_or_default();
        clashes.extend(work.iter().filter(|pair| other.raises(&pair.own) || other.raises(&pair.other)).map(|pair| {
            format!(
                "{} is exclusive in plan {}, but plan {} has it in a scale step or in `zonal`, which could start it in \
                 both Regions; remove it there",
                pair.name, plan.name, other.name
            )
        }));
    }
    clashes
}

impl Unlinked {
    pub const FIX: &str = "move it in one plan, and give the others a `plan` step for that one";
}

impl std::fmt::Display for Unlinked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "plans {} each move {}, with no `plan` step between them", self.plans.join(" and "), self.shared)
    }
}

impl Review<'_> {
    /// `earlier` are the steps before it in its list.
    pub(super) fn plan_step(&mut self, at: &str, step: &Step, name: &str, earlier: &[Step]) {
        self.name(at, name);
        self.require(name != self.plan.name, at, "a plan cannot run itself; name another");
        let is_twin = |it: &&Step| {
            it.child() == Some(name)
                && self.plan.regions.iter().any(|region| it.runs_in(region) && step.runs_in(region))
        };
        if let Some(twin) = earlier.iter().find(is_twin) {
            self.report(at, format_args!("step {} runs plan {name} already; remove one of the two", twin.name));
        }
    }
}
