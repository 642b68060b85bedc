//! A function with several jobs does none of them for an event that it does not know.

use anyhow::Result;
use serde_json::json;
use switchyard_shared::runtime::UNKNOWN_EVENT;

use crate::staging;

const SCENARIO: &str = "
fleet:
  services: [{name: web, region: us-east-1}, {name: web, region: us-west-2}]
plan:
  activate: [{name: scale-up, scale: {resources: [web]}}]
steps:
  - invoke: sample-capacity
";

#[test]
fn an_unknown_request_is_refused_and_not_guessed() -> Result<()> {
    staging::in_process(SCENARIO, async |rehearsal| {
        let console = rehearsal.world().console("us-west-2");
        let unknown = [
            json!({}),
            json!({"plna": "shop"}),
            json!({"plan": "shop", "novelty": true}),
            json!({"run": "not a run's key"}),
            json!({"source": "aws.s3"}),
        ];
        for function in ["check-plan", "sample-capacity", "close-run"] {
            for event in &unknown {
                let refusal = console.invoke(function, event).await.unwrap_err();
                assert!(format!("{refusal:#}").contains(UNKNOWN_EVENT), "{function} {event}: {refusal:#}");
            }
        }
        Ok(())
    })
}
