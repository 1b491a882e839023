//! Searches shared between processes on loopback.

#![cfg(unix)]
#![allow(clippy::unwrap_used)]

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value as Json;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/cluster-v1");
const SHELVES: &str = "INIT Init NEXT Next CONSTANTS Clerks = {ann, bo, cy} Height = 3\n";
const SAVED: &str = "--checkpoint saved --checkpoint-interval 0 --resume saved";

/// Each state of its widest level prints more than a pipe holds, so every process waits there until it is read.
const GRID: &str = r#"---- MODULE Grid ----
EXTENDS Naturals, TLC
VARIABLES x, y
Init == x = 0 /\ y = 0
Next == (x < 19 /\ x' = x + 1 /\ y' = y) \/ (y < 19 /\ y' = y + 1 /\ x' = x)
Loud == x + y = 19 => \A line \in 1..12 : PrintT([column \in 1..1000 |-> 1000000 * (x + 1) + line])
====
"#;

/// A port that one test has found free must not be taken by the connections of another.
static PORTS: Mutex<()> = Mutex::new(());

struct Cluster {
    folder: tempfile::TempDir,
    _ports: MutexGuard<'static, ()>,
}

/// Killed if a test fails before it has ended.
struct Process(Option<Child>);

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            drop((child.kill(), child.wait()));
        }
    }
}

impl Process {
    fn signal(&self, name: &str) {
        let command = format!("kill -{name} {}", self.0.as_ref().unwrap().id());
        assert!(Command::new("sh").args(["-c", &command]).status().unwrap().success());
    }

    fn await_output(&mut self) {
        let errors = self.0.as_mut().unwrap().stderr.as_mut().unwrap();
        assert_ne!(BufReader::new(errors).read_line(&mut String::new()).unwrap(), 0);
    }

    /// The JSON result, with the exit code as `exit`.
    fn result(mut self) -> Json {
        let output = self.0.take().unwrap().wait_with_output().unwrap();
        assert!(!String::from_utf8_lossy(&output.stderr).contains("panicked"));
        let mut result: Json = serde_json::from_slice(&output.stdout).unwrap();
        result["exit"] = output.status.code().into();
        result
    }
}

fn results(processes: impl IntoIterator<Item = Process>) -> Vec<Json> {
    let readers: Vec<_> = processes.into_iter().map(|process| std::thread::spawn(|| process.result())).collect();
    readers.into_iter().map(|reader| reader.join().unwrap()).collect()
}

