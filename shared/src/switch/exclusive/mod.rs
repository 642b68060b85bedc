//! The `exclusive` step. `rules::exclusive` decides about each resource, and this puts those decisions together.

mod check;
mod health;

use std::time::Duration;

use futures::future::join_all;
pub use health::HealthQuestion;
use itertools::Itertools;

use super::{Decision, Intent, Situation, Switch, Verdict};
use crate::{
    aws::Detail,
    clock,
    error::{Error, Result, first},
    ids::{Span, fingerprint},
    input::{Input, Mode},
    observer::Observer,
    plan::{Exclusive, Pair},
    rules::{
        exclusive::{Call, Move, Next, Purpose, Seen, Side, Taking},
        failovers::is_after,
        live::Shown,
        peak::Series,
    },
    run::{Change, NOT_SEEN_STOPPED, STOP_IS_OWED},
    sides::OTHER_REGION_TIME_LIMIT,
};

/// How long a side is asked for, before the step gives up on it.
const SIDE_TIME_LIMIT: Duration = Duration::from_secs(12);
/// The same for the other Region's, in a run that can go on without it.
const OVERLAP_TIME_LIMIT: Duration = Duration::from_secs(5);
/// One read could be stale.
const STEADY_FOR: Span = Span(1);
const NAMED: usize = 5;

fn taking<'a>(step: &Exclusive, at: &'a Situation) -> Taking<'a> {
    Taking {
        here: at.here(),
        there: &at.other_region,
        may_overlap: step.allow_overlap && at.input.ungraceful(),
        recovery_began: at.origin.started,
        // A forecast pretends that the step began a minute ago, which may be before the last failover.
        began: at.began.max(at.run.started),
        now: at.now,
    }
}

impl Switch for Exclusive {
    type Seen = Vec<(Pair, Seen)>;
    type Write = Vec<(Pair, Move)>;

    /// A mapping is between states, or someone else is changing a rule.
    const PASSING_REFUSALS: &[&str] =
        &["ResourceInUseException", "ResourceConflictException", "ConcurrentModificationException"];

    fn subject(&self) -> String {
        format!("work {}", fingerprint(&self.arns().sorted().join(" ")))
    }

    async fn read(&self, observer: &Observer<'_>, _: &[Intent<Self::Write>], at: &Situation) -> Result<Self::Seen> {
        let time_limit = match (taking(self, at).may_overlap, at.other_was_silent) {
            (true, true) => OTHER_REGION_TIME_LIMIT,
            (true, false) => OVERLAP_TIME_LIMIT,
            (false, _) => SIDE_TIME_LIMIT,
        };
        // The notes come first: a write that ends in between then shows in them or in the sides.
        let theirs = async {
            // They may alone have a service's bounds, so one lost reply is not taken for silence.
            match observer.notes(&at.other_region).await {
                Err(_) if !at.other_was_silent => observer.notes(&at.other_region).await,
                notes => notes,
            }
        };
        let (ours, theirs) = futures::join!(observer.notes(at.here()), theirs);
        let (ours, theirs) = (ours?, theirs.unwrap_or_default());
        let one = async |pair: Pair| {
            let samples = async {
                match pair.other.has_capacity() {
                    true => observer.table.get::<Series>(&pair.other.identity()).await,
                    false => Ok(None),
                }
            };
            let (own, other, samples) = futures::join!(
                observer.side(&pair.own, Detail::Size, SIDE_TIME_LIMIT),
                observer.side(&pair.other, Detail::Proof, time_limit),
                samples
            );
            let own = match own {
                Err(error) if error.transient => return Err(error.during(&pair.name)),
                own => own,
            };
            let seen = Seen {
                kind: pair.own.kind(),
                own,
                other,
                ours: ours.of(&pair),
                theirs: theirs.of(&pair),
                samples: samples?,
            };
            Ok((pair, seen))
        };
        join_all(self.pairs(at.here()).into_iter().map(|pair| Box::pin(one(pair)))).await.into_iter().collect()
    }

    fn decide(&self, all: &Self::Seen, _: &[Intent<Self::Write>], at: &Situation) -> Decision<Self::Write> {
        let taking = taking(self, at);
        let (mut moves, mut waits, mut refusals, mut overlapping) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut is_for_silence = false;
        for (pair, seen) in all {
            match taking.next(seen) {
                Next::Send(sent) => moves.push((pair, seen, sent)),
                Next::Wait(why) => waits.push(format!("{} {why}", pair.name)),
                Next::Refuse(why) => refusals.push(format!("{} {why}", pair.name)),
                Next::OtherUnread(why) => {
                    refusals.push(format!("{} {why}", pair.name));
                    is_for_silence = true;
                }
                Next::RunsHereAndMayOverlap => overlapping.push(&pair.name),
                Next::RunsHere => {}
            }
        }
        if !refusals.is_empty() {
            // Nothing more is stopped, but what this step has stopped is not left to run nowhere.
            moves.retain(|(_, seen, sent)| sent.purpose != Purpose::Stop && seen.ours.claimed >= Some(at.began));
        }

        if !moves.is_empty() {
            let changes = moves.iter().flat_map(|(pair, seen, sent)| changes(pair, seen, sent, taking, at)).collect();
            Decision::Write(moves.into_iter().map(|(pair, _, sent)| (pair.clone(), sent)).collect(), changes)
        } else if !refusals.is_empty() {
            let way_on = if is_for_silence { format!(". {}", way_past_silence(self, at)) } else { String::new() };
            Decision::Refuse(first(2, &refusals).join("; ") + &way_on)
        } else if !waits.is_empty() {
            Decision::Wait(first(NAMED, &waits).join("; "))
        } else if overlapping.is_empty() {
            Decision::DoneAfter(STEADY_FOR, format!("the work runs in {} only", taking.here))
        } else {
            let (here, there, names) = (taking.here, taking.there, first(NAMED, &overlapping).join(", "));
            let state = format!(
                "the work runs in {here}, and may also run in {there} until Switchyard can stop it there: {names}"
            );
            Decision::DoneAfter(STEADY_FOR, state)
        }
    }

