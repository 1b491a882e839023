//! The types of declarations, and types as they are written.

use primed_quint_parser::ast::{Annotation, DeclId, DeclKind, Def, Mode, Name, Text, TypeId, TypeKind};
use primed_quint_parser::with_stack;
use primed_text::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::store::{Head, RowKind, Store, Ty};
use super::{Reason, Types};
use crate::codes;
use crate::words::counted;

/// A type variable in an annotation.
struct Variable {
    name: Text,
    span: Span,
    ty: Ty,
}

impl Types<'_> {
    pub(super) fn declaration(&mut self, id: DeclId) {
        let mut variables = Vec::new();
        // A choice is made once, so it cannot have a different type at each use.
        if let DeclKind::Def(def @ Def { mode: Mode::Nondet, .. }) = &self.ast[id].kind {
            let ty = self.definition(id, def, &mut variables);
            self.declared.insert(id, ty);
            return;
        }
        self.store.enter_definition();
        let ty = match &self.ast[id].kind {
            DeclKind::Const(written) | DeclKind::Var(written) => self.written(*written, &mut variables),
            DeclKind::Assume(body) => {
                self.formula(*body);
                Store::BOOL
            }
            DeclKind::Def(def) => self.definition(id, def, &mut variables),
            DeclKind::Type { body: None, .. } => self.store.apply(Head::Uninterpreted(id), []),
            DeclKind::Type { params, body: Some(body) } => self.alias(id, params, *body),
            DeclKind::Constructor { owner, payload } => {
                let count = self.alias_params.get(owner).map_or(0, Vec::len);
                let args = (0..count).map(|_| self.store.fresh()).collect();
                let sum = self.expand(*owner, args);
                let carried = self.store.as_row(sum).and_then(|row| row.field(&self.ast[id].name.text));
                payload.and(carried).map_or(sum, |carried| self.store.operator(vec![carried], sum))
            }
            DeclKind::Param(_) | DeclKind::Broken => self.store.fresh(),
        };
        self.store.leave_definition(ty);
        self.declared.insert(id, ty);
    }

    fn definition(&mut self, id: DeclId, def: &Def, variables: &mut Vec<Variable>) -> Ty {
        let mut params = Vec::new();
        for param in &def.params {
            let ty = match self.ast[*param].kind {
                DeclKind::Param(Some(written)) => self.written(written, variables),
                _ => self.store.fresh(),
            };
            self.declared.insert(*param, ty);
            params.push(ty);
        }
        let result = match def.annotation {
            Some(Annotation::Result(written)) => self.written(written, variables),
            Some(Annotation::Whole(written)) if params.is_empty() => {
                let ty = self.written(written, variables);
                self.store.as_operator(ty).filter(|(params, _)| params.is_empty()).map_or(ty, |(_, result)| result)
            }
            _ => self.store.fresh(),
        };
        let ty = if params.is_empty() { result } else { self.store.operator(params, result) };
        if let Some(Annotation::Whole(written)) = def.annotation.filter(|_| !def.params.is_empty()) {
            let whole = self.written(written, variables);
            // Without types on the parameters, the annotation is of the whole operator or only of its result.
            let described = if self.store.as_operator(whole).is_some() { ty } else { result };
            self.require(self.ast[written].span, whole, described, Reason::None);
        }
        let errors = self.errors.len();
        if let Some(body) = def.body {
            let reason = match def.annotation {
                Some(Annotation::Result(written) | Annotation::Whole(written)) => Reason::Annotation(written),
                None => Reason::None,
            };
            if matches!(def.mode, Mode::Invariant | Mode::Observation) {
                self.require(self.ast[id].name.span, result, Store::BOOL, Reason::Formula);
            }
            self.check(body, result, reason);
        }
        if self.errors.len() == errors {
            self.reject_narrowed(id, variables);
        }
        ty
    }

    fn reject_narrowed(&mut self, decl: DeclId, variables: &[Variable]) {
        for Variable { name, span, ty } in variables.iter().filter(|variable| !self.store.is_unknown(variable.ty)) {
            let needed = self.printer().show(*ty);
            let message = format!("the type of `{}` promises more than its body gives", self.ast[decl].name.text);
            let label = format!("`{name}` stands for any type, but the body needs `{needed}`");
            let error = Diagnostic::error(codes::TOO_GENERAL, message).label(*span, label);
            self.errors.push(error.help(format!("write `{needed}` in place of `{name}`")));
        }
    }

    fn alias(&mut self, id: DeclId, params: &[Name], body: TypeId) -> Ty {
        let mut variables = Vec::new();
        let types = params.iter().map(|param| self.variable(&param.text, param.span, &mut variables)).collect();
        self.alias_params.insert(id, types);
        let declared = variables.len();
        let ty = self.written(body, &mut variables);
        for Variable { name, span, .. } in &variables[declared..] {
            let owner = &self.ast[id].name.text;
            let error = Diagnostic::error(codes::UNKNOWN_TYPE, format!("`{name}` is not a parameter of `{owner}`"))
                .label(*span, "a name in lower case is a type variable");
            self.errors.push(
                error.help(format!("declare it with `type {owner}[{name}] = ...`, or write a type such as `int`")),
            );
        }
        ty
    }

    fn expand(&mut self, alias: DeclId, args: Vec<Ty>) -> Ty {
        let Some(body) = self.declared.get(&alias).copied() else { return self.store.fresh() };
        let params = self.alias_params.get(&alias).into_iter().flatten().copied();
        let mut known: FxHashMap<Ty, Ty> = params.zip(args.iter().copied()).collect();
        let ty = self.store.instantiate(body, &mut known);
        self.store.aliased(ty, self.ast[alias].name.text.clone(), args)
    }

    fn variable(&mut self, name: &Text, span: Span, variables: &mut Vec<Variable>) -> Ty {
        if let Some(known) = variables.iter().find(|known| known.name == *name) {
            return known.ty;
        }
        let ty = self.store.fresh();
        variables.push(Variable { name: name.clone(), span, ty });
        ty
    }

    fn written(&mut self, id: TypeId, variables: &mut Vec<Variable>) -> Ty {
        let node = &self.ast[id];
        let parts: Vec<Ty> =
            with_stack(|| node.kind.children().into_iter().map(|part| self.written(part, variables)).collect());
        match &node.kind {
            TypeKind::Int => Store::INT,
            TypeKind::Bool => Store::BOOL,
            TypeKind::Str => Store::STR,
            TypeKind::Variable(name) => self.variable(name, node.span, variables),
            TypeKind::Set(_) => self.store.apply(Head::Set, parts),
            TypeKind::List(_) => self.store.apply(Head::List, parts),
            TypeKind::Map(..) => self.store.apply(Head::Map, parts),
            TypeKind::Operator(..) => self.store.apply(Head::Operator, parts),
            TypeKind::Tuple(_) => self.store.tuple(parts, None),
            TypeKind::Record(fields, rest) => {
                let rest = rest.as_ref().map(|rest| self.variable(&rest.text, rest.span, variables));
                self.store.row(
                    RowKind::Record,
                    fields.iter().map(|(name, _)| name.text.clone()).zip(parts).collect(),
                    rest,
                )
            }
            TypeKind::Sum(variants) => {
                let (unit, mut parts) = (self.store.tuple([], None), parts.into_iter());
                let carried = |payload: &Option<TypeId>| payload.and_then(|_| parts.next()).unwrap_or(unit);
                let payloads = variants.iter().map(|(_, payload)| payload).map(carried);
                let fields = variants.iter().map(|(tag, _)| tag.text.clone()).zip(payloads).collect();
                self.store.row(RowKind::Sum, fields, None)
            }
            TypeKind::Named(name, _) => self.named(id, name, parts),
        }
    }

    fn named(&mut self, id: TypeId, name: &Name, args: Vec<Ty>) -> Ty {
        let Some(decl) = self.names.types.get(&id).copied() else { return self.store.fresh() };
        let DeclKind::Type { params, .. } = &self.ast[decl].kind else { return self.store.fresh() };
        if args.is_empty() {
            let args = params.iter().map(|_| self.store.fresh()).collect();
            return self.expand(decl, args);
        }
        if params.len() == args.len() {
            return self.expand(decl, args);
        }
        let message = format!("the type `{}` takes {}", name.text, counted(params.len(), "argument"));
        let params: Vec<&str> = params.iter().map(|param| &*param.text).collect();
        let brackets = if params.is_empty() { String::new() } else { format!("[{}]", params.join(", ")) };
        let error = Diagnostic::error(codes::ARGUMENT_COUNT, message)
            .label(self.ast[id].span, format!("given {}", args.len()))
            .label(self.ast[decl].name.span, "declared here");
        self.errors.push(error.help(format!("write `{}{brackets}`", name.text)));
        self.store.fresh()
    }

    pub(super) fn too_large(&self, decl: DeclId) -> Diagnostic {
        let name = &self.ast[decl].name;
        Diagnostic::error(codes::TYPE_TOO_LARGE, format!("the type of `{}` is too large to work out", name.text))
            .label(name.span, "the limit is reached here")
            .help("look for a definition that doubles the size of its argument, and is applied to its own result")
    }
}
