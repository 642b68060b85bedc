//! What `report` and `runs` tell an auditor.

use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use switchyard_runner::{Rehearsal, STACK};

use crate::staging::{self, play};

const INCIDENT: &str = r#"
plan:
  recoveryTimeObjective: 15m
  activate: [{name: confirm, description: Old <words>, approval: {}}]
  triggers: [{when: [east-canary], run: {action: activate, to: us-west-2}}]
files:
  changed.yaml: {recoveryTimeObjective: 2h, activate: [{name: confirm, description: New words, approval: {}}]}
steps:
  - silentAlarm: {east-canary: ALARM}
  - sleep: 2s
  - invoke: route-event
  - until: {notices: {"action=activate event=needsApproval needsPerson=true plan=shop": 1}}
  - run: {plan: shop, action: decline, caller: "Ana <b>"}
  - until: {notices: {"event=started needsPerson=false": 1, "event=failed needsPerson=true": 1}}
  - run: apply changed.yaml
  - start: resume shop
  - until: {notices: {event=needsApproval: 2, event=resumed: 1}}
  - run: approve shop
  - join
  - run: remove shop
  - run: runs --since 1h
  - expect: {json: [{signer: "arn:aws:*", caller: "arn:aws:*", resumes: trigger-*}, {caller: null, error: Declined}]}
"#;

fn said(rehearsal: &Rehearsal) -> Result<Value> {
    Ok(rehearsal.outcome().context("nothing has run")?.json.clone())
}

#[test]
fn a_report_covers_the_incident_and_names_its_people_and_plans() -> Result<()> {
    staging::in_process(INCIDENT, async |mut rehearsal| {
        let first = said(&rehearsal)?[1]["run"].as_str().context("no run")?.to_owned();
        let text = [
            "after the alarm, within the objective*15m",
            "Run 1 of 2: *failed (Declined)*Declined by*not verified: Ana <b>, as stated by the caller*Run 2 of 2: *succeeded",
            "Started by*verified by AWS:*arn:aws:*Approved by*verified by AWS:*arn:aws:*cli-approve-",
            "description: Old <words>*description: New words",
        ];
        let steps = json!([
            {"run": format!("report {first} --all")}, {"expect": {"says": text}},
            {"run": format!("report {first} --html")},
            {"expect": {"says": ["Run 1 of 2", "Ana &lt;b&gt;", "Old &lt;words&gt;"], "omits": ["<b>", "<words>"]}},
            {"run": "report shop"},
            {"expect": {"json": {"status": "succeeded", "answers": [{"signer": "arn:aws:*"}], "earlier": [{"run": first}], "plans": 2}}},
        ]);
        play(&mut rehearsal, steps).await?;
        let report = said(&rehearsal)?;
        let time = |value: &Value| serde_json::from_value::<chrono::DateTime<chrono::Utc>>(value.clone());
        let (fired, began) = (time(&report["triggered"])?, time(&report["earlier"][0]["started"])?);
        assert!((began - fired).num_seconds() >= 2, "{report}");
        assert!(report["seconds"].as_i64() >= Some((time(&report["ended"])? - fired).num_seconds()), "{report}");

        // Thirty damaged runs from long ago: more than a first page holds.
        let old = (1..=30).map(
            |day| json!({"item": {"kind": "run", "key": format!("2020-01-{day:02}T00:00:00.000Z#old"), "body": "?"}}),
        );
        play(&mut rehearsal, old.collect()).await?;
        let one_page = json!([{"caller": STACK, "action": "dynamodb:Query", "count": 1}, {"params": {"Limit": 1}}]);
        let steps = json!([
            "mark", {"run": "runs --limit 1"}, {"expect": {"json": 1, "calls": one_page}},
            {"run": "runs --since 2020-01-31"}, {"expect": {"json": 2, "omits": "warning"}},
            {"run": "runs"}, {"expect": {"json": 2, "says": "warning: left out: cannot read the run record 2020-01-01"}},
            {"run": "runs --since 2999-01-01T00:00:00Z"}, {"expect": {"says": "No runs in us-west-2 since 2999"}},
            {"run": "runs --since yesterday"}, {"expect": {"exit": 2, "says": "like 90d"}},
            {"run": "runs --since 27-01-31"}, {"expect": {"exit": 2, "says": "like 90d"}},
            {"run": "runs --since 3M"}, {"expect": {"exit": 2, "says": "minutes or months"}},
        ]);
        play(&mut rehearsal, steps).await
    })
}

