//! What the engine takes from the SAM template. YAML's tags are dropped, so `!GetAtt CloseRun.Arn` reads as
//! `CloseRun.Arn`.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::{definition::Definition, text};

/// Lambda's own defaults.
const DEFAULT_TIMEOUT: u64 = 3;
const DEFAULT_EVENT_RETRIES: u64 = 2;

pub struct Template {
    pub functions: Vec<FunctionResource>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) definition: Definition,
    /// By the definition's `${NAME}`, the logical id of the function that it stands for.
    pub(crate) substitutions: BTreeMap<String, String>,
}

pub struct FunctionResource {
    pub(crate) logical_id: String,
    /// The last part of its `CodeUri`, such as `open-run`.
    pub code: String,
    name: String,
    pub timeout: Duration,
    /// The names of its environment variables.
    pub variables: Vec<String>,
    pub(crate) schedules: Vec<Schedule>,
    /// How often Lambda invokes it again after it has failed on an event.
    pub(crate) event_retries: u64,
}

pub(crate) struct Schedule {
    pub rate: Duration,
    /// In place of EventBridge's own event.
    pub input: Option<Value>,
}

pub(crate) struct Rule {
    pub pattern: Value,
    /// Logical ids of functions.
    pub targets: Vec<String>,
}

impl Template {
    pub fn read(template: &str, definition: &str) -> Result<Self> {
        let template: Value = serde_saphyr::from_str(template).context("cannot read the template")?;
        let resources = |kind: &'static str| {
            let all = fields(&template["Resources"]).filter(move |(_, resource)| resource["Type"] == kind);
            all.map(|(id, resource)| (id, &resource["Properties"]))
        };
        let globals = &template["Globals"]["Function"];
        let functions = resources("AWS::Serverless::Function").map(|(id, function)| {
            FunctionResource::read(id, function, globals).with_context(|| format!("the template's {id}"))
        });
        let rules = resources("AWS::Events::Rule").map(|(_, rule)| Rule {
            pattern: rule["EventPattern"].clone(),
            targets: rule["Targets"].as_array().into_iter().flatten().map(|it| logical_id(&it["Arn"])).collect(),
        });
        let (_, machine) = resources("AWS::Serverless::StateMachine").next().context("there is no state machine")?;
        let substitutions = fields(&machine["DefinitionSubstitutions"]);
        Ok(Self {
            functions: functions.collect::<Result<_>>()?,
            rules: rules.collect(),
            definition: serde_json::from_str(definition).context("the engine does not model the definition")?,
            substitutions: substitutions.map(|(name, arn)| (format!("${{{name}}}"), logical_id(arn))).collect(),
        })
    }

    pub(crate) fn function(&self, logical_id: &str) -> Option<&FunctionResource> {
        self.functions.iter().find(|function| function.logical_id == logical_id)
    }
}

impl FunctionResource {
    fn read(id: &str, function: &Value, globals: &Value) -> Result<Self> {
        let variables = [globals, function].into_iter().flat_map(|it| fields(&it["Environment"]["Variables"]));
        let timeout = function["Timeout"].as_u64().or(globals["Timeout"].as_u64());
        let schedules = fields(&function["Events"]).map(|(_, event)| Schedule::read(&event["Properties"]));
        Ok(Self {
            logical_id: id.into(),
            code: text(&function["CodeUri"]).trim_end_matches('/').rsplit('/').next().unwrap_or_default().into(),
            name: text(&function["FunctionName"]).into(),
            timeout: Duration::from_secs(timeout.unwrap_or(DEFAULT_TIMEOUT)),
            variables: variables.map(|(name, _)| name.clone()).collect(),
            schedules: schedules.collect::<Result<_>>()?,
            event_retries: function["EventInvokeConfig"]["MaximumRetryAttempts"]
                .as_u64()
                .unwrap_or(DEFAULT_EVENT_RETRIES),
        })
    }

    pub(crate) fn deployed_name(&self, stack: &str) -> String {
        self.name.replace("${AWS::StackName}", stack)
    }
}

impl Schedule {
    fn read(event: &Value) -> Result<Self> {
        let rate = text(&event["Schedule"]).strip_prefix("rate(").and_then(|rest| rest.strip_suffix(')'));
        let Some(rate) = rate else { bail!("the engine models only events like `Schedule: rate(1 minute)`") };
        let input = event["Input"].as_str().map(serde_json::from_str).transpose()?;
        Ok(Self { rate: humantime::parse_duration(rate)?, input })
    }
}

fn fields(mapping: &Value) -> impl Iterator<Item = (&String, &Value)> {
    mapping.as_object().into_iter().flatten()
}

fn logical_id(arn: &Value) -> String {
    text(arn).trim_end_matches(".Arn").into()
}
