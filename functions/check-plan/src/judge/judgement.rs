//! The result of one check, before it is given its subject.

use itertools::Itertools;
use switchyard_shared::error::{Error, ErrorName, one_line};

use crate::report::{Finding, Level};

/// A fix names no resource, and a plain pass gives no figure, so that the findings of a large fleet fold together.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Judgement {
    pub level: Level,
    pub message: String,
    fix: Option<String>,
}

impl Judgement {
    pub fn naming(self, names: &str) -> Self {
        judgement(self.level, format!("{}: {names}", self.message), self.fix.unwrap_or_default())
    }

    /// Both as one, at the level of the first.
    pub fn and(self, other: Self) -> Self {
        let fixes = self.fix.into_iter().chain(other.fix).dedup().join("; ");
        judgement(self.level, format!("{}; {}", self.message, other.message), fixes)
    }

    pub fn about(self, plan: &str, subject: &str, check: &str) -> Finding {
        let Self { level, message, fix } = self;
        Finding { level, plan: plan.into(), check: check.into(), subject: one_line(subject, 100), message, fix }
    }
}

pub fn ok(message: &str) -> Judgement {
    Judgement { level: Level::Ok, message: message.into(), fix: None }
}

fn judgement(level: Level, message: impl AsRef<str>, fix: impl AsRef<str>) -> Judgement {
    Judgement { level, message: one_line(message.as_ref(), 400), fix: Some(one_line(fix.as_ref(), 500)) }
}

pub fn fail(message: impl AsRef<str>, fix: impl AsRef<str>) -> Judgement {
    judgement(Level::Fail, message, fix)
}

pub fn warn(message: impl AsRef<str>, fix: impl AsRef<str>) -> Judgement {
    judgement(Level::Warn, message, fix)
}

pub fn skip(message: impl AsRef<str>, fix: impl AsRef<str>) -> Judgement {
    judgement(Level::Skip, message, fix)
}

pub fn unread(level: Level, error: &Error) -> Judgement {
    let fix = match &error.code {
        Some(code) if code.contains("AccessDenied") || code == "UnauthorizedOperation" => {
            "allow that action to the check-plan role or the account's role, and in any service control policy"
        }
        _ if error.transient => error.fix.unwrap_or("check again once AWS answers"),
        _ => error.fix.unwrap_or("deal with that error, and check again"),
    };
    judgement(level, format!("could not be read: {}", error.cause), fix)
}

/// For a resource that is gone or cannot be scaled. Any other error means that it could not be read.
pub fn unusable(error: &Error) -> Judgement {
    match error.name {
        ErrorName::ResourceUnusable => fail(&error.cause, "restore it, or correct the plan and apply it"),
        _ => unread(Level::Fail, error),
    }
}
