//! What to offer a person next. `status`, the end of a run, a failure's cause and the notices all ask here.

use itertools::Itertools;

use super::{
    apart::Way,
    live::{Live, Load, Regions},
    opposite::Sides,
    resume::{self, WayOn},
};
use crate::{
    error::first,
    ids::{Deployment, Region, Time},
    input::{Action, Input},
    run::{Run, Status},
};

/// What a Region's holds are for, apart from those of a shift.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Raised {
    Nothing,
    Drill,
    Preparation,
    Failover,
}

/// What one Region's table says of the plan.
#[derive(Clone, Debug)]
pub struct Local<'a> {
    pub deployment: Deployment,
    pub going: Option<&'a Run>,
    /// The run that a `resume` would go on with.
    pub unfinished: Option<&'a Run>,
    pub is_shifted: bool,
    pub raised: Raised,
}

pub enum Other<'a> {
    /// The plan has one Region, or the other was not asked.
    Unasked,
    Silent(Region),
    Answered(Local<'a>),
}

#[derive(Default)]
pub struct OtherPlans {
    /// Where a plan that this one runs may be live.
    pub live_in: Regions,
    /// Those that need what this plan's failover moves, and that it does not run.
    pub left_behind: Vec<String>,
}

pub struct Seen<'a> {
    pub plan: &'a str,
    /// The Regions in which the plan has `activate` steps.
    pub activates_in: Regions,
    pub live: &'a Live,
    /// A plan that runs this one is apart, or has a run going.
    pub is_awaited: bool,
    pub others: OtherPlans,
    pub here: Local<'a>,
    pub other: Other<'a>,
    pub now: Time,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    pub way: Way,
    /// The command without the plan's name, if it does the same to each plan that this one runs.
    pub passed_down: Option<String>,
}

/// The commands that will work now, the likeliest first. A purpose that starts with "Once" is not due yet.
pub fn offers(seen: &Seen<'_>) -> Vec<Offer> {
    let runs = seen.locals().flat_map(|local| seen.of_its_run(local));
    let mends = seen.mending().into_iter().map(|way| Offer { way, passed_down: None });
    let at_rest = seen.locals().filter(|local| local.going.is_none());
    let undoing = at_rest.flat_map(|local| seen.undoing(local));
    runs.chain(mends).chain(undoing).chain(seen.ending()).collect()
}

/// For a run that has just ended. The other Region may be down, so this goes only by what the run knows.
pub fn after(run: &Run) -> Vec<Way> {
    let Some(outcome) = run.outcome.as_ref().filter(|_| !run.key.dry) else { return Vec::new() };
    if outcome.status != Status::Succeeded {
        return if run.offers_resume() { to_resume(run) } else { Vec::new() };
    }
    if run.left_behind.is_some() {
        return vec![Way { purpose: "To see what must follow".into(), command: run.deployment.command("status") }];
    }
    let release = to_release(&run.input.plan, run.input.action, &run.deployment);
    let silent = run.other_region.as_ref().filter(|_| run.other_was_silent());
    Vec::from_iter(match (run.input.action, silent) {
        (Action::Activate | Action::Deactivate, Some(there)) => {
            release.map(|way| Way { purpose: format!("Once {there} answers, to end the incident"), ..way })
        }
        (Action::Activate | Action::Deactivate | Action::Shift, _) => release,
        _ => None,
    })
}

/// How to give back what this action holds, for one who has not asked the other Region.
pub fn to_release(plan: &str, action: Action, deployment: &Deployment) -> Option<Way> {
    let raised = match action {
        Action::Drill => Raised::Drill,
        Action::Prepare => Raised::Preparation,
        _ if action.is_failover() => Raised::Failover,
        _ => Raised::Nothing,
    };
    let is_shifted = action == Action::Shift;
    let seen = Seen {
        plan,
        activates_in: Regions::new(),
        live: &Live::default(),
        is_awaited: false,
        others: OtherPlans::default(),
        here: Local { deployment: deployment.clone(), going: None, unfinished: None, is_shifted, raised },
        other: Other::Unasked,
        // Only a run that is going is judged by the time.
        now: Time::default(),
    };
    offers(&seen).into_iter().map(|offer| offer.way).next()
}

