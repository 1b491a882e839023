//! A PlusCal algorithm is a comment; only its translation runs. This checks that there is one, and its checksum.

use primed_text::{Diagnostic, Sources, Span};

use crate::codes;

const TRANSLATE: &str = "run the PlusCal translator: `java -cp tla2tools.jar pcal.trans Spec.tla`";

/// An error if the module has an algorithm and no translation, or a warning if the translation is stale.
pub fn inspect(sources: &Sources, module: Span) -> Option<Diagnostic> {
    let text = sources.snippet(module);
    let span = |at: usize, length: usize| {
        Span::new(module.file, module.start as usize + at..module.start as usize + at + length)
    };
    let (start, keyword) =
        ["--algorithm", "--fair algorithm"].iter().find_map(|keyword| Some((text.find(keyword)?, keyword)))?;
    let Some(begin) = text.find("BEGIN TRANSLATION") else {
        let error =
            Diagnostic::error(codes::UNTRANSLATED_PLUSCAL, "this PlusCal algorithm has not been translated to TLA+");
        return Some(error.label(span(start, keyword.len()), "there is no `BEGIN TRANSLATION` for it").help(TRANSLATE));
    };
    let mut lines = text[begin..].lines();
    let header = lines.next()?;
    let recorded = header.split_once("chksum(tla)")?.1.split('"').nth(1)?;
    let mut checksum = crc32fast::Hasher::new();
    lines.take_while(|line| !line.contains("END TRANSLATION")).for_each(|line| checksum.update(line.as_bytes()));
    (u32::from_str_radix(recorded, 16).ok()? != checksum.finalize()).then(|| {
        Diagnostic::warning(
            codes::STALE_TRANSLATION,
            "the translation of the PlusCal algorithm does not match its checksum",
        )
        .label(span(begin, header.len()), "the text below was changed after it was generated, and is what runs")
        .help(TRANSLATE)
    })
}
