//! The parameters of the call that the cursor is in. It reads the text, since such a call seldom parses yet.

use std::ops::Range;

use gen_lsp_types::TextDocumentPositionParams as Cursor;
use primed_model::Language;
use serde_json::{Value, json};

use crate::completion::qualifier;
use crate::document::is_word;
use crate::positions;
use crate::workspace::Workspace;

/// The brackets that are open at the end of the text, each with its offset and those of its commas.
fn open_brackets(text: &str) -> Vec<(usize, Vec<usize>)> {
    let (mut open, mut at): (Vec<(usize, Vec<usize>)>, _) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let up_to =
            |end: &str, from: usize| rest[from..].find(end).map_or(rest.len(), |found| from + found + end.len());
        at += match (first, rest.get(..2).unwrap_or_default()) {
            (_, "\\*" | "//") => up_to("\n", 2),
            (_, "(*") => up_to("*)", 2),
            (_, "/*") => up_to("*/", 2),
            ('"', _) => up_to("\"", 1).min(up_to("\n", 1)),
            ('(' | '[' | '{', _) | (_, "<<") => {
                open.push((at, Vec::new()));
                1 + usize::from(first == '<')
            }
            (')' | ']' | '}', _) | (_, ">>") => {
                open.pop();
                1 + usize::from(first == '>')
            }
            _ => {
                open.last_mut().filter(|_| first == ',').into_iter().for_each(|(_, commas)| commas.push(at));
                first.len_utf8()
            }
        };
    }
    open
}

/// The innermost parenthesis that follows a name and is still open, with its commas so far.
pub fn open_call(text: &str) -> Option<(usize, Vec<usize>)> {
    open_brackets(text).into_iter().rfind(|(at, _)| text[*at..].starts_with('(') && text[..*at].ends_with(is_word))
}

/// Where each parameter is in a signature.
fn parameters(signature: &str, name: &str) -> Option<Vec<Range<usize>>> {
    let open = signature.find(&format!("{name}("))? + name.len();
    let mut closings = signature.match_indices(')').map(|(at, _)| at).filter(|at| *at > open);
    let (close, mut brackets) =
        closings.find_map(|at| Some((at, open_brackets(&signature[open..at]))).filter(|(_, open)| open.len() == 1))?;
    let commas = brackets.pop()?.1.into_iter().map(|comma| open + comma);
    let edges: Vec<usize> = [open].into_iter().chain(commas).chain([close]).collect();
    Some(edges.windows(2).map(|pair| pair[1] - signature[pair[0] + 1..pair[1]].trim_start().len()..pair[1]).collect())
}

pub fn help(workspace: &Workspace, cursor: Cursor) -> Option<Value> {
    let document = workspace.document(&cursor.text_document.uri)?;
    let (views, language) = (document.views(), document.kind.language());
    let (text, offset) = (&views.first()?.now.text, positions::offset(views[0].now, cursor.position));
    let (open, commas) = open_call(&text[..offset as usize])?;
    let before = text[..open].trim_end_matches(is_word);
    let name = &text[before.len()..open];
    let whole = qualifier(before, language) + name;
    let declared = views.iter().flat_map(|view| view.visible_at(offset, language)).find(|found| found.name == whole);
    let (label, doc) = match declared {
        Some(found) => (&found.declaration.signature, found.declaration.doc.clone()),
        None => (&views[0].index().builtins.iter().find(|(own, _)| *own == whole)?.1, None),
    };
    let column = |at: usize| label[..at].encode_utf16().count();
    let parameter = |range: Range<usize>| match workspace.client.takes_parameter_offsets() {
        true => json!({ "label": [column(range.start), column(range.end)] }),
        false => json!({ "label": label[range] }),
    };
    let parameters: Vec<Value> = parameters(label, name)?.into_iter().map(parameter).collect();
    let active = commas.len() + usize::from(language == Language::Quint && before.ends_with('.'));
    let active = if label.contains("...)") { 0 } else { active };
    let mut signature = json!({ "label": label, "parameters": parameters });
    if let Some(doc) = doc {
        signature["documentation"] = json!(workspace.client.documentation("signatureHelp/signatureInformation", doc));
    }
    Some(json!({ "signatures": [signature], "activeSignature": 0, "activeParameter": active }))
}
