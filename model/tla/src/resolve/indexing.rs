//! Records declarations and references for an editor.

use primed_model::{Declaration, DeclarationKind, Reference};
use primed_pluscal::{Symbol, SymbolKind};
use primed_text::{Origin, Span};
use primed_tla_parser::ast;
use rustc_hash::FxHashMap;

use super::Resolver;
use crate::tree::{EntityId, EntityKind, ModuleId};

impl Resolver<'_> {
    pub(super) fn index_reference(&mut self, span: Span, target: Span) {
        // An empty span is text that a PlusCal translation made up.
        if let Some(index) = &mut self.index
            && span.start < span.end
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

    /// Describes a module's names as its algorithm has them, and adds those that its translation lacks.
    pub(super) fn index_algorithm(&mut self, module: ModuleId) {
        let (Some(index), Some(algorithm)) = (&mut self.index, &self.spec[module].algorithm) else { return };
        index.references.splice(0..0, algorithm.links.iter().map(|&(span, target)| Reference { span, target }));
        let scope = &self.spec[module].scope;
        let named = |span: &Span| {
            Some(Reference { span: *span, target: self.spec[scope.get(self.sources.snippet(*span))?.entity].span })
        };
        index.references.extend(algorithm.mentions.iter().filter_map(named));
        let declared =
            index.declarations.iter().enumerate().map(|(at, found)| ((found.name_span, found.name.clone()), at));
        let declared: FxHashMap<(Span, String), usize> = declared.collect();
        let text = &self.sources.file(algorithm.span.file).text;
        for Symbol { name, kind, name_span, signature } in algorithm.symbols.iter().cloned() {
            let (kind, whole, scope) = match (kind, declared.get(&(name_span, name.clone()))) {
                (SymbolKind::Algorithm, _) => (DeclarationKind::Module, algorithm.span, None),
                (SymbolKind::Macro(whole), _) => (DeclarationKind::Operator, whole, None),
                (SymbolKind::MacroParameter(scope), _) => (DeclarationKind::Parameter, name_span, Some(scope)),
                (_, Some(at)) => {
                    let declaration = &mut index.declarations[*at];
                    let line = text[name_span.end as usize..].lines().next().unwrap_or_default();
                    let beside = line.find("\\*").and_then(|at| comment_beside(&line[at..]));
                    (declaration.signature, declaration.doc) = (signature, declaration.doc.take().or(beside));
                    continue;
                }
                (_, None) => continue,
            };
            let doc = comment_above(&text[..whole.start as usize]).filter(|_| scope.is_none());
            index.declarations.push(Declaration { name, kind, name_span, whole, scope, signature, doc });
        }
    }

    pub(super) fn index_declaration(&mut self, entity: EntityId, head: Span, whole: Span) {
        let Some(index) = &mut self.index else { return };
        let entity = &self.spec[entity];
        let is_made_up = head.start == head.end
            || self.spec[entity.module].algorithm.as_ref().is_some_and(|found| found.name == head);
        let head = if is_made_up { &entity.name } else { self.sources.snippet(head) };
        let head = head.split_whitespace().collect::<Vec<_>>().join(" ");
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
            _ if is_made_up => None,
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
