//! Tests of the translator through its public interface, on text held in memory.

mod errors;
mod robustness;
mod staleness;
mod writing;

use primed_pluscal::{Options, reconcile, rewrite};
use primed_text::{Diagnostic, FileId, Origin, Sources};

/// Each is as `primed pcal` leaves it, which is also what the standard translator writes.
const ALGORITHMS: [&str; 4] = [
    include_str!("../algorithms/Coin.tla"),
    include_str!("../algorithms/Digits.tla"),
    include_str!("../algorithms/Lamps.tla"),
    include_str!("../algorithms/Lift.tla"),
];

fn file() -> FileId {
    Sources::default().add("M.tla", Origin::File, "")
}

fn module(body: &str) -> String {
    format!("---- MODULE M ----\n{body}\n====\n")
}

fn without_translation(text: &str) -> String {
    let (start, _) = text.split_once("\\* BEGIN TRANSLATION").expect("a translation");
    let (_, end) = text.split_once("\\* END TRANSLATION ").expect("its end");
    format!("{start}{}", end.trim_start())
}

fn translated_with(text: &str, flags: &str) -> Result<String, Vec<Diagnostic>> {
    let (mut options, mut words) = (Options::default(), flags.split_whitespace());
    while let Some(flag) = words.next() {
        options.set(flag, &mut words).map_err(|error| vec![error])?;
    }
    Ok(String::from_utf8_lossy(&rewrite(text, file(), &options)?.apply(text.as_bytes())).into_owned())
}

#[track_caller]
fn translated(text: &str) -> String {
    translated_with(text, "").expect("the algorithm translates")
}

/// What a check reports, and whether it takes the algorithm in place of the file's TLA+.
fn read(text: &str) -> (Vec<Diagnostic>, bool) {
    let mut module = primed_tla_parser::parse_file(text, file()).remove(0);
    let outline = reconcile(text, &mut module);
    (module.diagnostics, outline.is_some_and(|outline| outline.retranslated.is_some()))
}

#[track_caller]
fn edited(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "no `{old}` in {text}");
    text.replacen(old, new, 1)
}
