//! Where a file has its algorithm, and where its translation.

use std::ops::Range;

use primed_text::{Diagnostic, FileId, Span};

use crate::codes;
use crate::lexer::{comment_end, is_word_byte};

/// `--algorithm`, or the `--fair` of `--fair algorithm`.
#[derive(Clone, Copy)]
pub struct Keyword {
    pub span: Span,
    pub is_fair: bool,
    /// Whether it stands as an algorithm's does, and is unlikely to be a mention in prose.
    pub is_opening: bool,
}

/// The lines from `BEGIN TRANSLATION` to `END TRANSLATION`.
pub struct Block {
    /// The first line, without its ending.
    pub header: Range<usize>,
    /// The lines between the two, with their endings.
    pub body: Range<usize>,
    pub of_algorithm: Option<Recorded>,
    pub of_translation: Option<Recorded>,
}

/// A checksum in the first line.
pub struct Recorded {
    pub digits: Range<usize>,
    pub value: Option<u32>,
}

/// Each line without its ending, and where the next one starts.
pub fn lines(text: &str, within: Range<usize>) -> impl Iterator<Item = (Range<usize>, usize)> {
    let mut start = within.start;
    std::iter::from_fn(move || {
        let rest = text.get(start..within.end).filter(|rest| !rest.is_empty())?;
        let line = start..start + rest.find(['\n', '\r']).unwrap_or(rest.len());
        start = within.end.min(line.end + 1 + usize::from(text[line.end..].starts_with("\r\n")));
        Some((line, start))
    })
}

pub fn find_keyword(text: &str, file: FileId, within: Range<usize>, block: Option<&Block>) -> Option<Keyword> {
    let found = text[within.clone()].match_indices("--").flat_map(|(at, _)| [within.start + at, within.start + at + 1]);
    let outside = found.filter(|at| block.is_none_or(|block| !block.body.contains(at)));
    let mut keywords = outside.filter_map(|at| {
        let (word, rest) = match text[at..].strip_prefix("--fair") {
            Some(rest) => ("--fair", rest.trim_start().strip_prefix("algorithm")?),
            None => ("--algorithm", text[at..].strip_prefix("--algorithm")?),
        };
        let is_opening = is_opening(&text[..at], rest);
        Some(Keyword { span: Span::new(file, at..at + word.len()), is_fair: word == "--fair", is_opening })
    });
    let first = keywords.next()?;
    Some(if first.is_opening { first } else { keywords.take(100).find(|keyword| keyword.is_opening).unwrap_or(first) })
}

fn is_opening(before: &str, after: &str) -> bool {
    const SECTIONS: [&str; 8] = ["{", "variable", "define", "macro", "procedure", "process", "fair", "begin"];
    let line = &before[before.rfind(['\n', '\r']).map_or(0, |at| at + 1)..];
    let after_name =
        after.trim_start().trim_start_matches(|c: char| u8::try_from(c).is_ok_and(is_word_byte)).trim_start();
    let starts_comment = line.chars().all(|character| character.is_whitespace() || "(*".contains(character));
    !line.contains("\\*") && (starts_comment || SECTIONS.iter().any(|section| after_name.starts_with(section)))
}

pub fn find_block(text: &str, file: FileId, within: Range<usize>) -> Result<Option<Block>, Diagnostic> {
    let has = |line: &Range<usize>, word: &str| {
        let rest = text[line.clone()].split_once(word).map(|(_, rest)| rest.trim_start_matches([' ', '\t']));
        rest.is_some_and(|rest| rest.starts_with("TRANSLATION"))
    };
    let mut lines = lines(text, within);
    let Some((header, start)) = lines.find(|(line, _)| has(line, "BEGIN")) else { return Ok(None) };
    let Some((last, _)) = lines.find(|(line, _)| has(line, "END")) else {
        return Err(Diagnostic::error(codes::PLACEMENT, "the translation has no end")
            .label(Span::new(file, header), "it begins here")
            .help("put a line `\\* END TRANSLATION` after it"));
    };
    let [of_algorithm, of_translation] =
        [["(pcal)", "(pluscal)"], ["(tla)", "(tla+)"]].map(|names| recorded(text, header.clone(), names));
    Ok(Some(Block { header, body: start..last.start, of_algorithm, of_translation }))
}

/// Reads `chksum(pcal) = "1a2b"` and its other spellings.
fn recorded(text: &str, header: Range<usize>, names: [&str; 2]) -> Option<Recorded> {
    let line = text[header.clone()].to_ascii_lowercase();
    let (_, rest) = names.iter().find_map(|name| line.split_once(&format!("ksum{name}")))?;
    let rest = rest.trim_start().strip_prefix('=')?.trim_start().strip_prefix('"')?;
    let (start, (digits, _)) = (header.end - rest.len(), rest.split_once('"')?);
    Some(Recorded { digits: start..start + digits.len(), value: u32::from_str_radix(digits, 16).ok() })
}

/// The offset after the comment that holds the algorithm, where a first translation goes.
pub fn after_algorithm(text: &str, keyword: Span) -> Result<usize, Diagnostic> {
    let start = keyword.end as usize;
    comment_end(&text[start..]).map(|length| start + length).ok_or_else(|| {
        Diagnostic::error(codes::PLACEMENT, "this algorithm is not in a comment")
            .label(keyword, "it starts here")
            .help("put `(*` before it and `*)` after it")
    })
}
