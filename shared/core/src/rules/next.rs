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
    /// The fleet was below one of its holds when they were last compared.
    pub is_unmet: bool,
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
    /// One of them runs this one.
    pub has_parent: bool,
}

pub struct Seen<'a> {
    pub plan: &'a str,
    /// The Regions in which the plan has `activate` steps.
    pub activates_in: Regions,
    /// The Regions in which it has `deactivate` steps.
    pub survives_in: Regions,
    pub live: &'a Live,
    /// The flags of one of its names are not at rest.
    pub is_settling: bool,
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
    let holds = at_rest.flat_map(|local| seen.raising_again(local).into_iter().chain(seen.undoing(local)));
    seen.failing_over().into_iter().chain(runs).chain(mends).chain(holds).chain(seen.ending()).collect()
}

/// The ways past what holds back a run that is going.
pub fn while_held_back(run: &Run, now: Time) -> Vec<Way> {
    let ways = resume::before_approval(run).into_iter().chain(resume::when_stalled(run, now));
    ways.map(|it| it.offered(&run.deployment).way).collect()
}

/// Brings the load together. The writer's Region comes first, since no data has to move. Nothing can be started in a
/// `silent` Region, so its way comes last.
pub fn to_mend(live: &Live, silent: Option<&Region>) -> Vec<Way> {
    let settled = if live.writers.is_empty() { &live.regions } else { &live.writers };
    let rank = |way: &&Way| (!way.is_due(), !settled.iter().any(|region| way.acts_in(region)));
    let ways = live.ways.iter().sorted_by_key(rank).cloned();
    let Some(there) = silent else { return ways.collect() };
    let (later, now): (Vec<_>, Vec<_>) = ways.partition(|way| way.acts_in(there));
    now.into_iter().chain(later.into_iter().map(|way| way.once_it_answers(there))).collect()
}

