//! Whether a release in us-west-2 lowers the counts, keeps them, or is refused.

use switchyard_core::{
    error::{Error, ErrorName, Result},
    fleet::Write,
    input::{
        Action::{self, *},
        Input,
    },
    rules::{
        journal::Entry,
        live::Live,
        lock::Lock,
        release::{Counts, Reliance, decide, reliances},
    },
};

use crate::given::*;

/// With one hold, taken at minute 0.
fn entry(plan: &str, action: Action, writes: &[Write]) -> Entry {
    let hold = hold(plan, action, 24, minute(0));
    Entry::with_hold(None, &service_arn(WEST, "web"), hold, minute(0), capacity("2"), writes).unwrap()
}

fn failover(at: i64, has_ended: bool) -> Option<Lock> {
    let mut run = run(Activate);
    run.conclude(minute(at));
    let lock = Lock::won_by(None, &run, minute(at));
    if has_ended { lock.released_by(&run) } else { Some(lock) }
}

#[test]
#[rustfmt::skip]
fn load_may_rest_on_what_a_failover_a_preparation_or_an_interrupted_drill_holds() {
    let raised = |action| entry("shop", action, &[Write::Desired(24)]);
    let unraised = |action| entry("shop", action, &[]);
    let suspended = Entry { suspended: true, ..unraised(Activate) };
    let anothers = entry("other", Activate, &[Write::Desired(24)]);
    let (restore, on_failover) = (|| input(Restore), Some(Reliance::Failover(minute(0))));
    let (forced, keeping) = (Input { force: true, ..restore() }, Input { keep_counts: true, ..restore() });
    for (case, input, entry, lock, expected) in [
        ("an activate",                        restore(),      raised(Activate),   failover(5, true), on_failover),
        ("a deactivate, with no lock",         restore(),      raised(Deactivate), None,              on_failover),
        ("it raised nothing",                  restore(),      unraised(Activate), failover(5, true), None),
        ("it only suspended a schedule",       restore(),      suspended,          failover(5, true), on_failover),
        ("another plan's failover",            restore(),      anothers,           failover(5, true), None),
        ("--force",                            forced,         raised(Activate),   failover(5, true), None),
        ("--keep-counts",                      keeping,        raised(Activate),   failover(5, true), None),
        ("a preparation",                      restore(),      raised(Prepare),    None,
            Some(Reliance::Preparation(minute(0)))),
        ("an interrupted drill",               restore(),      raised(Drill),      None,              Some(Reliance::Drill)),
        ("a drill after a failover",           restore(),      raised(Drill),      failover(0, true), Some(Reliance::Drill)),
        ("a drill before a failover",          restore(),      raised(Drill),      failover(5, true), on_failover),
        ("a drill's own release",              input(Drill),   raised(Drill),      None,              None),
        ("the same, with a failover since",    input(Drill),   raised(Drill),      failover(5, true), on_failover),
        ("an unshift",                         input(Unshift), raised(Shift),      failover(5, true), None),
    ] {
        let run = compile(&shop(), input, None).unwrap();
        assert_eq!(reliances(&run, &[&entry], lock.as_ref()), Vec::from_iter(expected), "{case}");
    }
}

/// `lower`, or `keep` or `refuse` with the reason.
fn verdict(reliances: &[Reliance], lock: Option<Lock>, live: &Live, firing: Result<Vec<String>>) -> String {
    match decide(&run(Restore), reliances, lock.as_ref(), live, firing) {
        Ok(Counts::Lower) => "lower".into(),
        Ok(Counts::Keep(why)) => format!("keep: {why}"),
        Err(error) => {
            assert_eq!(error.name, ErrorName::RestoreRefused);
            format!("refuse: {}", error.cause)
        }
    }
}

fn east_is_silent() -> Live {
    Live { other_region_answered: false, ..live_in(&[EAST]) }
}

