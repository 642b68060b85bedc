//! Makes the stop that an ungraceful run owes. It also stores the size of each service that runs here, so that a
//! fail-back can start it again without the other Region.

use std::time::Duration;

use itertools::Itertools;
use switchyard_shared::{
    aws::{Aws, Detail},
    clock,
    error::{Error, Result},
    ids::Region,
    observer::Observer,
    plan::{Pair, Plan},
    rules::exclusive::{Note, Settlement, keeper, settle},
    runtime::{Event, Notice},
};

use crate::settle::{Attempt, Settle};

const SIDE_TIME_LIMIT: Duration = Duration::from_secs(5);

pub struct Work<'a> {
    aws: &'a Aws,
    observer: Observer<'a>,
    /// The first that has it.
    plan: &'a Plan,
    there: &'a Region,
    pair: Pair,
}

pub fn of<'a>(aws: &'a Aws, plans: &[&'a Plan]) -> Vec<Work<'a>> {
    let here = &aws.deployment.region;
    let pairs = plans.iter().flat_map(|plan| plan.work_from(here).into_iter().map(move |pair| (*plan, pair)));
    let work = |(plan, pair): (&'a Plan, Pair)| {
        Some(Work { aws, observer: Observer::new(aws, &plan.accounts), plan, there: plan.other_region(here)?, pair })
    };
    pairs.unique_by(|(_, pair)| pair.identity()).filter_map(work).collect()
}

impl Settle for Work<'_> {
    fn title(&self) -> String {
        self.pair.name.clone()
    }

    async fn attempt(&self) -> Result<Attempt> {
        let (ours, theirs) = self.notes().await;
        let ours = ours?;
        let settled = async { self.settle(&ours, theirs.as_ref().map_err(Clone::clone)?).await }.await;
        if let Err(error) = self.store_size(&ours, theirs.as_ref().ok()).await {
            tracing::warn!(name = self.pair.name, %error, "its size was not stored");
        }
        Attempt::of(settled, ours.owes_stop)
    }
}

impl Work<'_> {
    fn here(&self) -> &Region {
        &self.aws.deployment.region
    }

    async fn notes(&self) -> (Result<Note>, Result<Note>) {
        futures::join!(self.observer.note(self.here(), &self.pair), self.observer.note(self.there, &self.pair))
    }

    async fn settle(&self, ours: &Note, theirs: &Note) -> Result<Option<String>> {
        let (here, pair) = (self.here(), &self.pair);
        let Some(keeps) = keeper([(here, ours), (self.there, theirs)]) else { return Ok(None) };
        let (kept, region, arn, note) = match keeps == here {
            true => (&pair.own, self.there, &pair.other, theirs),
            false => (&pair.other, here, &pair.own, ours),
        };
        let (kept, side) = futures::try_join!(
            self.observer.side(kept, Detail::Counts, SIDE_TIME_LIMIT),
            self.observer.side(arn, Detail::Proof, SIDE_TIME_LIMIT)
        )?;
        match settle(&kept, region, &side, note, clock::now()) {
            Settlement::NotYet => Ok(Some(format!("its stop in {region} is still owed"))),
            Settlement::Settled => {
                // A step may have claimed the work again since the notes were read.
                let forget = |note: &mut Note| note.owes_stop &= note.claimed != ours.claimed;
                self.observer.edit_note(pair, forget).await.map(|_| None)
            }
            Settlement::Stop(stop) => {
                let may_send = async || {
                    let (ours, theirs) = self.notes().await;
                    match keeper([(here, &ours?), (self.there, &theirs?)]) == Some(keeps) {
                        true => Ok(()),
                        false => Err(Error::transient("a failover has just taken the work back")),
                    }
                };
                self.observer.send_move(pair, &stop, None, may_send).await?;
                self.tell(region, keeps).await;
                Ok(Some(format!("stopped in {region}")))
            }
        }
    }

    async fn store_size(&self, ours: &Note, theirs: Option<&Note>) -> Result<()> {
        let here = self.here();
        if !self.pair.own.has_capacity() {
            return Ok(());
        }
        let read_at = clock::now();
        let size = self.observer.side(&self.pair.own, Detail::Size, SIDE_TIME_LIMIT).await?.size;
        let remember = |note: &mut Note| {
            let at_its_stop = theirs.and_then(|theirs| theirs.sizes.get(here));
            at_its_stop.into_iter().for_each(|last| note.remember(here, last.size, last.at));
            let is_news = |size: &_| note.sizes.get(here).is_none_or(|last| last.size != *size);
            let news = size.filter(|size| size.capacity.desired > 0).filter(is_news);
            news.into_iter().for_each(|size| note.remember(here, size, read_at));
        };
        let mut edited = ours.clone();
        remember(&mut edited);
        if edited != *ours {
            self.observer.edit_note(&self.pair, remember).await?;
        }
        Ok(())
    }

    async fn tell(&self, stopped: &Region, keeps: &Region) {
        let (plan, name) = (&self.plan.name, &self.pair.name);
        let what = format!(
            "An ungraceful failover could not stop {name} in {stopped}. That is now done, and it runs in {keeps}. It may \
             have run in both Regions until now, so look for work that was done twice."
        );
        let next = crate::see_status(self.aws, plan);
        let subject = format!("{name} of {plan} is stopped in {stopped}");
        Notice { labels: Event::WorkStopped.of(plan, None), subject, body: vec![what, next] }.send(self.aws).await;
    }
}
