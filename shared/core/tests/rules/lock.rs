//! Who gets a plan's lock, and what it remembers.

use serde_json::json;
use switchyard_core::{
    error::{Error, ErrorName},
    fleet::Capacity,
    ids::Starter,
    input::{
        Action::{self, *},
        Input,
    },
    rules::lock::{Lock, Tenure, outranks},
    run::Run,
};

use crate::given::*;

const ACTIONS: [Action; 7] = [Activate, Deactivate, Shift, Unshift, Restore, Drill, Prepare];

fn ended(mut run: Run, at: i64) -> Run {
    run.conclude(minute(at));
    run
}

#[test]
fn recovery_outranks_tidying() {
    let runs = ACTIONS.map(run);
    for newcomer in &runs {
        let takes_from: &[_] = match newcomer.input.action {
            Activate | Deactivate => &[Shift, Unshift, Restore, Drill, Prepare],
            Shift => &[Unshift, Restore, Drill, Prepare],
            Prepare => &[Restore],
            _ => &[],
        };
        let yields = runs.iter().filter(|holder| Lock::won_by(None, holder, minute(0)).yields_to(newcomer));
        assert_eq!(Vec::from_iter(yields.map(|run| run.input.action)), takes_from, "{}", newcomer.input.action);
        assert_eq!(
            Vec::from_iter(ACTIONS.into_iter().filter(|holder| outranks(newcomer.input.action, *holder))),
            takes_from
        );
    }
}

#[test]
fn a_resume_takes_over_only_the_run_that_it_resumes() {
    let (first, other) = (run(Activate), run(Deactivate));
    let resume = compile(&shop(), input(Activate), Some(&first)).unwrap();
    assert_eq!([first, other].map(|holder| Lock::won_by(None, &holder, minute(0)).yields_to(&resume)), [true, false]);
}

#[test]
fn only_its_holder_releases_it_once_and_only_when_it_has_ended() {
    let lock = Lock::won_by(None, &run(Activate), minute(1));
    assert_eq!(lock.released_by(&run(Activate)), None);
    assert_eq!(lock.released_by(&ended(run(Drill), 5)), None);
    let free = lock.released_by(&ended(run(Activate), 5)).unwrap();
    assert!(free.yields_to(&run(Drill)));
    assert_eq!(
        free.latest[&Activate],
        Tenure { won: minute(1), ended: Some(minute(5)), succeeded: true, triggered: None }
    );
    assert_eq!(free.released_by(&ended(run(Activate), 6)), None);
}

#[test]
fn only_a_failover_that_succeeded_is_completed_but_any_counts_as_taking_the_load() {
    let mut failed = run(Activate);
    failed.steps[0].fail(ErrorName::StepTimedOut.because("late"), minute(4));
    let cases = [(run(Activate), Some(0), Some(5)), (failed, None, Some(5)), (run(Drill), None, None)];
    for (done, completed, last) in cases {
        let free = Lock::won_by(None, &done, minute(1)).released_by(&ended(done, 5)).unwrap();
        let later = Lock::won_by(Some(&free), &run(Restore), minute(9));
        assert_eq!((later.failovers().any.completed, later.last_failover()), (completed.map(minute), last.map(minute)));
    }
}

#[test]
fn a_run_by_hand_does_not_restart_a_cooldown_and_a_lost_holder_ended_when_it_began() {
    let mut triggered = run(Activate);
    triggered.key.id.insert_str(0, Starter::Trigger.prefix());
    let by_hand = Lock::won_by(Some(&Lock::won_by(None, &triggered, minute(1))), &run(Activate), minute(5));
    let lock = Lock::won_by(Some(&by_hand), &run(Drill), minute(9));
    assert_eq!(
        lock.latest[&Activate],
        Tenure { won: minute(5), ended: Some(minute(5)), succeeded: false, triggered: Some(minute(1)) }
    );
}

#[test]
fn a_failover_stays_open_until_it_succeeds_or_is_restored() {
    let stopped = Lock::won_by(None, &run(Activate), minute(1));
    let open_after = |action, succeeds: bool| {
        let mut next = run(action);
        next.halted = (!succeeds).then(|| ErrorName::AwsError.because("denied").into());
        Lock::won_by(Some(&stopped), &next, minute(2)).released_by(&ended(next, 3)).unwrap().open_failover
    };
    let first = Some(run(Activate).key);
    assert_eq!([open_after(Shift, true), open_after(Restore, false)], [first.clone(), first]);
    assert_eq!([open_after(Deactivate, true), open_after(Restore, true)], [None, None]);
    assert_eq!(open_after(Deactivate, false), Some(run(Deactivate).key));
}

/// The lock after `run`, which wins it at minute 1 and ends at minute 5.
fn after(earlier: Option<&Lock>, run: Run) -> Lock {
    Lock::won_by(earlier, &run, minute(1)).released_by(&ended(run, 5)).unwrap()
}

fn failing(mut run: Run) -> Run {
    run.halt(ErrorName::AwsError.because("denied"));
    run
}

