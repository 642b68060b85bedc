//! The options that every command takes, and the way from them to a deployment.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use console::Term;
use switchyard_runner::Stream;
use switchyard_shared::{
    aws::{Aws, Clients, Config},
    error::Error,
    ids::{Deployment, Region},
    plan::Plan,
};

use crate::{
    aws::credentials::{SignIns, Source},
    process::{
        files::{must_differ_in_name, names_a_file, read_plan},
        host::{self, interactive},
        output::{fitted, usage},
    },
};

/// The command's name in CloudTrail's `userAgent`.
const APPLICATION: &str = "switchyard";

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Options {
    /// The Region to act in [default: the AWS configuration's]
    #[arg(long, global = true)]
    pub region: Option<Region>,
    /// The AWS profile to use
    #[arg(long, global = true)]
    pub profile: Option<String>,
    /// The name of the Switchyard stack
    #[arg(long, global = true, env = "SWITCHYARD_STACK", default_value = Deployment::DEFAULT_STACK)]
    pub stack: String,
    /// Print one JSON value on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// Do not ask first
    #[arg(long, short, global = true)]
    pub yes: bool,
    #[arg(skip)]
    pub sign_ins: SignIns,
}

impl Options {
    /// The AWS settings for `region`, or else for `--region` or the configured one. This makes no call, and gets no
    /// credentials: `find` and `signed_in` do.
    pub async fn config(&self, region: Option<&Region>) -> Result<(Config, Region)> {
        let config = match region.or(self.region.as_ref()) {
            Some(region) => self.load(Some(region)).await?.in_region(region),
            None => self.load(None).await?,
        };
        let region = config.region().ok_or_else(|| usage("no Region is set; add --region, or set AWS_REGION"))?;
        let region = region.parse().map_err(usage)?;
        Ok((config, region))
    }

    /// Finds settings wherever the AWS CLI does. In a rehearsal, it must not see the user's own.
    async fn load(&self, region: Option<&Region>) -> Result<Config> {
        let profile = self.credentials().await?.profile;
        if host::is_embedded() {
            return Ok(Config::from_variables(APPLICATION, host::variables(), host::transport()));
        }
        let mut loader = aws_config::from_env();
        // Otherwise the loader would look for a Region, in the end by asking the instance metadata service.
        if let Some(region) = region {
            loader = loader.region(aws_config::Region::new(region.to_string()));
        }
        if let Some(profile) = profile {
            loader = loader.profile_name(profile);
        }
        Ok(Config::new(APPLICATION, loader.load().await, host::variables(), host::transport()))
    }

    pub async fn credentials(&self) -> Result<Source> {
        Source::find(self.profile.as_deref(), &self.sign_ins).await
    }

    /// As `config`, with credentials, for a command that needs no deployment.
    pub async fn signed_in(&self, region: Option<&Region>) -> Result<(Config, Region)> {
        let (config, region) = self.config(region).await?;
        Ok((self.credentials().await?.sign_in(config, &region).await?, region))
    }

    /// The deployment in `region`, or else in `--region` or the configured one.
    pub async fn connect(&self, region: Option<&Region>) -> Result<Aws> {
        let is_default = region.is_none() && self.region.is_none();
        let (config, region) = self.config(region).await?;
        let found = self.find(config, &region).await.map_err(|error| {
            let may_be_down = error.downcast_ref::<Error>().is_some_and(|error| error.transient);
            match is_default && may_be_down {
                true => error
                    .context(format!("{region} is your default Region. If it is down, add `--region` with the other")),
                false => error,
            }
        });
        found?.with_context(|| self.undeployed(&region))
    }

    /// None if the stack is not deployed there.
    pub async fn find(&self, config: Config, region: &Region) -> Result<Option<Aws>> {
        let config = self.credentials().await?.sign_in(config, region).await?;
        let deployment = Clients::new(&config, region).deployment(self.stack.trim()).await;
        let deployment =
            deployment.with_context(|| format!("cannot reach {region} (check your AWS credentials and network)"))?;
        Ok(deployment.map(|deployment| Aws::new(config, deployment)))
    }

    /// An applied plan or a plan's file, and AWS as the operator's own account sees it.
    pub async fn open(&self, plan: &str) -> Result<(Aws, Plan)> {
        if !names_a_file(plan) {
            let aws = self.connect(None).await?;
            let applied = aws.table().plan(plan).await?;
            return Ok((aws, applied.plan));
        }
        let plan = read_plan(Path::new(plan))?;
        let (config, region) = self.signed_in(None).await?;
        let caller = Clients::new(&config, &region).caller().await;
        let (partition, account) = caller.context("cannot tell whose AWS credentials these are")?;
        Ok((Aws::new(config, Deployment { partition, region, account, stack: self.stack.clone() }), plan))
    }

    /// As `open`, for one plan or more.
    pub async fn open_all(&self, names: &[String]) -> Result<(Aws, Vec<Plan>)> {
        let (aws, first) = self.open(names[0].trim()).await?;
        let mut plans = vec![first];
        for name in &names[1..] {
            plans.push(self.open(name.trim()).await?.1);
        }
        must_differ_in_name(&plans)?;
        Ok((aws, plans))
    }

    pub fn undeployed(&self, region: &Region) -> String {
        format!("no stack named {:?} is deployed in {region}; deploy it there, or set --stack or --region", self.stack)
    }

    /// Asks only on a terminal, so that scripts and pipelines never hang.
    pub fn confirm(&self, question: &str) -> Result<()> {
        if self.yes || !interactive() {
            return Ok(());
        }
        host::write(Stream::Error, &format!("{} ", fitted(Stream::Error, format_args!("{question} [y/N]"))));
        let answer = Term::stderr().read_line()?.trim().to_lowercase();
        ensure!(answer == "y" || answer == "yes", "you did not confirm, so nothing was done");
        Ok(())
    }
}
