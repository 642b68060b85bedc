//! Whether a service's new tasks could start while the other Region is down.

use futures::future::try_join_all;
use itertools::Itertools;
use switchyard_shared::{aws::Need, error::Result, ids::Arn, rules::outlook::Outlook};

use super::{Judgement, Review, fail, ok, warn};

impl Review<'_> {
    pub(super) async fn images(&self, service: &Arn, outlook: &Outlook) -> Result<Judgement> {
        let Some(definition) = &outlook.resource.setup.task_definition else {
            return Ok(fail("it has no task definition or primary task set to start tasks from", "deploy it"));
        };
        let (here, needs) = (&self.deployment.region, self.facts.observer.task_needs(service, definition).await?.needs);
        let regional = needs.iter().filter_map(|need| Some((need.region()?, need)));
        let (local, away): (Vec<_>, Vec<_>) = regional.partition(|(region, _)| region == here);
        let (lost, third): (Vec<_>, Vec<_>) =
            away.into_iter().partition(|(region, _)| Some(region) == self.plan.other_region(here));
        let [local, lost, third] = [local, lost, third].map(|it| it.into_iter().map(|(_, need)| need).collect_vec());

        let fix = format!("have the task definition name images, secrets and logs in {here}");
        if !lost.is_empty() {
            return Ok(fail(format!("new tasks need the Region that will be down: {}", lost.iter().join(", ")), fix));
        }
        let gone = try_join_all(local.iter().map(|need| self.gone(service, outlook, need))).await?;
        let gone = gone.into_iter().flatten().join(", ");
        Ok(if !gone.is_empty() {
            fail(format!("ECR no longer has what new tasks would pull: {gone}"), "push the image, and deploy again")
        } else if !third.is_empty() {
            warn(format!("new tasks need a third Region: {}", third.iter().join(", ")), fix)
        } else {
            ok("ECR has them, and new tasks need no other Region")
        })
    }

    /// Names an image that cannot be pulled.
    async fn gone(&self, service: &Arn, outlook: &Outlook, need: &Need) -> Result<Option<String>> {
        let Need::Image { reference, pinned } = need else { return Ok(None) };
        let (clients, revisions) = (self.facts.clients(service).await?, &outlook.resource.setup.revisions);
        let of_image = |all: Vec<(String, String)>| {
            all.into_iter().filter(|(image, _)| *pinned && image == reference).map(|it| it.1).unique().collect_vec()
        };
        let tasks = outlook.evidence.iter().flat_map(|evidence| &evidence.members).flatten();
        let mut digests = of_image(tasks.flat_map(|task| task.digests.clone()).collect());
        // With no task, or in a rollout, the tasks do not show which digest new ones get.
        if *pinned && digests.len() != 1 && !revisions.is_empty() {
            digests = of_image(clients.pinned_digests(revisions).await?);
        }
        if digests.is_empty() {
            return Ok((!clients.has_image(reference, None).await?).then(|| reference.clone()));
        }
        let found = try_join_all(digests.iter().map(|digest| clients.has_image(reference, Some(digest)))).await?;
        Ok((!found.contains(&true)).then(|| format!("{reference}, which ECS has pinned to {}", digests.join(" or "))))
    }
}
