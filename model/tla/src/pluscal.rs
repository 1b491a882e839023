//! A PlusCal algorithm is a comment; only its translation runs. This checks that there is one, and that it is current.

use primed_text::{Diagnostic, Sources, Span};
use rustc_hash::FxHashSet;

use crate::codes;

const TRANSLATE: &str = "run the PlusCal translator: `java -cp tla2tools.jar pcal.trans Spec.tla`";

/// Words of an algorithm that its translation need not repeat.
const KEYWORDS: &[&str] = &[
    "algorithm",
    "assert",
    "await",
    "begin",
    "call",
    "define",
    "do",
    "either",
    "else",
    "elsif",
    "end",
    "fair",
    "goto",
    "if",
    "macro",
    "or",
    "print",
    "procedure",
    "process",
    "return",
    "self",
    "skip",
    "then",
    "variable",
    "variables",
    "when",
    "while",
    "with",
    "TRUE",
];

/// An error if the module has an algorithm and no translation, or a warning if the translation is stale.
pub fn inspect(sources: &Sources, module: Span) -> Option<Diagnostic> {
    let text = sources.snippet(module);
    let span = |at: usize, length: usize| {
        let start = module.start as usize + at;
        Span::new(module.file, start..start + length)
    };
    let (start, keyword) =
        ["--algorithm", "--fair algorithm"].iter().find_map(|keyword| Some((text.find(keyword)?, keyword)))?;
    let Some(begin) = text.find("BEGIN TRANSLATION") else {
        let error =
            Diagnostic::error(codes::UNTRANSLATED_PLUSCAL, "this PlusCal algorithm has not been translated to TLA+");
        return Some(error.label(span(start, keyword.len()), "there is no `BEGIN TRANSLATION` for it").help(TRANSLATE));
    };
    let (header, rest) = text[begin..].split_once('\n')?;
    let translation = &rest[..rest[..rest.find("END TRANSLATION")?].rfind('\n')?];
    let warning = if has_wrong_checksum(header, translation) {
        Diagnostic::warning(
            codes::STALE_TRANSLATION,
            "the translation of the PlusCal algorithm does not match its checksum",
        )
        .label(
            span(begin, header.trim_end().len()),
            "the text below was changed after it was generated, and is what runs",
        )
    } else {
        let algorithm = start + keyword.len();
        let (at, word) = untranslated_word(&text[algorithm..], translation)?;
        Diagnostic::warning(codes::STALE_TRANSLATION, "the PlusCal algorithm has changed since it was translated")
            .label(span(algorithm + at, word.len()), "this is not in the translation, which is what runs")
    };
    Some(warning.help(TRANSLATE))
}

fn has_wrong_checksum(header: &str, translation: &str) -> bool {
    let recorded = header.split_once("chksum(tla)").and_then(|(_, rest)| rest.split('"').nth(1));
    let mut checksum = crc32fast::Hasher::new();
    translation.split(['\n', '\r']).for_each(|line| checksum.update(line.as_bytes()));
    recorded
        .and_then(|digits| u32::from_str_radix(digits, 16).ok())
        .is_some_and(|recorded| recorded != checksum.finalize())
}

/// The algorithm's own checksum covers the translator's syntax tree, so it cannot be recomputed here.
/// But a name or a number that the translation lacks also shows that the algorithm was edited.
fn untranslated_word<'a>(algorithm: &'a str, translation: &str) -> Option<(usize, &'a str)> {
    // The translator tells clashing names apart with a suffix that starts with `_`.
    let stems = |word: &'_ str| word.match_indices('_').map(|(at, _)| at).chain([word.len()]).collect::<Vec<_>>();
    let known: FxHashSet<&str> =
        words(translation).into_iter().flat_map(|(_, word)| stems(word).into_iter().map(|end| &word[..end])).collect();
    let mut in_macros = false;
    let words = words(algorithm);
    let end = words.windows(2).position(|pair| (pair[0].1, pair[1].1) == ("end", "algorithm")).unwrap_or(words.len());
    words.into_iter().take(end).skip(1).find(|(at, word)| {
        in_macros = *word == "macro" || (in_macros && !matches!(*word, "procedure" | "process"));
        let after = algorithm[at + word.len()..].trim_start();
        let may_vanish = after.starts_with('(') || (after.starts_with(':') && !after.starts_with(":="));
        !(in_macros || may_vanish || KEYWORDS.contains(word) || known.contains(word))
    })
}

/// The words outside comments, up to the `*)` or the `}` that ends an algorithm.
fn words(text: &str) -> Vec<(usize, &str)> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let (bytes, mut found) = (text.as_bytes(), Vec::new());
    let (mut at, mut comments, mut braces) = (0, 0, 0);
    while let Some(rest) = bytes.get(at..).filter(|rest| !rest.is_empty()) {
        let word = rest.iter().take_while(|byte| is_word(byte)).count();
        match rest {
            [b'*', b')', ..] if comments == 0 => break,
            [b'*', b')', ..] => (comments, at) = (comments - 1, at + 1),
            [b'(', b'*', ..] => (comments, at) = (comments + 1, at + 1),
            _ if comments > 0 => {}
            [b'\\', b'*', ..] => at += rest.iter().take_while(|byte| **byte != b'\n').count(),
            [b'\\', after @ ..] => at += after.iter().take_while(|byte| byte.is_ascii_alphabetic()).count(),
            // Only the C-like syntax has a brace straight after the algorithm's name.
            [b'{', ..] if braces > 0 || found.len() == 1 => braces += 1,
            [b'}', ..] if braces == 1 => break,
            [b'}', ..] if braces > 1 => braces -= 1,
            _ if word > 0 => {
                found.push((at, &text[at..at + word]));
                at += word - 1;
            }
            _ => {}
        }
        at += 1;
    }
    found
}
