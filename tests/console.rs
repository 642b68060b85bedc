//! What only the Step Functions console shows or does: a waiting state's input, and a redrive.

mod staging;

use std::fs;

use anyhow::{Context, Result};
use chrono::DateTime;
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use staging::play;
use switchyard_runner::{Console, Rehearsal};

const SCENARIO: &str = "
fleet:
  services:
    - {name: checkout, region: us-east-1, desired: 6}
    - {name: checkout, region: us-west-2, min: 2, max: 4}
plan:
  activate:
    - {name: first, approval: {}}
    - {name: second, approval: {}}
    - {name: promote, lambda: {}}
    - {name: scale-up, scale: {resources: [checkout]}}
steps:
  - start: {plan: shop, action: activate, to: us-west-2}
";

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_pasted_answer_counts_once_and_a_redrive_only_points_to_resume() -> Result<()> {
    let mut rehearsal = staging::on_ministack(SCENARIO).await?;
    let console = rehearsal.world().console("us-west-2");
    let execution = console.executions().await?.remove(0).execution_arn;

    let first = waiting_state(&mut rehearsal, &execution, "first").await?;
    play(&mut rehearsal, json!([{"run": first["approveWith"]}])).await?;
    let answered = console.executions().await?.remove(0).execution_arn;
    let second = waiting_state(&mut rehearsal, &execution, "second").await?;
    let refused = json!({"error": "InvalidInput", "says": "for another approval"});
    play(&mut rehearsal, json!([{"run": first["approveWith"]}, {"expect": refused}])).await?;

    // Extra looks neither ask again nor take the first answer for the second. One may lose a race with the run's own.
    let invocation = json!({"run": second["run"]});
    let polls = stream::iter(0..10).filter_map(async |_| console.invoke("poll-approval", &invocation).await.ok());
    assert_eq!(polls.take(2).map(|reply| reply["step"].clone()).collect::<Vec<_>>().await, ["second", "second"]);
    play(&mut rehearsal, json!([{"expect": {"notices": {"waits at step": 0}}}])).await?;

    // Had its reply been lost, the answer's function would run again after the run had gone on.
    let again = console.invoke("open-run", &opening(&console, &answered).await?).await?;
    assert!(again["message"].as_str().unwrap().starts_with("Approved step first"), "{again}");

    // An answer without an id is for the approval that waited when it was started, however late it is read.
    let mut late = opening(&console, &answered).await?;
    (late["name"], late["input"]) = (json!("late"), json!({"plan": "shop", "action": "approve"}));
    let refusal = console.invoke("open-run", &late).await?;
    assert!(refusal["cause"].as_str().unwrap().starts_with("Nothing was answered"), "{refusal}");

    // The worst case: the table has not heard of the stop, so the run still holds the lock.
    let deaf = json!({"caller": "*close-run", "resource": "run-name", "effect": "deny"});
    play(&mut rehearsal, json!([{"fault": deaf}, "stop", "join", {"expect": {"status": "aborted"}}])).await?;
    redrive(&console, &execution, &second["run"]).await?;
    let untouched = json!({"writes": 0, "hooks": {"promote": 0}, "fleet": {"*": "unchanged"}});
    play(&mut rehearsal, json!([{"expect": untouched}, {"expect": {"notices": {"was stopped": 1}}}])).await?;

    let resume = json!({"plan": "shop", "action": "resume", "skipSteps": ["second"]});
    let done = json!({"hooks": {"promote": 1}, "fleet": {"checkout": "6/6/6"}});
    play(&mut rehearsal, json!([{"run": resume}, {"expect": done}])).await
}

