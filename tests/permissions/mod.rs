//! Compares the scenarios' calls with the policies in `infra/`, both ways. Neither engine checks permissions, so
//! this is the only guard against a template that works here and is denied on AWS.

mod iam;
mod policy;
mod trials;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    sync::Mutex,
};

use anyhow::{Context, Result, ensure};
use iam::Request;
use itertools::{Itertools, iproduct};
use policy::{Grant, Parameters, Template, fields};
use serde_json::Value;
use switchyard_ministack::ACCOUNT;
use switchyard_runner::{Outcome, Printing, STACK, World};
use switchyard_simulator::{Call, Snapshot};
pub use trials::TRIALS;

const MACHINE: &str = "the state machine";
const MEMBER: &str = "the member role";
/// The operators' policies, each with the commands that it adds to the one before.
const OPERATORS: [(&str, &str); 3] = [
    ("ViewPolicy", "status runs report check show snapshot"),
    ("RunPolicy", "activate deactivate prepare drill restore shift unshift resume approve decline cancel"),
    ("Policy", "apply remove init enable-zonal-shift enable-dns-switch"),
];

/// By account, the value of `ManagedResources`.
type Managed = BTreeMap<String, Vec<String>>;

pub struct Audit {
    stack: Template,
    /// By function name, or by one of the names above.
    roles: BTreeMap<String, Vec<Grant>>,
    /// By the name of a Task state, the function that it invokes.
    tasks: BTreeMap<String, String>,
    used: Mutex<BTreeSet<(String, Grant)>>,
}

impl Audit {
    pub fn new() -> Result<Self> {
        let stack = Template::read("infra/template.yaml")?;
        let mut roles = BTreeMap::new();
        for (_, function) in stack.all("AWS::Serverless::Function") {
            roles.insert(text(&function["FunctionName"])?, stack.role_grants(&function["Role"])?);
        }
        let (_, machine) = stack.all("AWS::Serverless::StateMachine").next().context("no state machine")?;
        roles.insert(MACHINE.into(), stack.role_grants(&machine["Role"])?);
        roles.insert(MEMBER.into(), Template::read("infra/member-role.yaml")?.role_grants(&"${Role}".into())?);
        let operators = Template::read("infra/operator-policy.yaml")?;
        for (id, policy) in operators.all("AWS::IAM::ManagedPolicy") {
            roles.insert(id.into(), operators.grants(policy)?);
        }

        let definition: Value = serde_json::from_slice(&fs::read("statemachine/switchyard.asl.json")?)?;
        let mut tasks = BTreeMap::new();
        for (name, state) in fields(&definition["States"]).filter(|(_, state)| state["Type"] == "Task") {
            ensure!(state["Resource"] == "${Invoke}", "state {name} does something other than invoke a function");
            let variable = text(&state["Arguments"]["FunctionName"])?;
            let function = &machine["DefinitionSubstitutions"][variable.trim_matches(['$', '{', '}'])];
            tasks.insert(name.clone(), text(function)?);
        }
        Ok(Self { stack, roles, tasks, used: Mutex::default() })
    }

    /// Fails if AWS would have denied any call that was made in `world`.
    pub async fn review(&self, world: &World) -> Result<()> {
        let simulator = world.simulator()?;
        let mut denials = self.denials(&simulator.calls(), &simulator.snapshot(), &managed(world).await?)?;
        // The engine invokes the state machine's functions itself, so they are not in the log.
        for region in world.regions() {
            for state in world.console(region).tasks_entered().await? {
                denials.extend(self.invoke(&state).err().map(|denial| denial.to_string()));
            }
        }
        ensure!(denials.is_empty(), "AWS would deny:\n  {}", denials.iter().join("\n  "));
        Ok(())
    }

    /// Fails if a grant has served no call. Only the whole suite can tell.
    pub fn all_is_used(&self) -> Result<()> {
        self.aws_acts_for_us()?;
        self.terraform_invokes()?;
        let used = self.used.lock().expect("no holder of this lock panics");
        let grants = self.roles.iter().flat_map(|(role, grants)| grants.iter().map(|it| (role.clone(), it.clone())));
        let unused =
            grants.filter(|it| !used.contains(it)).map(|(role, grant)| format!("\n  {role}: {grant}")).join("");
        ensure!(unused.is_empty(), "no scenario uses these; add one, or remove the permission:{unused}");
        Ok(())
    }

