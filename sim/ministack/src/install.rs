//! Installs the pinned engine into a cached virtual environment, once for each user.

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use tokio::process::Command;

const REQUIREMENTS: &str = include_str!("../requirements.txt");
const PYTHONS: [&str; 6] = ["python3", "python3.14", "python3.13", "python3.12", "python3.11", "python3.10"];

/// The Python interpreter that has the engine, installed first if need be.
pub async fn python() -> Result<PathBuf> {
    let cache = dirs::cache_dir().context("the local stack needs a cache folder; set HOME")?.join("switchyard");
    fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
    let lock =
        File::create(cache.join("engine.lock")).with_context(|| format!("cannot write in {}", cache.display()))?;
    // Polled, because Ctrl-C could not interrupt a thread that blocks on it.
    while let Err(error) = lock.try_lock() {
        match error {
            TryLockError::WouldBlock => tokio::time::sleep(Duration::from_millis(50)).await,
            TryLockError::Error(error) => return Err(error).context("cannot lock the engine's cache"),
        }
    }

    let engine = REQUIREMENTS.lines().next().unwrap_or_default();
    let venv = cache.join(engine.replace("==", "-"));
    let python = venv.join("bin/python");
    // Written last, so an interrupted install has none and starts over.
    let receipt = venv.join("installed.txt");
    if python.exists() && fs::read_to_string(&receipt).is_ok_and(|installed| installed == REQUIREMENTS) {
        return Ok(python);
    }

    let system = system_python().await?;
    eprintln!("Installing {engine} into {} (first use only)", venv.display());
    run(Command::new(system).args(["-m", "venv", "--clear"]).arg(&venv), &lock)
        .await
        .context("cannot create a Python virtual environment (on Debian and Ubuntu, install python3-venv)")?;
    run(
        Command::new(&python).args(["-m", "pip", "install", "--quiet", "--no-input"]).args(REQUIREMENTS.lines()),
        &lock,
    )
    .await
    .with_context(|| format!("cannot install {engine} with pip"))?;
    fs::write(receipt, REQUIREMENTS)?;
    Ok(python)
}

async fn system_python() -> Result<&'static Path> {
    for python in PYTHONS {
        let check = Command::new(python).args(["-c", "import sys; sys.exit(sys.version_info < (3, 10))"]).output();
        if check.await.is_ok_and(|output| output.status.success()) {
            return Ok(Path::new(python));
        }
    }
    bail!("the local stack needs Python 3.10 or later; install it and put python3 on your PATH")
}

async fn run(command: &mut Command, lock: &File) -> Result<()> {
    // The child shares our lock, so that even an orphaned install keeps the next one out until it ends.
    let output = command.stdin(lock.try_clone()?).kill_on_drop(true).output().await?;
    let said = [output.stdout, output.stderr].concat();
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&said).trim());
    Ok(())
}
