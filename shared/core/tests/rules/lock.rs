//! Who gets a plan's lock, and what it remembers.

use switchyard_core::{
    error::ErrorName,
    ids::Starter,
    input::Action::{self, *},
    rules::lock::{Lock, Tenure},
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
        Tenure { won: minute(1), ended: Some(minute(5)), succeeded: true, triggered: None, keeps_load: false }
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
        assert_eq!((later.completed_failover, later.last_failover()), (completed.map(minute), last.map(minute)));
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
        Tenure {
            won: minute(5),
            ended: Some(minute(5)),
            succeeded: false,
            triggered: Some(minute(1)),
            keeps_load: false
        }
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
