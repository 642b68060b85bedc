//! Reading the files that people wrote.

use std::{
    fs::File,
    io::{self, Read, stdin},
    path::Path,
};

use anyhow::Result;
use switchyard_shared::{
    input::is_name,
    plan::{self, Plan},
};

use crate::process::{host, output::usage};

/// Whether an argument that may be a plan's name or a plan's file is the file.
pub fn names_a_file(argument: &str) -> bool {
    !is_name(argument) || host::path(Path::new(argument)).is_file()
}

pub fn read_plan(path: &Path) -> Result<Plan> {
    plan::read_file(&path.display().to_string(), &read(path)?).map_err(usage)
}

/// Reads no more of a file, or for `-` of standard input, than it takes to refuse it as too large.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let start = |source: &mut dyn Read| -> io::Result<_> {
        let mut bytes = Vec::new();
        source.take(plan::LARGEST_EXPORT as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let bytes = if path == "-" && !host::is_embedded() {
        start(&mut stdin())
    } else {
        File::open(host::path(path)).and_then(|mut it| start(&mut it))
    };
    bytes.map_err(|error| usage(format_args!("cannot read {}: {error}", path.display())))
}
