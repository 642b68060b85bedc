//! Past runs, and what their reports need besides.
//!
//! A run's own item may be near DynamoDB's 400 KB, so its plan has an item of its own. That item and the link to a
//! resume are filed with the runs' names. Their keys hold a `#`, which no execution's name can.

use chrono::SecondsFormat;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Keys, Record, Table, decode, records::kept_until};
use crate::{
    error::{Error, Result},
    ids::Time,
    plan::Plan,
    run::{Run, RunKey},
};

/// A plan that has run. It is plain JSON, so that every later version can show it.
#[derive(Serialize, Deserialize)]
struct RanPlan {
    plan: Value,
    /// As long as the latest run that used it.
    until: Time,
}

impl Record for RanPlan {
    const KIND: &str = RunKey::KIND;
    const GZIP: bool = true;

    fn expires(&self) -> Option<Time> {
        Some(self.until)
    }
}

fn plan_key(hash: &str) -> String {
    format!("plan#{hash}")
}

fn resume_key(origin: &RunKey) -> String {
    format!("resume#{}", origin.text())
}

impl Table {
    /// For a run that has taken the lock.
    pub async fn keep_evidence(&self, run: &Run, plan: &Plan) -> Result<()> {
        let (key, ran) = (plan_key(&plan.hash()), RanPlan { plan: json!(plan), until: kept_until(&run.key) });
        let link =
            async { if run.resumes.is_some() { self.set(&resume_key(&run.origin), &run.key).await } else { Ok(()) } };
        let (kept, linked) = futures::join!(self.set(&key, &ran), link);
        kept.and(linked)
    }

    pub async fn plan_that_ran(&self, hash: &str) -> Result<Option<Value>> {
        Ok(self.get::<RanPlan>(&plan_key(hash)).await?.map(|ran| ran.plan))
    }

    /// The last in the chain of resumes that began with `origin`.
    pub async fn latest_resume(&self, origin: &RunKey) -> Result<Option<RunKey>> {
        self.get(&resume_key(origin)).await
    }

    /// The latest `limit` runs that `keep` accepts, latest first, and why each unreadable one among them was left out.
    pub async fn runs(
        &self,
        since: Option<Time>,
        limit: usize,
        keep: impl Fn(&Run) -> bool,
    ) -> Result<(Vec<Run>, Vec<Error>)> {
        let from = since.map(|since| since.to_rfc3339_opts(SecondsFormat::Millis, true));
        let mut unreadable = Vec::new();
        let runs = self.query::<Run, _>(Keys::Last { limit, from }, |item| {
            let run = decode::<Run>(item).map_err(|error| unreadable.push(error)).ok();
            Ok(run.map(|stored| stored.value).filter(|run| run.key.branch.is_none() && keep(run)))
        });
        Ok((runs.await?, unreadable))
    }
}
