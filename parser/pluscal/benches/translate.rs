//! Times the translation of an algorithm of 1,000 lines, and the comparison with the one in its file.

use std::time::{Duration, Instant};

use primed_pluscal::{Options, reconcile, rewrite};
use primed_text::{Origin, Sources};

const ROUNDS: usize = 20;
const PROCESSES: usize = 10;
const BLOCKS: usize = 10;

/// Ten processes of a hundred lines, with 30 labels each.
fn module() -> String {
    let block = |at: usize| {
        format!(
            "  Get{at}: while (tries < {at}) {{
      either {{ await inbox[self] # <<>>;
               last := Head(inbox[self]) || inbox[self] := Tail(inbox[self]) }}
      or with (peer \\in Nodes \\ {{self}}) {{ send(peer, [kind |-> \"ping\", round |-> tries]) }};
  Use{at}: if (/\\ last.kind = \"ping\"
              /\\ last.round >= tries) {{ call log(last.round + {at}) }}
      else {{ assert tries <= {at};
             tries := tries + 1 }} }};
  End{at}: total := total + tries;
      tries := 0;\n"
        )
    };
    let body: String = (0..BLOCKS).map(block).collect();
    let process = |at| format!("fair process (P{at} \\in Group({at})) variables tries = 0, last; {{\n{body}}}\n");
    let processes: String = (0..PROCESSES).map(process).collect();
    format!(
        "---- MODULE Large ----\n(* --algorithm Large {{\nvariables inbox = [n \\in Nodes |-> <<>>], total = 0, seen = {{}};
macro send(to, message) {{ inbox[to] := Append(inbox[to], message) }}
procedure log(entry) {{ Log: seen := seen \\cup {{entry}}; return }}\n{processes}}} *)\n====\n"
    )
}

fn least<T>(mut work: impl FnMut() -> T) -> f64 {
    let time = |_| {
        let start = Instant::now();
        std::hint::black_box(work());
        start.elapsed()
    };
    1e3 * (0..ROUNDS).map(time).min().unwrap_or(Duration::ZERO).as_secs_f64()
}

fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    let (text, file) = (module(), Sources::default().add("Large.tla", Origin::File, ""));
    let translate = || rewrite(&text, file, &Options::default()).expect("the algorithm is well formed");
    let translated = String::from_utf8(translate().apply(text.as_bytes())).expect("the file is text");
    let read = |text: &str| {
        let mut module = primed_tla_parser::parse_file(text, file).remove(0);
        assert!(reconcile(text, &mut module).is_some() && module.diagnostics.is_empty());
    };
    println!("{} lines of PlusCal, {} with the translation", text.lines().count(), translated.lines().count());
    println!("translate                    {:>7.1} ms", least(translate));
    println!("read without a translation   {:>7.1} ms", least(|| read(&text)));
    println!("read with one, and compare   {:>7.1} ms", least(|| read(&translated)));
}
