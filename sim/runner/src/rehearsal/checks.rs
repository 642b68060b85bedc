//! Holds a scenario's expectations and faults against what has happened since its latest `mark`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use itertools::Itertools;
use serde_json::json;
use serde_saphyr::Spanned;
use switchyard_engine::Notice;
use switchyard_shared::{clock, ids::Time};
use switchyard_simulator::{Call, Change, Snapshot};

use super::Rehearsal;
use crate::{
    scenario::{
        Step, Steps,
        expect::{Expect, Observed},
        names::Names,
    },
    world::Execution,
};

/// How much had happened at the latest `mark`.
#[derive(Default)]
pub(super) struct Mark {
    pub at: Time,
    calls: usize,
    /// By Region.
    executions: BTreeMap<String, usize>,
    notices: BTreeMap<String, usize>,
}

impl Rehearsal {
    pub(super) async fn mark(&mut self) -> Result<()> {
        self.mark.at = clock::now();
        self.mark.calls = self.world.simulator()?.with_calls(<[Call]>::len);
        for region in self.world.regions() {
            let console = self.world.console(region);
            self.mark.executions.insert(region.clone(), console.executions().await?.len());
            self.mark.notices.insert(region.clone(), console.notices(0).await?.len());
        }
        self.stage.forget_invocations()
    }

    pub(super) async fn check(&mut self, expect: &Expect) -> Result<()> {
        if let Some(job) = self.latest {
            self.jobs[job].poll().await?;
        }
        let (mut executions, mut notices) = (Vec::new(), Vec::new());
        if expect.reads_the_engine() {
            let console = self.console();
            let listed = console.executions().await?;
            let new = listed.iter().rev().skip(self.mark.executions[&self.region]);
            let described = try_join_all(new.map(|it| console.execution(&it.execution_arn))).await?;
            executions = described.into_iter().map(Execution::result).collect();
            notices = console.notices(self.mark.notices[&self.region]).await?.into_iter().map(notice_text).collect();
        }
        if expect.reads_workloads() {
            self.world.read_real_clusters().await?;
        }
        let simulator = self.world.simulator()?;
        let fleet = simulator.snapshot();
        let hooks = self.stage.invocations()?;
        simulator.with_calls(|calls| {
            expect.check(&Observed {
                region: &self.region,
                outcome: self.outcome(),
                original: &self.original,
                fleet: &fleet,
                calls: &calls[self.mark.calls..],
                names: self.names(&fleet, calls),
                hooks,
                executions,
                notices,
            })
        })?;
        self.ruled_out.extend(simulator.faults().iter().positions(|state| expect.rules_out(&state.fault)));
        Ok(())
    }

    /// A fault that spoiled no call has tested nothing, unless that was the point.
    pub(super) fn check_faults(&self, steps: &Steps) -> Result<()> {
        let simulator = self.world.simulator()?;
        let (fleet, calls) = (simulator.snapshot(), simulator.calls());
        for (index, state) in simulator.faults().iter().enumerate().filter(|(_, state)| state.fired == 0) {
            let fault = &state.fault;
            let adds_it = |step: &&Spanned<Step>| matches!(&step.value, Step::Fault(it) | Step::Change(Change::AddFault(it)) if it == fault);
            let place = self.place(steps.iter().find(adds_it));
            self.names(&fleet, &calls).check(&json!(fault)).context(place.clone())?;
            ensure!(
                fault.optional || self.ruled_out.contains(&index),
                "{place}: the fault {fault} never fired. If no such call should be made, expect those calls with \
                 `count: 0`, or give the fault `optional: true`"
            );
        }
        Ok(())
    }

    fn names<'a>(&'a self, fleet: &'a Snapshot, calls: &'a [Call]) -> Names<'a> {
        Names { regions: self.world.regions(), fleet, files: &self.files, calls }
    }
}

/// Its subject, its body, and a line of `NAME=VALUE` for its attributes in the order of their names.
fn notice_text(Notice { subject, message, attributes }: Notice) -> String {
    let attributes = attributes.iter().map(|(name, value)| format!("{name}={value}"));
    format!("{subject}\n{message}\n{}", attributes.format(" "))
}
