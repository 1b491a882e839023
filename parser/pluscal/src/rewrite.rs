//! The edit that puts a new translation in a file, and the lines that its configuration needs.

use std::ops::Range;

use primed_text::{Diagnostic, FileId, Span};

use crate::checksum::{self, Bullets};
use crate::layout::{self, Block};
use crate::options::Options;
use crate::translation::translate;
use crate::{DEFAULT_VALUE, codes};

/// Whole lines of a file, and what takes their place.
#[derive(Debug)]
pub struct Rewrite {
    /// From 0. A line ends at a line feed, a carriage return, or the two together.
    pub lines: Range<usize>,
    /// With the file's own line endings.
    pub text: String,
    /// The flags, with the options of the file on top.
    pub options: Options,
    /// Each with the statement that it was put before.
    pub added_labels: Vec<(String, Span)>,
    has_default_value: bool,
}

/// A configuration's lines above this one are the translator's, and those below it are the user's.
const DELIMITER: &str = "\\* Add statements after this line.";

pub fn rewrite(text: &str, file: FileId, flags: &Options) -> Result<Rewrite, Vec<Diagnostic>> {
    let block = layout::find_block(text, file, 0..text.len()).map_err(|error| vec![error])?;
    let Some(keyword) = layout::find_keyword(text, file, 0..text.len(), block.as_ref()) else {
        let first_line = layout::lines(text, 0..text.len()).next().map_or(0..0, |(line, _)| line);
        let error = Diagnostic::error(codes::PLACEMENT, "this file has no PlusCal algorithm");
        let error = error.label(Span::new(file, first_line), "no `--algorithm` from here on");
        return Err(vec![error.help("write one in a comment: `(* --algorithm Name ... *)`")]);
    };
    let with_file = |flags: &Options| flags.with_file(text, file).map_err(|error| vec![error]);
    let fresh = translate(text, keyword, with_file(flags)?)?;
    // TLC knows only the options in the file, and cannot compute a checksum if the algorithm needs others.
    let plain = with_file(&Options::default())?;
    let of_algorithm = match fresh.options == plain {
        true => Some(fresh.checksum(Bullets::Placed)),
        false => translate(text, keyword, plain).ok().map(|plain| plain.checksum(Bullets::Placed)),
    };
    let body = flags.record().unwrap_or_default() + &fresh.text;
    let of_translation = checksum::of_translation(&body);
    let (range, lines) = match &block {
        Some(block) => (
            block.header.start..block.body.end,
            format!("{}\n{body}", header(text, block, of_algorithm, of_translation)),
        ),
        None => {
            let start = line_after_algorithm(text, keyword.span).map_err(|error| vec![error])?;
            let header = format!("\\* BEGIN TRANSLATION {}", checksums(of_algorithm, of_translation));
            (start..start, format!("{header}\n{body}\\* END TRANSLATION \n"))
        }
    };
    let line_at = |offset| layout::lines(text, 0..offset).count();
    Ok(Rewrite {
        lines: line_at(range.start)..line_at(range.end),
        text: lines.replace('\n', line_ending(text)),
        added_labels: fresh.added_labels.into_iter().map(|name| (name.text, name.span)).collect(),
        has_default_value: fresh.algorithm.features.default_value,
        options: fresh.options,
    })
}

fn line_ending(text: &str) -> &str {
    layout::lines(text, 0..text.len())
        .next()
        .map(|(line, next)| &text[line.end..next])
        .filter(|end| !end.is_empty())
        .unwrap_or("\n")
}

fn checksums(of_algorithm: Option<u32>, of_translation: u32) -> String {
    let algorithm = of_algorithm.map_or("\\in STRING".to_owned(), |sum| format!("= \"{sum:x}\""));
    format!("(chksum(pcal) {algorithm} /\\ chksum(tla) = \"{of_translation:x}\")")
}

/// The first line with new values for the checksums that it has.
fn header(text: &str, block: &Block, of_algorithm: Option<u32>, of_translation: u32) -> String {
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    edits.extend(block.of_translation.as_ref().map(|old| (old.digits.clone(), format!("{of_translation:x}"))));
    edits.extend(block.of_algorithm.as_ref().map(|old| match of_algorithm {
        Some(sum) => (old.digits.clone(), format!("{sum:x}")),
        None => (
            text[..old.digits.start].rfind('=').unwrap_or(old.digits.start)..old.digits.end + 1,
            "\\in STRING".to_owned(),
        ),
    }));
    edits.sort_by_key(|(range, _)| range.start);
    let (mut line, mut copied) = (String::new(), block.header.start);
    for (range, new) in edits {
        line.extend([text.get(copied..range.start).unwrap_or_default(), &new]);
        copied = range.end;
    }
    line + &text[copied..block.header.end]
}

fn line_after_algorithm(text: &str, keyword: Span) -> Result<usize, Diagnostic> {
    let end = layout::after_algorithm(text, keyword)?;
    let (rest, next) = layout::lines(text, end..text.len()).next().unwrap_or((end..end, end));
    let words = text[rest.clone()].trim();
    if rest.end < next && (words.is_empty() || words.starts_with("\\*")) {
        return Ok(next);
    }
    Err(Diagnostic::error(codes::PLACEMENT, "the translation goes on the line after the algorithm's comment")
        .label(Span::new(keyword.file, end - "*)".len()..rest.end), "this line must end with the comment")
        .help("start a new line after `*)`, inside the module"))
}

impl Rewrite {
    /// The file's bytes after the edit. Those outside it stay, even if they are not UTF-8.
    pub fn apply(&self, bytes: &[u8]) -> Vec<u8> {
        let ends_line = |at: &usize| bytes[*at] == b'\n' || (bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
        let start_of = |line: usize| match line.checked_sub(1) {
            Some(before) => (0..bytes.len()).filter(ends_line).nth(before).map_or(bytes.len(), |end| end + 1),
            None => 0,
        };
        [&bytes[..start_of(self.lines.start)], self.text.as_bytes(), &bytes[start_of(self.lines.end)..]].concat()
    }

    /// The configuration with what this translation needs, unless the user's own lines have it.
    pub fn configuration(&self, old: Option<&[u8]>) -> Vec<u8> {
        let old = old.unwrap_or_default();
        let (mark, old) = old.split_at(if old.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 });
        let delimiter = old.windows(DELIMITER.len()).position(|bytes| bytes == DELIMITER.as_bytes());
        let kept = &old[delimiter.unwrap_or(0)..];
        let text = String::from_utf8_lossy(kept);
        let lines = text.lines().map(|line| line.split("\\*").next().unwrap_or_default());
        let words: Vec<&str> = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
        let needs = [
            (!["SPECIFICATION", "INIT", "NEXT"].iter().any(|word| words.contains(word)), "SPECIFICATION Spec"),
            (self.options.checks_termination && !words.contains(&"Termination"), "PROPERTY Termination"),
            (self.has_default_value && !words.contains(&DEFAULT_VALUE), "CONSTANT defaultInitValue = defaultInitValue"),
        ];
        let mut added: Vec<&str> =
            needs.into_iter().filter_map(|(is_needed, line)| is_needed.then_some(line)).collect();
        if delimiter.is_none() && !added.is_empty() {
            added.push(DELIMITER);
        }
        let ending = line_ending(if kept.is_empty() { &self.text } else { &text });
        [mark, added.iter().flat_map(|line| [*line, ending]).collect::<String>().as_bytes(), kept].concat()
    }
}
