//! What is said when an algorithm and the TLA+ beside it disagree.

use primed_text::{Diagnostic, Span};

use super::evidence::State;
use crate::codes;

const RETRANSLATE: &str = "run `primed pcal` on this file, so that TLC checks the same";

pub(super) fn stale(translation: State, flag: Option<&str>) -> Diagnostic {
    let message = "the algorithm has changed since it was translated, so its old translation is ignored";
    Diagnostic::warning(codes::STALE_TRANSLATION, message).help(match (translation, flag) {
        (State::Edited, _) => format!("the translation was edited too, and those edits are ignored; {RETRANSLATE}"),
        (_, Some(flag)) => {
            format!("if it was translated with `{flag}`, say so with `\\* PlusCal options ({flag})`; otherwise {RETRANSLATE}")
        }
        _ => RETRANSLATE.to_owned(),
    })
}

pub(super) fn edited() -> Diagnostic {
    Diagnostic::warning(
        codes::EDITED_TRANSLATION,
        "the translation was edited, and is checked in place of the algorithm",
    )
    .help("make the change in the algorithm, and run `primed pcal` on this file")
}

pub(super) fn different() -> Diagnostic {
    let message = "the translation differs from the algorithm, and is checked in place of it";
    Diagnostic::warning(codes::DIFFERENT_TRANSLATION, message)
        .help("no checksum tells which was edited; to check the algorithm, run `primed pcal` on this file")
}

pub(super) fn flagged(flag: &str) -> Diagnostic {
    let message = format!("the translation has fairness that the algorithm does not state, as `{flag}` adds it");
    Diagnostic::note(codes::DIFFERENT_TRANSLATION, message)
        .help(format!("state it with `\\* PlusCal options ({flag})`, or drop it by running `primed pcal` on this file"))
}

pub(super) fn unchecked(keyword: Span) -> Diagnostic {
    Diagnostic::warning(codes::UNCHECKED_ALGORITHM, "this algorithm is not checked")
        .label(keyword, "the module has its own variables or definitions in place of a translation")
        .help("to check it, put `\\* BEGIN TRANSLATION` and `\\* END TRANSLATION` around them, and run `primed pcal`")
}
