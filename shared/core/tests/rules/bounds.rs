//! The longest and largest runs that a plan allows stay inside the limits of Step Functions and DynamoDB.
//!
//! A fake clock follows the definition's loop. Functions take next to no time, which makes for the most invocations,
//! and every step succeeds at its last moment, but for the one that times out. `--nocapture` shows the figures.

mod drive;

use std::io::Write as _;

use flate2::{Compression, write::GzEncoder};
use itertools::Itertools;
use serde_json::{Value, json};
use switchyard_core::{
    error::ErrorName,
    ids::{Kind, Span, fingerprint},
    input::{
        Action::{self, *},
        Input,
    },
    plan::Plan,
    run::{Envelope, Next, Run, Work},
};

use self::drive::{Drive, Weather, stall};
use crate::given::*;

/// A Task's five, a Wait's two and a Choice's two.
const EVENTS_PER_INVOCATION: usize = 9;
/// A Task's attempt that fails is scheduled, started and failed.
const EVENTS_PER_RETRY: usize = 3;
/// The execution's start and end, and its last state.
const OTHER_EVENTS: usize = 4;
const LONGEST_ENVELOPE: usize = 64 * 1024;
const LARGEST_ITEM: usize = 400_000;

/// `length` characters, of which the 32 of a generated id do not compress.
fn long(what: &str, number: usize, length: usize) -> String {
    let id = [1, 2].map(|half| fingerprint(&format!("{what} {number} {half}"))).concat();
    id.chars().chain(format!("-production-{what}").chars().cycle()).take(length).collect()
}

/// Names as long as AWS and the plan's 350 KB allow.
fn fleet(count: usize, kind: Kind) -> Vec<Value> {
    let length = if count > 200 { 38 } else { 255 };
    let resource = |n| {
        let (cluster, name) = (long("cluster", n / 10, length), long("service", n, length));
        let arn = |region| match kind {
            Kind::Service => format!("arn:aws:ecs:{region}:111122223333:service/{cluster}/{name}"),
            _ => group_arn(region, &name).as_str().replace(":1111:", &format!(":{}:", long(region, n, 32))),
        };
        json!({"name": long("name", n, if kind == Kind::Service { 64 } else { 32 }), "arns": [arn(EAST), arn(WEST)]})
    };
    (0..count).map(resource).collect()
}

/// Steps that share twelve hours: each letter is a scale step, a hook or an approval.
fn steps(letters: &str, resources: &[Value]) -> Value {
    let timeout = Span(Span::hours(12).0 / letters.len() as u32);
    let mut shares = resources.chunks(resources.len().div_ceil(letters.matches('s').count().max(1))).cycle();
    let step = |(number, letter)| {
        let work = match letter {
            's' => json!({"scale": {"timeout": timeout, "resources": shares.next()}}),
            'h' => hook_step("hook", json!({"timeout": timeout, "retryInterval": "1s"})),
            _ => json!({"approval": {"timeout": timeout}, "description": "𝄞".repeat(1000)}),
        };
        with(work, json!({"name": long("step", number, 64)}))
    };
    letters.chars().enumerate().map(step).collect()
}

fn size_of(envelope: &Envelope) -> usize {
    serde_json::to_vec(envelope).unwrap().len()
}

fn stored_size(run: &Run) -> usize {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(&serde_json::to_vec(run).unwrap()).unwrap();
    gzip.finish().unwrap().len()
}

