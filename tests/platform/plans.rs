//! Plans that another version wrote, and stacks of another version.

use anyhow::Result;
use serde_json::json;
use switchyard_runner::{Rehearsal, STACK};

use crate::staging::{self, play};

const EAST: &str = "us-east-1";
const WEST: &str = "us-west-2";

const SCENARIO: &str = "
fleet:
  services:
    - {name: checkout, region: us-east-1, desired: 6}
    - {name: checkout, region: us-west-2, startDelay: 0s, healthDelay: 0s}
plan:
  activate: [{name: confirm, approval: {}}, {name: scale-up, scale: {resources: [checkout]}}]
  triggers: [{when: [east-canary], run: {action: activate, to: us-west-2}}]
files:
  changed.yaml: {activate: [{name: other, scale: {resources: [checkout]}}]}
steps: [mark]
";

async fn store(rehearsal: &Rehearsal, region: &str, format: &str, body: &str) -> Result<()> {
    let item = json!({"pk": {"S": "plan"}, "sk": {"S": "shop"}, "format": {"N": format}, "body": {"S": body}});
    rehearsal.world().console(region).table("PutItem", json!({"Item": item})).await.map(drop)
}

/// A plan with a field that this version does not know.
fn later(regions: &[&str], applied: &str) -> String {
    json!({"plan": {"name": "shop", "regions": regions, "novelty": true}, "applied": applied}).to_string()
}

#[test]
fn an_unreadable_plan_can_be_answered_cancelled_replaced_and_removed() -> Result<()> {
    staging::in_process(SCENARIO, async |mut rehearsal| {
        let later = later(&[EAST, WEST], "2026-01-01T00:00:00Z");
        let waiting =
            json!(["mark", {"start": "activate shop --to us-west-2"}, {"until": {"notices": {"needs approval": 1}}}]);
        for (format, body, command, end) in [
            ("1", later.as_str(), "cancel shop", json!({"error": "Superseded"})),
            ("2", later.as_str(), "decline shop", json!({"error": "Declined"})),
            ("1", "not JSON", "approve shop --comment go", json!({"status": "succeeded"})),
        ] {
            play(&mut rehearsal, waiting.clone()).await?;
            store(&rehearsal, WEST, format, body).await?;
            let refused =
                json!({"exit": 1, "says": "cannot read the plan record shop*`switchyard apply FILE` replaces it"});
            let steps = json!([
                {"run": command}, "join", {"expect": end},
                {"run": "drill shop"}, {"expect": refused},
                {"run": "apply shop.yaml"},
            ]);
            play(&mut rehearsal, steps).await?;
        }

        store(&rehearsal, WEST, "1", &later).await?;
        let held = json!({"error": "PlanInUse", "says": "holds on capacity (1)"});
        let steps = json!([
            {"run": "remove shop"}, {"expect": held},
            {"run": "apply shop.yaml"}, {"run": "restore shop --force"},
        ]);
        play(&mut rehearsal, steps).await?;
        store(&rehearsal, WEST, "1", &later).await?;
        store(&rehearsal, EAST, "1", "not JSON").await?;
        let steps = json!([
            {"run": "remove shop"}, {"expect": {"json": {"regions": [EAST, WEST]}}},
            {"run": "cancel shop"}, {"expect": {"error": "PlanNotFound"}},
            {"run": "remove shop --region us-east-1"}, {"expect": {"error": "PlanNotFound"}},
        ]);
        play(&mut rehearsal, steps).await
    })
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_plan_is_stored_only_if_every_stack_that_answers_can_read_it() -> Result<()> {
    let mut rehearsal = staging::on_ministack(SCENARIO).await?;
    let (client, function) = (rehearsal.world().ministack()?.client(EAST), format!("{STACK}-store-plan"));
    let novel = json!({"name": "shop", "plan": {"name": "shop", "regions": [EAST], "novelty": 1}});
    let refusal = client.invoke(&function, &novel).await.unwrap_err().to_string();
    assert!(refusal.contains("cannot read this plan (unknown field `novelty`"), "{refusal}");

    // A stack that cannot be asked gets nothing, and costs the other nothing.
    let steps = json!([
        {"fault": {"region": EAST, "action": "lambda:InvokeFunction", "effect": "fail"}},
        {"run": "apply changed.yaml"},
        {"expect": {"exit": 1, "says": "reached us-west-2 only"}},
        {"expect": {"calls": [{"region": EAST, "action": "dynamodb:PutItem", "count": 0}]}},
        {"change": {"clearFaults": {}}},
    ]);
    play(&mut rehearsal, steps).await?;

    client.delete_function(&format!("{STACK}-check-plan")).await?;
    let says = "nothing was stored*the stack in us-east-1 is too old*deploy this version";
    let refused = json!({"exit": 2, "says": says, "calls": [{"action": "dynamodb:PutItem", "count": 0}]});
    let kept = json!({"exit": 1, "says": "nothing was removed*too old", "calls": [{"action": "dynamodb:DeleteItem", "count": 0}]});
    let steps =
        json!(["mark", {"run": "apply shop.yaml"}, {"expect": refused}, {"run": "remove shop"}, {"expect": kept}]);
    play(&mut rehearsal, steps).await
}

#[test]
fn a_copy_that_an_earlier_version_left_behind_triggers_nothing() -> Result<()> {
    staging::in_process(SCENARIO, async |mut rehearsal| {
        store(&rehearsal, EAST, "1", &later(&[EAST, "eu-west-1"], "2999-01-01T00:00:00Z")).await?;
        let steps = json!([
            {"invoke": "sample-capacity"},
            {"fault": {"region": EAST, "effect": "deny", "caller": "*sample-capacity"}},
            {"invoke": "sample-capacity"},
            {"alarm": {"east-canary": "ALARM"}},
            {"until": {"notices": {"was NOT started*without this Region*switchyard remove shop": 1}, "executions": 0}},
            {"change": {"clearFaults": {}}},
        ]);
        play(&mut rehearsal, steps).await?;

        // Here the other Region's copy is the old one: it missed the apply that added this Region.
        store(&rehearsal, EAST, "1", &later(&[EAST], "2000-01-01T00:00:00Z")).await?;
        let steps = json!([{"invoke": "sample-capacity"}, {"invoke": "route-event"}, {"until": {"executions": 1}}]);
        play(&mut rehearsal, steps).await
    })
}
