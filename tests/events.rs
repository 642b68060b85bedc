//! Each event in `tests/events/`, tried on the template's deployed patterns and on the real `route-event`; and what
//! becomes of an event that cannot be handled.

mod staging;

use std::{fs, time::Duration};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use staging::play;
use switchyard_ministack::{ACCOUNT, Client};
use switchyard_runner::{Rehearsal, STACK};

const REGION: &str = "us-east-1";
const COMPOSITE: &str = "shop-use1-az2-isolated";

/// Each file, whether a rule passes it on, and the action that it starts.
const EVENTS: [(&str, bool, Option<&str>); 14] = [
    ("alarm-composite", true, Some("activate")),
    ("alarm-composite-ok", false, None),
    ("alarm-composite-suppressed", true, None),
    ("alarm-composite-tagged", true, Some("activate")),
    ("alarm-metric", true, Some("activate")),
    ("alarm-metric-math", true, Some("activate")),
    ("autoshift-completed", false, None),
    ("autoshift-in-progress", true, Some("shift")),
    ("autoshift-observer", true, Some("shift")),
    ("ecs-placement-failure", false, None),
    ("fis-autoshift-in-progress", false, None),
    ("health-issue-open", false, None),
    ("manual-shift-started", false, None),
    ("practice-run-interrupted", false, None),
];

const SCENARIO: &str = "
regions: [us-west-2, us-east-1]
fleet: {loadBalancers: [{name: shop, region: us-east-1, autoshift: true}]}
plan:
  activate: [{name: move-traffic, lambda: {}}]
  zonal: {resources: [shop]}
  triggers:
    - {when: [shop-5xx-us-east-1a], run: &run {action: activate, to: us-east-1}, cooldown: 0s}
    - {when: [shop-error-rate-us-east-1a], run: *run, cooldown: 0s}
    - {when: [shop-use1-az2-isolated], run: *run, cooldown: 0s}
    - {when: autoshift, cooldown: 0s}
alarms: {shop-use1-az2-isolated: MISSING}
steps: [mark]
";

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn each_event_starts_its_run_or_none_and_one_that_fails_is_kept() -> Result<()> {
    let mut rehearsal = staging::on_ministack(SCENARIO).await?;
    let client = rehearsal.world().ministack()?.client(REGION);
    let composite = json!({"AlarmName": COMPOSITE, "AlarmRule": "FALSE"});
    client.cloudwatch("PutCompositeAlarm", composite).await?;
    let rules = rules(&client).await?;

    assert_eq!(fs::read_dir("tests/events")?.count(), EVENTS.len(), "a file has no row");
    for (name, passed_on, starts) in EVENTS {
        let event = event(name)?;
        let mut targets = Vec::new();
        for (rule, target) in &rules {
            let test = json!({"EventPattern": rule["EventPattern"], "Event": event.to_string()});
            if client.json("events", "AWSEvents.TestEventPattern", test).await?["Result"] == true {
                targets.push(target["Arn"].clone());
            }
        }
        let router = json!(client.arn("lambda", &format!("function:{STACK}-route-event")));
        assert_eq!(targets, Vec::from_iter(passed_on.then_some(router)), "{name}");
        deliver(&mut rehearsal, &event, starts).await.context(name)?;
    }

    dead_letters_are_wired(&client, &rules).await?;
    // Lambda keeps only an event that its function fails on.
    play(&mut rehearsal, json!([{"fault": {"action": "dynamodb:Query", "effect": "deny"}}])).await?;
    let error = client.invoke(&format!("{STACK}-route-event"), &event("alarm-metric")?).await.unwrap_err();
    assert!(error.to_string().contains("AccessDenied"), "{error}");
    Ok(())
}