/// The input of the Wait state, once the run waits at `step`.
async fn waiting_state(rehearsal: &mut Rehearsal, execution: &str, step: &str) -> Result<Value> {
    play(rehearsal, json!([{"until": {"notices": {format!("waits at step {step}"): 1}}}])).await?;
    // The notice goes out during a poll, and the state is entered before the next one.
    let poll = json!({"caller": "*poll-approval", "action": "dynamodb:UpdateItem"});
    play(rehearsal, json!(["mark", {"until": {"calls": [poll]}}])).await?;

    let request = json!({"executionArn": execution, "reverseOrder": true, "maxResults": 50});
    let history = rehearsal.world().console("us-west-2").states("GetExecutionHistory", request).await?;
    let entered = history["events"].as_array().into_iter().flatten().find(|it| it["type"] == "WaitStateEntered");
    let input = entered.and_then(|it| it["stateEnteredEventDetails"]["input"].as_str()).context("it never waited")?;
    let input: Value = serde_json::from_str(input)?;
    assert_eq!((&input["step"], &input["message"]), (&json!(step), &json!("waiting for approval")));
    Ok(input)
}

/// The engine has no RedriveExecution, so this invokes each Task's function as the definition would after one.
async fn redrive(console: &Console, execution: &str, run: &Value) -> Result<()> {
    let definition: Value = serde_json::from_str(&fs::read_to_string("statemachine/switchyard.asl.json")?)?;
    let tasks = definition["States"].as_object().into_iter().flatten().filter(|(_, state)| state["Type"] == "Task");
    let invocation = json!({"run": run, "redriven": true});
    for (name, task) in tasks {
        let told = &task["Arguments"]["Payload"]["redriven"];
        assert_eq!(told, "{% $exists($states.context.Execution.RedriveTime) %}", "{name}");
        // CheckPlan only reads, and the other two end the execution.
        if !["OpenRun", "CloseRun", "CheckPlan"].contains(&name.as_str()) {
            let function = name.chars().map(|c| if c.is_uppercase() { format!("-{c}") } else { c.into() });
            let reply = console.invoke(&function.collect::<String>().to_lowercase()[1..], &invocation).await?;
            assert_eq!(reply["next"], "CloseRun", "{name}");
        }
    }
    let mut opening = opening(console, execution).await?;
    opening["redriven"] = json!(true);
    for (function, request) in [("open-run", opening), ("close-run", invocation)] {
        let reply = console.invoke(function, &request).await?;
        let cause = reply["cause"].as_str().unwrap_or_default();
        assert!(reply["next"] == "Failed" && cause.contains("redrive") && cause.contains("resume"), "{reply}");
    }
    Ok(())
}

/// What the definition passed to `open-run`.
async fn opening(console: &Console, execution: &str) -> Result<Value> {
    let it = console.states("DescribeExecution", json!({"executionArn": execution})).await?;
    let input: Value = serde_json::from_str(it["input"].as_str().context("it had no input")?)?;
    let started = it["startDate"].as_f64().and_then(|seconds| DateTime::from_timestamp(seconds as i64, 0));
    Ok(json!({"name": it["name"], "started": started, "input": input}))
}

const BRANCHES: &str = "
plan:
  activate:
    - {name: promote, lambda: {retryInterval: 1s}}
    - {name: warm, needs: [], lambda: {retryInterval: 1s}}
    - {name: move, lambda: {}}
hooks: {promote: pending, warm: pending}
steps:
  - start: {plan: shop, action: activate, to: us-west-2}
  - until: {hooks: {promote: '>= 1', warm: '>= 1'}}
";

#[test]
fn stopping_one_branch_stops_the_whole_run() -> Result<()> {
    staging::in_process(BRANCHES, async |mut rehearsal| {
        let console = rehearsal.world().console("us-west-2");
        let executions = console.executions().await?;
        let branch = executions.iter().find(|it| it.execution_arn.contains(":branch-promote-")).context("no branch")?;
        console.stop_execution(&branch.execution_arn).await?;
        let ended = json!({"executions": [{"status": "*ed"}, {"status": "*ed"}, {"status": "*ed"}]});
        let steps = json!([
            "join",
            {"expect": {"error": "Superseded"}},
            {"hooks": {"promote": "ok", "warm": "ok"}},
            {"until": ended},
            {"expect": {"hooks": {"move": 0}}},
            {"run": "resume shop"},
            {"expect": {"hooks": {"move": 1}}},
        ]);
        play(&mut rehearsal, steps).await
    })
}
