//! The levels of a proof's steps, which decide where the proof ends.

use primed_text::Diagnostic;

use super::Built;
use crate::codes;
use crate::grammar::{Node, Rule, Stream};

struct Level {
    number: u64,
    reached_qed: bool,
}

impl Stream<'_> {
    pub(super) fn check_proof(&self, proof: &Node) -> Built<()> {
        let error = |node: &Node, message: &str| {
            Diagnostic::error(codes::MALFORMED_PROOF, message)
                .label(self.tokens[node.first].span, "this step")
                .help("give the steps of one proof the same level, and end them with one `QED` step")
        };
        let mut open: Vec<Level> = Vec::new();
        let mut previous = None;
        for part in &proof.children {
            let before = previous.replace(part.rule);
            if part.rule != Rule::step {
                continue;
            }
            let label = self.spelling(self.tokens[part.first]);
            let written = label[1..].split('>').next().unwrap_or_default();
            let current = open.last().map(|level| level.number);
            let deeper = current.map_or(0, |number| number.saturating_add(1));
            let number = match written {
                "*" if before != Some(Rule::Proof) && current.is_some() => None,
                "*" | "+" => Some(deeper),
                digits => Some(digits.parse().unwrap_or(u64::MAX)),
            };
            match number {
                Some(number) if Some(number) > current => open.push(Level { number, reached_qed: false }),
                _ => while open.pop_if(|level| level.reached_qed).is_some() {},
            }
            match open.last_mut() {
                Some(level) if number.is_none_or(|number| number == level.number) => {
                    level.reached_qed = part.has(Rule::Qed);
                }
                Some(_) => return Err(error(part, "this step's level does not match the proof that it is in")),
                None => return Err(error(part, "this step comes after the proof's last `QED`")),
            }
        }
        match proof.all(Rule::step).last() {
            Some(last) if open.iter().any(|level| !level.reached_qed) => {
                Err(error(last, "the proof ends without `QED`"))
            }
            _ => Ok(()),
        }
    }
}
