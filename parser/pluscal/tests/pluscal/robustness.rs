//! No text makes the translator panic, and whatever it reports or writes holds up.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::{ALGORITHMS, read, translated_with, without_translation};

const PIECES: &[&str] = &[
    ";",
    ":",
    ":=",
    "||",
    "{",
    "}",
    "(",
    ")",
    "[",
    "]",
    "<<",
    "\"",
    "(*",
    "*)",
    "\\*",
    "\n",
    "\r",
    "\t",
    ",",
    "é",
    "∧",
    " if ",
    " else ",
    " while ",
    " either ",
    " or ",
    " with ",
    " call ",
    " return ",
    " goto ",
    " end ",
    " begin ",
    " macro ",
    " fair ",
    " x: ",
    " self ",
    " pc ",
    "====",
    "--algorithm",
    "\n\\* BEGIN TRANSLATION\n",
    "\n\\* END TRANSLATION\n",
    " PlusCal options (",
];

fn mutated(text: &str, random: &mut SmallRng) -> String {
    let mut pieces: Vec<&str> = text.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
    let reach = pieces.len().min(400);
    for _ in 0..random.random_range(1..3) {
        let (at, other) = (random.random_range(0..reach), random.random_range(0..reach));
        match random.random_range(0..4) {
            0 => pieces[at] = "",
            1 => pieces[at] = pieces[other],
            2 => pieces.swap(at, other),
            _ => pieces.insert(at, PIECES[random.random_range(0..PIECES.len())]),
        }
    }
    pieces.concat()
}

/// Tells whether the text could be translated.
fn holds_up(text: &str) -> bool {
    let (before, _) = read(text);
    let result = translated_with(text, "");
    for error in before.iter().chain(result.as_ref().err().into_iter().flatten()) {
        let is_inside = error.labels.iter().all(|label| text.get(label.span.range()).is_some());
        assert!(is_inside && !error.labels.is_empty(), "{error:?} in {text}");
    }
    let after = result.as_ref().map(|text| read(text).0).unwrap_or_default();
    assert!(after.iter().all(|found| !found.code.0.ends_with("-translation")), "{after:?} in {text}");
    result.is_ok()
}

#[test]
fn random_edits_give_a_placed_error_or_a_translation_that_is_up_to_date() {
    let mut random = SmallRng::seed_from_u64(7);
    let seeds: Vec<String> =
        ALGORITHMS.iter().flat_map(|text| [without_translation(text), (*text).to_owned()]).collect();
    let translated = (0..600).filter(|round| holds_up(&mutated(&seeds[round % seeds.len()], &mut random))).count();
    assert!((100..500).contains(&translated), "{translated}");
}

#[test]
fn every_prefix_is_an_error_with_a_place() {
    let text = without_translation(ALGORITHMS[1]);
    let end = text.find("*)").unwrap();
    assert!((0..end).all(|end| !holds_up(&text[..end])));
}
