//! Seeded actions of two plans that share a service, started without waiting for each other, while some writes land
//! late. What each run said must be true, and everything must end at its first values.

use std::{cell::RefCell, fmt, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use chrono::{DateTime, Utc};
use fastrand::Rng;
use futures::future::try_join_all;
use itertools::Itertools;
use serde_json::{Value, json};
use switchyard_shared::input::Action::{self, Activate, Drill, Prepare, Restore, Shift, Unshift};
use switchyard_simulator::{Change, Effect, Fault, Snapshot, Span};
use tokio::time::{Instant, sleep};

use crate::{
    case::{LATE, Leg, VERY_LATE},
    history::{self, since},
    promises::Ending,
    rig::{LONGEST_RUN, POLL, Rig, failure},
    setting,
    shop::{HERE, Shop},
    staging::{IN_PROCESS, seed},
    sweep::side_by_side,
};

const SHOP: &str = "shop";
/// Has only the shop's first tier, and wants more of it.
const ADMIN: &str = "admin";
const ADMIN_PERCENT: u32 = 150;
/// How a run may end when it meets another.
const REFUSALS: [&str; 4] = ["RunInProgress", "Superseded", "RestoreRefused", "ABORTED"];
const WRITES: [&str; 5] =
    ["RegisterScalableTarget", "UpdateService", "UpdateAutoScalingGroup", "StartZonalShift", "CancelZonalShift"];

#[derive(Clone, Copy, PartialEq)]
enum Move {
    Run {
        plan: &'static str,
        action: Action,
        force: bool,
    },
    Cancel(&'static str),
    RestoreEverywhere,
    KeepFloor,
    /// Holds up the next call of this step.
    Delay(&'static str, Span),
}

/// A run as it went.
struct Ran {
    what: Move,
    started: DateTime<Utc>,
    ended: DateTime<Utc>,
    failure: Option<String>,
}

/// Each with its time from the start.
fn moves(random: &mut Rng) -> Vec<(Duration, Move)> {
    let (mut at, mut latest) = (Duration::ZERO, SHOP);
    let (mut moves, mut prepared) = (Vec::new(), false);
    let actions = [Some(Activate), Some(Prepare), Some(Drill), Some(Restore), Some(Shift), Some(Unshift), None];
    for _ in 0..random.usize(6..=10) {
        if random.u8(..3) == 0 {
            let write = WRITES[random.usize(..WRITES.len())];
            moves.push((at, Move::Delay(write, if random.u8(..3) == 0 { VERY_LATE } else { LATE })));
        }
        let plan = if random.u8(..3) == 0 { ADMIN } else { SHOP };
        let what = match random.choice(actions) {
            Some(Some(action @ (Shift | Unshift))) => Move::Run { plan: SHOP, action, force: false },
            // Unless it is forced, a preparation's release may keep the counts for good.
            Some(Some(action)) => {
                Move::Run { plan, action, force: action == Restore && (prepared || random.u8(..4) > 0) }
            }
            _ => Move::Cancel(latest),
        };
        if let Move::Run { plan, action, .. } = what {
            (latest, prepared) = (plan, prepared || action == Prepare);
        }
        moves.push((at, what));
        if random.u8(..10) == 0 {
            moves.push((at + Duration::from_millis(random.u64(..8000)), Move::RestoreEverywhere));
        }
        moves.push((at + Duration::from_millis(random.u64(..4000)), Move::KeepFloor));
        at += Duration::from_millis(random.u64(..3000));
    }
    moves
}

fn shop() -> Shop {
    let mut shop = Shop::small();
    // Long enough for one run to find another waiting.
    shop.tiers.iter_mut().for_each(|tier| tier.standby["healthDelay"] = "1s".into());
    shop
}

fn admin_plan(shop: &Shop, fleet: &Snapshot) -> Value {
    let admin = Shop { tiers: shop.tiers[..1].to_vec(), target_percent: ADMIN_PERCENT, ..shop.clone() };
    let plan = admin.plan(fleet);
    json!({"name": ADMIN, "regions": plan["regions"], "activate": plan["activate"]})
}

struct Player<'a> {
    rig: &'a Rig,
    /// The plan and ARN of each execution so far.
    executions: RefCell<Vec<(&'static str, String)>>,
}

impl Player<'_> {
    async fn make(&self, what: Move) -> Result<Option<Ran>> {
        match what {
            Move::Run { plan, action, force } => {
                let mut input = Leg::clean(action).input();
                input["plan"] = plan.into();
                if force {
                    input["force"] = true.into();
                }
                let started = self.now();
                let failure = self.run(plan, &input).await.with_context(|| what.to_string())?;
                return Ok(Some(Ran { what, started, ended: self.now(), failure }));
            }
            Move::Cancel(plan) => {
                let executions = self.executions.borrow().clone();
                for (_, arn) in executions.iter().filter(|(its, _)| *its == plan) {
                    self.rig.console().stop_execution(arn).await?;
                }
            }
            Move::RestoreEverywhere => {
                let (started, (_, said)) = (self.now(), self.rig.restore_everywhere().await?);
                // It is refused while a run is going, and before any failover.
                return Ok(said.contains("Started").then(|| Ran { what, started, ended: self.now(), failure: None }));
            }
            Move::KeepFloor => self.rig.keep_floor().await?,
            Move::Delay(write, delay) => {
                let (action, delay) = (Some(format!("*:{write}")), Some(delay));
                let fault = Fault { action, delay, nth: Some(1), ..Fault::new(Effect::Late) };
                self.rig.simulator().change(Change::AddFault(fault))?;
            }
        }
        Ok(None)
    }

    async fn run(&self, plan: &'static str, input: &Value) -> Result<Option<String>> {
        let (console, deadline) = (self.rig.console(), Instant::now() + LONGEST_RUN);
        let arn = console.start_execution(input).await?;
        self.executions.borrow_mut().push((plan, arn.clone()));
        while Instant::now() < deadline {
            sleep(POLL).await;
            let execution = console.execution(&arn).await?;
            if !execution.is_running() {
                return Ok(failure(execution));
            }
        }
        console.stop_execution(&arn).await?;
        Ok(Some("it did not end".into()))
    }

    fn now(&self) -> DateTime<Utc> {
        self.rig.simulator().snapshot().at
    }

    /// Makes the moves, and then undoes everything, without waiting for late writes. With `cut`, the fleet is cut first,
    /// and `keep-floor` checks it that long into the undoing. Returns when the undoing began.
    async fn play(
        &self,
        moves: &[(Duration, Move)],
        cut: Option<Duration>,
        runs: &mut Vec<Ran>,
    ) -> Result<DateTime<Utc>> {
        let in_time = moves.iter().map(async |(at, what)| {
            sleep(*at).await;
            self.make(*what).await
        });
        runs.extend(try_join_all(in_time).await?.into_iter().flatten());
        let undoing = self.now();
        let keep_floor = async {
            let Some(delay) = cut else { return Ok(()) };
            // Not at the very instant up to which the holds are judged.
            sleep(Duration::from_millis(1)).await;
            self.rig.cut()?;
            sleep(delay).await;
            self.rig.keep_floor().await
        };
        let undo = async {
            for (plan, action) in [(SHOP, Unshift), (SHOP, Restore), (ADMIN, Restore)] {
                runs.extend(self.make(Move::Run { plan, action, force: action == Restore }).await?);
                ensure!(runs.last().is_some_and(|run| run.failure.is_none()), "the last {action} of {plan} failed");
            }
            Ok(())
        };
        futures::try_join!(keep_floor, undo).map(|_| undoing)
    }
}

/// A run that passed is right when it ends, and its capacity stays until a run that may release it begins.
fn judge(shop: &Shop, runs: &[Ran], fleet: &Snapshot, cut: DateTime<Utc>) -> Result<()> {
    let tiers = || shop.tiers.iter().map(|tier| (tier, fleet.get(HERE, &tier.name).expect("in the fleet")));
    tiers().try_for_each(|(_, state)| history::never_below_its_first_values(state))?;
    for run in runs {
        if let Some(failure) = &run.failure {
            ensure!(REFUSALS.iter().any(|name| failure.starts_with(name)), "{} failed with {failure}", run.what);
            continue;
        }
        let Move::Run { plan, action: action @ (Activate | Prepare | Shift), .. } = run.what else { continue };
        // The load never goes back, so only a forced restore may release a failover's holds.
        let release =
            Move::Run { plan, action: if action == Shift { Unshift } else { Restore }, force: action != Shift };
        let releases = runs.iter().filter(|it| it.what == release && it.ended > run.started && !it.never_opened());
        let until = releases.map(|it| it.started).fold(cut, DateTime::min);
        // It releases the shop's minimums. After a failover the counts must stay.
        let everywhere = runs.iter().filter(|it| it.what == Move::RestoreEverywhere && it.ended > run.started);
        let held = everywhere.filter(|_| plan == SHOP).map(|it| it.started).fold(until, DateTime::min);
        for (tier, state) in tiers().take(if plan == ADMIN { 1 } else { usize::MAX }).filter(|_| run.ended < held) {
            let point = since(state, run.ended)[0];
            let (level, healthy) = match (action, plan) {
                (Shift, _) => (state.history[0].desired, point.healthy - point.spread[0]),
                (_, ADMIN) => ((tier.peak * ADMIN_PERCENT).div_ceil(100), point.healthy),
                _ => (shop.target(tier), point.healthy),
            };
            ensure!(healthy >= level, "{} passed with {healthy} of {level} healthy in {}", run.what, tier.name);
            history::stays_at(state, level, run.ended, held)
                .and(history::count_stays_at(state, level, run.ended, if action == Activate { until } else { held }))
                .with_context(|| format!("after {}", run.what))?;
        }
    }
    Ok(())
}

impl Ran {
    fn never_opened(&self) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.starts_with("RunInProgress"))
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Run { plan, action, force } => write!(f, "{action} {plan}{}", if *force { " --force" } else { "" }),
            Self::Cancel(plan) => write!(f, "cancel {plan}"),
            Self::RestoreEverywhere => write!(f, "restore shop --everywhere"),
            Self::KeepFloor => write!(f, "keep-floor"),
            Self::Delay(write, delay) => write!(f, "the next {write} is {:?} late", delay.0),
        }
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [started, ended] = [self.started, self.ended].map(|at| at.format("%T%.3f"));
        write!(f, "  {started} to {ended} {}: {:.200}", self.what, self.failure.as_deref().unwrap_or("succeeded"))
    }
}

