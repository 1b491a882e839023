//! The REPL and `--watch`.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::project::{Project, Run};

fn dialogue(line: &str, inputs: &[&str]) -> String {
    let project = Project::new();
    let run = Run::of(project.command(line), &(inputs.join("\n") + "\n"));
    assert_eq!(run.code, 0);
    format!("{}\n\n{}", inputs.join("\n"), run.text)
}

#[test]
fn the_repl_takes_steps_in_quint() {
    let inputs = [
        "init",
        "pay(\"bo\", 2)",
        "pay(\"bo\", 1)",
        ".state",
        "def twice(n) = {\n  2 * n\n}",
        "twice(payments) // :(",
        "solvant",
        ".stat",
        ".clear",
        "payments",
    ];
    insta::assert_snapshot!("quint", dialogue("repl bank.qnt", &inputs));
}

#[test]
fn the_repl_takes_steps_in_tla() {
    let inputs =
        ["Init", "Up", "Shut", ".state", "Left == Top - floor", "<<Left,\n  Low>>", "\"\\\"(\"", "1 \\div 0", "(1 +"];
    insta::assert_snapshot!("tla", dialogue("repl Lift.tla", &inputs));
}

#[test]
fn an_input_goes_on_over_lines() {
    let inputs = [
        "val sizes = Set(1,\n2)\n  .map(n => n * 2)\n.union(Set(9))\n",
        "val total =\nsizes.fold(0, (a, b) => a + b) /* (\n */",
        "total",
        "// nothing",
        ">>> total +\n... 1\n16",
        "import bank.* from \"./bank\"",
        "\"+\"",
    ];
    let run = Run::of(Project::new().command("repl -q '1 + 1'"), &inputs.join("\n"));
    assert_eq!(run.text, "2\n15\n16\n\"+\"\n");
}

#[test]
fn a_saved_session_loads_again() {
    let project = Project::new();
    let say = |line: &str, inputs: &str| Run::of(project.command(line), inputs).text;
    say("-r bank.qnt::bank", "init\nval more = payments + 1\npay(\"bo\", 2)\nabsent\n.save kept.qnt");
    assert_eq!(say("repl", ".load kept.qnt\nmore\n.reload"), "true\ntrue\n2\ntrue\ntrue\n");
    project.run("eval 'false and more > 0' --spec kept.qnt").expect(0, "false");
    say("repl", "val a = 1\nval b = a\nval a = 5\n.save shadows.qnt");
    assert_eq!(say("repl shadows.qnt 'a + b'", ".seed=7\n.seed"), "6\n.seed=7\n");
    project.write("two.qnt", "module a { val n = 1 }\nmodule b { val n = 2 }");
    assert_eq!(
        say("-q -r two.qnt", "import b.*\n.save both.qnt\n.load both.qnt\nn"),
        "Session saved to: both.qnt\n2\n"
    );
    say("repl --language tla", "Twice(n) ==\n  2 * n\nTwice(2)\n.save Kept.tla");
    assert_eq!(say("repl", ".load Kept.tla\nTwice(4)"), "4\n8\n");
}

/// Only so that a broken `--watch` fails the test, and does not hang it.
const PATIENCE: Duration = Duration::from_secs(120);

struct Watch {
    child: Child,
    lines: Receiver<String>,
}

impl Watch {
    fn start(project: &Project, line: &str) -> Self {
        let mut child = project.command(line).spawn().expect("primed starts");
        let (sender, lines) = channel();
        let output = BufReader::new(child.stdout.take().expect("a pipe"));
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, lines }
    }

    /// What is printed up to the line that has this text.
    fn until(&self, text: &str) -> String {
        let mut printed = String::new();
        while !printed.contains(text) {
            printed += &self.lines.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("no {text:?} in {printed:?}"));
        }
        printed
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

#[test]
fn a_save_cancels_the_search_and_starts_another() {
    let project = Project::new();
    let counter = |next: &str| {
        let init = "Init == PrintT(\"started\") /\\ n = 0";
        format!("---- MODULE Count ----\nEXTENDS Naturals, TLC\nVARIABLE n\n{init}\nNext == n' = {next}\n====\n")
    };
    project.write("Count.tla", &counter("n + 1"));
    Watch::start(&project, "verify bank.qnt --max-steps 1 --watch").until("[ok]");
    let watch = Watch::start(&project, "check Count.tla --watch");
    watch.until("started");
    project.write("Count.tla", &counter("(n + 1) % 3"));
    assert!(!watch.until("3 distinct states").contains("incomplete"));
    project.write("Count.tla", &counter("(n + 1) % 5"));
    project.write("Count.cfg", "INIT Init NEXT Next");
    watch.until("5 distinct states");
}

#[test]
fn run_and_test_can_watch() {
    let spec = |start: u32| {
        format!(
            "module w {{ var n: int  action init = n' = {start}  action step = n' = n  run zeroTest = init.expect(n == 0) }}"
        )
    };
    for (line, good, bad) in
        [("run w.qnt --invariant n==0", "[ok]", "[violation]"), ("test w.qnt", "1 passing", "1 failed")]
    {
        let project = Project::new();
        project.write("w.qnt", &spec(0));
        let watch = Watch::start(&project, &format!("{line} --max-samples 3 --watch"));
        watch.until(good);
        project.write("w.qnt", &spec(1));
        watch.until(bad);
    }
}
