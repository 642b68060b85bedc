//! `switchyard enable-dns-switch`: gives each of a plan's names its flags, health checks and witnesses.
//!
//! It acts under the operator's own credentials and assumes no role, so that no function needs the right to do this.

mod apply;
mod name;

use std::{collections::BTreeMap, process::ExitCode, sync::Arc};

use anyhow::{Context, Result, ensure};
use futures::future::join_all;
use itertools::Itertools;
use name::Name;
use serde::Serialize;
use serde_json::json;
use switchyard_shared::{
    aws::{Aws, Clients},
    dns::{FLAG_BUCKET, Network},
    error::ErrorName,
    ids::{AccountId, Region},
    plan::{Dns, Plan},
};

use crate::{
    aws::session::Options,
    process::{
        host::{self, interactive},
        output::{self, Mark, marked, remark, say, usage},
    },
    views::standing::Standing,
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The name of an applied plan, or a plan file
    plan: String,
    /// The AWS profile for a hosted zone in another account
    #[arg(long, value_name = "PROFILE")]
    zone_profile: Vec<String>,
    /// The Regions that clients are sent to now, where the records' present health checks do not show it
    #[arg(long, value_name = "REGION,...", value_delimiter = ',')]
    serving: Vec<Region>,
}

/// What every name is set up with.
struct Setting {
    plan: Plan,
    /// Each Region's deployment and bucket.
    stacks: BTreeMap<Region, (Aws, String)>,
    /// By a step's `account`.
    zone_accounts: BTreeMap<Option<AccountId>, Arc<Clients>>,
    network: Network,
    serving: Vec<Region>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
enum State {
    Failed,
    Pending,
    Enabled,
    Unchanged,
}

#[derive(Debug, PartialEq, Serialize)]
struct Item {
    name: String,
    state: State,
    reason: String,
    changes: Vec<String>,
}

impl Item {
    fn of(dns: &Dns, read: &Result<Name<'_>>) -> Self {
        let changes = read.as_ref().map(Name::changes).unwrap_or_default();
        let (state, reason) = match read {
            Err(error) => (State::Failed, format!("{error:#}")),
            Ok(name) if changes.is_empty() => (State::Unchanged, format!("already set up; {}", name.traffic())),
            Ok(name) => (State::Pending, name.traffic()),
        };
        Self { name: dns.record_name.to_string(), state, reason, changes }
    }
}

pub async fn run(args: Args, options: &Options) -> Result<ExitCode> {
    let setting = Setting::open(args, options).await?;
    let steps = setting.plan.dns_names();
    let read = async || {
        let names = join_all(steps.iter().map(|dns| Name::read(&setting, dns))).await;
        let items = steps.iter().zip(&names).map(|(dns, name)| Item::of(dns, name)).collect_vec();
        (names, items)
    };
    let (mut names, mut items) = read().await;
    if count(&items, State::Pending) > 0 && (options.yes || interactive()) {
        if !options.yes {
            remark(format_args!("{}\n", lines(&items)));
            options.confirm("Make these changes?")?;
            let again = read().await;
            ensure!(again.1 == items, "they have changed meanwhile, so nothing was done");
            names = again.0;
        }
        setting.must_be_idle().await?;
        let pending = names.into_iter().zip(&mut items).filter(|(_, item)| item.state == State::Pending);
        join_all(pending.map(async |(name, item)| match async { name?.apply().await }.await {
            Ok(()) => item.state = State::Enabled,
            Err(error) => (item.state, item.reason) = (State::Failed, format!("{error:#}")),
        }))
        .await;
    }

    let done = count(&items, State::Enabled) + count(&items, State::Unchanged);
    let next = match [State::Pending, State::Failed, State::Enabled].map(|state| count(&items, state) > 0) {
        [true, ..] => "Nothing was changed; add --yes to go ahead.",
        [_, true, _] => "It is safe to run this again.",
        [.., true] => "If a template manages the records, give them the same health checks there, or it may undo this.",
        _ => "Nothing was changed.",
    };
    let (succeeded, message) = (done == items.len(), format!("{done} of {} names are set up. {next}", items.len()));
    if options.json {
        let status = if succeeded { "succeeded" } else { "failed" };
        output::json(&json!({"status": status, "message": message, "names": items}));
    } else {
        say(format_args!("{}\n\n{message}", lines(&items)));
    }
    Ok(output::exit(succeeded))
}

impl Setting {
    async fn open(args: Args, options: &Options) -> Result<Self> {
        let (aws, plan) = options.open(args.plan.trim()).await?;
        if plan.dns_names().is_empty() {
            return Err(usage(format_args!("plan {} has no `dns` step; add one first", plan.name)));
        }
        if let Some(region) = args.serving.iter().find(|region| !plan.regions.contains(region)) {
            return Err(usage(format_args!("--serving: use {}, not {region}", plan.regions.iter().join(" or "))));
        }
        let mut stacks = BTreeMap::new();
        for region in &plan.regions {
            let aws = options.connect(Some(region)).await?;
            let bucket = aws.here().function_setting(&aws.deployment.function("check-plan"), FLAG_BUCKET).await?;
            let bucket = bucket.filter(|bucket| !bucket.is_empty());
            let bucket = bucket.with_context(|| {
                format!("the stack in {region} has no bucket for flags; deploy it with DnsSwitch=true")
            })?;
            stacks.insert(region.clone(), (aws, bucket));
        }
        let mut zone_accounts =
            BTreeMap::from([(None, aws.here()), (Some(aws.deployment.account.clone()), aws.here())]);
        for profile in args.zone_profile {
            let options = Options { profile: Some(profile.clone()), ..options.clone() };
            let (config, region) = options.signed_in(Some(&aws.deployment.region)).await?;
            let clients = Clients::new(&config, &region);
            let (_, account) = clients.caller().await.with_context(|| format!("cannot use profile {profile}"))?;
            zone_accounts.insert(Some(account), Arc::new(clients));
        }
        let network = host::variables().get(Network::VARIABLE).map_or(Ok(Network::AWS), serde_json::from_str);
        let network = network.with_context(|| format!("{} is for the sandbox to set; unset it", Network::VARIABLE))?;
        Ok(Self { plan, stacks, zone_accounts, network, serving: args.serving })
    }

    /// A run may be changing the flags.
    async fn must_be_idle(&self) -> Result<()> {
        for (region, (aws, _)) in &self.stacks {
            if let Some(run) = Standing::latest_run(aws, &self.plan.name).await?.filter(|run| run.outcome.is_none()) {
                let cancel = aws.deployment.command(&format!("cancel {}", self.plan.name));
                let cause = format!("run {} is going in {region}; wait for it, or run `{cancel}`", run.key.id);
                return Err(ErrorName::RunInProgress.because(cause).into());
            }
        }
        Ok(())
    }
}

fn count(items: &[Item], state: State) -> usize {
    items.iter().filter(|item| item.state == state).count()
}

fn lines(items: &[Item]) -> String {
    let of_item = |item: &Item| {
        let (mark, lead) = match item.state {
            State::Failed => (Mark::Fail, None),
            State::Pending => (Mark::Wait, Some("would ")),
            State::Enabled | State::Unchanged => (Mark::Ok, Some("done: ")),
        };
        let changes =
            lead.into_iter().flat_map(|lead| item.changes.iter().map(move |change| format!("\n  {lead}{change}")));
        marked([(mark, [item.name.clone(), item.reason.clone()])]).concat() + &changes.collect::<String>()
    };
    items.iter().map(of_item).join("\n")
}
