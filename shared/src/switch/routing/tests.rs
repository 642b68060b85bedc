use serde_json::json;

use super::{check::refuses, *};
use crate::{
    input::{Action, Input},
    run::RunKey,
};

fn arn(name: char) -> Arn {
    format!("arn:aws:route53-recovery-control::111122223333:controlpanel/p/routingcontrol/{name}").parse().unwrap()
}

/// A capital is a control that is on.
fn states(letters: &str) -> ControlsOn {
    letters.chars().map(|it| (arn(it.to_ascii_lowercase()), it.is_uppercase())).collect()
}

fn second(second: u32) -> Time {
    Time::UNIX_EPOCH + Span(second)
}

fn key(id: &str) -> RunKey {
    RunKey { id: id.into(), started: second(0), dry: false, branch: None }
}

/// The run `ours` at second 100, in a step that began at 40.
fn situation() -> Situation {
    Situation {
        typed_above: None,
        deployment: "arn:aws:states:us-west-2:111122223333:stateMachine:switchyard".parse().unwrap(),
        other_region: "us-east-1".parse().unwrap(),
        input: Input::new("shop", Action::Activate),
        run: key("ours"),
        origin: key("ours"),
        step: "move-traffic".into(),
        began: second(40),
        now: second(100),
        is_glance: false,
        other_was_silent: false,
    }
}

fn intent(run: &str, write: &str, at: u32, reply: Reply) -> Intent<ControlsOn> {
    let change = Change { at: second(at), call: "call".into(), before: String::new(), after: String::new() };
    let changes = if run == "drill" { Vec::new() } else { vec![change] };
    Intent {
        write: states(write),
        changes,
        run: key(run),
        origin: key(run),
        plan: None,
        at: second(at),
        reply,
        has_shown: false,
    }
}

#[test]
fn a_read_is_believed_only_after_our_write_or_once_it_cannot_be_stale() {
    for (seen, history, expected) in [
        ("Ew", History::Quiet, "Write("),
        ("EW", History::Quiet, "Write("),
        ("eW", History::Quiet, "DoneAfter(Span(15), \"e is Off, w is On\")"),
        ("eW", History::JustChanged, "Write("),
        ("eW", History::Taken(second(99)), "Done("),
        ("Ew", History::Taken(second(80)), "Wait(\"the cluster still shows that e is On, w is Off\")"),
        ("Ew", History::Taken(second(60)), "Refuse(\"something else has changed"),
        ("Ew", History::TrialMayLand(second(110)), "Wait(\"a drill's write"),
        ("eW", History::TrialMayLand(second(110)), "Wait(\"a drill's write"),
    ] {
        let decision = format!("{:?}", judge(states("eW"), &states(seen), history, second(100)));
        assert!(decision.starts_with(expected), "{seen}, {history:?}: {decision}");
    }
}

#[test]
fn only_writes_that_could_undo_or_hide_the_wanted_states_count() {
    use Reply::{Taken, Unanswered};
    for (run, write, at, reply, expected) in [
        ("ours", "eW", 90, Taken, History::Taken(second(90))),
        ("ours", "eW", 30, Taken, History::Quiet),
        ("ours", "eW", 90, Unanswered, History::Quiet),
        ("earlier", "eW", 60, Taken, History::Quiet),
        ("earlier", "Ew", 90, Taken, History::JustChanged),
        ("earlier", "E", 90, Unanswered, History::JustChanged),
        ("earlier", "Ew", 85, Taken, History::Quiet),
        ("earlier", "G", 90, Taken, History::Quiet),
        ("earlier", "Ew", 90, Reply::Refused("no".into()), History::Quiet),
        ("drill", "Ew", 80, Unanswered, History::TrialMayLand(second(110))),
        ("drill", "Ew", 70, Unanswered, History::Quiet),
        ("drill", "Ew", 99, Taken, History::Quiet),
        ("drill", "eW", 99, Unanswered, History::Quiet),
    ] {
        let sent = [intent(run, write, at, reply)];
        assert_eq!(History::of(&states("eW"), &sent, &[], &situation()), expected, "{sent:?}");
        if run != "ours" {
            assert_eq!(History::of(&states("eW"), &[], &sent, &situation()), expected, "there, {sent:?}");
        }
    }
}

#[test]
fn a_refusal_keeps_its_safety_rule_however_long_the_message_is() {
    let rule = "arn:aws:route53-recovery-control::111122223333:controlpanel/p/safetyrule/one-on";
    for count in 0..=10 {
        let controls = ('a'..).take(count).map(arn).join(",");
        let error = Error::answered(400, "ValidationException", &format!("Cannot set [{controls}]: see [{rule}]"));
        assert!(error.is_from_safety_rule() && error.cause.contains(rule) && error.cause.len() < 500, "{error}");
    }
}

#[test]
fn a_safety_rule_judges_the_end_state_of_the_controls_that_it_guards() {
    // Its type and whether it is inverted, its controls, a gate's targets, the states now, and the batch.
    for case @ (kind, inverted, controls, targets, seen, wanted, expected) in [
        ("ATLEAST", false, "ew", None, "Ew", "eW", false),
        ("ATLEAST", false, "ew", None, "Ew", "e", true),
        ("ATLEAST", false, "ab", None, "ab", "eW", false),
        ("AND", true, "ew", None, "Ew", "W", true),
        ("AND", true, "ew", None, "Ew", "eW", false),
        ("OR", false, "g", Some("ew"), "g", "eW", true),
        ("OR", false, "g", Some("ew"), "G", "eW", false),
        ("OR", false, "g", Some("ew"), "G", "g", false),
    ] {
        let arns = |names: &str| names.chars().map(arn).collect_vec();
        let rule = json!({
            "Name": "rule", "AssertedControls": arns(controls), "TargetControls": targets.map(arns),
            "RuleConfig": {"Type": kind, "Threshold": 1, "Inverted": inverted},
        });
        let rule = serde_json::from_value(rule).unwrap();
        assert_eq!(refuses(&rule, &states(seen), &states(wanted)), expected, "{case:?}");
    }
}