#[test]
#[rustfmt::skip]
fn no_count_is_lowered_in_a_region_that_is_or_may_be_live() {
    let no_evidence = Live { has_no_evidence: true, ..live_in(&[]) };
    let shared_since = |at| Live { is_active_active: true, failovers_there: completed(at), ..live_in(&[EAST, WEST]) };
    let (failover, prepared) = (Reliance::Failover(minute(0)), Reliance::Preparation(minute(0)));
    // What happens to a failover's capacity, a preparation's, and an interrupted drill's.
    for (case, live, expected) in [
        ("east is live",                     live_in(&[EAST]),       ["lower", "lower", "lower"]),
        ("west is live",                     live_in(&[WEST]),       ["refuse", "keep", "keep"]),
        ("both are live",                    live_in(&[EAST, WEST]), ["refuse", "keep", "keep"]),
        ("a step is unread",                 unplaced(),             ["refuse", "keep", "keep"]),
        ("east is live, but silent",         east_is_silent(),       ["lower", "keep", "lower"]),
        ("no such step, and no failover",    no_evidence,            ["lower", "lower", "lower"]),
        ("east has been put back since",     shared_since(5),        ["keep", "keep", "keep"]),
        ("east was put back before",         shared_since(-5),       ["refuse", "keep", "keep"]),
    ] {
        let kind = |reliances: &[_]| verdict(reliances, None, &live, Ok(Vec::new())).split(':').next().unwrap().to_owned();
        assert_eq!([failover, prepared, Reliance::Drill].map(|it| kind(&[it])), expected, "{case}");
        assert_eq!(kind(&[Reliance::Drill, failover]), expected[0], "{case}: the gravest decides");
        assert_eq!(kind(&[]), "lower", "{case}");
    }
}

#[test]
#[rustfmt::skip]
fn a_preparation_keeps_its_counts_while_the_load_may_be_on_its_way() {
    let (east, calm) = (|| live_in(&[EAST]), || Ok(Vec::new()));
    let back_at = |at| Live { failovers_there: completed(at), ..east() };
    let (slow, down) = (Ok(vec!["slow".to_owned()]), Err(Error::transient("down")));
    for (lock, live, firing, expected) in [
        (None,                east(),           calm(),       "lower"),
        (failover(-5, true),  east(),           calm(),       "lower"),
        (failover(5, true),   back_at(9),       calm(),       "lower"),
        (failover(5, true),   back_at(2),       calm(),       "keep: a failover to us-west-2 has begun"),
        (failover(-5, false), east(),           calm(),       "keep: a failover to us-west-2 has begun"),
        (None,                live_in(&[WEST]), calm(),       "keep: us-west-2 is live"),
        (None,                east_is_silent(), calm(),       "keep: the other Region is silent"),
        (None,                unplaced(),       calm(),       "keep: it is not known which Region is live"),
        (None,                east(),           slow.clone(), "keep: the trigger alarm slow is in ALARM"),
        (None,                east(),           down,         "keep: the plan's trigger alarms could not be read"),
    ] {
        let verdict = verdict(&[Reliance::Preparation(minute(0))], lock, &live, firing);
        assert!(verdict.starts_with(expected), "{expected}: {verdict}");
    }
    let both = [Reliance::Failover(minute(-9)), Reliance::Preparation(minute(0))];
    says(verdict(&both, None, &east(), slow.clone()), "keep: the trigger alarm");
    assert_eq!(verdict(&both[..1], None, &east(), slow), "lower");
}

#[test]
fn a_refusal_gives_the_evidence_and_offers_to_keep_the_counts_before_it_offers_force() {
    let live = Live { evidence: vec!["step dns shows us-west-2".into()], ..live_in(&[WEST]) };
    let refusal = verdict(&[Reliance::Failover(minute(0))], None, &live, Ok(Vec::new()));
    says(&refusal, "us-west-2 is live (step dns shows us-west-2)");
    says(&refusal, "`switchyard restore shop --force --region us-west-2`");
    says(&refusal, r#"{"plan":"shop","action":"restore","keepCounts":true}"#);
    assert!(refusal.find("--everywhere").unwrap() < refusal.find("--force").unwrap());

    let in_doubt = verdict(&[Reliance::Failover(minute(0))], None, &unplaced(), Ok(Vec::new()));
    says(in_doubt, "`switchyard restore shop --keep-counts --region us-west-2`");
}
