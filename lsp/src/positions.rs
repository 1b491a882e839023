//! Between byte offsets and the protocol's lines and UTF-16 columns.

use gen_lsp_types::{Position, Range};
use primed_text::{Origin, SourceFile, Sources, Span};

/// A position past the end of a line or of the file means that end.
pub fn offset(file: &SourceFile, position: Position) -> u32 {
    let Some(start) = file.line_start(position.line as usize + 1) else { return file.text.len() as u32 };
    let (mut offset, mut column) = (start, 0);
    for character in file.text[start as usize..].chars() {
        column += character.len_utf16() as u32;
        if column > position.character || matches!(character, '\r' | '\n') {
            break;
        }
        offset += character.len_utf8() as u32;
    }
    offset
}

fn position(file: &SourceFile, offset: u32) -> Position {
    let offset = file.text.floor_char_boundary(offset as usize);
    let line = file.location(offset as u32).line;
    let start = file.line_start(line).unwrap_or(0) as usize;
    Position { line: line as u32 - 1, character: file.text[start..offset].encode_utf16().count() as u32 }
}

pub fn range(file: &SourceFile, span: Span) -> Range {
    Range { start: position(file, span.start), end: position(file, span.end) }
}

pub fn replace(text: &mut String, range: Range, replacement: &str) {
    let mut sources = Sources::default();
    let id = sources.add("", Origin::Argument, text.as_str());
    let (start, end) = (offset(sources.file(id), range.start), offset(sources.file(id), range.end));
    text.replace_range(start.min(end) as usize..start.max(end) as usize, replacement);
}

/// Carries offsets from one text to another, taking all that differs between them as a single edit.
#[derive(Clone, Copy)]
pub struct Shift {
    start: u32,
    old_end: u32,
    new_end: u32,
}

impl Shift {
    pub fn between(old: &str, new: &str) -> Self {
        let start = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
        let (old_rest, new_rest) = (old.bytes().skip(start).rev(), new.bytes().skip(start).rev());
        let same = old_rest.zip(new_rest).take_while(|(a, b)| a == b).count();
        Self { start: start as u32, old_end: (old.len() - same) as u32, new_end: (new.len() - same) as u32 }
    }

    pub fn reversed(self) -> Self {
        Self { start: self.start, old_end: self.new_end, new_end: self.old_end }
    }

    /// `None` inside the edit.
    pub fn exact(self, offset: u32) -> Option<u32> {
        if offset <= self.start { Some(offset) } else { Some(offset.checked_sub(self.old_end)? + self.new_end) }
    }

    pub fn nearest(self, offset: u32) -> u32 {
        self.exact(offset).unwrap_or(self.start)
    }
}
