//! The plan, the stacks and the accounts that both commands work with.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use switchyard_shared::{
    aws::{Aws, Clients, route53::RecordChange},
    dns::{FLAG_BUCKET, Location, Network, Wiring},
    ids::{AccountId, HostedZoneId, Region, fingerprint},
    plan::{Dns, Plan},
    table::{AppliedPlan, Stored},
};
use tokio::time::{Instant, sleep};

use super::Args;
use crate::{
    aws::session::Options,
    process::{
        host::{self, interactive},
        output::{remark, usage},
    },
};

/// By a step's `account`.
type ZoneAccounts = BTreeMap<Option<AccountId>, Arc<Clients>>;

pub struct Setting {
    pub plan: Plan,
    /// Those whose names must go on working: the plans of either Region, and any that are being set up with this one.
    pub other_plans: Vec<Plan>,
    pub stacks: BTreeMap<Region, Stack>,
    zone_accounts: ZoneAccounts,
    pub network: Network,
    pub serving: Vec<Region>,
}

pub struct Stack {
    pub aws: Aws,
    pub bucket: String,
}

impl Stack {
    /// Where the flag of a step with this identity is.
    pub fn flag(&self, identity: &str) -> Location {
        Location {
            bucket: self.bucket.clone(),
            key: format!("{}/{}", self.aws.deployment.stack, fingerprint(identity)),
        }
    }
}

impl Setting {
    /// One for each of the plans that has a `dns` step.
    pub async fn open_all(args: &Args, options: &Options) -> Result<Vec<Self>> {
        let (aws, plans) = options.open_all(&args.plans).await?;
        let (plans, without): (Vec<_>, Vec<_>) = plans.into_iter().partition(|plan| !plan.dns_names().is_empty());
        if plans.is_empty() {
            let names = without.iter().map(|plan| &plan.name).join(" or ");
            return Err(usage(format_args!("plan {names} has no `dns` step; add one first")));
        }
        without
            .iter()
            .for_each(|plan| remark(format_args!("Plan {} has no `dns` step, so it is left out.", plan.name)));
        // The plans share these clients, and so keep to Route 53's rate together.
        let mut zone_accounts =
            BTreeMap::from([(None, aws.here()), (Some(aws.deployment.account.clone()), aws.here())]);
        for profile in &args.zone_profile {
            let options = Options { profile: Some(profile.clone()), ..options.clone() };
            let (config, region) = options.signed_in(Some(&aws.deployment.region)).await?;
            let clients = Clients::new(&config, &region);
            let (_, account) = clients.caller().await.with_context(|| format!("cannot use profile {profile}"))?;
            zone_accounts.insert(Some(account), Arc::new(clients));
        }
        let mut settings = Vec::new();
        for plan in plans {
            settings.push(Self::open(plan, zone_accounts.clone(), args, options).await?);
        }
        Ok(settings)
    }

    async fn open(plan: Plan, zone_accounts: ZoneAccounts, args: &Args, options: &Options) -> Result<Self> {
        if let Some(region) = args.serving.iter().find(|region| !plan.regions.contains(region)) {
            return Err(usage(format_args!("--serving: use {}, not {region}", plan.regions.iter().join(" or "))));
        }
        let (mut stacks, mut other_plans) = (BTreeMap::new(), Vec::new());
        for region in &plan.regions {
            let aws = options.connect(Some(region)).await?;
            let bucket = aws.here().function_setting(&aws.deployment.function("check-plan"), FLAG_BUCKET).await?;
            let bucket = bucket.filter(|bucket| !bucket.is_empty());
            let bucket = bucket.with_context(|| {
                format!("the stack in {region} has no bucket for flags; deploy it with DnsSwitch=true")
            })?;
            let applied = aws.table().list::<AppliedPlan>("").await?.into_iter().map(|it| it.value.plan);
            other_plans.extend(applied.filter(|other| other.name != plan.name));
            stacks.insert(region.clone(), Stack { aws, bucket });
        }
        let network = Network::from_variable(host::variables().get(Network::VARIABLE).unwrap_or_default());
        let network = network.with_context(|| format!("{} is for the sandbox to set; unset it", Network::VARIABLE))?;
        Ok(Self { plan, other_plans, stacks, zone_accounts, network, serving: args.serving.clone() })
    }

    /// A run may be changing the flags.
    pub async fn must_be_idle(&self) -> Result<()> {
        for (region, Stack { aws, .. }) in &self.stacks {
            aws.must_have_no_run(region, &self.plan.name).await?;
        }
        Ok(())
    }

    /// Those of the zone's account.
    pub fn clients(&self, dns: &Dns) -> Result<&Clients> {
        let account = dns.account.iter().join("");
        let missing = || format!("its zone is in account {account}; add --zone-profile with a profile for it");
        Ok(self.zone_accounts.get(&dns.account).with_context(missing)?)
    }

    /// Another applied plan that has such a step.
    pub fn other_plan_with(&self, is_such: impl Fn(&Dns) -> bool) -> Option<&str> {
        self.other_plans.iter().find(|plan| plan.dns_names().into_iter().any(&is_such)).map(|plan| plan.name.as_str())
    }

    /// Each stored wiring that has one of the step's names.
    pub async fn wirings_of(&self, dns: &Dns) -> Result<Vec<(&Region, Stored<Wiring>)>> {
        let (mut found, names) = (Vec::new(), dns.names());
        for (region, stack) in &self.stacks {
            let of_zone = stack.aws.table().list::<Wiring>(&format!("{}/", dns.hosted_zone_id)).await?;
            let sharing = of_zone.into_iter().filter(|it| it.value.names().any(|name| names.contains(name)));
            found.extend(sharing.map(|wiring| (region, wiring)));
        }
        Ok(found)
    }

    /// Returns once the name servers have the changes.
    pub async fn change(&self, clients: &Clients, zone: &HostedZoneId, changes: Vec<RecordChange>) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let change = clients.change_records(zone, changes).await?;
        let pending =
            async || Ok((!clients.is_in_sync(&change).await?).then(|| "Route 53 is spreading a change".into()));
        self.wait_while(&zone.to_string(), pending).await
    }

    pub fn check_delay(&self) -> Duration {
        Duration::from_secs(self.network.check_delay.0.into())
    }

    pub async fn wait_while(&self, subject: &str, why: impl AsyncFn() -> Result<Option<String>>) -> Result<()> {
        let (deadline, mut said) = (Instant::now() + self.check_delay() * 3, None);
        while let Some(why) = why().await? {
            if Instant::now() > deadline {
                bail!("gave up waiting: {why}");
            }
            if interactive() && said.as_ref() != Some(&why) {
                remark(format_args!("{subject}: waiting, since {why}"));
            }
            said = Some(why);
            sleep(self.check_delay() / 20).await;
        }
        Ok(())
    }
}