    async fn write(&self, observer: &Observer<'_>, moves: &Self::Write, at: &Situation) -> Result<()> {
        let taking = taking(self, at);
        let one = async |(pair, sent): &(Pair, Move)| {
            let may_send = async || {
                let theirs = observer.note(taking.there, pair).await.unwrap_or_default();
                let is_starting = sent.purpose == Purpose::Start && is_after(theirs.starts_until, clock::now());
                match is_starting || is_after(theirs.claimed, at.began) {
                    true => Err(Error::transient(format!("a run in {} is taking it too", taking.there))),
                    false => Ok(()),
                }
            };
            observer.send_move(pair, sent, Some(at.began), may_send).await.map_err(|error| match sent.purpose {
                // Even a refusal does not end a run that can go on without the stop.
                Purpose::Stop => Error { transient: error.transient || taking.may_overlap, ..error }.during(&pair.name),
                Purpose::Start => error.during(format_args!("{} may run in neither Region", pair.name)),
                Purpose::StartAnyway => error.during(&pair.name),
            })
        };
        let errors = join_all(moves.iter().map(|it| Box::pin(one(it)))).await.into_iter().filter_map(Result::err);
        errors.min_by_key(|error| error.transient).map_or(Ok(()), Err)
    }

    async fn unready(&self, observer: &Observer<'_>, at: &Situation) -> Result<Option<String>> {
        let lacks = HealthQuestion::about(self, observer, at.here()).ask(observer.fleet.aws()).await?;
        Ok((!lacks.is_empty()).then(|| first(NAMED, &lacks).join("; ")))
    }

    async fn check(&self, observer: &Observer<'_>, at: &Situation) -> Result<Vec<Verdict>> {
        check::all(self, observer, at).await
    }

    async fn shown(&self, _: &Observer<'_>, _: &[Intent<Self::Write>], _: &Situation) -> Result<Option<Shown>> {
        Ok(None)
    }

    /// A hook may be what creates this Region's side.
    fn hook_may_help(&self, all: &Self::Seen) -> bool {
        all.iter().all(|(_, seen)| seen.other.is_ok())
    }
}

/// A dry run polls once, so with a stop it shows the start that would follow.
fn changes(pair: &Pair, seen: &Seen, sent: &Move, taking: Taking<'_>, at: &Situation) -> Vec<Change> {
    let lines = |arn, side: &Result<Side>, calls: &[Call]| {
        let calls = side.iter().cartesian_product(calls);
        calls.map(|(side, call)| call.change(&pair.name, arn, side, at.now)).collect_vec()
    };
    match sent.purpose {
        Purpose::Stop => {
            let own = seen.own.iter().filter(|_| at.run.dry);
            let starts = own.flat_map(|own| taking.calls_to_start(own, seen)).collect_vec();
            [lines(&pair.other, &seen.other, &sent.calls), lines(&pair.own, &seen.own, &starts)].concat()
        }
        Purpose::Start => lines(&pair.own, &seen.own, &sent.calls),
        Purpose::StartAnyway => {
            let before = format!("{} in {}{NOT_SEEN_STOPPED}", pair.name, taking.there);
            let owed = Change { at: at.now, call: "a reminder".into(), before, after: STOP_IS_OWED.into() };
            [lines(&pair.own, &seen.own, &sent.calls), vec![owed]].concat()
        }
    }
}

fn way_past_silence(step: &Exclusive, at: &Situation) -> String {
    let (there, going_on) = (&at.other_region, at.going_on());
    let ungraceful = at.offer(&Input { mode: Some(Mode::Ungraceful), ..going_on.clone() });
    let mut skipping = going_on.clone();
    skipping.skip_steps.push(at.step.clone());
    let risking = match step.allow_overlap {
        true => format!("run {ungraceful}"),
        false => format!("apply the plan with `allowOverlap: true`, and run {ungraceful}"),
    };
    format!(
        "Once {there} can be read, run {}. To start the work regardless, and risk overlap, {risking}. To leave it where \
         it is, run {}",
        at.offer(&going_on),
        at.offer(&skipping)
    )
}
