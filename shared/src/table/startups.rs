//! How long a plan's resources took to be ready, the last time that a run added to them.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{Record, Table};
use crate::{
    clock,
    error::Result,
    ids::{Span, Time},
    run::Run,
};

/// By the resource's identity.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Startups(BTreeMap<String, Span>);

impl Record for Startups {
    const KIND: &str = "startups";
    const GZIP: bool = true;

    fn expires(&self) -> Option<Time> {
        Some(clock::now() + TimeDelta::days(400))
    }
}

impl Table {
    pub async fn startups(&self, plan: &str) -> Result<BTreeMap<String, Span>> {
        Ok(self.get::<Startups>(plan).await?.unwrap_or_default().0)
    }

    pub async fn note_startups(&self, run: &Run) -> Result<()> {
        let grown = || run.rows().map(|(_, row)| row).filter(|row| row.raise.at.is_some() && row.health.passed);
        if grown().next().is_none() {
            return Ok(());
        }
        let mut all = self.startups(&run.input.plan).await?;
        all.extend(grown().map(|row| (row.arn.identity(), row.health.startup)));
        self.set(&run.input.plan, &Startups(all)).await
    }
}
