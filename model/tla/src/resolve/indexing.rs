//! Records declarations and references for an editor.

use primed_model::{Declaration, DeclarationKind, Reference};
use primed_text::{Origin, Span};
use primed_tla_parser::ast;

use super::Resolver;
use crate::tree::{EntityId, EntityKind};

impl Resolver<'_> {
    pub(super) fn index_reference(&mut self, span: Span, target: Span) {
        if let Some(index) = &mut self.index
            && self.sources.file(span.file).origin != Origin::Library
        {
            index.references.push(Reference { span, target });
        }
    }

    pub(super) fn index_module(&mut self, module: &ast::Module) {
        if let Some(index) = &mut self.index {
            index.declarations.push(Declaration {
                name: module.name.text.clone(),
                kind: DeclarationKind::Module,
                name_span: module.name.span,
                whole: module.span,
                scope: None,
                signature: format!("MODULE {}", module.name.text),
                doc: None,
            });
        }
    }

    pub(super) fn index_declaration(&mut self, entity: EntityId, head: Span, whole: Span) {
        let Some(index) = &mut self.index else { return };
        let entity = &self.spec[entity];
        let head = self.sources.snippet(head).split_whitespace().collect::<Vec<_>>().join(" ");
        let operands =
            if entity.arity == 0 { String::new() } else { format!("({})", vec!["_"; entity.arity].join(", ")) };
        let (kind, signature) = match &entity.kind {
            EntityKind::Constant => (DeclarationKind::Constant, format!("CONSTANT {head}{operands}")),
            EntityKind::Variable => (DeclarationKind::Variable, format!("VARIABLE {head}")),
            EntityKind::Parameter | EntityKind::Bound => (DeclarationKind::Parameter, head + &operands),
            EntityKind::Definition(_) => (DeclarationKind::Operator, head),
            EntityKind::Instance(instance) => {
                (DeclarationKind::Module, format!("{head} == INSTANCE {}", self.spec[self.spec[*instance].module].name))
            }
        };
        let text = &self.sources.file(whole.file).text;
        let doc = match kind {
            DeclarationKind::Parameter => None,
            _ => comment_above(&text[..whole.start as usize]).or_else(|| comment_beside(&text[whole.end as usize..])),
        };
        let (name, name_span, scope) = (entity.name.clone(), entity.span, self.scope.extent);
        index.declarations.push(Declaration { name, kind, name_span, whole, scope, signature, doc });
    }
}

/// The comments on the lines directly above the one in which `before` ends.
fn comment_above(before: &str) -> Option<String> {
    let mut lines = Vec::new();
    let mut depth = 0;
    for line in before.rsplit('\n').skip(1).map(str::trim) {
        if depth == 0 && line.starts_with("RECURSIVE") {
            continue;
        }
        if depth == 0 && !line.starts_with("\\*") && !line.ends_with("*)") {
            break;
        }
        depth = (depth + line.matches("*)").count()).saturating_sub(line.matches("(*").count());
        if depth == 0 && !line.starts_with("\\*") && !line.starts_with("(*") {
            break;
        }
        lines.push(undecorated(line));
    }
    lines.reverse();
    Some(lines.join("\n").trim().to_owned()).filter(|doc| !doc.is_empty())
}

fn comment_beside(after: &str) -> Option<String> {
    let rest = after.trim_start_matches([',', ' ', '\t']);
    let line = (rest.starts_with("\\*") || rest.starts_with("(*")).then(|| rest.lines().next())??;
    Some(undecorated(line.trim()).to_owned())
}

fn undecorated(line: &str) -> &str {
    let line = line.strip_prefix("\\*").or(line.strip_prefix("(*")).unwrap_or(line);
    line.strip_suffix("*)").unwrap_or(line).trim_matches('*').trim()
}