/// Checks the execution's limits, and gives the ended run and its figures.
fn driven(case: &str, plan: &Plan, action: Action, weather: Weather) -> (Run, String) {
    let mut run = compile(plan, input(action), None).unwrap();
    let doomed = run.steps.len() - if action == Drill { 2 } else { 1 };
    let count = |wanted: fn(&Work) -> bool| run.steps.iter().filter(|step| wanted(&step.work)).count();
    let capacity_lasts = count(Work::moves_load) * count(|work| matches!(work, Work::Scale(_))) > 200;
    let mut drive = Drive { now: minute(0), weather, doomed, capacity_lasts };
    let (mut events, mut envelope) = (OTHER_EVENTS + 2 * EVENTS_PER_INVOCATION, 0);
    while let Some(index) = run.position().filter(|_| events < 25_000) {
        drive.invocation(&mut run, index);
        events += EVENTS_PER_INVOCATION + weather.retries() as usize * EVENTS_PER_RETRY;
        // An envelope's size changes little from poll to poll, and making one sorts the whole fleet.
        if run.steps[index].polls < 8 || run.invocations.is_multiple_of(100) {
            envelope = envelope.max(size_of(&run.envelope(drive.now)));
        }
        drive.now = drive.now + run.wait(drive.now);
    }
    run.conclude(drive.now);
    let last = run.envelope(drive.now);
    envelope = envelope.max(size_of(&last));
    let lasted = Span::between(minute(0), drive.now).rough();

    let figures = format!("{case}, {weather:?}: {lasted}, {events} events, envelope {envelope} bytes");
    assert!(events < 20_000 && envelope < LONGEST_ENVELOPE && lasted >= Span::hours(12), "{figures}");
    assert_eq!((last.next, last.error), (Next::Failed, Some(ErrorName::StepTimedOut)), "{figures}");
    assert!(last.cause.unwrap().chars().count() <= 32_768, "a Fail state's cause, in {case}");
    (run, figures)
}

fn stays_in_bounds(case: &str, plan: &Plan, action: Action, weather: Weather) {
    let (run, figures) = driven(case, plan, action, weather);
    let stored = stored_size(&run);
    println!("{figures}, stored {stored} bytes");
    assert!(stored < LARGEST_ITEM, "{case}: {stored} bytes");
}

#[test]
fn a_fleet_that_never_turns_healthy() {
    for (count, weather) in
        [(200, Weather::Slow), (200, Weather::Restless), (200, Weather::Throttled), (1000, Weather::Slow)]
    {
        let plan = plan(json!({"activate": steps("s", &fleet(count, Kind::Service))}));
        stays_in_bounds(&format!("{count} services"), &plan, Activate, weather);
    }
}

#[test]
fn a_run_that_lambda_throttles_from_start_to_end() {
    for (letters, retries) in [("s", 1), ("s", 20), ("sha", 3), ("sha", 20)] {
        let plan = plan(json!({"activate": steps(letters, &fleet(20, Kind::Service))}));
        stays_in_bounds(letters, &plan, Activate, Weather::Crowded(retries));
    }
}

#[test]
fn the_most_steps_hooks_and_checks_after_approvals() {
    let cases = [
        ("100 scale steps", "s".repeat(100)),
        ("one hook", "h".into()),
        ("200 slow checks before hooks", "s".repeat(20) + &"h".repeat(10)),
        ("2,500 checks before hooks", "s".repeat(50) + &"h".repeat(50)),
        ("100 hooks", "h".repeat(100)),
        ("a scale step, then 50 approvals", format!("s{}", "a".repeat(50))),
        ("200 checks after approvals, in 100 steps", "s".repeat(20) + &"a".repeat(10) + &"s".repeat(70)),
    ];
    for (case, letters) in cases {
        let plan = plan(json!({"activate": steps(&letters, &fleet(100, Kind::Service))}));
        for weather in if letters.contains('s') { &[Weather::Slow, Weather::Restless][..] } else { &[Weather::Slow] } {
            stays_in_bounds(case, &plan, Activate, *weather);
        }
    }
}