impl Cluster {
    fn new() -> Self {
        let _ports = PORTS.lock().unwrap_or_else(PoisonError::into_inner);
        let cluster = Self { folder: tempfile::tempdir().unwrap(), _ports };
        let free = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let lines = free.each_ref().map(|listener| format!("{} # loopback\n", listener.local_addr().unwrap()));
        cluster.write("hosts", &lines.concat());
        cluster.write("Grid.tla", GRID);
        cluster.write("Grid.cfg", "INIT Init NEXT Next INVARIANT Loud CHECK_DEADLOCK FALSE");
        for name in ["Shelves.tla", "Shelves.cfg"] {
            fs::copy(Path::new(FIXTURE).join(name), cluster.path(name)).unwrap();
        }
        cluster
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn alone(&self, flags: &str) -> Process {
        self.with_secret("", flags)
    }

    fn with_secret(&self, secret: &str, flags: &str) -> Process {
        let mut command = Command::new(env!("CARGO_BIN_EXE_primed"));
        command.env("PRIMED_SECRET", secret);
        command.args(["check", "--json"]).args(flags.split_whitespace()).current_dir(self.folder.path());
        Process(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    fn process(&self, number: usize, flags: &str) -> Process {
        self.alone(&format!("{flags} --hosts hosts --process {number} --workers {}", number + 1))
    }

    fn start(&self, flags: &str) -> [Process; 3] {
        [0, 1, 2].map(|number| self.process(number, flags))
    }

    /// Each process must give all that one machine gives. Returns how many states each holds.
    fn assert_as_one_machine(&self, flags: &str, verdict: &str) -> Vec<u64> {
        let expected = self.alone(flags).result();
        assert_eq!(expected["verdict"], verdict, "{expected}");
        let held = |mut result: Json| {
            let held = result.as_object_mut().unwrap().remove("held").and_then(|held| held.as_u64()).unwrap();
            assert_eq!(result, expected);
            held
        };
        results(self.start(flags)).into_iter().map(held).collect()
    }

    /// A search of the grid that is under way, and cannot end before its output is read.
    fn under_way(&self, flags: &str) -> [Process; 3] {
        let mut processes = self.start(&format!("Grid.tla {SAVED} {flags}"));
        processes.iter_mut().for_each(Process::await_output);
        processes
    }

    fn assert_grid_resumes(&self) {
        for result in results(self.start("Grid.tla --resume saved")) {
            assert_eq!(figures(&result), (Some("ok"), [400, 761, 39].map(Some)), "{result}");
        }
    }
}

fn figures(result: &Json) -> (Option<&str>, [Option<u64>; 3]) {
    (result["verdict"].as_str(), ["distinct", "generated", "depth"].map(|figure| result[figure].as_u64()))
}

#[track_caller]
fn assert_all_end(results: &[Json], exit: u8, words: &str) {
    for result in results {
        assert_eq!(result["exit"], exit, "{result}");
        assert!(result["diagnostics"][0]["message"].as_str().unwrap().contains(words), "{result}");
    }
}

#[test]
fn a_pass_is_that_of_one_machine_and_the_states_are_shared_out() {
    let cluster = Cluster::new();
    for reduction in ["", "SYMMETRY Anyone", "VIEW Outline", "SYMMETRY Anyone VIEW Outline"] {
        cluster.write("Shelves.cfg", &format!("{SHELVES} INVARIANT Fits CHECK_DEADLOCK FALSE {reduction}"));
        let held = cluster.assert_as_one_machine("Shelves.tla", "ok");
        let distinct = cluster.alone("Shelves.tla").result()["distinct"].as_u64().unwrap();
        assert_eq!(held.iter().sum::<u64>(), distinct);
        assert!(held.iter().all(|share| *share > distinct / 5), "{reduction}: {held:?}");
    }
}

#[test]
fn a_violation_has_the_trace_and_counts_of_one_machine() {
    let cluster = Cluster::new();
    for (asked, verdict) in [
        ("INVARIANT FewFull", "invariant"),
        ("INVARIANT FewFull SYMMETRY Anyone", "invariant"),
        ("INVARIANT Empty", "invariant"),
        ("PROPERTY Calm", "action-property"),
        ("", "deadlock"),
    ] {
        cluster.write("Shelves.cfg", &format!("{SHELVES} {asked}"));
        cluster.assert_as_one_machine("Shelves.tla", verdict);
    }
    cluster.assert_as_one_machine("Shelves.tla --no-cache", "deadlock");
    cluster.assert_as_one_machine("Shelves.tla --max-depth 4", "incomplete");
    cluster.assert_as_one_machine("Grid.tla --invariant x+y<9\\/x", "eval-error");
}

#[test]
fn limits_coverage_and_scenarios_are_those_of_one_machine() {
    let cluster = Cluster::new();
    cluster.write("Shelves.cfg", &format!("{SHELVES} CHECK_DEADLOCK FALSE"));
    for (flags, verdict) in [
        ("--max-states 1", "incomplete"),
        ("--max-states 77", "incomplete"),
        ("--coverage=actions", "ok"),
        ("--reachable ~FewFull --reachable ~Empty", "ok"),
    ] {
        cluster.assert_as_one_machine(&format!("Shelves.tla {flags}"), verdict);
    }
}

#[test]
fn expressions_are_counted_in_all_processes() {
    let cluster = Cluster::new();
    cluster.write("Grid.cfg", "INIT Init NEXT Next CHECK_DEADLOCK FALSE");
    cluster.assert_as_one_machine("Grid.tla --coverage", "ok");
}

#[test]
fn initial_states_are_shared_out() {
    let cluster = Cluster::new();
    let spec = r"EXTENDS Integers VARIABLES x, y
        Init == x \in 1..40 /\ y \in 1..50 /\ (x + y) % 3 = 0  Next == UNCHANGED <<x, y>>";
    cluster.write("Many.tla", &format!("---- MODULE Many ----\n{spec}\n===="));
    assert!(cluster.assert_as_one_machine("Many.tla", "ok").iter().all(|held| *held > 150));
    cluster.assert_as_one_machine("Many.tla --invariant x*y<1500", "invariant");
    cluster.assert_as_one_machine("Many.tla --invariant 1\\div(x-33)<5", "eval-error");
}

/// The lane decides the owner, and by hashes alone one process would have half of the lanes.
#[test]
fn uneven_shares_are_evened_out_and_such_a_search_resumes() {
    let cluster = Cluster::new();
    let spec = r"EXTENDS Integers VARIABLES lane, x, y
        Init == lane \in 1..36 /\ x = 0 /\ y = 0
        Next == UNCHANGED lane /\ \/ x < 30 /\ x' = x + 1 /\ UNCHANGED y
                                  \/ y < 30 /\ y' = y + 1 /\ UNCHANGED x
                                  \/ x > 0 /\ x' = 0 /\ UNCHANGED y";
    cluster.write("Lanes.tla", &format!("---- MODULE Lanes ----\n{spec}\n===="));
    let (held, distinct) = (cluster.assert_as_one_machine("Lanes.tla", "ok"), 36 * 31 * 31);
    assert_eq!(held.iter().sum::<u64>(), distinct);
    assert!(held.iter().all(|share| *share < distinct * 3 / 8), "{held:?}");
    cluster.assert_as_one_machine("Lanes.tla --invariant x+y+lane<70", "invariant");
    let save = |depth: u64| results(cluster.start(&format!("Lanes.tla {SAVED} --max-depth {depth}")));
    assert_all_end(&save(12), 3, "depth 12");
    assert_all_end(&save(25), 3, "depth 25");
    // One process is left with the file of an earlier run than the others.
    let (path, earlier) = (checkpoint(cluster.folder.path(), 1), cluster.path("earlier"));
    fs::copy(&path, &earlier).unwrap();
    assert_all_end(&save(27), 3, "depth 27");
    fs::rename(earlier, path).unwrap();
    for (result, held) in results(cluster.start("Lanes.tla --resume saved")).iter().zip(held) {
        assert_eq!(figures(result), (Some("ok"), [distinct, 36 * (1 + 3 * 30 * 31), 61].map(Some)));
        assert_eq!(result["held"], held);
    }
}

#[test]
fn states_that_differ_only_in_one_growing_value_are_shared_out() {
    let cluster = Cluster::new();
    let spec = r"EXTENDS Integers, Sequences, TLC CONSTANT Colour VARIABLE beads
        Init == beads = <<0>>  Next == Len(beads) < 8 /\ \E c \in Colour : beads' = Append(beads, c)
        Recoloured == Permutations(Colour)";
    cluster.write("Beads.tla", &format!("---- MODULE Beads ----\n{spec}\n===="));
    // Under the symmetry, these are the ways to divide up to seven beads into at most three kinds.
    for (symmetry, distinct) in [("", 3280), ("SYMMETRY Recoloured", 1 + 1 + 2 + 5 + 14 + 41 + 122 + 365)] {
        let rest = format!("CONSTANT Colour = {{r, g, b}} CHECK_DEADLOCK FALSE {symmetry}");
        cluster.write("Beads.cfg", &format!("INIT Init NEXT Next {rest}"));
        let held = cluster.assert_as_one_machine("Beads.tla", "ok");
        assert_eq!(held.iter().sum::<u64>(), distinct);
        assert!(held.iter().all(|share| *share > distinct / 4), "{held:?}");
    }
}

/// Sets outgrow their bits in another order in each process, and one is now and then no set at all.
#[test]
fn sets_with_many_elements_travel() {
    let cluster = Cluster::new();
    let spec = r"EXTENDS Integers CONSTANT None VARIABLES n, s
        Init == n = 0 /\ s = {}
        Next == n < 2 /\ n' = n + 1 /\ \/ s' = None
                                       \/ \E k \in 1..30 : s' = {x \in 1..700 : x % 31 = k} \cup IF s = None THEN {} ELSE s";
    cluster.write("Sets.tla", &format!("---- MODULE Sets ----\n{spec}\n===="));
    cluster.write("Sets.cfg", "INIT Init NEXT Next CONSTANT None = None CHECK_DEADLOCK FALSE");
    cluster.assert_as_one_machine("Sets.tla", "ok");
}

#[test]
fn a_search_resumes_on_another_number_of_processes_and_on_one_machine() {
    let cluster = Cluster::new();
    cluster.write("Shelves.cfg", &format!("{SHELVES} INVARIANT FewFull SYMMETRY Anyone CHECK_DEADLOCK FALSE"));
    let expected = cluster.alone("Shelves.tla").result();
    assert_all_end(&results(cluster.start("Shelves.tla --checkpoint saved --max-depth 3")), 3, "depth 3");
    let hosts = fs::read_to_string(cluster.path("hosts")).unwrap();
    cluster.write("hosts", &hosts.lines().take(2).collect::<Vec<_>>().join("\n"));
    let two = |flags: &str| results([0, 1].map(|number| cluster.process(number, &format!("Shelves.tla {flags}"))));
    assert_all_end(&two("--resume saved --checkpoint saved --max-depth 5"), 3, "depth 5");
    assert_eq!(cluster.alone("Shelves.tla --resume saved --max-depth 1").result()["depth"], 5);
    for result in two("--resume saved").into_iter().chain([cluster.alone("Shelves.tla --resume saved").result()]) {
        assert_eq!((figures(&result), &result["trace"]), (figures(&expected), &expected["trace"]));
    }
}

#[test]
fn a_process_that_restarts_before_all_have_met_joins_again() {
    let cluster = Cluster::new();
    let first = cluster.process(0, "Shelves.tla");
    // It has met the first by the time that it gives up on the last.
    assert_all_end(&[cluster.process(1, "Shelves.tla --peer-timeout 2s").result()], 3, "from process 2");
    let results = results([first, cluster.process(1, "Shelves.tla"), cluster.process(2, "Shelves.tla")]);
    assert!(results.iter().all(|result| result["verdict"] == "ok"), "{results:?}");
}

#[test]
fn a_process_without_the_secret_cannot_join_or_disturb() {
    let cluster = Cluster::new();
    let start =
        |secret, flags: &str, number| cluster.with_secret(secret, &format!("{flags} --hosts hosts --process {number}"));
    let [first, second] = [0, 1].map(|number| start("sesame", "Shelves.tla", number));
    for (secret, spec) in [("", "Shelves.tla"), ("barley", "Grid.tla")] {
        let result = start(secret, &format!("{spec} --peer-timeout 2s"), 2).result();
        assert!(result["diagnostics"][0]["help"].as_str().unwrap().contains("PRIMED_SECRET"), "{result}");
    }
    let results = results([first, second, start("sesame", "Shelves.tla", 2)]);
    assert!(results.iter().all(|result| result["verdict"] == "ok"), "{results:?}");
}

#[test]
fn the_values_of_quint_travel() {
    let cluster = Cluster::new();
    let spec = "module jars {
        type Lid = Off | On(int)
        var jars: str -> { lid: Lid, beans: List[(int, bool)] }
        var weight: int
        action init = all { jars' = Set(\"a\", \"b\").mapBy(_ => { lid: Off, beans: [] }), weight' = 1 }
        action step = {
            nondet name = jars.keys().oneOf()
            nondet isRed = Bool.oneOf()
            val beans = jars.get(name).beans
            all {
                beans.length() < 2,
                jars' = jars.set(name, { lid: On(weight), beans: beans.append((-weight, isRed)) }),
                weight' = weight * 10000000000,
            }
        }
        val isSmall = weight < 10^35
    }";
    cluster.write("jars.qnt", spec);
    cluster.assert_as_one_machine("jars.qnt", "ok");
    cluster.assert_as_one_machine("jars.qnt --invariant isSmall", "invariant");
}

#[test]
fn a_killed_peer_ends_the_run_which_then_resumes() {
    let cluster = Cluster::new();
    let [first, killed, last] = cluster.under_way("");
    drop(killed);
    assert_all_end(&results([first, last]), 3, "closed its connection");
    cluster.assert_grid_resumes();
}

#[test]
fn a_frozen_peer_ends_the_run_which_then_resumes() {
    let cluster = Cluster::new();
    let [frozen, second, last] = cluster.under_way("--peer-timeout 3s");
    frozen.signal("STOP");
    assert_all_end(&results([second, last]), 3, "was silent for 3s");
    frozen.signal("CONT");
    assert_eq!(frozen.result()["verdict"], "incomplete");
    cluster.assert_grid_resumes();
}

#[test]
fn interrupting_one_process_ends_all() {
    let cluster = Cluster::new();
    let processes = cluster.under_way("");
    processes[2].signal("INT");
    assert_all_end(&results(processes), 3, "the search was interrupted");
    cluster.assert_grid_resumes();
}

#[test]
fn an_absent_peer_ends_the_run() {
    let cluster = Cluster::new();
    let present = [0, 2].map(|number| cluster.process(number, "Shelves.tla --peer-timeout 1s"));
    assert_all_end(&results(present), 3, "process 1 at 127.0.0.1:");
}

#[test]
fn a_peer_with_another_model_is_refused_by_all() {
    let cluster = Cluster::new();
    let flags = ["Shelves.tla", "Shelves.tla", "Shelves.tla --const Height=5"];
    assert_all_end(&results([0, 1, 2].map(|number| cluster.process(number, flags[number]))), 2, "has another model");
}

fn checkpoint(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("saved/process-{number}-of-3/checkpoint"))
}

fn fixture(version: u8) -> String {
    format!("{}/tests/fixtures/cluster-v{version}", env!("CARGO_MANIFEST_DIR"))
}

fn copy_fixture(cluster: &Cluster, fixture: &str, number: usize) {
    let copy = checkpoint(cluster.folder.path(), number);
    fs::create_dir_all(copy.parent().unwrap()).unwrap();
    fs::copy(checkpoint(Path::new(fixture), number), copy).unwrap();
}

#[test]
fn every_format_resumes() {
    for version in 1..=4 {
        let cluster = Cluster::new();
        let expected = cluster.alone("Shelves.tla").result();
        (0..3).for_each(|number| copy_fixture(&cluster, &fixture(version), number));
        let alone = cluster.alone("Shelves.tla --resume saved").result();
        for result in results(cluster.start("Shelves.tla --resume saved")).into_iter().chain([alone]) {
            assert_eq!(figures(&result), figures(&expected), "version {version}");
        }
    }
}

#[test]
fn a_search_resumes_from_the_newest_level_that_all_have() {
    // The fixtures end at level 4.
    for fixture in [1, 3, 4].map(fixture) {
        let cluster = Cluster::new();
        (0..3).for_each(|number| copy_fixture(&cluster, &fixture, number));
        assert_all_end(&results(cluster.start(&format!("Shelves.tla {SAVED} --max-depth 6"))), 3, "depth 6");
        copy_fixture(&cluster, &fixture, 1);
        assert_eq!(cluster.alone("Shelves.tla --resume saved --max-depth 1").result()["depth"], 4);
        let [resumed, whole] =
            ["--resume saved", ""].map(|flags| cluster.alone(&format!("Shelves.tla {flags}")).result());
        assert_eq!(figures(&resumed), figures(&whole));
    }
}

#[test]
fn a_damaged_checkpoint_is_refused_by_all_and_left_alone() {
    let cluster = Cluster::new();
    (0..3).for_each(|number| copy_fixture(&cluster, FIXTURE, number));
    assert_all_end(&results(cluster.start("Grid.tla --resume saved")), 2, "of another model");
    let path = checkpoint(cluster.folder.path(), 1);
    let mut bytes = fs::read(&path).unwrap();
    bytes[200] ^= 1;
    fs::write(&path, &bytes).unwrap();
    assert_all_end(&results(cluster.start(&format!("Shelves.tla {SAVED}"))), 2, "damaged");
    assert_eq!(fs::read(&path).unwrap(), bytes);
}

#[test]
fn what_takes_one_machine_is_refused_before_any_peer_is_awaited() {
    let cluster = Cluster::new();
    for (flags, words) in [
        ("--temporal Fills", "liveness cannot be checked on several machines"),
        ("--invariant RandomElement(open\\cup{1})#2", "registers, randomness"),
        ("--always-reachable Empty", "cannot be used with"),
        ("--peer-timeout 0", "at least 1s"),
    ] {
        assert_all_end(&[cluster.process(0, &format!("Shelves.tla {flags}")).result()], 2, words);
    }
}

#[test]
fn a_wrong_hosts_file_is_a_located_error() {
    let cluster = Cluster::new();
    assert_all_end(&[cluster.process(3, "Shelves.tla").result()], 2, "has no process 3");
    for line in ["127.0.0.1", "127.0.0.1:0", "127.0.0.1:7001"] {
        cluster.write("hosts", &format!("127.0.0.1:7001\n\n  {line}\n"));
        let result = cluster.process(1, "Shelves.tla").result();
        assert_eq!([&result["diagnostics"][0]["line"], &result["diagnostics"][0]["column"]], [3, 3]);
        assert_all_end(&[result], 2, "cannot be the address");
    }
}
