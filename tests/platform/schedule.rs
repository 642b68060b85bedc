//! What the scheduled check and a follower leave of AWS's rates.

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;
use switchyard_shared::clock;

use crate::staging::{self, play};

const SCENARIO: &str = "
fleet:
  services:
    - {name: web, count: 40, region: us-east-1}
    - {name: web, count: 40, region: us-west-2}
plan:
  - activate: [{name: scale-up, scale: {resources: [web-*]}}]
  - {name: other, activate: [{name: confirm, approval: {}}]}
steps:
  - invoke: check-plan
";

#[test]
fn the_check_keeps_to_half_a_rate_and_stops_when_a_run_starts() -> Result<()> {
    staging::in_process(SCENARIO, async |mut rehearsal| {
        let calls = rehearsal.world().simulator()?.calls();
        let times =
            calls.iter().filter(|call| call.action.starts_with("elasticloadbalancing:")).map(|it| it.at).collect_vec();
        let seconds = (times[times.len() - 1] - times[0]).as_seconds_f64();
        // ELB allows 40 at once and then 10 a second.
        assert!(
            times.len() >= 40 && times.len() as f64 <= 20.0 + 5.0 * (seconds + 1.0),
            "{} in {seconds} s",
            times.len()
        );

        // Left alone, this check would go on for most of a minute, and then report the failure.
        let console = rehearsal.world().console("us-west-2");
        let slow = json!({"caller": "*check-plan", "action": "*:DescribeTargetHealth", "effect": "hang"});
        play(&mut rehearsal, json!(["mark", {"fault": slow}])).await?;
        let event = json!({"source": "aws.events"});
        let steps = json!([
            {"until": {"calls": [{"action": "*:DescribeTargetHealth"}]}},
            {"start": "activate other --to us-west-2"},
            {"until": {"notices": {"needs approval": 1}}},
        ]);
        let (reply, ()) = futures::try_join!(console.invoke("check-plan", &event), play(&mut rehearsal, steps))?;
        assert!(!reply.to_string().contains("findings"), "{reply}");

        let began = clock::now();
        play(&mut rehearsal, json!([{"sleep": "5s"}])).await?;
        let calls = rehearsal.world().simulator()?.calls();
        let asks = calls.iter().filter(|call| call.at > began && call.action == "states:DescribeExecution");
        assert!((1..=3).contains(&asks.count()), "the follower asks Step Functions every few seconds");
        Ok(())
    })
}