/// Each branch is a run of one step, which the other cases cover. This is the execution that waits for them all.
#[test]
fn the_most_branches_for_a_week() {
    let mut steps = steps(&"sha".repeat(33), &fleet(495, Kind::Service));
    steps.as_array_mut().unwrap().iter_mut().for_each(|step| step["needs"] = json!([]));
    let plan = plan(json!({"activate": steps}));
    for retries in [0, 1, 20] {
        let (mut run, mut now, mut events) = (compile(&plan, input(Activate), None).unwrap(), minute(0), OTHER_EVENTS);
        for step in &mut run.steps {
            step.begin(now);
            step.note = "𝄞".repeat(1000);
            step.pending().enumerate().for_each(|(number, row)| stall(row, number, now));
        }
        while now < minute(0) + Span::hours(if retries == 20 { 24 } else { 168 }) {
            run.count_invocation(retries);
            events += EVENTS_PER_INVOCATION + retries as usize * EVENTS_PER_RETRY;
            now = now + run.wait(now);
        }
        let (envelope, stored) = (size_of(&run.envelope(now)), stored_size(&run));
        println!("99 branches, {retries} retries: {events} events, envelope {envelope} bytes, stored {stored} bytes");
        assert!(run.going().len() == 99 && events < 20_000 && envelope < LONGEST_ENVELOPE && stored < LARGEST_ITEM);
    }
}

#[test]
fn a_drill_of_the_largest_fleet() {
    let plan = plan(json!({"activate": steps("s", &fleet(1000, Kind::Service))}));
    stays_in_bounds("a drill of 1000 services", &plan, Drill, Weather::Slow);
}

#[test]
fn a_fleet_in_as_many_steps_as_a_plan_has_room_for_fits_once_it_is_abridged() {
    let short = |n| {
        let name = long("name", n, 8);
        json!({"name": name, "arns": [service_arn(EAST, &name), service_arn(WEST, &name)]})
    };
    let rows: Vec<_> = (0..2250).map(|n| short(n % 750)).collect();
    let plan = plan(json!({"activate": steps("sss", &rows)}));
    let (run, figures) = driven("a drill of 750 services in 3 steps", &plan, Drill, Weather::Slow);
    let abridged = run.abridged();
    let (whole, stored) = (stored_size(&run), stored_size(&abridged));
    println!("{figures}, stored {stored} bytes, abridged from {whole}");
    assert!(stored < LARGEST_ITEM, "{stored} bytes");
    assert_eq!(abridged.envelope(minute(0)), run.envelope(minute(0)));
    for ((_, short), (_, full)) in abridged.rows().zip_eq(run.rows()) {
        assert_eq!((short.state, short.counts, short.before), (full.state, full.counts, full.before));
        assert_eq!((short.raise.granted, short.changes.last()), (full.raise.granted, full.changes.last()));
    }
}

#[test]
fn a_shift_and_an_unshift_with_the_longest_time_outs() {
    let groups = fleet(999, Kind::Group).into_iter().map(|group| group["arns"][1].clone());
    let resources: Value = groups.chain([json!(balancer_arn("front"))]).collect();
    let plan = plan(json!({"zonal": {"resources": resources, "timeout": "12h"}}));
    stays_in_bounds("a shift of 999 groups", &plan, Shift, Weather::Restless);
    stays_in_bounds("an unshift of 999 groups", &plan, Unshift, Weather::Slow);
}

#[test]
fn the_refusal_of_the_largest_input_is_small() {
    let huge = "w".repeat(250_000);
    let inputs = [
        json!({"action": "activate", "to": format!("us-{huge}-1")}),
        json!({"action": "activate", "to": EAST, "skipSteps": [huge]}),
        json!({"action": "activate", "to": WEST, "skipResources": [huge]}),
        json!({"action": "deactivate", "awayFrom": format!("us-{huge}-1")}),
        json!({"action": "shift", "awayFrom": format!("{EAST}{huge}")}),
        json!({"action": huge}),
    ];
    for (number, fields) in inputs.into_iter().enumerate() {
        let input = Input::parse(&with(json!({"plan": "shop"}), fields), &region(WEST));
        let refusal = input.and_then(|input| compile(&shop(), input, None)).unwrap_err();
        assert!(size_of(&Envelope::without_run(Err(refusal))) < LONGEST_ENVELOPE, "input {number}");
    }
}
