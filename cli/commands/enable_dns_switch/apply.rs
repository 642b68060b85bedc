//! Makes a name's changes, in an order that moves no traffic wherever it is cut short.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use switchyard_shared::{aws::route53::RecordChange, dns::FlagWrite};
use tokio::time::{Instant, sleep};

use super::name::Name;
use crate::process::{host::interactive, output::remark};

impl Name<'_> {
    pub(super) async fn apply(mut self) -> Result<()> {
        let dns = self.survey.dns.clone();
        for (flag, to) in self.flag_changes() {
            let (aws, _) = &self.setting.stacks[&flag.region];
            FlagWrite::new(flag, &self.survey.flags[&flag.region], to).send(aws).await?;
        }
        for (region, role) in self.survey.missing_checks() {
            let Some(config) = self.survey.wanted(&region, role) else { continue };
            let label = format!("switchyard {}: {region} {}", dns.record_name, role.label()).replace('*', "+");
            self.survey.checks.push(self.clients.create_health_check(&label, &config).await?);
        }
        self.change(self.survey.witness_changes()).await?;

        let made = Self::read(self.setting, &dns).await?;
        made.await_checks().await?;
        // That wait was long enough for the old health checks, or someone else, to have moved traffic.
        let now = Self::read(self.setting, &dns).await?;
        let is_same = now.served == self.served && now.survey.pairs == self.survey.pairs && now.flags == made.flags;
        ensure!(
            is_same && now.flag_changes().is_empty(),
            "its records or flags changed meanwhile, so nothing was attached"
        );
        now.change(now.survey.attachments()).await?;
        for region in &now.unstored {
            now.setting.stacks[*region].0.table().set(&dns.identity(), &now.wiring).await?;
        }
        Ok(())
    }

    async fn change(&self, changes: Vec<RecordChange>) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let change = self.clients.change_records(&self.survey.dns.hosted_zone_id, changes).await?;
        let pending =
            async || Ok((!self.clients.is_in_sync(&change).await?).then(|| "Route 53 is spreading a change".into()));
        self.wait_while(pending).await
    }

    /// A new check keeps its Region out until it has data, so attaching it at once would move traffic.
    async fn await_checks(&self) -> Result<()> {
        ensure!(self.survey.missing_checks().is_empty(), "Route 53 does not list the new health checks yet");
        let settled = Instant::now() + Duration::from_secs(self.wiring.network.check_delay.0.into());
        self.wait_while(async || {
            let answers = self.wiring.ask(self.clients.transport()).await;
            let follow =
                self.each_flag().iter().all(|(own, other)| answers.is_in(&own.region) == Some(own.is_in(other)));
            // A private zone cannot be asked, and some networks let no query out.
            if follow || answers.servers == 0 && Instant::now() > settled {
                return Ok(self.survey.why_unreadable(self.clients).await?);
            }
            let unreadable =
                if Instant::now() > settled { self.survey.why_unreadable(self.clients).await? } else { None };
            Ok(unreadable.or(Some("the new health checks do not follow the flags yet".into())))
        })
        .await
    }

    async fn wait_while(&self, why: impl AsyncFn() -> Result<Option<String>>) -> Result<()> {
        let delay = Duration::from_secs(self.wiring.network.check_delay.0.into());
        let (deadline, mut said) = (Instant::now() + delay * 3, None);
        while let Some(why) = why().await? {
            if Instant::now() > deadline {
                bail!("gave up waiting: {why}");
            }
            if interactive() && said.as_ref() != Some(&why) {
                remark(format_args!("{}: waiting, since {why}", self.wiring.name));
            }
            said = Some(why);
            sleep(delay / 20).await;
        }
        Ok(())
    }
}
