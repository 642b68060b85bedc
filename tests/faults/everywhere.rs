//! The sweep of `restore --everywhere`: each call by which it finds the live Region and starts its runs is spoiled in
//! turn. The main sweep covers the runs themselves.

use anyhow::{Context, Result, ensure};
use switchyard_shared::input::Action;
use switchyard_simulator::{Call, Change};

use crate::{
    case::{Case, Leg, function, record_kind},
    history,
    promises::Ending,
    rig::Rig,
    shop::HERE,
    sweep::Sweep,
};

/// The load has failed over twice and stays here, so a stale or missing answer could make this Region look idle.
async fn play(rig: &Rig, case: Option<&Case>) -> Result<Vec<Call>> {
    let shop = &rig.shop;
    rig.fail_back().await?;
    let raised = rig.record(&Leg::clean(Action::Activate)).await?.after.at;
    let simulator = rig.simulator();
    let skipped = simulator.with_calls(<[Call]>::len);
    case.iter().try_for_each(|case| simulator.change(Change::AddFault(case.fault())))?;
    let (succeeded, said) = rig.restore_everywhere().await?;
    let mut calls = simulator.with_calls(|calls| calls[skipped..].to_vec());
    simulator.change(Change::ClearFaults { name: None, region: None })?;
    if !succeeded {
        ensure!(case.is_some(), "the clean command failed: {said}");
        let (succeeded, again) = rig.restore_everywhere().await?;
        ensure!(succeeded, "the command failed twice: {said}{again}");
    }

    let last = rig.at_rest().await?;
    for tier in &shop.tiers {
        let state = last.get(HERE, &tier.name).context("not in the fleet")?;
        history::count_stays_at(state, shop.target(tier), raised, last.at)?;
        ensure!(state.min == state.history[0].min, "{} keeps its minimum of {:?}", tier.name, state.min);
    }
    let left = Ending::of(&<_>::default(), &rig.table().await?);
    ensure!(left == Ending::default(), "it leaves {left:?}");

    let only_follows = |call: &Call| matches!(record_kind(call), Some("run" | "run-name"));
    calls.retain(|call| ["switchyard", "check-plan"].contains(&function(call)) && !only_follows(call));
    Ok(calls)
}

#[test]
fn a_restore_everywhere_lowers_no_live_count_and_can_be_repeated() -> Result<()> {
    Sweep { test: "everywhere", sample: 15 }.run_on_the_shop(Action::Restore, play)
}
