//! Every static check of a file, and what an editor needs to know of it.

use std::path::Path;

use primed_model::{Analysis, Checkable, Declaration, DeclarationKind, Index, ModuleScope};
use primed_quint_parser::ast::{DeclId, DeclKind, Mode};
use primed_text::{Diagnostic, Sources};

use crate::builtin::Op;
use crate::effects::Effects;
use crate::files::{Reader, Syntax};
use crate::in_source_order;
use crate::names::{Names, Resolver};
use crate::types::Types;

/// Checks the names, types, effects and modes of a file and of all that it imports.
pub fn analyze(sources: &mut Sources, path: &Path) -> Analysis {
    let mut reader = Reader::new(sources, &[]);
    let file = reader.spec(path);
    let mut syntax = reader.finish();
    let mut diagnostics = std::mem::take(&mut syntax.errors);
    let resolver = Resolver::new(&syntax.ast, &syntax.modules);
    let scopes = syntax.modules.iter().filter(|module| Some(module.span.file) == file).map(|module| {
        let names = resolver.scope(&module.name.text).bindings.into_iter();
        let names = names.map(|(name, binding)| (name.to_string(), &syntax.ast[binding.place.decl].name));
        let names =
            names.filter(|(_, declared)| !declared.is_anonymous()).map(|(name, declared)| (name, declared.span));
        ModuleScope { module: module.span, names: names.collect() }
    });
    let scopes = scopes.collect();
    let Resolver { names, errors, .. } = resolver;
    let mut types = Types::new(sources, &syntax.ast, &names);
    // After a syntax error the later passes run only for the index: their errors could be echoes.
    if !diagnostics.iter().any(Diagnostic::is_error) {
        diagnostics.extend(errors);
        diagnostics.extend(in_source_order(std::mem::take(&mut types.errors)));
    }
    if !diagnostics.iter().any(Diagnostic::is_error) {
        diagnostics.extend(in_source_order(Effects::new(sources, &syntax.ast, &names, &types).errors));
    }
    diagnostics.sort_by_key(|found| !found.is_error());
    let declarations = declarations(&syntax, &names, &types);
    let checks = names
        .order
        .iter()
        .filter_map(|id| Some((syntax.ast[*id].name.span, checkable(&syntax, &types, *id)?)))
        .collect();
    let builtins = Op::NAMES
        .iter()
        .filter_map(|name| Some(((*name).to_owned(), Op::named(name)?.signature().text(name))))
        .collect();
    let fields = types.fields();
    let index = Index { declarations, references: names.references, scopes, builtins, fields, checks };
    Analysis { diagnostics, index, hints: Vec::new() }
}

fn checkable(syntax: &Syntax, types: &Types, id: DeclId) -> Option<Checkable> {
    let DeclKind::Def(def) = &syntax.ast[id].kind else { return None };
    match def.mode {
        _ if !def.params.is_empty() || !types.is_boolean(id) => None,
        Mode::Val | Mode::Invariant => Some(Checkable::Invariant),
        Mode::Temporal => Some(Checkable::Property),
        Mode::Action if &*syntax.ast[id].name.text == "step" => Some(Checkable::Specification),
        _ => None,
    }
}

fn declarations(syntax: &Syntax, names: &Names, types: &Types) -> Vec<Declaration> {
    let modules = syntax.modules.iter().map(|module| Declaration {
        name: module.name.text.to_string(),
        kind: DeclarationKind::Module,
        name_span: module.name.span,
        whole: module.span,
        scope: None,
        signature: format!("module {}", module.name.text),
        doc: module.doc.clone(),
    });
    let locals = names.locals.iter().map(|(decl, scope)| (*decl, Some(*scope)));
    let named = names
        .order
        .iter()
        .map(|decl| (*decl, None))
        .chain(locals)
        .filter(|(id, _)| !syntax.ast[*id].name.is_anonymous());
    let others = named.map(|(id, scope)| {
        let decl = &syntax.ast[id];
        let kind = match decl.kind {
            DeclKind::Const(_) => DeclarationKind::Constant,
            DeclKind::Var(_) => DeclarationKind::Variable,
            DeclKind::Assume(_) | DeclKind::Def(_) | DeclKind::Broken => DeclarationKind::Operator,
            DeclKind::Param(_) => DeclarationKind::Parameter,
            DeclKind::Type { .. } => DeclarationKind::Type,
            DeclKind::Constructor { .. } => DeclarationKind::Variant,
        };
        let (name, signature) = (decl.name.text.to_string(), types.signature(id));
        Declaration { name, kind, name_span: decl.name.span, whole: decl.span, scope, signature, doc: decl.doc.clone() }
    });
    let mut all: Vec<Declaration> = modules.chain(others).collect();
    all.sort_by_key(|declaration| declaration.name_span);
    all
}