/// For a failover's or a preparation's capacity, which has been cut.
pub fn to_raise_again(plan: &str, deployment: &Deployment) -> Way {
    let command = deployment.command(&format!("prepare {plan} --to {} --for 24h", deployment.region));
    Way { purpose: "To raise it again, and keep it for a day".into(), command }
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
    let here = Local {
        deployment: deployment.clone(),
        going: None,
        unfinished: None,
        is_shifted: action == Action::Shift,
        raised,
        is_unmet: false,
    };
    let seen = Seen {
        plan,
        activates_in: Regions::new(),
        survives_in: Regions::new(),
        live: &Live::default(),
        is_settling: false,
        is_awaited: false,
        others: OtherPlans::default(),
        here,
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

impl Way {
    fn acts_in(&self, region: &Region) -> bool {
        self.command.contains(&format!("--region {region}"))
    }

    fn is_due(&self) -> bool {
        !self.purpose.starts_with("Once ")
    }

    fn once_it_answers(self, silent: &Region) -> Self {
        let purpose = self.purpose.replacen("To ", "to ", 1).replacen("Once ", "and ", 1);
        Self { purpose: format!("Once {silent} answers, {purpose}"), ..self }
    }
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

    /// Only a person can say that a silent Region is down. A plan that runs this one moves it too.
    fn failing_over(&self) -> Option<Offer> {
        let there = self.silent()?;
        let here = &self.here.deployment;
        let is_going = self.here.going.is_some_and(|run| run.input.action.is_failover());
        let has_another_way = is_going || self.has_open_failover(&self.here) || !self.live.ways.is_empty();
        if has_another_way || self.others.has_parent || self.live.regions.iter().eq([&here.region]) {
            return None;
        }
        let purpose = format!("If {there} is down, to fail over");
        if self.survives_in.contains(&here.region) {
            return Some(self.offer(here, purpose, "deactivate", &format!(" --away-from {there}")));
        }
        let to = format!(" --to {}", here.region);
        self.activates_in.contains(&here.region).then(|| self.offer(here, purpose, "activate", &to))
    }

    fn silent(&self) -> Option<&Region> {
        if let Other::Silent(there) = &self.other { Some(there) } else { None }
    }

    fn mending(&self) -> Vec<Way> {
        let mut ways = to_mend(self.live, self.silent());
        // A new run here would fail as the last did, and that one's cause has the way on.
        if let Some(there) = self.silent().filter(|_| self.has_open_failover(&self.here)) {
            ways.retain(|way| way.acts_in(there));
        }
        let without_writer = self.activates_in.iter().filter(|it| self.live.writers.iter().any(|writer| writer != *it));
        for region in without_writer {
            let moves = ways.iter_mut().filter(|way| way.acts_in(region) && way.command.contains(" activate "));
            moves.for_each(|way| way.purpose += &self.cost_to_others());
        }
        ways
    }

    /// Of a failover of this plan alone. It follows a purpose.
    fn cost_to_others(&self) -> String {
        match &self.others.left_behind[..] {
            [] => String::new(),
            [one] => format!(", which leaves {one} apart until it follows"),
            several => format!(", which leaves {} apart until they follow", first(10, several).join(", ")),
        }
    }

    fn raising_again(&self, local: &Local<'_>) -> Option<Offer> {
        let region = &local.deployment.region;
        let is_needed = match local.raised {
            Raised::Preparation => true,
            Raised::Failover => self.live.load(region) != Load::Idle && !self.has_open_failover(local),
            Raised::Nothing | Raised::Drill => false,
        };
        (local.is_unmet && is_needed && self.activates_in.contains(region))
            .then(|| Offer { way: to_raise_again(self.plan, &local.deployment), passed_down: None })
    }

    /// What no load rests on.
    fn undoing(&self, local: &Local<'_>) -> Vec<Offer> {
        let unshift = local
            .is_shifted
            .then(|| self.offer(&local.deployment, "To undo the shift, once the zone is well", "unshift", ""));
        let purpose = match local.raised {
            _ if self.has_open_failover(local) || self.is_awaited => None,
            Raised::Preparation => Some("To end the preparation now"),
            Raised::Drill => Some("To undo the drill"),
            Raised::Nothing | Raised::Failover => None,
        };
        let release = purpose.map(|it| self.offer(&local.deployment, it, "restore", ""));
        // The silent Region may be down, and then this capacity is needed.
        let release = release.map(|offer| match self.silent() {
            Some(there) => Offer { way: offer.way.once_it_answers(there), ..offer },
            None => offer,
        });
        unshift.into_iter().chain(release).collect()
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
            // The silent Region may be down, and then this capacity is needed, wherever the load is now.
            Other::Silent(there) if is_open => {
                vec![everywhere(format!("Once {there} answers, to give up, which undoes no hook"))]
            }
            Other::Silent(there) => {
                let back = self.fail_back(there).filter(|_| self.live.load(&here.region) != Load::Idle);
                back.into_iter().chain([everywhere(format!("Once {there} answers, to end the incident"))]).collect()
            }
            Other::Answered(_) if self.live.doubt().is_some() => involved.iter().map(|it| self.release(it)).collect(),
            Other::Answered(_) if is_open => {
                vec![everywhere(format!("To give up, which undoes no hook and lowers no count in {live}"))]
            }
            Other::Answered(_) => {
                // With nothing raised in the idle Region, the load has left it and has not been back.
                let left = self
                    .locals()
                    .find(|it| it.raised != Raised::Failover && self.live.load(&it.deployment.region) == Load::Idle);
                let when = if self.is_settling { "Once DNS has settled, to" } else { "To" };
                let end = everywhere(format!("{when} end the incident, with the load in {live}"));
                left.and_then(|it| self.fail_back(&it.deployment.region)).into_iter().chain([end]).collect()
            }
        }
    }

    fn fail_back(&self, region: &Region) -> Option<Offer> {
        let cost = self.cost_to_others();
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
            (Load::Idle, true) => ("To give up, which undoes no hook and lowers the counts".into(), ""),
            (Load::Idle, false) => (format!("To release {region}, which is idle"), ""),
            (_, true) => ("To give up, which undoes no hook and keeps the counts".into(), " --keep-counts"),
            (_, false) => (format!("To release {region}, and keep its counts"), " --keep-counts"),
        };
        self.offer(&local.deployment, purpose, "restore", flags)
    }
}
