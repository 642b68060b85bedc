//! An execution's input.

use serde_json::{Value, json};
use switchyard_core::{
    error::{ErrorName, Result},
    input::{Action::*, Input, Mode},
};

use crate::given::*;

fn parse(fields: Value) -> Result<Input> {
    Input::parse(&with(json!({"plan": "shop"}), fields), &region(WEST))
}

#[test]
fn every_action_reads_back_what_it_prints() {
    for action in [Activate, Deactivate, Shift, Unshift, Restore, Drill, Prepare, Resume, Approve, Decline] {
        assert_eq!(parse(serde_json::from_str(&input(action).to_string()).unwrap()), Ok(input(action)));
    }
}

#[test]
fn stray_spaces_and_capitals_in_places_change_nothing() {
    assert_eq!(parse(json!({"plan": " shop ", "action": "activate", "to": " US-West-2"})), Ok(input(Activate)));
    assert_eq!(parse(json!({"action": "shift", "awayFrom": "US-WEST-2A "})), Ok(input(Shift)));
}

#[test]
fn a_value_whose_meaning_is_plain_is_read_as_meant() {
    let typed = json!({
        "action": " Drill", "mode": "UNGRACEFUL", "minimumSuccessPercentage": "70", "dryRun": true,
        "accept": {" web": "13", "api": 2.0}, "skipSteps": "up, rest", "comment": 42, "to": null,
    });
    let meant = json!({
        "action": "drill", "mode": "ungraceful", "minimumSuccessPercentage": 70, "dryRun": true,
        "accept": {"web": 13, "api": 2}, "skipSteps": ["up", "rest"], "comment": "42",
    });
    assert_eq!(json!(parse(typed).unwrap()), with(json!({"plan": "shop"}), meant));
}