/// For a run that has failed or was stopped.
pub fn to_resume(run: &Run) -> Vec<Way> {
    resume::after_failure(run).into_iter().map(|it| it.offered(&run.deployment).way).collect()
}

impl WayOn {
    fn offered(self, deployment: &Deployment) -> Offer {
        let Input { mode, accept_lag, accept, skip_resources, skip_steps, .. } = &self.input;
        // The plan above gives the same resources by other names, and may add those of other plans.
        let less = if accept.is_empty() && skip_resources.is_empty() { "" } else { " --accept" };
        let consent = if mode.is_some() || *accept_lag { " --ungraceful" } else { "" };
        let passed_down = skip_steps.is_empty().then(|| deployment.command(&format!("resume{consent}{less}")));
        let way = Way { purpose: self.purpose, command: deployment.command(&self.input.command_line()) };
        Offer { way, passed_down }
    }
}

impl<'a> Seen<'a> {
    fn locals(&self) -> impl Iterator<Item = &Local<'a>> + Clone {
        let other = if let Other::Answered(local) = &self.other { Some(local) } else { None };
        [&self.here].into_iter().chain(other)
    }

    /// Its unfinished run cannot be resumed, because the other Region has failed over since.
    pub fn is_overtaken(&self, local: &Local<'_>) -> bool {
        let (here, there) = (self.live.failovers_here, self.live.failovers_there);
        let sides = match local.deployment == self.here.deployment {
            true => Sides { ours: here, theirs: there },
            false => Sides { ours: there, theirs: here },
        };
        local.unfinished.is_some_and(|run| run.input.action.is_failover() && sides.overtaken(run).is_some())
    }

    fn has_open_failover(&self, local: &Local<'_>) -> bool {
        local.unfinished.is_some_and(|run| run.input.action.is_failover()) && !self.is_overtaken(local)
    }

    fn offer(&self, deployment: &Deployment, purpose: impl Into<String>, verb: &str, flags: &str) -> Offer {
        let command = deployment.command(&format!("{verb} {}{flags}", self.plan));
        let passed_down = Some(deployment.command(&format!("{verb}{flags}")));
        Offer { way: Way { purpose: purpose.into(), command }, passed_down }
    }

    fn of_its_run(&self, local: &Local<'_>) -> Vec<Offer> {
        let Some(run) = local.going else {
            let resumable = local.unfinished.filter(|_| !self.is_overtaken(local));
            let mut ways = resumable.into_iter().flat_map(resume::after_failure).collect_vec();
            // The writer's Region is back, so nothing need be lost.
            if matches!(self.other, Other::Answered(_)) {
                ways.sort_by_key(|way| way.input.ungraceful());
            }
            return ways.into_iter().map(|it| it.offered(&local.deployment)).collect();
        };
        let own = run.waiting_approvals().into_iter().map(|(_, id)| run.answering_command(Action::Approve, &id));
        let approvals = own
            .chain(run.followed_approvals())
            .map(|command| Offer { way: Way { purpose: "To approve".into(), command }, passed_down: None });
        let offered = |way: Option<WayOn>| way.map(|it| it.offered(&local.deployment));
        let (consent, less) = (offered(resume::before_approval(run)), offered(resume::when_stalled(run, self.now)));
        let cancel = self.offer(&local.deployment, "To stop it, which undoes nothing", "cancel", "");
        consent.into_iter().chain(approvals).chain(less).chain([cancel]).collect()
    }

    /// Brings the load together. Nothing can be started in a silent Region.
    fn mending(&self) -> Vec<Way> {
        let Other::Silent(there) = &self.other else { return self.live.ways.clone() };
        let in_there = format!("--region {there}");
        let (later, now): (Vec<_>, Vec<_>) = self.live.ways.iter().partition(|way| way.command.contains(&in_there));
        // A new run would fail as the last did, and that one's cause has the way on.
        let now = now.into_iter().filter(|_| !self.has_open_failover(&self.here)).cloned();
        let later = later.into_iter().map(|way| {
            let purpose = way.purpose.replacen("To ", "to ", 1).replacen("Once ", "and ", 1);
            Way { purpose: format!("Once {there} answers, {purpose}"), ..way.clone() }
        });
        now.chain(later).collect()
    }

    /// What no load rests on.
    fn undoing(&self, local: &Local<'_>) -> Vec<Offer> {
        let unshift = local
            .is_shifted
            .then(|| self.offer(&local.deployment, "To undo the shift, once the zone is well", "unshift", ""));
        let purpose = match local.raised {
            _ if self.has_open_failover(local) => None,
            Raised::Preparation => Some("To end the preparation now"),
            Raised::Drill => Some("To undo the drill"),
            Raised::Nothing | Raised::Failover => None,
        };
        unshift.into_iter().chain(purpose.map(|it| self.offer(&local.deployment, it, "restore", ""))).collect()
    }

    /// How the incident ends. Nothing is released while a run is going, or before the load is together.
    fn ending(&self) -> Vec<Offer> {
        let involved = self.locals().filter(|it| it.raised == Raised::Failover || self.has_open_failover(it));
        let involved = involved.collect_vec();
        let is_moving = self.is_awaited || self.locals().any(|it| it.going.is_some());
        if involved.is_empty() || is_moving || !self.live.ways.is_empty() {
            return Vec::new();
        }
        let (here, is_open) = (&self.here.deployment, involved.iter().any(|it| self.has_open_failover(it)));
        let everywhere = |purpose: String| self.offer(here, purpose, "restore", " --everywhere");
        let live = self.live.regions.iter().join(" and ");
        match &self.other {
            Other::Unasked => vec![everywhere("Once the load is where it should stay, to end the incident".into())],
            Other::Silent(there) if !is_open && self.live.load(&here.region) != Load::Idle => {
                let end = everywhere(format!("Once {there} answers, to end the incident"));
                self.fail_back(there).into_iter().chain([end]).collect()
            }
            // `--everywhere` would be refused.
            Other::Silent(_) => vec![self.release(&self.here)],
            Other::Answered(_) if self.live.doubt().is_some() => involved.iter().map(|it| self.release(it)).collect(),
            Other::Answered(_) if is_open => {
                vec![everywhere(format!("To give up, which undoes no hook and lowers no count in {live}"))]
            }
            Other::Answered(_) => {
                // With nothing raised in the idle Region, the load has left it and has not been back.
                let left = self
                    .locals()
                    .find(|it| it.raised != Raised::Failover && self.live.load(&it.deployment.region) == Load::Idle);
                let end = everywhere(format!("To end the incident, with the load in {live}"));
                left.and_then(|it| self.fail_back(&it.deployment.region)).into_iter().chain([end]).collect()
            }
        }
    }

    fn fail_back(&self, region: &Region) -> Option<Offer> {
        let cost = match &self.others.left_behind[..] {
            [] => String::new(),
            [one] => format!(", which leaves {one} apart until it follows"),
            several => format!(", which leaves {} apart until they follow", first(10, several).join(", ")),
        };
        let (there, purpose) =
            (self.here.deployment.in_region(region), format!("Once {region} is well, to move there{cost}"));
        self.activates_in.contains(region).then(|| self.offer(&there, purpose, "activate", &format!(" --to {region}")))
    }

    /// Of one Region alone.
    fn release(&self, local: &Local<'_>) -> Offer {
        let region = &local.deployment.region;
        // A plain `restore` would be refused half way.
        let load = if self.others.live_in.contains(region) { Load::Unknown } else { self.live.load(region) };
        let (purpose, flags) = match (load, self.has_open_failover(local)) {
            (Load::Idle, true) => ("To give up, which undoes no hook".into(), ""),
            (Load::Idle, false) => (format!("To release {region}, which is idle"), ""),
            (_, true) => ("To give up, which undoes no hook and keeps the counts".into(), " --keep-counts"),
            (_, false) => (format!("To release {region}, and keep its counts"), " --keep-counts"),
        };
        self.offer(&local.deployment, purpose, "restore", flags)
    }
}
