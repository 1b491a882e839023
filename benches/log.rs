//! Times `replay --log` on logs of the corpus's job queue, in which the end of a worker's work is not logged.

use std::error::Error;
use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use serde_json::json;

const MAPPING: &str = r#"version = 1
action = "event"
unlogged = ["Work"]
arguments = { w = "worker", j = "job" }
state = { "jobs[$job].status" = "status", "jobs[$job].lease" = "lease" }
"#;
const WORKERS: [&str; 3] = ["ann", "bob", "cy"];

/// Every lease expires before its result comes, so the queue never runs dry.
fn write_log(out: &mut impl Write, events: usize, jobs: usize) -> std::io::Result<()> {
    let (mut rng, mut leases) = (SmallRng::seed_from_u64(1), vec![0; jobs]);
    // Each worker's job, and whether its lease has expired.
    let mut held: [Option<(usize, bool)>; 3] = [None; 3];
    for _ in 0..events {
        let worker = rng.random_range(0..WORKERS.len());
        let (event, job, status) = match held[worker] {
            None => {
                let job = rng.random_range(0..jobs / WORKERS.len()) * WORKERS.len() + worker;
                (held[worker], leases[job]) = (Some((job, false)), leases[job] + 1);
                ("Take", job, "leased")
            }
            Some((job, has_expired)) => {
                held[worker] = (!has_expired).then_some((job, true));
                (if has_expired { "Submit" } else { "Expire" }, job, "ready")
            }
        };
        let line =
            json!({"event": event, "worker": WORKERS[worker], "job": job + 1, "status": status, "lease": leases[job]});
        writeln!(out, "{line}")?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut mapping = tempfile::NamedTempFile::new()?;
    mapping.write_all(MAPPING.as_bytes())?;
    for (events, jobs) in [(100_000, 12), (1_000_000, 12), (100_000, 300)] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_primed"));
        command
            .args(["replay", "corpus/job-queue/JobQueue.tla", "--log=-", "--verbosity=0", "--mapping"])
            .arg(mapping.path());
        command.args([
            "--const=Workers={ann, bob, cy}",
            "--const=MaxLeases=1000000",
            &format!("--const=Jobs=1..{jobs}"),
        ]);
        let (started, mut replay) = (Instant::now(), command.stdin(Stdio::piped()).spawn()?);
        let mut input = BufWriter::new(replay.stdin.take().ok_or("no pipe")?);
        write_log(&mut input, events, jobs)?;
        // Only Linux tells the peak.
        let status = std::fs::read_to_string(format!("/proc/{}/status", replay.id())).unwrap_or_default();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("?").trim();
        drop(input);
        assert!(replay.wait()?.success());
        println!("{events} events, {jobs} jobs: {:.2?}, peak {peak}", started.elapsed());
    }
    Ok(())
}
