//! Gathers lines into inputs.

use primed_model::Language;

pub const PROMPT: &str = ">>> ";
pub const MORE: &str = "... ";

/// Operators that can neither start an input nor end one.
const SIGNS: [&str; 15] = ["+", "*", "/", "%", "^", "<", ">", "=", "!=", "->", "|", ".", "and", "or", "else"];
const TLA_ENDINGS: [&str; 8] = ["=", "/\\", "\\/", "+", ":", "IN", "THEN", "ELSE"];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Gathering {
    #[default]
    Nothing,
    /// A bracket, a comment or an operator is open.
    Unfinished,
    /// As in Quint, an input of several lines goes on until a line does not continue it.
    Held,
    /// A transcript of a session, in which a line without a prompt is old output.
    Pasted,
}

#[derive(Default)]
pub struct Lines {
    text: String,
    gathering: Gathering,
}

/// The text without its comments and the contents of its strings, and whether a bracket or a comment is still open.
fn scan(text: &str, language: Language) -> (String, bool) {
    let is_tla = language == Language::Tla;
    let (line_comment, block, block_end) = if is_tla { ("\\*", "(*", "*)") } else { ("//", "/*", "*/") };
    let (mut bare, mut depth, mut is_in_string, mut rest) = (String::new(), 0_i64, false, text);
    while let Some(character) = rest.chars().next() {
        let mut length = character.len_utf8();
        match character {
            '"' => is_in_string = !is_in_string,
            '\\' if is_in_string && is_tla => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            _ if is_in_string => {}
            _ if rest.starts_with(line_comment) => length = rest.find('\n').unwrap_or(rest.len()),
            _ if let Some(comment) = rest.strip_prefix(block) => match comment.find(block_end) {
                Some(end) => length = end + block.len() + block_end.len(),
                None => return (bare, true),
            },
            _ if is_tla && rest.starts_with("<<") => (depth, length) = (depth + 1, 2),
            _ if is_tla && rest.starts_with(">>") => (depth, length) = (depth - 1, 2),
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
        let is_comment = !is_in_string && (rest.starts_with(line_comment) || rest.starts_with(block));
        bare.push(if is_comment {
            ' '
        } else if is_in_string {
            '"'
        } else {
            character
        });
        rest = &rest[length..];
    }
    (bare, depth > 0)
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether the sign is all of a word, given what stands beside it.
fn stands_alone(sign: &str, neighbour: Option<char>) -> bool {
    !sign.starts_with(is_in_word) || !neighbour.is_some_and(is_in_word)
}

fn ends_in_operator(bare: &str, language: Language) -> bool {
    let signs = if language == Language::Tla { &TLA_ENDINGS[..] } else { &SIGNS };
    let ends_in =
        |sign: &&str| bare.strip_suffix(sign).is_some_and(|rest| stands_alone(sign, rest.chars().next_back()));
    !bare.ends_with(".*") && signs.iter().any(ends_in)
}

/// `.load file`, and not the `.map(f)` that continues an expression.
pub fn is_command(line: &str) -> bool {
    line.strip_prefix('.').is_some_and(|rest| {
        rest.starts_with(char::is_alphabetic) && !rest.trim_start_matches(is_in_word).starts_with(['(', '.'])
    })
}

fn continues(line: &str) -> bool {
    let starts_with = |sign: &&str| line.strip_prefix(sign).is_some_and(|rest| stands_alone(sign, rest.chars().next()));
    !line.trim().is_empty() && !is_command(line) && (line.starts_with([' ', '\t']) || SIGNS.iter().any(starts_with))
}

impl Lines {
    pub fn prompt(&self) -> &'static str {
        if self.gathering == Gathering::Nothing { PROMPT } else { MORE }
    }

    /// The inputs that this line completes.
    pub fn push(&mut self, line: &str, language: Language) -> Vec<String> {
        let mut complete = Vec::new();
        match self.gathering {
            Gathering::Pasted if let Some(more) = line.trim_start().strip_prefix(MORE.trim_end()) => {
                self.text += &format!("{}\n", more.strip_prefix(' ').unwrap_or(more));
                return complete;
            }
            Gathering::Pasted if !line.trim_start().starts_with(PROMPT) && !is_command(line) => {
                return Vec::from_iter(self.take());
            }
            Gathering::Pasted => complete.extend(self.take()),
            Gathering::Held if !continues(line) => complete.extend(self.take()),
            _ => {}
        }
        let is_first = self.gathering == Gathering::Nothing;
        if let Some(pasted) = line.trim_start().strip_prefix(PROMPT).filter(|_| is_first) {
            (self.text, self.gathering) = (format!("{pasted}\n"), Gathering::Pasted);
            return complete;
        }
        self.text += &format!("{line}\n");
        let (bare, is_open) = scan(&self.text, language);
        let awaits_operand = !line.trim().is_empty() && ends_in_operator(bare.trim_end(), language);
        match (is_open || awaits_operand) && !(is_first && is_command(line)) {
            true => self.gathering = Gathering::Unfinished,
            false if bare.trim().is_empty() => drop(self.take()),
            false if is_first || language == Language::Tla || line.trim().is_empty() => complete.extend(self.take()),
            false => self.gathering = Gathering::Held,
        }
        complete
    }

    /// What has been gathered, finished or not.
    pub fn take(&mut self) -> Option<String> {
        let Self { text, .. } = std::mem::take(self);
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }
}
