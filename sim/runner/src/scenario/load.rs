//! The file given to `rehearse`, which is a scenario or a bare plan.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, de::IgnoredAny};

use crate::scenario::{Scenario, from_yaml, invent};

impl Scenario {
    /// Reads a scenario, or invents one around a bare plan, which is then played on the file `fleet`.
    pub fn load(path: &Path, fleet: Option<&Path>, read: impl Fn(&Path) -> Result<Vec<u8>>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Named {
            name: Option<IgnoredAny>,
            steps: Option<IgnoredAny>,
        }
        let (name, text) = (path.display().to_string(), read(path)?);
        let top = from_yaml::<Named>(&name, &text)?;
        if top.name.is_some() || top.steps.is_none() {
            let fleet = fleet.map(|file| from_yaml(&file.display().to_string(), &read(file)?)).transpose()?;
            return invent::scenario(&name, &text, fleet);
        }
        ensure!(fleet.is_none(), "--fleet goes with a plan file; scenario {name} names its own under `fleet`");
        Self::parse(&name, &text, |file| read(&path.with_file_name(file)))
    }
}
