//! The flags of `check` that spread a search over several machines.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use primed_engine::{Membership, Report, Secret, Verdict, codes};
use primed_model::Language;
use primed_text::{Diagnostic, Sources, Span};

use crate::outcome::{Attempt, Outcome};

const PATIENCE: Duration = Duration::from_secs(30);
/// Several times as long as a process that is alive stays silent.
const LEAST_PATIENCE: Duration = Duration::from_secs(1);
const ONE_MACHINE: [&str; 7] =
    ["always_reachable", "ctl", "inductive_invariant", "counterexamples", "dot", "watch", "bitstate"];

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Several machines")]
pub struct ClusterArgs {
    /// Share the search with other processes, listed here as one HOST:PORT a line; each needs the same $PRIMED_SECRET, if any
    #[arg(long, value_name = "FILE", requires = "process", conflicts_with_all = ONE_MACHINE)]
    pub hosts: Option<PathBuf>,
    /// Which of them this process is, from 0
    #[arg(long, value_name = "I", requires = "hosts")]
    process: Option<usize>,
    /// Stop, incomplete, once another process has been absent or silent for this long [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = patience, requires = "hosts")]
    peer_timeout: Option<Duration>,
}

fn patience(text: &str) -> Result<Duration, String> {
    let time = crate::cli::duration(text)?;
    if time >= LEAST_PATIENCE { Ok(time) } else { Err(format!("it must be at least {LEAST_PATIENCE:?}")) }
}

fn address(entry: &str, earlier: &[SocketAddr]) -> Result<SocketAddr, &'static str> {
    match entry.to_socket_addrs().ok().and_then(|mut addresses| addresses.next()) {
        None => Err("expected HOST:PORT, with a host that can be found"),
        Some(address) if address.ip().is_unspecified() => Err("name the one address at which the others reach it"),
        Some(address) if address.port() == 0 => Err("the port must not be 0"),
        Some(address) if earlier.contains(&address) => Err("an earlier process has this address"),
        Some(address) => Ok(address),
    }
}

fn read_hosts(path: &Path, sources: &mut Sources) -> Result<Vec<SocketAddr>, Diagnostic> {
    let file = sources.load(path).map_err(|error| error.diagnostic(path))?;
    let (mut addresses, mut offset) = (Vec::new(), 0);
    for line in sources.file(file).text.split_inclusive('\n') {
        let entry = line.split('#').next().unwrap_or_default().trim();
        let start = offset + line.len() - line.trim_start().len();
        offset += line.len();
        if !entry.is_empty() {
            addresses.push(address(entry, &addresses).map_err(|why| {
                Diagnostic::error(codes::CLUSTER, format!("`{entry}` cannot be the address of a process"))
                    .label(Span::new(file, start..start + entry.len()), why)
            })?);
        }
    }
    Ok(addresses)
}

impl ClusterArgs {
    /// `None` for a search on one machine.
    pub fn membership(&self, language: Language) -> Attempt<Option<Membership>> {
        let Some((path, process)) = self.hosts.as_ref().zip(self.process) else { return Ok(None) };
        let mut sources = Sources::default();
        let diagnostic = match read_hosts(path, &mut sources) {
            Ok(addresses) if process < addresses.len() => {
                let secret = Secret(std::env::var_os("PRIMED_SECRET").unwrap_or_default().to_string_lossy().into());
                return Ok(Some(Membership {
                    addresses,
                    process,
                    patience: self.peer_timeout.unwrap_or(PATIENCE),
                    secret,
                }));
            }
            Ok(addresses) => Diagnostic::error(codes::CLUSTER, format!("{} has no process {process}", path.display()))
                .help(format!("it lists {}, and the first is process 0", addresses.len())),
            Err(diagnostic) => diagnostic,
        };
        Err(Box::new(Outcome::new(Report::new(Verdict::ConfigError, vec![diagnostic]), Arc::new(sources), language)))
    }
}
