//! What a check answers with.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use switchyard_shared::{group::Group, ids::Region, input::Action, observer::Growth, run::Status, table::Shifted};

/// A finding is under a kilobyte of plain text, so this many stay far below Lambda's 6 MB for a reply.
const MOST_FINDINGS: usize = 1500;

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    /// A run would fail, or would not give what the plan promises.
    Fail,
    Warn,
    /// Not judged, which is never a pass.
    Skip,
    Ok,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Finding {
    pub level: Level,
    pub plan: String,
    pub check: String,
    /// A resource, step, alarm, account or Region. Those that pass in the same words are counted instead: `3 of 4`.
    pub subject: String,
    pub message: String,
    /// None for what is ok.
    pub fix: Option<String>,
}

/// One plan's findings.
#[derive(Default)]
pub struct Reviewed {
    pub plan: String,
    pub findings: Vec<Finding>,
    /// Our shifts that end soon.
    pub expiring: Vec<Shifted>,
    /// What each action would add.
    pub growths: Vec<(Action, Growth)>,
}

/// How many findings there are, before any is folded or left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub fail: usize,
    pub warn: usize,
    pub skip: usize,
    pub ok: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub status: Status,
    pub region: Region,
    pub plans: Vec<String>,
    pub counts: Counts,
    /// Worst first.
    pub findings: Vec<Finding>,
    /// The mildest findings, when there are too many to list.
    pub omitted: usize,
}

impl Report {
    /// For a Region whose function gave no report.
    pub fn unchecked(region: &Region, plan: Option<&str>, why: &str) -> Self {
        let plan = plan.unwrap_or("every plan").to_owned();
        let finding = Finding {
            level: Level::Fail,
            plan: plan.clone(),
            check: "stack".into(),
            subject: region.to_string(),
            message: why.into(),
            fix: Some("deal with that error, and check again".into()),
        };
        Self::of(region, vec![Reviewed { plan, findings: vec![finding], ..Reviewed::default() }])
    }

    pub(crate) fn of(region: &Region, reviews: Vec<Reviewed>) -> Self {
        let plans = reviews.iter().map(|review| review.plan.clone()).sorted().collect();
        let all = reviews.into_iter().flat_map(|review| review.findings).sorted().collect_vec();
        let count = |level| all.iter().filter(|finding| finding.level == level).count();
        let counts = Counts {
            fail: count(Level::Fail),
            warn: count(Level::Warn),
            skip: count(Level::Skip),
            ok: count(Level::Ok),
        };

        let judged = all.iter().map(|finding| (&finding.plan, &finding.check)).counted();
        let fold = |(first, count): (&Finding, usize)| match count {
            1 => first.clone(),
            _ => Finding { subject: format!("{count} of {}", judged[&(&first.plan, &first.check)]), ..first.clone() },
        };
        let passes_alike =
            |a: &Finding, b: &Finding| a.level == Level::Ok && (&a.plan, &a.check) == (&b.plan, &b.check);
        let mut findings = all.chunk_by(passes_alike).flat_map(by_message).map(fold).collect_vec();
        let omitted = findings.len().saturating_sub(MOST_FINDINGS);
        findings.truncate(MOST_FINDINGS);
        let status = if counts.fail == 0 { Status::Succeeded } else { Status::Failed };
        Self { status, region: region.clone(), plans, counts, findings, omitted }
    }
}

/// The first finding with each message, and how many have that message.
fn by_message(findings: &[Finding]) -> Vec<(&Finding, usize)> {
    let mut counted: Vec<(&Finding, usize)> = Vec::new();
    for finding in findings {
        match counted.iter_mut().find(|(first, _)| first.message == finding.message) {
            Some((_, count)) => *count += 1,
            None => counted.push((finding, 1)),
        }
    }
    counted
}
