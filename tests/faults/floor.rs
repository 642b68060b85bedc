//! The sweep of `keep-floor`: after a failover and a cut, each call of its check is spoiled in turn.

use anyhow::{Context, Result, ensure};
use serde_json::json;
use switchyard_shared::input::Action;
use switchyard_simulator::{Call, Change, Process};

use crate::{
    case::{Case, Leg},
    history,
    promises::Ending,
    rig::{Rig, succeed},
    shop::HERE,
    sweep::Sweep,
};

/// Returns the calls of the first check after the cut.
async fn play(rig: &Rig, case: Option<&Case>) -> Result<Vec<Call>> {
    let shop = &rig.shop;
    let first = rig.play(&[Leg::clean(Action::Activate)]).await?.remove(0).before;
    let simulator = rig.simulator();
    rig.cut()?;
    let (cut, skipped) = (rig.at_rest().await?.at, simulator.with_calls(<[Call]>::len));
    case.iter().try_for_each(|case| simulator.change(Change::AddFault(case.fault())))?;
    let checked = rig.keep_floor().await;
    let calls = simulator.with_calls(|calls| calls[skipped..].to_vec());
    simulator.change(Change::ClearFaults { name: None, region: None })?;
    checked.or_else(|error| if case.is_some() { Ok(()) } else { Err(error) })?;

    rig.keep_floor().await.context("the next check")?;
    let kept = simulator.snapshot();
    for tier in &shop.tiers {
        let state = kept.get(HERE, &tier.name).context("not in the fleet")?;
        history::never_falls(state, cut)?;
        history::stays_at(state, shop.target(tier), kept.at, kept.at)?;
        ensure!(state.suspended == [Process::ScheduledActions], "{} has {:?} suspended", tier.name, state.suspended);
    }

    // A late write may still be on its way.
    succeed(&rig.console(), &json!({"plan": "shop", "action": "restore", "force": true}))
        .await
        .context("the restore")?;
    let (ending, original) =
        (Ending::of(&rig.at_rest().await?, &rig.table().await?), Ending::of(&first, &<_>::default()));
    ensure!(ending == original, "it ends as {ending:?}, not as {original:?}");
    Ok(calls)
}

#[test]
fn a_cut_is_raised_by_the_next_check_and_can_still_be_undone() -> Result<()> {
    Sweep { test: "floor", sample: 15 }.run_on_the_shop(Action::Activate, play)
}