async fn play(seed: u64) -> Result<()> {
    let mut random = Rng::with_seed(seed);
    let (shop, moves) = (shop(), moves(&mut random));
    let cut = seed.is_multiple_of(2).then(|| Duration::from_millis(random.u64(..2000)));
    let rig = &Rig::start(shop.clone()).await?;
    let first = rig.simulator().snapshot();
    rig.apply(&admin_plan(&shop, &first)).await?;

    let mut runs = Vec::new();
    let played = Player { rig, executions: RefCell::default() }.play(&moves, cut, &mut runs).await;
    let last = rig.at_rest().await?;
    // A count that `restore --everywhere` kept stays, under a maximum that allows it.
    let mut expected = first.clone();
    if runs.iter().any(|run| run.what == Move::RestoreEverywhere) {
        for (state, last) in expected.resources.iter_mut().zip(&last.resources) {
            state.desired = last.desired;
            state.max = state.max.map(|max| max.max(last.desired));
        }
    }
    let ending = Ending::of(&last, &rig.table().await?);
    let original = Ending::of(&expected, &Default::default());
    let verdict = played.and_then(|undoing| {
        judge(&shop, &runs, &last, if cut.is_some() { undoing } else { last.at })?;
        ensure!(ending == original, "it ends as {ending:?}, not as {original:?}");
        Ok(())
    });
    let story = format!("{}\n{}", moves.iter().map(|(_, what)| what).join(", "), runs.iter().join("\n"));
    verdict.map_err(|error| rig.with_excerpt(anyhow!("{error:#}\n{story}")))
}

#[test]
fn overlapping_actions_end_with_everything_at_its_first_values() -> Result<()> {
    let seeds = (seed()..seed() + setting("OVERLAPS").unwrap_or(10)).collect_vec();
    let failures = side_by_side(&seeds, |&seed| {
        let played = IN_PROCESS.run(seed, async || play(seed).await);
        played.with_context(|| format!("SEED={seed} OVERLAPS=1 cargo test --test faults overlapping"))
    });
    ensure!(failures == 0, "{failures} seeds failed");
    Ok(())
}
