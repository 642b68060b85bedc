//! The stack's alarm counts on `keep-floor` failing when it could not check everything.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::staging::{self, play};

const SCENARIO: &str = "
fleet:
  services:
    - {name: checkout, region: us-east-1, desired: 12, min: 3, max: 30}
    - {name: checkout, region: us-west-2, desired: 3, min: 2, max: 10}
plan:
  activate: [{name: scale-up, scale: {resources: [checkout]}}]
steps:
  - run: activate shop --to us-west-2
  - item: {kind: journal, key: 'arn:aws:ecs:us-west-2:111122223333:service/shop/other', body: not JSON}
  - change: {update: {region: us-west-2, name: checkout, set: {min: 2, desired: 3}}}
";

#[test]
fn an_unreadable_journal_entry_fails_keep_floor_once_it_has_kept_the_rest() -> Result<()> {
    staging::in_process(SCENARIO, async |mut rehearsal| {
        let reply = rehearsal.world().console("us-west-2").invoke("keep-floor", &json!({})).await;
        let names_it = |error: &anyhow::Error| error.to_string().contains("service/shop/other");
        ensure!(reply.as_ref().is_err_and(names_it), "{reply:?}");
        play(&mut rehearsal, json!([{"expect": {"fleet": {"checkout": "12/12/30"}}}])).await
    })
}
