//! Each row is what was seen and sent, the kind of run, and the start of the decision followed by words in it.

mod checks;
mod given;
mod refusals;

use given::{Given, NOW, ago};

use super::{Lag, Write, check};
use crate::{
    ids::Span,
    switch::{Decision, Grade},
};

fn decides(kind: &str, rows: &[(&'static str, &str, &str)]) {
    for (words, start, part) in rows {
        let decision = format!("{:?}", Given::new(kind, words).decide());
        assert!(decision.starts_with(start) && decision.contains(part), "{words}: {decision}");
    }
}

#[test]
#[rustfmt::skip]
fn a_switchover_needs_a_healthy_writer_and_is_sent_once() {
    decides("cluster", &[
        ("", "Write(Switchover", "lag 800ms (40s old)"),
        ("limit slow", "Write(Switchover", "no data lost"),
        ("ungraceful no-consent", "Write(Switchover", ""),
        ("silent", "Refuse", "lag 800ms (40s old). To go on and lose what has not been replicated, run `switchyard resume shop --ungraceful --region"),
        ("silent limit slow", "Refuse", "--ungraceful --accept-lag"),
        ("silent ungraceful no-consent", "Refuse", "set `allowDataLoss: true`"),
        ("silent switching switchover:taken:59", "Wait", "does not answer"),
        ("silent switching switchover:taken:60", "Refuse", "does not answer"),
        ("silent switching switchover:taken:5 earlier", "Refuse", "does not answer"),
        ("forbidden switching switchover:taken:5", "Refuse", "cannot be read"),
        ("writer switching away silent", "Write(Cancel", "writer west"),
        ("headless", "Refuse", "no instance"),
        ("newer", "Refuse", "version 16.4 and east in us-east-1 16.6"),
        ("detached", "Refuse", "not in the global cluster"),
        ("resync", "Wait", "pending-resync"),
        ("modifying", "Wait", "is modifying"),
        ("disagree", "Wait", "do not agree"),
        ("switching", "Wait", "under way"),
        ("switching away", "Refuse", "being moved to east"),
        ("switchover:busy:1", "Write(Switchover", ""),
        ("is=backing-up", "Write(Switchover", ""),
        ("instances=creating", "Wait", "west-1 of west in us-west-2 is creating"),
        ("instances=available,creating", "Wait", "west-2 of west in us-west-2 is creating"),
        ("instances=rebooting", "Wait", "is rebooting"),
        ("instances=failed,available", "Write(Switchover", ""),
        ("instances=deleting", "Refuse", "no instance"),
        ("switchover:taken:5 earlier", "Wait", "no switch shows yet"),
        ("switchover:taken:5 earlier shown", "Write(Switchover", ""),
        ("switchover:lost:29", "Wait", "no switch shows yet"),
        ("switchover:lost:29 earlier", "Wait", ""),
        ("switchover:lost:31", "Write(Switchover", ""),
        ("switchover:lost:31 switching", "UnderWay", ""),
        ("switchover:lost:31 status-only", "Wait", ""),
        ("switchover:taken:29", "Wait", ""),
        ("switchover:taken:31", "Refuse", "To send it again, run `switchyard activate shop"),
        ("failover:taken:31", "Refuse", "Resume only if you have moved the writer"),
        ("switchover:taken:31 earlier", "Write(Switchover", ""),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_failover_goes_at_once_within_the_lag_and_replaces_only_a_stuck_switchover() {
    decides("cluster", &[
        ("ungraceful silent", "Write(Failover", "lag 800ms"),
        ("ungraceful no-lag", "Write(Failover", "lag unknown"),
        ("ungraceful limit", "Write(Failover", ""),
        ("ungraceful limit slow", "Refuse", "lag 5001ms (40s old), and the plan's maximumLag is 5s"),
        ("ungraceful limit no-lag", "Refuse", "resume shop --accept-lag"),
        ("ungraceful limit resync", "Refuse", "pending-resync"),
        ("ungraceful limit slow accept", "Write(Failover", ""),
        ("ungraceful headless", "Refuse", "no instance"),
        ("ungraceful instances=creating", "Wait", "are creating"),
        ("ungraceful instances=creating limit slow", "Refuse", "maximumLag"),
        ("ungraceful instances=available,creating", "Write(Failover", ""),
        ("ungraceful instances=rebooting", "Write(Failover", ""),
        ("ungraceful failover:taken:5 earlier shown", "Write(Failover", ""),
        ("ungraceful failing", "Wait", "failover is under way; the writer is east in us-east-1\")"),
        ("ungraceful failing late", "Wait", "remove-from-global-cluster"),
        ("ungraceful failing away silent", "Refuse", "being moved"),
        ("ungraceful failover:lost:29", "Wait", ""),
        ("ungraceful failover:lost:31", "Write(Failover", ""),
        ("ungraceful failover:lost:31 failing", "UnderWay", ""),
        ("ungraceful failover:taken:31", "Refuse", "remove-from-global-cluster"),
        ("ungraceful switching silent failover:busy:2 cancel:busy:1", "Write(Failover", ""),
        ("ungraceful switchover:lost:1", "Write(Failover", ""),
        ("ungraceful switching switchover:taken:29", "Wait", "replaces it after 30s"),
        ("ungraceful switching switchover:taken:31", "Write(Failover", ""),
        ("ungraceful switching silent", "Write(Failover", ""),
        ("ungraceful switching silent failover:lost:5", "Wait", ""),
        ("ungraceful switching silent failover:busy:1", "Write(Cancel", ""),
        ("ungraceful switching silent failover:busy:1 limit slow", "Refuse", "maximumLag"),
        ("ungraceful switching silent cancel:taken:60 failover:busy:1", "Write(Failover", ""),
        ("ungraceful cancelling cancel:lost:1", "UnderWay", ""),
        ("ungraceful cancel:lost:29", "Wait", "cancelling"),
        ("ungraceful cancel:taken:1", "Write(Failover", ""),
        ("ungraceful writer switching away silent", "Write(Cancel", "writer west"),
        ("ungraceful writer switching away", "Refuse", "being moved"),
    ]);
}

#[test]
#[rustfmt::skip]
fn only_a_working_writer_instance_is_done() {
    decides("cluster", &[
        ("writer", "Done(", "west in us-west-2 is the writer"),
        ("writer silent", "Done(", "us-east-1 could not confirm it"),
        ("writer busy", "Wait", "did not confirm it"),
        ("writer forbidden", "Refuse", "AccessDenied"),
        ("writer disagree", "Wait", "us-east-1 names east"),
        ("writer disagree failover:taken:60", "Done(", ""),
        ("writer disagree failover:taken:60 earlier", "Wait", ""),
        ("writer rebooting", "Wait", "west-1 is rebooting"),
        ("writer modifying", "Wait", "is modifying"),
        ("writer is=backing-up", "Done(", ""),
        ("writer instances=configuring-log-exports", "DoneAfter(Span(15)", "configuring-log-exports"),
        ("writer instances=available,creating", "Done(", ""),
        ("writer unmoved", "Settling { least: Span(0), most: Span(120)", "orders.global has not moved"),
        ("writer unresolved", "Settling", "DNS does not say"),
        ("writer unmoved failing failover:taken:60", "Settling { least: Span(30)", "still shows"),
        ("writer unmoved rebooting", "Wait", ""),
        ("writer headless", "Wait", "no instance"),
        ("writer switching", "Wait", "under way"),
        ("writer failing failover:taken:60", "DoneAfter", "still shows"),
        ("writer failing rebooting", "Wait", ""),
        ("writer ungraceful switchover:taken:90 cancel:taken:5", "Wait", "cancelling"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_cluster_that_is_not_listed_is_waited_for_only_after_a_failover_away_from_it() {
    decides("cluster", &[
        ("detached", "Refuse", "its data is out of date: resume once AWS has added it back"),
        ("detached rejoining", "Wait", "not yet added west"),
        ("detached rejoining ungraceful", "Wait", "not yet added west"),
        ("detached east-detached", "Refuse", "has no members"),
        ("writer east-detached", "Refuse", "the data here is out of date"),
        ("writer east-detached rejoining", "Done(", ""),
        ("writer east-detached failover:taken:60", "Done(", ""),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_replica_is_promoted_once_and_a_former_primary_is_never_taken_for_one() {
    decides("db", &[
        ("", "Refuse", "resume shop --ungraceful"),
        ("ungraceful no-consent", "Refuse", "allowDataLoss: true"),
        ("ungraceful", "Write(Promote", "backup_retention: 7"),
        ("ungraceful limit error", "Write(Promote", ""),
        ("ungraceful limit terminated", "Refuse", "replication is terminated"),
        ("ungraceful limit slow", "Refuse", "--accept-lag"),
        ("ungraceful stranger", "Refuse", "replicates other"),
        ("ungraceful modifying", "Wait", "once that has ended"),
        ("ungraceful is=backing-up", "Wait", "once that has ended"),
        ("ungraceful is=storage-optimization", "Write(Promote", ""),
        ("ungraceful is=storage-optimization limit slow", "Refuse", "maximumLag"),
        ("ungraceful is=storage-optimization limit slow promote:busy:1", "Wait", ""),
        ("alone promote:taken:60 is=backing-up", "DoneAfter(Span(15)", "is promoted"),
        ("alone promote:taken:60 is=storage-optimization", "DoneAfter", ""),
        ("alone promote:taken:60 is=storage-initialization", "DoneAfter", ""),
        ("alone promote:taken:60 is=rebooting", "Wait", ""),
        ("ungraceful promote:lost:29", "Wait", "still a replica"),
        ("ungraceful promote:lost:31", "Write(Promote", ""),
        ("ungraceful promote:lost:31 modifying limit no-lag", "Wait", ""),
        ("ungraceful promote:taken:900", "Wait", "still a replica"),
        ("ungraceful promote:taken:900 remade", "Write(Promote", "db-2"),
        ("alone promote:lost:60", "Done(", "is promoted"),
        ("alone promote:taken:60 modifying", "Wait", "still modifying"),
        ("alone promote:taken:60 earlier", "Refuse", "may be out of date"),
        ("alone promote:taken:60 earlier old-partner", "Refuse", "resume and skip this step"),
        ("alone promote:taken:60 earlier old-partner other-plan", "Done(", "promoted for another plan"),
        ("alone promote:taken:60 earlier old-partner remade other-plan", "Refuse", ""),
        ("alone promote:busy:60 earlier old-partner", "Refuse", ""),
        ("alone promote:taken:60 earlier old-partner remade", "Refuse", ""),
        ("alone promote:taken:60 earlier silent", "Refuse", "cannot be read"),
        ("alone promote:taken:60 earlier silent other-plan", "Done(", "promoted for another plan"),
        ("alone promote:taken:3600 earlier silent other-plan", "Refuse", "cannot be read"),
        ("alone promote:taken:60 remade", "Refuse", ""),
        ("alone ungraceful silent", "Refuse", "cannot be read"),
        ("alone", "Refuse", "does not replicate it"),
        ("alone followed", "Done(", "is its replica"),
    ]);
}

#[test]
fn no_mix_of_circumstances_risks_data_without_consent_or_repeats_what_aws_took() {
    const WORDS: &str = "ungraceful no-consent silent writer switching failing cancelling away resync accept alone \
                         switchover:taken:60 failover:taken:60 promote:taken:60 failover:busy:1";
    let all: Vec<_> = WORDS.split_whitespace().collect();
    for (kind, mix) in itertools::iproduct!(["cluster", "db"], 0..1u32 << all.len()).step_by(7) {
        let words: Vec<_> =
            all.iter().enumerate().filter(|(bit, _)| mix >> bit & 1 == 1).map(|(_, word)| *word).collect();
        let given = Given::new(kind, words.join(" ").leak());
        let Decision::Write(write, _) = given.decide() else { continue };
        let has_consent = given.has("ungraceful") && !given.has("no-consent");
        // To call off a switchover away from here leaves the writer where it is.
        let keeps_the_writer = given.has("writer") && matches!(write, Write::Cancel { .. });
        assert!(has_consent || keeps_the_writer || matches!(write, Write::Switchover { .. }), "{words:?}");
        assert!(given.sent().iter().all(|intent| intent.is_refused() || intent.write != write), "{words:?}");
    }
}

#[test]
fn a_check_fails_what_a_run_could_not_use() {
    for (kind, words, failed) in [
        ("cluster", "", ""),
        ("cluster", "writer", ""),
        ("cluster", "silent no-lag", ""),
        ("cluster", "headless", "database"),
        ("cluster", "detached", "database"),
        ("cluster", "detached east-detached", "database"),
        ("cluster", "instances=failed", "database"),
        ("cluster", "instances=creating", ""),
        ("cluster", "instances=failed,available", ""),
        ("cluster", "newer", "version"),
        ("cluster", "resync", "replication"),
        ("cluster", "limit slow", "lag"),
        ("cluster", "limit slow no-consent", ""),
        ("db", "", ""),
        ("db", "alone followed", ""),
        ("db", "alone", "replication"),
        ("db", "error", "replication"),
        ("db", "stranger", "replication"),
        ("db", "no-consent", "consent"),
    ] {
        let given = Given::new(kind, words);
        let case = given.case();
        let verdicts = if kind == "db" {
            check::replica(&case, &given.replica())
        } else {
            check::cluster(&case, &given.cluster())
        };
        let failures = verdicts.iter().filter(|verdict| matches!(verdict.grade, Grade::Fail(_)));
        assert_eq!(failures.map(|verdict| verdict.check).collect::<String>(), failed, "{kind}: {words}");
    }
}

#[test]
fn the_lag_is_the_latest_figure() {
    // Seconds of lag, one a minute up to now.
    for (figures, expected) in [
        (&[][..], "lag unknown"),
        (&[1.0, 2.0], "lag 2s (0s old)"),
        (&[2.0, -1.0, -1.0], "lag 2s (2m old)"),
        (&[-1.0], "lag unknown"),
        (&[[2.0].as_slice(), &[-1.0; 16]].concat(), "lag unknown"),
        (&[1.0, 1.0, 50.0, 110.0, 170.0], "lag 2m50s"),
    ] {
        let points = (0..).zip(figures.iter().rev()).map(|(minutes, figure)| (ago(minutes * 60), *figure));
        let mut points: Vec<_> = points.collect();
        points.reverse();
        let text = Lag::of(&[Vec::new(), points], 1000.0, NOW).text(NOW);
        assert!(text.starts_with(expected), "{figures:?}: {text}");
    }
}

#[test]
fn while_the_writer_answers_a_figure_over_three_minutes_old_is_unknown() {
    for (age, expected, is_within) in [
        (0, "lag 800ms (0s old)", true),
        (180, "lag 800ms (3m old)", true),
        (181, "the writer answers, but the latest figure is lag 800ms", false),
    ] {
        let lag = Lag::Known { millis: 800, at: ago(age) }.unless_old(NOW);
        assert!(lag.text(NOW).contains(expected), "{age}: {}", lag.text(NOW));
        assert_eq!(lag.is_within(Span(5)), is_within, "{age}");
    }
}
