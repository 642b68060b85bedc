//! Signatures that the command made, copied from their executions' inputs as any viewer could, and used again.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use switchyard_runner::Rehearsal;

use crate::staging::{self, play};

const SCENARIO: &str = "
plan:
  activate:
    - {name: first, approval: {people: 2}}
    - {name: second, needs: [], approval: {people: 1}}
    - {name: move, needs: [first, second], lambda: {}}
steps:
  - as: role/lead/ana
  - start: activate shop --to us-west-2
  - until: {notices: {needs approval: 2}}
";

/// Of the latest execution whose name begins so.
async fn input_of(rehearsal: &Rehearsal, name: &str) -> Result<Value> {
    let executions = rehearsal.world().console("us-west-2").executions().await?;
    let input = executions.into_iter().find(|it| it.name.starts_with(name)).and_then(|it| it.input);
    Ok(serde_json::from_str(&input.context("no such execution")?)?)
}

/// An approval that is well signed, and has not counted because STS was kept from confirming it.
async fn unused(rehearsal: &mut Rehearsal, id: &str) -> Result<Value> {
    let steps = json!([
        {"fault": {"caller": "*open-run", "action": "sts:*", "effect": "deny", "times": 1}},
        {"run": format!("approve shop --approval {id}")}, {"expect": {"exit": 1}},
    ]);
    play(rehearsal, steps).await?;
    input_of(rehearsal, "cli-approve").await
}

fn with(input: &Value, field: &str, value: impl Into<Value>) -> Value {
    let mut input = input.clone();
    input[field] = value.into();
    input
}

#[test]
fn a_signature_is_good_for_one_answer_to_one_approval_and_is_never_shown() -> Result<()> {
    staging::in_process(SCENARIO, async |mut rehearsal| {
        let run = rehearsal.world().table("us-west-2")?.latest_run("shop").await?.context("no run")?;
        let [first, second] = [0, 1].map(|place| run.waiting_approvals()[place].1.clone());
        let old = unused(&mut rehearsal, &first).await?;
        play(&mut rehearsal, json!([{"sleep": "16m"}])).await?;
        let (good, start) = (unused(&mut rehearsal, &first).await?, input_of(&rehearsal, "cli-activate").await?);
        let signature = good["signature"].as_str().context("the command did not sign")?;
        let parts: Vec<_> = signature.split(':').collect();
        let secrets = [parts[2], "simulated"];
        ensure!(parts[3].contains(secrets[1]), "the signature has no token");

        for input in [
            old.clone(),
            with(&good, "action", "decline"),
            with(&good, "approval", second.as_str()),
            with(&good, "signature", start["signature"].clone()),
            with(&good, "signature", signature.replace("/ana", "/ben")),
            with(&good, "signature", signature.replace(parts[2], &parts[2].chars().rev().collect::<String>())),
            with(&old, "signature", format!("{}{}", parts[0], &old["signature"].as_str().unwrap()[parts[0].len()..])),
            with(&good, "signature", "https://example.invalid/?Action=GetCallerIdentity"),
        ] {
            let refused = json!({"error": "InvalidInput", "says": "the signature is not valid", "omits": secrets});
            play(&mut rehearsal, json!([{"run": input}, {"expect": refused}])).await?;
        }
        let steps = json!([
            {"run": with(&good, "approval", "first-0")},
            {"expect": {"error": "InvalidInput", "says": "for another approval", "omits": secrets}},
            {"run": with(&good, "force", true)}, {"expect": {"error": "InvalidInput", "says": "Example", "omits": secrets}},
            {"run": good}, {"expect": {"says": "signed by lead/ana, and 1 more"}},
            {"run": good}, {"expect": {"error": "InvalidInput", "says": "has signed already"}},
            {"run": format!("approve shop --approval {second}")},
            {"sleep": "10s"}, {"expect": {"hooks": {"move": 0}}},
            {"as": "role/lead/ben"}, {"run": "approve shop"},
            "join", {"expect": {"json": {"signer": "*/lead/ana"}, "omits": secrets, "hooks": {"move": 1}}},
            // The console offers an execution's input again for a new one.
            {"start": start}, {"until": {"notices": {"needs approval": 4}}},
            {"run": "report shop"}, {"expect": {"json": {"signer": null}, "omits": secrets}},
            {"run": good}, {"expect": {"error": "InvalidInput", "says": "for another approval"}},
            {"expect": {"notices": {secrets[0]: 0, secrets[1]: 0}, "calls": [
                {"caller": "*open-run", "action": "sts:*", "region": "us-east-1", "count": 0},
                {"action": "dynamodb:*", "resource": "*simulated*", "count": 0},
            ]}},
        ]);
        play(&mut rehearsal, steps).await
    })
}

#[test]
fn a_run_never_waits_for_the_proof_of_its_start() -> Result<()> {
    let scenario = r#"
plan: {activate: [{name: move, lambda: {}}]}
steps:
  - fault: {caller: "*open-run", action: "sts:*", effect: hang}
  - start: activate shop --to us-west-2
  - sleep: 1s
  - expect: {hooks: {move: 1}}
  - join
  - run: report shop --all
  - expect: {says: "Started by*someone not verified*Started by*not verified: arn:*as stated by the*caller"}
"#;
    staging::in_process(scenario, async |_| Ok(()))
}
