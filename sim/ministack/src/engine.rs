//! The engine's process. It and every function that it starts share one process group, which dies with [`Engine`].

use std::{
    fs::{self, File},
    net::{SocketAddr, TcpListener},
    os::{fd::OwnedFd, unix::process::CommandExt},
    path::Path,
    process::{Child, Command},
};

use anyhow::{Context, Result};
use nix::{
    sys::signal::{Signal, killpg},
    unistd::Pid,
};
use tempfile::TempDir;

use crate::{ACCOUNT, Client, install};

/// A loopback port held for an engine. The engine inherits the socket, so nobody can take the port in between.
pub struct Address {
    listener: TcpListener,
    local: SocketAddr,
}

impl Address {
    pub fn reserve() -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").context("cannot listen on loopback")?;
        Ok(Self { local: listener.local_addr()?, listener })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.local)
    }
}

pub struct Engine {
    process: Child,
    client: Client,
    dir: TempDir,
}

impl Engine {
    /// Starts the engine. Its functions see `environment` and none of this process's own.
    pub async fn start(address: Address, environment: &[(String, String)]) -> Result<Self> {
        let python = install::python().await?;
        let dir = TempDir::with_prefix("switchyard-")?;
        let log = File::create(dir.path().join("engine.log"))?;
        let client = Client::new(address.url())?;
        let process = Command::new(python)
            .args(["-I", "-u", "-c", include_str!("launch.py"), &std::process::id().to_string()])
            .env_clear()
            .env("AWS_ENDPOINT_URL", address.url())
            .envs(environment.iter().cloned())
            .env("GATEWAY_PORT", address.local.port().to_string())
            .env("MINISTACK_ACCOUNT_ID", ACCOUNT)
            .env("TMPDIR", dir.path())
            // Otherwise it looks for containers to use, and to remove.
            .env("DOCKER_HOST", format!("unix://{}/no-docker.sock", dir.path().display()))
            .envs([("LAMBDA_EXECUTOR", "local"), ("IOT_MTLS_ENABLED", "0"), ("SFTP_ENABLED", "0")])
            .env("AWS_EC2_METADATA_DISABLED", "true")
            .current_dir(&dir)
            .stdin(OwnedFd::from(address.listener))
            .stdout(log.try_clone()?)
            .stderr(log)
            .process_group(0)
            .spawn()
            .context("cannot start the engine")?;
        let engine = Self { process, client, dir };
        // The socket already listens, so this waits until the engine answers or dies.
        engine.client.health().await.with_context(|| format!("the engine did not start:\n{}", engine.log()))?;
        Ok(engine)
    }

    /// A client for the engine's own account in `region`.
    pub fn client(&self, region: &str) -> Client {
        self.client.scoped(ACCOUNT, region)
    }

    /// A scratch folder that is removed with the engine.
    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    fn log(&self) -> String {
        fs::read_to_string(self.dir().join("engine.log")).unwrap_or_default()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // Nothing in it is worth a graceful end. Either call fails only if it is gone already.
        let _ = killpg(Pid::from_raw(self.process.id().cast_signed()), Signal::SIGKILL);
        let _ = self.process.wait();
    }
}
