//! Several processes, here threads on loopback, held to what one finds.

use std::net::TcpListener;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use primed_engine::{CheckOptions, Membership, Report, Secret, Settings, Tuning, Verdict, check, codes, prepare};
use primed_model::Model;
use primed_text::Sources;

/// A port that one test has found free must not be taken by the connections of another.
static PORTS: Mutex<()> = Mutex::new(());

fn run(model: &Model, sources: &Arc<Sources>, options: &CheckOptions) -> Report {
    check(&prepare(model.clone(), sources.clone(), Settings::default()), options, &|_, _| ())
}

/// The report of each process, of which each has so many workers.
fn together(model: &Model, sources: &Arc<Sources>, options: &CheckOptions, workers: &[usize]) -> Vec<Report> {
    let _ports = PORTS.lock().unwrap_or_else(PoisonError::into_inner);
    let free: Vec<_> = workers.iter().map(|_| TcpListener::bind("127.0.0.1:0").expect("a free port")).collect();
    let addresses: Vec<_> = free.into_iter().map(|port| port.local_addr().expect("an address")).collect();
    std::thread::scope(|scope| {
        let start = |(process, workers): (usize, &usize)| {
            let (addresses, patience) = (addresses.clone(), Duration::from_secs(60));
            let cluster = Some(Membership { addresses, process, patience, secret: Secret::default() });
            let options = CheckOptions { workers: *workers, cluster, ..options.clone() };
            scope.spawn(move || run(model, sources, &options))
        };
        let threads: Vec<_> = workers.iter().enumerate().map(start).collect();
        threads.into_iter().map(|thread| thread.join().expect("no process panics")).collect()
    })
}

/// Panics at the first difference.
pub fn compare(model: &Model, sources: &Arc<Sources>, most_states: usize) {
    let options =
        CheckOptions { max_states: Some(most_states as u64), tuning: Tuning::TINY, ..CheckOptions::default() };
    let reports = together(model, sources, &options, &[1, 2, 1]);
    let is_refused = reports[0].verdict == Verdict::ConfigError && reports[0].diagnostics[0].code == codes::CLUSTER;
    if is_refused && !model.properties.is_empty() {
        // Liveness takes one machine.
        return compare(&Model { properties: Vec::new(), ..model.clone() }, sources, most_states);
    }
    let essence = |report: &Report| {
        let counts = report.counts.map(|counts| (counts.distinct, counts.generated, counts.depth));
        format!("{:?} {:?} {counts:?} {:?}", report.verdict, report.name, report.trace)
    };
    let alone = essence(&run(model, sources, &options));
    for report in &reports {
        assert_eq!(essence(report), alone, "with three processes: {:?}", report.diagnostics);
    }
}