#[test]
#[rustfmt::skip]
fn a_run_that_skipped_its_moves_is_no_completed_failover() {
    let skipping = |steps: &[&str], resumes| {
        let input = Input { skip_steps: steps.iter().map(|it| it.to_string()).collect(), ..input(Activate) };
        compile(&hooked(), input, resumes).unwrap()
    };
    let mut tried = skipping(&[], None);
    tried.steps[3].begin(minute(0));
    let only_scales = compile(&plan(json!({"activate": [scale_step("up", &["web"])]})), input(Activate), None).unwrap();
    for (case, run, is_completed) in [
        ("it made its moves",                 skipping(&[], None),                     true),
        ("it skipped only an approval",       skipping(&["confirm"], None),            true),
        ("it skipped one move",               skipping(&["point"], None),              false),
        ("it skipped every move",             skipping(&["promote", "point"], None),   false),
        ("it skipped a move that was tried",  skipping(&["point"], Some(&tried)),      false),
        ("its mode left out its only move",   compile(&shop(), ungraceful(Activate), None).unwrap(), false),
        ("its plan has no move",              only_scales,                             true),
    ] {
        let lock = after(None, run);
        assert_eq!((lock.failovers().any.completed.is_some(), lock.open_failover), (is_completed, None), "{case}");
    }
}

#[test]
fn each_act_is_on_record_and_a_run_with_no_move_acts_by_succeeding() {
    let acts = |lock: Lock| [lock.failovers().any.acted, lock.failovers().deactivations.acted];
    let acting = |action| Lock::won_by(None, &run(action), minute(1)).acting(minute(3)).acting(minute(2));
    assert_eq!(acts(acting(Activate)), [Some(minute(3)), None]);
    assert_eq!(acts(acting(Deactivate)), [Some(minute(3)); 2]);
    assert_eq!(acts(after(None, run(Deactivate))), [Some(minute(5)); 2]);
    assert_eq!(acts(after(None, failing(run(Deactivate)))), [None; 2]);

    let mut cut_short = failing(run(Activate));
    cut_short.steps[2].begin(minute(2));
    assert_eq!([cut_short, failing(run(Activate))].map(|run| after(None, run).moving_until), [Some(minute(5)), None]);
}

#[test]
fn an_overtaken_failover_is_neither_open_nor_completed() {
    let mut overtaken = run(Activate);
    overtaken.halt(Error::overtaken("the other Region failed over".into()));
    let lock = after(None, overtaken);
    assert_eq!((lock.failovers().any.completed, lock.open_failover), (None, None));
    assert!(after(None, failing(run(Activate))).open_failover.is_some());
}

#[test]
#[rustfmt::skip]
fn a_run_that_opens_late_neither_undoes_nor_resumes_a_later_one() {
    let at = |action, minutes| started(&shop(), input(action), minutes);
    let resuming = |earlier: Run| Run { resumes: Some(earlier.key), ..at(Activate, 2) };
    for (case, holder, run, gives_way) in [
        ("a restore, after the failover",    at(Activate, 1), at(Restore, 2),            false),
        ("a restore, before the failover",   at(Activate, 3), at(Restore, 2),            true),
        ("an unshift, before the shift",     at(Shift, 3),    at(Unshift, 2),            true),
        ("a failover, before the restore",   at(Restore, 3),  at(Activate, 2),           false),
        ("a resume of an earlier run",       at(Activate, 1), resuming(at(Activate, 1)), false),
        ("a resume of a later run",          at(Activate, 3), resuming(at(Activate, 3)), true),
        ("a resume, before a preparation",   at(Prepare, 3),  resuming(at(Activate, 1)), false),
    ] {
        assert_eq!(after(None, holder).later_than(&run).is_some(), gives_way, "{case}");
    }
}

/// A `restore` that lowered a count.
fn cutting() -> Run {
    let mut row = run(Activate).steps[0].rows[0].clone();
    [row.before, row.after] = [12, 2].map(|desired| Some(Capacity { desired, bounds: None }));
    let mut restore = run(Restore);
    restore.steps[1].rows = vec![row];
    restore
}

#[test]
#[rustfmt::skip]
fn a_failover_is_given_up_by_a_restore_that_lowers_what_it_raised() {
    let restore = |input| compile(&shop(), input, None).unwrap();
    let expiry = || restore(Input { expired: true, ..input(Restore) });
    let keeping = restore(Input { keep_counts: true, ..input(Restore) });
    let (unfinished, finished) = (after(None, failing(run(Activate))), after(None, run(Activate)));
    let forced = || restore(Input { force: true, ..input(Restore) });
    let given_up = after(Some(&unfinished), cutting());
    for (case, earlier, run, is_given_up) in [
        ("a count was lowered",              &unfinished, cutting(),             true),
        ("it was forced",                    &unfinished, forced(),              true),
        ("there was nothing to lower",       &unfinished, run(Restore),          false),
        ("the counts were kept",             &unfinished, keeping,               false),
        ("the restore failed",               &unfinished, failing(cutting()),    false),
        ("only a preparation expired",       &unfinished, expiry(),              false),
        ("the failover had succeeded",       &finished,   cutting(),             false),
        ("a later expiry does not forget it", &given_up,  expiry(),              true),
    ] {
        assert_eq!(after(Some(earlier), run).failovers().was_given_up_after(minute(1)), is_given_up, "{case}");
    }
}
