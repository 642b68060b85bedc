//! Finds an ARC plan in a file: the reply of `get-plan`, a CloudFormation template, or `terraform show -json`.
//! The last two are rewritten in the API's form, so that one set of types reads all three.

mod intrinsics;
mod supplied;
mod template;
mod terraform;

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use switchyard_shared::plan::{Mistake, from_export, from_template};

pub use self::supplied::Setting;
use self::{supplied::Supplied, template::Document};
use super::{
    Args,
    source::{Plan, Tracked},
};
use crate::process::{files, output::usage};

const SOURCES: &str = "give the output of `aws arc-region-switch get-plan --output json`, \
    a CloudFormation template, or the output of `terraform show -json`";

/// The plan, and notes on where its values came from.
pub fn read(args: &Args) -> Result<(Tracked<Plan>, Vec<String>)> {
    let (file, bytes) = (args.file.display(), files::read(&args.file)?);
    let at_line = |mistake: Mistake| usage(format_args!("{file}:{mistake}"));
    let in_file = |error: anyhow::Error| usage(format_args!("{file}: {error:#}"));
    // The path would count each tag as a list.
    let parse = |bytes: &[u8]| from_template(bytes).map_err(|it| at_line(Mistake { field: String::new(), ..it }));

    let Document(mut document) = parse(&bytes)?;
    // The reply of `aws cloudformation get-template`.
    match document.get_mut("TemplateBody").map(Value::take) {
        Some(Value::String(yaml)) => Document(document) = parse(yaml.as_bytes())?,
        Some(json) => document = json,
        None => {}
    }
    let mut supplied = Supplied::new(&args.set);
    let has = |key: &str| document.get(key).is_some();
    if has("plan") || has("workflows") {
        let plan = reply(&bytes, has("plan")).map_err(at_line)?;
        let only = Candidate { id: &plan.0.name, name: None, plan: &document };
        choose(vec![only], args.plan.as_deref(), "plan").map_err(in_file)?;
        return Ok((plan, supplied.finish().map_err(in_file)?));
    }
    let rewritten = if has("Resources") {
        template::plan(&document, args.plan.as_deref(), &mut supplied)
    } else if has("format_version") {
        terraform::plan(&document, args.plan.as_deref(), &mut supplied)
    } else {
        Err(anyhow!("there is no ARC plan here; {SOURCES}"))
    };
    let (rewritten, notes) = (rewritten.map_err(in_file)?, supplied.finish().map_err(in_file)?);
    let plan = serde_path_to_error::deserialize(rewritten).map_err(|error| in_file(anyhow!("in the plan, {error}")))?;
    Ok((plan, notes))
}

/// Reads the bytes again, so that a mistake has its line.
fn reply(bytes: &[u8], whole: bool) -> Result<Tracked<Plan>, Mistake> {
    #[derive(Deserialize)]
    struct GetPlanOutput {
        plan: Plan,
    }
    match whole {
        true => from_export(bytes).map(|Tracked(GetPlanOutput { plan }, unknown)| Tracked(plan, unknown)),
        false => from_export(bytes),
    }
}

/// One of a file's plans.
struct Candidate<'a> {
    /// Its logical id, or its address.
    id: &'a str,
    /// The plan's own name, if the file spells it out.
    name: Option<&'a str>,
    plan: &'a Value,
}

fn choose<'a>(mut all: Vec<Candidate<'a>>, wanted: Option<&str>, kind: &str) -> Result<Candidate<'a>> {
    let listed = all.iter().map(|it| format!("  --plan {}", quoted(it.id))).join("\n");
    let (count, wanted) = (all.len(), wanted.map(str::trim));
    let by_id = all.iter().any(|it| Some(it.id) == wanted);
    all.retain(|it| wanted.is_none() || wanted == if by_id { Some(it.id) } else { it.name });
    match (all.pop(), wanted) {
        _ if count == 0 => bail!("there is no {kind} here; give the file of the stack or workspace that has the plan"),
        (Some(only), _) if all.is_empty() => Ok(only),
        (None, Some(wanted)) => bail!("no plan here is named {wanted:?}; use one of:\n{listed}"),
        _ => bail!("there are {count} plans here; choose one:\n{listed}"),
    }
}

/// As one word of a shell command.
fn quoted(text: &str) -> String {
    let text = crate::process::output::clean(text);
    shlex::try_quote(&text).map_or_else(|_| text.clone(), String::from)
}
