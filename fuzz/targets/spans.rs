//! What the targets for the parsers share.

use primed_text::{Diagnostic, FileId, Origin, Sources};

pub fn file_of(text: &str) -> FileId {
    Sources::default().add("input", Origin::File, text)
}

/// A report cannot be drawn if it points outside the text, or into a character.
pub fn assert_within(text: &str, errors: impl IntoIterator<Item = Diagnostic>) {
    for error in errors {
        assert!(!error.labels.is_empty(), "`{}` has no location", error.message);
        for label in &error.labels {
            assert!(text.get(label.span.range()).is_some(), "`{}` points at {:?}", error.message, label.span);
        }
    }
}
