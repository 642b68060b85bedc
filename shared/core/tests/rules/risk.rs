//! What a stored write has put at risk.

use switchyard_core::run::{Change, RecordedLag, RiskTaken};

use crate::given::minute;

/// These words are in the tables of earlier releases, so they are spelled out and must not be edited.
#[test]
fn the_words_that_runs_have_stored_are_read() {
    let lossy = "writer us-west-2, without what was not replicated";
    let loss = |lag| Some(RiskTaken::Loss(lag));
    let cases = [
        ("writer us-east-1, lag 800ms (40s old)", lossy, loss(RecordedLag::Known { figure: "800ms", age: "40s old" })),
        ("replica of east, lag 2m1s (3m old)", lossy, loss(RecordedLag::Known { figure: "2m1s", age: "3m old" })),
        (
            "writer us-east-1, lag unknown (the writer answers, but the latest figure is lag 2s (4m old))",
            lossy,
            loss(RecordedLag::Unknown { why: "the writer answers, but the latest figure is lag 2s (4m old)" }),
        ),
        ("writer us-east-1", lossy, loss(RecordedLag::Missing)),
        ("writer us-east-1, lag 800ms (40s old)", "writer us-west-2", None),
        ("a stuck switchover", "cancelled, with writer us-east-1", None),
        (
            "cron in us-east-1: not seen stopped",
            "to be stopped as soon as Switchyard can",
            Some(RiskTaken::Overlap { partner: "cron in us-east-1" }),
        ),
        (
            "cron in us-east-1: not seen stopped",
            "its stop is owed",
            Some(RiskTaken::Overlap { partner: "cron in us-east-1" }),
        ),
    ];
    for (before, after, risk) in cases {
        let change = Change { at: minute(0), call: String::new(), before: before.into(), after: after.into() };
        assert_eq!(change.risk(), risk, "{change:?}");
    }
}