    fn denials(&self, calls: &[Call], fleet: &Snapshot, managed: &Managed) -> Result<BTreeSet<String>> {
        let mut questions = BTreeSet::new();
        // Hooks and other programs have permissions of their own.
        for call in calls.iter().filter(|call| call.caller.starts_with(STACK)) {
            let (roles, region) = match call.caller.as_str() {
                STACK => (policies_for(call.origin.as_deref().unwrap_or_default())?, &call.region),
                _ if call.account != ACCOUNT => (vec![MEMBER], &call.region),
                function => (vec![function], call.origin.as_ref().unwrap_or(&call.region)),
            };
            let asked = iproduct!(roles, Request::of(call, fleet)?);
            questions.extend(asked.map(|(role, request)| (role, region, &call.account, request)));
        }
        let denial = |(role, region, account, request): (&str, &String, &String, Request)| {
            let managed = managed.get(account).map_or(&[][..], Vec::as_slice);
            self.ask(role, &request, &Parameters { region, managed }).err().map(|denial| denial.to_string())
        };
        Ok(questions.into_iter().filter_map(denial).collect())
    }

    /// Only the first grant that fits counts as used, so one that is never needed shows.
    fn ask(&self, role: &str, request: &Request, parameters: &Parameters) -> Result<()> {
        let Request { action, resource, context } = request;
        let grant = self.roles.get(role).into_iter().flatten().find(|grant| grant.allows(request, parameters));
        let grant = grant.with_context(|| format!("{role}: {action} on {resource} {context:?}"))?;
        self.used.lock().expect("no holder of this lock panics").insert((role.into(), grant.clone()));
        Ok(())
    }

    fn invoke(&self, state: &str) -> Result<()> {
        let function = self.tasks.get(state).with_context(|| format!("{state} is not a Task state"))?;
        self.ask(MACHINE, &Request::new("lambda:InvokeFunction", function), &Parameters { region: "", managed: &[] })
    }

    /// Terraform's provider names a function's version. Any operator may plan, and only an administrator may apply.
    fn terraform_invokes(&self) -> Result<()> {
        for (command, function) in [("check", "check-plan"), ("apply", "store-plan")] {
            let arn = format!("arn:aws:lambda:us-west-2:{ACCOUNT}:function:{STACK}-{function}:$LATEST");
            for policy in policies_for(command)? {
                self.ask(
                    policy,
                    &Request::new("lambda:InvokeFunction", &arn),
                    &Parameters { region: "", managed: &[] },
                )?;
            }
        }
        Ok(())
    }

    /// What Lambda does under a function's role: it writes the log, and parks an event that could not be handled.
    fn aws_acts_for_us(&self) -> Result<()> {
        for (_, function) in self.stack.all("AWS::Serverless::Function") {
            let log = text(&function["LoggingConfig"]["LogGroup"])?.replace('}', ".Arn}");
            let logging = ["logs:CreateLogStream", "logs:PutLogEvents"].map(|action| Request::new(action, &log));
            let parking =
                function["DeadLetterQueue"]["TargetArn"].as_str().map(|it| Request::new("sqs:SendMessage", it));
            for request in logging.into_iter().chain(parking) {
                self.ask(&text(&function["FunctionName"])?, &request, &Parameters { region: "", managed: &[] })?;
            }
        }
        Ok(())
    }
}

/// Every policy that is meant to allow a command.
fn policies_for(command: &str) -> Result<Vec<&'static str>> {
    let least = OPERATORS.iter().position(|(_, commands)| commands.split(' ').contains(&command));
    let least =
        least.with_context(|| format!("add the command {command:?} to OPERATORS in tests/permissions/mod.rs"))?;
    Ok(OPERATORS[least..].iter().map(|(policy, _)| *policy).collect())
}

/// What `switchyard validate` tells a user to deploy with, for all of a scenario's plans together.
async fn managed(world: &World) -> Result<Managed> {
    let mut managed = Managed::new();
    for file in fs::read_dir(world.folder())? {
        let words = ["validate".into(), "--json".into(), file?.path().display().to_string()];
        let Outcome { exit, json: said, .. } =
            world.command(&world.regions()[0], &words, Printing::Kept)?.wait().await?;
        if exit != Some(0) {
            continue;
        }
        let members = fields(&said["accounts"]).map(|(account, value)| (account.as_str(), value));
        for (account, value) in members.chain([(ACCOUNT, &said)]) {
            let patterns = text(&value["managedResources"])?;
            ensure!(patterns.split(',').all(|pattern| pattern.starts_with("arn:")), "{patterns} is not narrow");
            managed.entry(account.into()).or_default().extend(patterns.split(',').map(String::from));
        }
    }
    Ok(managed)
}

fn text(value: &Value) -> Result<String> {
    Ok(value.as_str().with_context(|| format!("expected text, not {value}"))?.into())
}
