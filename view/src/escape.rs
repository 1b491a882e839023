//! Users' text, with nothing in it that a terminal would act on or that would reorder a line.

/// The C1 controls, the bidirectional controls, and the separators of lines and paragraphs.
fn is_disruptive(c: char) -> bool {
    matches!(c, '\u{7f}'..='\u{9f}' | '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn is_unsafe(c: char) -> bool {
    is_disruptive(c) || (c.is_control() && !matches!(c, '\n' | '\t'))
}

fn replacing(text: &str, is_replaced: impl Fn(char) -> bool, replace: impl Fn(char, &mut String)) -> String {
    let mut result = String::with_capacity(text.len());
    text.chars().for_each(|c| if is_replaced(c) { replace(c, &mut result) } else { result.push(c) });
    result
}

/// Writes each such character as `\u{202e}`.
pub fn plain(text: &str) -> String {
    replacing(text, is_unsafe, |c, out| if c == '\r' { out.push(' ') } else { out.extend(c.escape_unicode()) })
}

/// As [`plain`], for text that has styles of ours in it.
pub fn styled(text: &str) -> String {
    replacing(text, is_disruptive, |c, out| out.extend(c.escape_unicode()))
}

/// For quoted source, whose byte offsets must stay as they are.
pub fn masked(text: &str) -> String {
    replacing(text, is_unsafe, |c, out| out.extend(std::iter::repeat_n('?', c.len_utf8())))
}

/// JSON's own escapes keep the value the same.
pub fn json(value: &serde_json::Value) -> String {
    replacing(&value.to_string(), is_disruptive, |c, out| *out += &format!("\\u{:04x}", u32::from(c)))
}
