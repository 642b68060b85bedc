//! What the command prints, and how it ends. Results go to standard output and progress to standard error. Text from
//! elsewhere passes through `clean`, so it cannot steer the terminal.

use std::{fmt::Display, process::ExitCode};

use comfy_table::{Table, presets::NOTHING};
use console::{StyledObject, style};
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;
use switchyard_runner::Stream;
use switchyard_shared::{
    error::{Error, ErrorName, one_line},
    input::quoted,
};

use crate::process::{
    host,
    wrap::{with_profile, wrapped},
};

tokio::task_local! {
    static PROFILE: Option<String>;
}

/// Runs `command` so that each command that it offers has the `--profile` that it was given. Most offers are made by
/// the functions, which know of no profile, and pasted without it they would go to another account.
pub async fn keeping_profile<T>(profile: Option<String>, command: impl Future<Output = T>) -> T {
    PROFILE.scope(profile, command).await
}

fn completed(text: impl Display) -> String {
    match PROFILE.try_with(Clone::clone).ok().flatten() {
        Some(profile) => with_profile(&text.to_string(), &quoted(&profile)),
        None => text.to_string(),
    }
}

/// Bad usage or a bad file, which exits 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

pub fn usage(message: impl Display) -> anyhow::Error {
    Usage(format!("{message:#}")).into()
}

/// Reports an error that ended a command.
pub fn fail(error: &anyhow::Error, as_json: bool) -> ExitCode {
    let cause = format!("{error:#}").lines().map(clean).join("\n");
    remark(fitted(Stream::Error, format_args!("{} {cause}", style("error:").red().bold().for_stderr())));
    let misused = error.is::<Usage>();
    if as_json {
        let name = error.downcast_ref::<Error>().map(|error| error.name);
        let name = name.unwrap_or(if misused { ErrorName::InvalidInput } else { ErrorName::AwsError });
        json(&json!({"status": "failed", "error": name, "cause": cause, "resources": []}));
    }
    ExitCode::from(if misused { 2 } else { 1 })
}

pub fn exit(succeeded: bool) -> ExitCode {
    ExitCode::from(u8::from(!succeeded))
}

/// A line on standard output.
pub fn say(text: impl Display) {
    host::write(Stream::Out, &format!("{text}\n"));
}

/// As `say`, for sentences that a person reads.
pub fn tell(text: impl Display) {
    say(fitted(Stream::Out, text));
}

/// Wrapped to the terminal, if the stream is one.
pub fn fitted(stream: Stream, text: impl Display) -> String {
    let text = completed(text);
    host::columns(stream).map(|width| wrapped(&text, width)).unwrap_or(text)
}

/// A line on standard error.
pub fn remark(text: impl Display) {
    host::write(Stream::Error, &format!("{}\n", completed(text)));
}

pub fn json(value: &impl Serialize) {
    say(format_args!("{:#}", json!(value)));
}

pub fn clean(text: impl AsRef<str>) -> String {
    one_line(text.as_ref(), usize::MAX)
}

/// The first word of a line about one thing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    Fail,
    Warn,
    Wait,
    Ok,
    Skip,
    /// Not started.
    Todo,
}

impl Mark {
    pub fn word(self) -> &'static str {
        match self {
            Self::Fail => "FAIL",
            Self::Warn => "warn",
            Self::Wait => "wait",
            Self::Ok => "ok",
            Self::Skip => "skip",
            Self::Todo => "todo",
        }
    }

    /// In a column of its own width.
    pub fn styled(self) -> StyledObject<String> {
        let word = style(format!("{:4}", self.word()));
        match self {
            Self::Fail => word.red().bold(),
            Self::Warn | Self::Wait => word.yellow(),
            Self::Ok => word.green(),
            Self::Skip | Self::Todo => word.dim(),
        }
    }
}

/// Rows in aligned columns, a line each.
pub fn columns<R: IntoIterator<Item = String>>(rows: impl IntoIterator<Item = R>) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(NOTHING).add_rows(rows.into_iter().map(|row| row.into_iter().map(clean).collect_vec()));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.lines().map(|line| line.trim_end().into()).collect()
}

/// As `columns`, each row behind its mark.
pub fn marked<R: IntoIterator<Item = String>>(rows: impl IntoIterator<Item = (Mark, R)>) -> Vec<String> {
    let (marks, rows): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    marks.into_iter().zip(columns(rows)).map(|(mark, line)| format!("{}  {line}", mark.styled())).collect()
}