/// One alarm, one approval, a database that loses data, a service that is stuck, and a resume.
const LOSSY: &str = r#"
timeout: 10m
steps:
  - run: enable-dns-switch shop --yes
  - change: {update: {region: us-west-2, name: checkout, set: {placementCap: 4}}}
  - fault: {region: us-east-1, effect: hang}
  - alarm: {east-canary: ALARM}
  - until: {notices: {needs approval: 1}}
  - sleep: 15s
  - as: role/incident-lead/ana
  - run: approve shop --comment INC-42
  - until: {notices: {activate shop failed: 1}}
  - sleep: 10s
  - as: user/olga
  - run: resume shop --accept checkout=4
  - change: {clearFaults: {}}
  - run: report shop
  - expect: {says: Timeline}
"#;

fn lossy() -> Result<String> {
    let part = |name: &str| -> Result<Value> {
        Ok(serde_saphyr::from_str(&fs::read_to_string(format!("tests/scenarios/reports/_{name}.yaml"))?)?)
    };
    Ok(format!("fleet: {}\nplan: [{}, {}]{LOSSY}", part("fleet")?, part("core")?, part("shop")?))
}

/// Times and run names move with every call that the product gains or loses, and line breaks move with them.
fn lasting_words(text: &str) -> Vec<&str> {
    let is_time = |word: &str| {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric());
        word.starts_with(|c: char| c.is_ascii_digit()) && (word.contains([':', '-']) || word.ends_with(['s', 'm']))
    };
    text.split_whitespace().map(|word| if is_time(word) || word.starts_with("cli-") { "*" } else { word }).collect()
}

#[test]
fn a_recovery_with_a_resume_and_lost_data_reads_as_in_its_golden_file() -> Result<()> {
    const GOLDEN: &str = "tests/fixtures/report.txt";
    staging::in_process(&lossy()?, async |rehearsal| {
        let text = rehearsal.outcome().context("nothing has run")?.text();
        if env::var_os("UPDATE_GOLDEN").is_some() {
            fs::write(GOLDEN, &text)?;
        }
        let golden = fs::read_to_string(GOLDEN)?;
        assert!(lasting_words(&text) == lasting_words(&golden), "if this is right, set UPDATE_GOLDEN=1:\n{text}");
        assert!(text.lines().all(|line| line.len() <= 80), "{text}");
        let first_screen = text.lines().take(24).collect::<Vec<_>>().join("\n");
        for answer in ["over the objective of 2m", "about 9s of writes", "incident-lead/ana", "Timeline"] {
            assert!(first_screen.contains(answer), "{answer} is not in:\n{first_screen}");
        }
        Ok(())
    })
}

#[test]
fn a_report_says_which_of_its_runs_have_expired() -> Result<()> {
    staging::in_process(&lossy()?, async |mut rehearsal| {
        play(&mut rehearsal, json!([{"run": "report shop"}, {"expect": {"status": "succeeded"}}])).await?;
        let report = said(&rehearsal)?;
        for run in [&report["earlier"][0], &report["children"][0]] {
            let started: chrono::DateTime<chrono::Utc> = serde_json::from_value(run["started"].clone())?;
            let key = format!("{}#{}", started.format("%FT%T%.3fZ"), run["run"].as_str().context("no run")?);
            play(&mut rehearsal, json!([{"item": {"kind": "run", "key": key}}])).await?;
        }
        let not_read = ["Run trigger-* has expired*", "Run by-plan-* has expired*"];
        let steps = json!([
            {"run": "report shop"},
            {"expect": {"json": {"earlier": [], "summary": {"from": report["summary"]["from"], "notRead": not_read}}}},
            {"run": "report shop"}, {"expect": {"says": "Data at risk  not known"}},
            {"run": "report --since 1d"}, {"expect": {"exit": 1, "json": {"notRead": 2, "failovers": 1}}},
        ]);
        play(&mut rehearsal, steps).await
    })
}

#[test]
fn a_run_needs_neither_sts_nor_its_evidence() -> Result<()> {
    staging::in_process(
        r#"
plan: {activate: [{name: move, lambda: {}}]}
steps:
  - fault: {action: "sts:GetCallerIdentity", effect: hang}
  - fault: {action: "dynamodb:PutItem", resource: "plan#*", effect: deny}
  - run: activate shop --to us-west-2
  - run: report shop
  - expect: {json: {status: succeeded, signer: null, caller: null, plans: [{text: null}]}}
"#,
        async |_| Ok(()),
    )
}
