//! Steps side by side, and the checks of capacity before a step that moves load.

use itertools::Itertools;
use serde_json::{Value, json};
use switchyard_core::{
    error::ErrorName,
    input::{Action::*, Input},
    plan::Plan,
    run::{Next, Order, Run, State},
};

use crate::given::*;

fn hook(name: &str) -> Value {
    hook_step(name, json!({}))
}

fn fork() -> Plan {
    plan(json!({"activate": [
        scale_step("up", &["web"]),
        needing(hook("promote"), &[]),
        needing(json!({"name": "confirm", "approval": {}}), &["up"]),
        needing(hook("move"), &["confirm", "promote"]),
    ]}))
}

fn going(run: &Run) -> String {
    run.going().iter().map(|index| &run.steps[*index].name).join(" ")
}

fn pass(run: &mut Run, at: i64) {
    let index = run.position().unwrap();
    let step = &mut run.steps[index];
    step.begin(minute(at));
    step.pending().for_each(|row| row.set(State::Ready, "ready"));
    step.finish("", minute(at));
}

/// Starts a step's branch, lets `act` work on it, and merges every branch so far.
fn step(run: &mut Run, branches: &mut Vec<Run>, index: usize, act: impl FnOnce(&mut Run)) {
    if !branches.iter().any(|it| it.key.branch == Some(index)) {
        branches.push(run.branch(index, minute(0)));
    }
    act(branches.iter_mut().find(|it| it.key.branch == Some(index)).unwrap());
    run.merge(branches);
}

#[test]
fn a_step_starts_once_its_needs_and_their_checks_have_passed() {
    let (run, branches) = (&mut compile(&fork(), input(Activate), None).unwrap(), &mut Vec::new());
    assert_eq!((going(run).as_str(), run.next()), ("up promote", Next::StartBranches));
    step(run, branches, 0, |it| pass(it, 1));
    step(run, branches, 1, |it| pass(it, 1));
    assert_eq!(going(run), "confirm");
    step(run, branches, 2, |it| {
        pass(it, 5);
        it.recheck_after_approval(1);
    });
    assert_eq!(going(run), "confirm", "the approval is given, but the capacity is not checked yet");
    step(run, branches, 2, |it| pass(it, 6));
    assert_eq!((going(run).as_str(), run.steps[0].ended), ("move", Some(minute(6))));
    step(run, branches, 3, |it| pass(it, 6));
    assert_eq!((run.next(), run.failures()), (Next::CloseRun, vec![]));
}

#[test]
fn a_failed_check_fails_the_run_and_holds_back_what_needs_the_step() {
    let (run, branches) = (&mut compile(&fork(), input(Activate), None).unwrap(), &mut Vec::new());
    step(run, branches, 0, |it| pass(it, 1));
    step(run, branches, 2, |it| {
        pass(it, 5);
        it.recheck_after_approval(1);
        it.fail_current(ErrorName::StepTimedOut.because("short").into(), minute(9));
    });
    assert_eq!(going(run), "promote");
    step(run, branches, 1, |it| pass(it, 10));
    run.conclude(minute(10));
    assert_eq!(run.outcome.as_ref().unwrap().error, Some(ErrorName::StepTimedOut));
    assert!(!run.steps[3].is_reached());
}

#[test]
fn a_branch_that_has_lost_the_lock_is_never_taken_for_done() {
    let (run, branches) = (&mut compile(&fork(), input(Activate), None).unwrap(), &mut Vec::new());
    step(run, branches, 0, |it| it.halted = Some(ErrorName::Superseded.because("stopped").into()));
    assert_eq!(run.next(), Next::CloseRun);
    run.conclude(minute(1));
    assert_eq!(run.outcome.as_ref().unwrap().error, Some(ErrorName::Superseded));
}

#[test]
fn a_step_that_is_left_out_passes_its_needs_on() {
    let steps = |middle: Value| json!({"activate": [scale_step("up", &["web"]), needing(hook("beside"), &[]), needing(middle, &["up"]), hook("last")]});
    let skipping = Input { skip_steps: vec!["middle".into()], ..input(Activate) };
    for (middle, input) in
        [(with(hook("middle"), json!({"onlyIn": EAST})), input(Activate)), (hook("middle"), skipping)]
    {
        let (run, branches) = (&mut compile(&plan(steps(middle)), input, None).unwrap(), &mut Vec::new());
        assert_eq!(going(run), "up beside");
        step(run, branches, 0, |it| pass(it, 1));
        assert_eq!(going(run), "beside last");
    }
}

#[test]
fn steps_in_one_line_stay_one_execution() {
    let line = plan(json!({"activate": [hook("a"), needing(hook("b"), &["a"]), needing(hook("c"), &["a", " b"])]}));
    assert_eq!(compile(&line, input(Activate), None).unwrap().order, Order::OneByOne);
    assert_eq!(compile(&fork(), input(Drill), None).unwrap().order, Order::OneByOne);
}

#[test]
fn a_drill_leaves_out_only_the_steps_that_need_a_hook() {
    let steps = [hook("promote"), scale_step("a", &["web"]), needing(scale_step("b", &["api"]), &[])];
    let run = compile(&plan(json!({"activate": steps})), input(Drill), None).unwrap();
    assert_eq!(
        run.steps.iter().map(|step| (step.name.as_str(), step.skipped)).collect_vec(),
        [("a", true), ("b", false), ("release", false)]
    );
}

#[test]
fn a_hook_first_checks_once_each_scale_step_that_passed_a_minute_ago() {
    let steps = [scale_step("a", &["web"]), scale_step("b", &["api"]), hook("move")];
    let mut run = compile(&plan(json!({"activate": steps})), input(Activate), None).unwrap();
    pass(&mut run, 1);
    pass(&mut run, 2);
    for (now, rechecked) in [(2, Some(0)), (5, Some(1)), (9, None)] {
        assert_eq!((run.recheck_before_acting(2, minute(now)), run.due_recheck()), (rechecked.is_some(), rechecked));
        rechecked.inspect(|_| pass(&mut run, now + 3));
    }
    assert_eq!(run.position(), Some(2));
}

#[test]
fn a_step_with_no_resource_is_not_ready() {
    let mut run = run(Activate);
    run.steps[0].rows.clear();
    run.steps[0].end_poll(minute(1));
    assert_eq!(run.steps[0].state(), State::Failed);
}

#[test]
fn needs_that_cannot_work_are_refused_at_their_field() {
    let up = |name: &str| scale_step(name, &["web"]);
    for (steps, field, words) in [
        (json!([up("up"), needing(hook("b"), &["upp"])]), "activate[1].needs[0]", "did you mean `up`?"),
        (json!([needing(hook("a"), &["b"]), hook("b")]), "activate[0].needs[0]", "comes later"),
        (json!([needing(hook("a"), &["a"])]), "activate[0].needs[0]", "cannot need itself"),
        (json!([up("a"), needing(up("b"), &[])]), "activate[1].needs", "add a to the `needs` of b"),
        (json!([up("a"), needing(hook("h"), &[]), up("b")]), "activate[2].name", "add a to the `needs` of b"),
    ] {
        let plan: Plan =
            serde_json::from_value(json!({"name": "shop", "regions": [EAST, WEST], "activate": steps})).unwrap();
        let problem = plan.problems().into_iter().exactly_one().unwrap();
        assert_eq!(problem.field, field);
        says(problem.message, words);
    }
}