/// An alarm is as its event says. Any other event comes during an autoshift, so only its type can hold a run back.
async fn deliver(rehearsal: &mut Rehearsal, event: &Value, starts: Option<&str>) -> Result<()> {
    let client = rehearsal.world().ministack()?.client(REGION);
    let set = async |state: &Value| {
        let input = json!({"AlarmName": event["detail"]["alarmName"], "StateValue": state, "StateReason": "test"});
        client.cloudwatch("SetAlarmState", input).await
    };
    let is_alarm = event["source"] == "aws.cloudwatch";
    if is_alarm {
        // The engine dates a change to the second, and this one must come after the last run.
        tokio::time::sleep(Duration::from_secs(1)).await;
        set(&event["detail"]["state"]["value"]).await?;
    } else {
        let autoshift = json!({"region": REGION, "awayFrom": "use1-az2", "kind": "autoshift"});
        play(rehearsal, json!([{"change": {"startShift": autoshift}}])).await?;
    }
    let count = usize::from(starts.is_some());
    play(rehearsal, json!(["mark", {"event": event}, {"expect": {"executions": count}}])).await?;
    if let Some(action) = starts {
        let ended = json!([{"status": "succeeded", "message": format!("{action} shop *")}]);
        play(rehearsal, json!([{"until": {"executions": ended}}])).await?;
    }
    if is_alarm {
        set(&json!("OK")).await
    } else {
        play(rehearsal, json!([{"change": {"endShift": {"region": REGION}}}])).await
    }
}

/// The engine never fills the queue from a rule, so this checks all that AWS needs to.
async fn dead_letters_are_wired(client: &Client, rules: &[(Value, Value)]) -> Result<()> {
    let template = fs::read_to_string("infra/template.yaml")?;
    let queue = rules[0].1["DeadLetterConfig"]["Arn"].as_str().context("a rule has no dead-letter queue")?;
    let name = json!({"QueueName": queue.rsplit(':').next()});
    let url = client.json("sqs", "AmazonSQS.GetQueueUrl", name).await?["QueueUrl"].take();
    let wanted = json!({"QueueUrl": url, "AttributeNames": ["Policy"]});
    let policy = client.json("sqs", "AmazonSQS.GetQueueAttributes", wanted).await?["Attributes"]["Policy"].to_string();
    for (rule, target) in rules {
        assert_eq!(target["DeadLetterConfig"]["Arn"], queue, "{rule}");
        assert!(policy.contains(rule["Arn"].as_str().unwrap()), "{rule} may not write to the queue: {policy}");

        let function = target["Arn"].as_str().unwrap().rsplit(STACK).next().unwrap();
        let from_its_name = template.split_once(&format!("FunctionName: !Sub \"${{AWS::StackName}}{function}\""));
        let mut properties =
            from_its_name.context("no such function")?.1.lines().skip(1).take_while(|line| !line.is_empty());
        let kept =
            properties.any(|line| line.trim() == "DeadLetterQueue: {Type: SQS, TargetArn: !GetAtt DeadLetters.Arn}");
        assert!(kept, "{STACK}{function} drops the events that it fails on");
    }
    Ok(())
}

/// Each deployed rule that has a pattern, with its target.
async fn rules(client: &Client) -> Result<Vec<(Value, Value)>> {
    let listed = client.json("events", "AWSEvents.ListRules", json!({})).await?;
    let mut rules = Vec::new();
    for rule in listed["Rules"].as_array().into_iter().flatten() {
        if rule["EventPattern"].as_str().is_some_and(|pattern| !pattern.is_empty()) {
            let mut targets =
                client.json("events", "AWSEvents.ListTargetsByRule", json!({"Rule": rule["Name"]})).await?;
            rules.push((rule.clone(), targets["Targets"][0].take()));
        }
    }
    Ok(rules)
}

/// In the sandbox's account.
fn event(name: &str) -> Result<Value> {
    let text = fs::read_to_string(format!("tests/events/{name}.json"))?;
    Ok(serde_json::from_str(&text.replace("123456789012", ACCOUNT))?)
}
