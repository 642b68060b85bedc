//! What the command says on a terminal before it asks.

use anyhow::{Result, ensure};
use serde_json::json;
use switchyard_runner::Rehearsal;
use wildmatch::WildMatch;

use crate::staging::{self, play};

const SCENARIO: &str = "
fleet:
  services:
    - {name: checkout, region: us-east-1, desired: 24}
    - {name: checkout, region: us-west-2, desired: 6, placementCap: 15, startDelay: 0s, healthDelay: 0s}
  databases:
    - {name: orders-east, region: us-east-1, globalCluster: orders}
    - {name: orders-west, region: us-west-2, globalCluster: orders, lag: 95s}
  rules: [{name: nightly, region: us-east-1, enabled: true}, {name: nightly, region: us-west-2}]
plan:
  activate:
    - {name: scale-up, scale: {resources: [checkout]}}
    - {name: confirm, approval: {}}
    - {name: drain, lambda: {ungraceful: skip}}
    - name: orders-db
      database:
        globalCluster: orders
        arns:
          - arn:aws:rds:us-east-1:111122223333:cluster:orders-east
          - arn:aws:rds:us-west-2:111122223333:cluster:orders-west
        allowDataLoss: true
        maximumLag: 30s
    - {name: workers, exclusive: {allowOverlap: true, resources: [nightly]}}
steps:
  - start: activate shop --to us-west-2 --accept checkout=15
  - until: {notices: {needs approval: 1}}
";

/// Runs its arguments on a terminal, prints what they show, and answers no.
const TERMINAL: &str = r#"
import os, pty, sys
child, terminal = pty.fork()
if child == 0:
    os.execv(sys.argv[1], sys.argv[1:])
shown = b""
while b"[y/N]" not in shown:
    shown += os.read(terminal, 4096) or sys.exit(shown)
os.write(terminal, b"n\n")
print(shown.decode())
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"#;

async fn asks(rehearsal: &Rehearsal, line: &str, pattern: &str) -> Result<()> {
    let mut command = rehearsal.world().ministack()?.command("python3", "us-west-2")?;
    let output =
        command.args(["-c", TERMINAL, env!("CARGO_BIN_EXE_switchyard")]).args(line.split(' ')).output().await?;
    let shown = String::from_utf8_lossy(&output.stdout);
    ensure!(output.status.code() == Some(1) && WildMatch::new(pattern).matches(&shown), "{line}: {output:?}");
    Ok(())
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_prompt_says_what_is_short_and_what_each_option_will_do() -> Result<()> {
    let mut rehearsal = staging::on_ministack(SCENARIO).await?;
    asks(&rehearsal, "approve shop", "*scale-up*1 short (checkout 15 of 24)*Run `approve shop*").await?;
    play(&mut rehearsal, json!([{"run": "decline shop"}, "join", {"expect": {"error": "Declined"}}, "mark"])).await?;

    let resume = "It takes over run *--ungraceful goes on once 60%*It skips these steps: drain.*\
        this work risks overlap, and may run in both Regions: nightly.*\
        checkout with 15 healthy*These steps do not run: confirm.*Run `resume shop --ungraceful*";
    asks(&rehearsal, "resume shop --ungraceful --minimum-success-percentage 60 --skip-steps confirm", resume).await?;
    let lag =
        "*orders-db: lag 1m35s*over the limit of 30s. As things stand, that step will be refused*--accept-lag*Run `*";
    asks(&rehearsal, "resume shop --ungraceful", lag).await?;
    let accepted = "*orders-db: lag 1m35s*over the limit of 30s.\r\n*Run `resume shop --ungraceful --accept-lag*";
    asks(&rehearsal, "resume shop --ungraceful --accept-lag", accepted).await?;
    let forced = "*restore shop --everywhere*--force cuts*checkout from 24 to 6*Run `restore shop --force`*";
    asks(&rehearsal, "restore shop --force", forced).await?;
    // The one execution is the dry run that found the cuts.
    play(&mut rehearsal, json!([{"expect": {"writes": 0, "executions": 1}}])).await
}
