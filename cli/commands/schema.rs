//! `switchyard schema`: the plan's JSON Schema, for editors.

use std::process::ExitCode;

use schemars::generate::SchemaSettings;
use switchyard_shared::plan::Plan;

use crate::process::output;

pub fn run() -> ExitCode {
    // The draft that editors support best.
    output::json(&SchemaSettings::draft07().into_generator().into_root_schema_for::<Plan>());
    ExitCode::SUCCESS
}