#[test]
fn a_refusal_offers_nothing_where_it_would_have_to_guess() {
    let cases = [
        (json!({}), "missing field `action`"),
        (json!({"action": "failover"}), "`action` cannot be \"failover\"; use one of activate, deactivate"),
        (json!({"action": "drill", "preview": true}), "unknown field `preview`"),
        (json!({"action": "drill", "dryRun": false, "dryrun": true}), "unknown field `dryrun`"),
        (json!({"action": "drill", "dry_run": true, "dryrun": false}), "unknown field `dryrun`"),
        (json!({"action": "drill", "dryRun": "yes"}), "write true or false"),
        (json!({"action": "drill", "dryRun": null}), "write true or false"),
        (json!({"action": "drill", "skipSteps": {}}), "write a list"),
        (json!({"action": "drill", "accept": {"web": -1}}), "one whole number"),
        (json!({"action": "drill", "accept": {"web": 1, "web ": 2}}), "one whole number"),
        (json!({"action": "resume", "minimumSuccessPercentage": "70%"}), "write a whole number"),
        (json!({"action": "drill", "plan": "shop; ls"}), "`plan` is the name of an applied plan"),
        (json!({"action": "drill", "plan": service_arn(WEST, "web")}), "`plan` is the name of an applied plan"),
        (json!({"action": "activate"}), "`to` is missing"),
        (json!({"action": "activate", "to": "oregon"}), "to: \"oregon\" is not a Region"),
        (json!({"action": "drill", "to": EAST}), "`to` goes with activate and prepare only"),
        (json!({"action": "prepare"}), "`to` is missing"),
        (json!({"action": "prepare", "to": WEST, "for": "59s"}), "`for` is 1m to 168h"),
        (json!({"action": "prepare", "to": WEST, "for": "169h"}), "`for` is 1m to 168h"),
        (json!({"action": "prepare", "to": WEST, "for": 2}), "not a length of time"),
        (json!({"action": "drill", "for": "2h"}), "`for` goes with prepare only"),
        (json!({"action": "drill", "expired": true}), "`expired` goes with restore only"),
        (json!({"action": "deactivate"}), "the Region to leave"),
        (json!({"action": "deactivate", "awayFrom": "us-east-1a"}), "awayFrom: \"us-east-1a\" is not a Region"),
        (json!({"action": "shift"}), "the zone to leave"),
        (json!({"action": "unshift", "awayFrom": "us-west-2a"}), "`awayFrom` goes with deactivate and shift only"),
        (json!({"action": "drill", "approval": "confirm"}), "`approval` goes with approve and decline only"),
        (json!({"action": "approve", "dryRun": true}), "an answer takes only"),
        (json!({"action": "decline", "skipSteps": ["up"]}), "an answer takes only"),
        (json!({"action": "drill", "mode": "ungraceful", "minimumSuccessPercentage": 100}), "is 0 to 99"),
        (json!({"action": "drill", "comment": "ü".repeat(1025)}), "at most 1,024 characters"),
    ];
    for (fields, fault) in cases {
        let refusal = parse(fields).expect_err(fault);
        assert_eq!(refusal.name, ErrorName::InvalidInput);
        says(&refusal, fault);
        assert!(!refusal.cause.contains(r#""shop""#), "{refusal}");
    }
}

#[test]
fn a_refusal_offers_the_users_own_input_corrected() {
    let cases = [
        (json!({"action": "dril", "dryRun": true}), "did you mean `drill`?", "drill shop --dry-run"),
        (json!({"action": "drill", "dryRun": "True"}), "without quotes", "drill shop --dry-run"),
        (json!({"action": "Drill", "dry_run": true}), "unknown field `dry_run`", "drill shop --dry-run"),
        (json!({"action": "drill", "force": true, "dryRun": true}), "restore only", "drill shop --dry-run"),
        (json!({"action": "unshift", "keepCounts": true}), "`keepCounts` goes with restore only", "unshift shop"),
        (json!({"action": "resume", "keepCounts": true}), "`keepCounts` goes with restore only", "resume shop"),
        (json!({"action": "restore", "keepCounts": true, "force": true}), "one of them", "restore shop --keep-counts"),
        (json!({"action": "restore", "accept": {"web": 1}}), "`accept` goes with activate", "restore shop"),
        (
            json!({"action": "shift", "awayFrom": "usw2-az2", "minimumSuccessPercentage": 50}),
            "in ungraceful mode only",
            "shift shop --away-from usw2-az2 --ungraceful --minimum-success-percentage 50",
        ),
    ];
    for (fields, fault, offered) in cases {
        let refusal = parse(fields).expect_err(fault);
        says(&refusal, fault);
        let example = refusal.cause.rsplit_once("Example: ").unwrap().1;
        assert_eq!(Input::parse_text(example, &region(WEST)).unwrap().command_line(), offered);
    }
}

#[test]
fn a_key_that_is_given_twice_is_refused() {
    for (twice, key) in [(r#""dryRun": true, "dry\u0052un": false"#, "dryRun"), (r#""accept": {"a": 1, "a": 1}"#, "a")]
    {
        let text = format!(r#"{{"plan": "shop", "action": "drill", {twice}}}"#);
        says(Input::parse_text(&text, &region(WEST)).unwrap_err(), &format!("duplicate key `{key}`"));
    }
    says(Input::parse_text("{", &region(WEST)).unwrap_err(), "not JSON");
}

#[test]
fn a_command_line_has_every_option_and_its_text_stays_text() {
    let fields = json!({
        "action": "drill", "dryRun": true, "accept": {"web": 13, "api": 2}, "skipResources": ["a", "b;c"],
        "skipSteps": ["up"], "comment": "-x $(id)\n\u{1b}`id`",
    });
    assert_eq!(
        parse(fields).unwrap().command_line(),
        "drill shop --dry-run --accept api=2,web=13 --skip-resources a,'b;c' --skip-steps up --comment='-x $(id) `id`'"
    );
}

#[test]
fn input_that_is_no_object_is_refused() {
    for value in [json!(null), json!("shop"), json!([]), json!(3)] {
        says(Input::parse(&value, &region(WEST)).unwrap_err(), "expected a JSON object");
    }
}

#[test]
fn the_edges_of_each_range_pass() {
    for percentage in [0, 99] {
        let fields = json!({"action": "resume", "minimumSuccessPercentage": percentage, "comment": "ü".repeat(1024)});
        assert_eq!(parse(fields).unwrap().minimum_success_percentage, Some(percentage));
    }
}

#[test]
fn a_resume_adds_its_skips_and_replaces_the_rest() {
    let skips = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
    let first = Input { minimum_success_percentage: Some(70), skip_resources: skips(&["web"]), ..ungraceful(Activate) };
    assert_eq!(first.resumed_by(&input(Resume)), first);

    let resume =
        Input { minimum_success_percentage: Some(50), skip_resources: skips(&["api", "web"]), ..input(Resume) };
    let lowered =
        Input { minimum_success_percentage: Some(50), skip_resources: skips(&["web", "api"]), ..first.clone() };
    assert_eq!(first.resumed_by(&resume), lowered);

    let accepting = |fields| parse(json!({"action": "resume", "accept": fields})).unwrap();
    let accepted = first.resumed_by(&accepting(json!({"web": 13, "api": 2}))).resumed_by(&accepting(json!({"web": 9})));
    assert_eq!(accepted, Input { accept: [("api".into(), 2), ("web".into(), 9)].into(), ..first.clone() });

    let graceful = first.resumed_by(&Input { mode: Some(Mode::Graceful), ..input(Resume) });
    assert_eq!((graceful.ungraceful(), graceful.minimum_success_percentage), (false, None));
}
