//! Type inference. An expression is checked against the type that its place needs, so that an error points at the
//! smallest part that is wrong.

mod calls;
mod declarations;
mod expressions;
mod mismatch;
mod show;
mod store;
mod structures;
mod values;

use primed_model::Field;
use primed_quint_parser::ast::{Ast, DeclId, DeclKind, ExprId, ExprKind};
use primed_text::{Diagnostic, Sources};
use rustc_hash::FxHashMap;

use crate::builtin::Op;
use crate::names::{Names, Target};
use mismatch::Reason;
use show::Printer;
use store::{Head, Store, Ty};
pub use values::Values;

pub struct Types<'a> {
    sources: &'a Sources,
    ast: &'a Ast,
    names: &'a Names,
    store: Store,
    declared: FxHashMap<DeclId, Ty>,
    /// The parameters of each type alias, as the variables in its type.
    alias_params: FxHashMap<DeclId, Vec<Ty>>,
    /// Each name after a dot, with the type of what is before it.
    accesses: Vec<(ExprId, Ty)>,
    pub errors: Vec<Diagnostic>,
}

impl<'a> Types<'a> {
    /// Infers the type of every declaration.
    pub fn new(sources: &'a Sources, ast: &'a Ast, names: &'a Names) -> Self {
        let (declared, alias_params, accesses) = Default::default();
        let mut types =
            Self { sources, ast, names, store: Store::new(), declared, alias_params, accesses, errors: Vec::new() };
        for decl in &names.order {
            types.declaration(*decl);
            if types.store.overflowed {
                types.errors.push(types.too_large(*decl));
                return types;
            }
        }
        names.overrides().for_each(|(constant, value)| types.constant_value(constant, value));
        types
    }

    pub fn constant_value(&mut self, constant: DeclId, value: ExprId) {
        let expected = self.type_of(constant);
        self.check(value, expected, Reason::Declared(constant));
    }

    pub fn formula(&mut self, expr: ExprId) {
        self.check(expr, Store::BOOL, Reason::Formula);
    }

    pub fn expression(&mut self, expr: ExprId) {
        self.infer(expr);
    }

    pub fn is_boolean(&self, decl: DeclId) -> bool {
        self.declared
            .get(&decl)
            .is_some_and(|ty| self.store.is_unknown(*ty) || self.store.head(*ty) == Some(Head::Bool))
    }

    /// The number of parameters, or 0 for a value.
    pub fn arity(&self, decl: DeclId) -> usize {
        self.declared.get(&decl).and_then(|ty| self.store.as_operator(*ty)).map_or(0, |(params, _)| params.len())
    }

    /// The number of parameters of an expression that stands for an operator, or 0 for a value.
    pub fn arity_of(&self, mut expr: ExprId) -> usize {
        loop {
            expr = match (&self.ast[expr].kind, self.names.targets.get(&expr)) {
                (ExprKind::Lambda(params, _), _) => return params.len(),
                (ExprKind::Name(_), Some(Target::Builtin(op))) => return op.arity(),
                (ExprKind::Name(_), Some(Target::Declared(place))) => return self.arity(place.decl),
                (ExprKind::Let(_, body), _) => *body,
                (ExprKind::Call(_, args), Some(Target::Builtin(Op::If))) if args.len() == 3 => args[1],
                _ => return 0,
            };
        }
    }

    /// A declaration as an editor shows it.
    pub fn signature(&self, id: DeclId) -> String {
        let decl = &self.ast[id];
        let name = &decl.name.text;
        let Some(ty) = self.declared.get(&id).copied() else { return name.to_string() };
        let mut printer = self.printer();
        match &decl.kind {
            DeclKind::Const(_) => format!("const {name}: {}", printer.show(ty)),
            DeclKind::Var(_) => format!("var {name}: {}", printer.show(ty)),
            DeclKind::Assume(_) => format!("assume {name}"),
            DeclKind::Type { body: None, .. } => format!("type {name}"),
            DeclKind::Type { .. } => {
                let params = self.alias_params.get(&id).into_iter().flatten();
                let params: Vec<String> = params.map(|param| printer.show(*param)).collect();
                let params = if params.is_empty() { String::new() } else { format!("[{}]", params.join(", ")) };
                format!("type {name}{params} = {}", printer.structure(ty))
            }
            DeclKind::Def(def) => match self.store.as_operator(ty).filter(|_| !def.params.is_empty()) {
                Some((types, result)) => {
                    let params = def.params.iter().map(|param| &self.ast[*param].name.text).zip(types);
                    let params: Vec<String> =
                        params.map(|(name, ty)| format!("{name}: {}", printer.show(ty))).collect();
                    format!("{} {name}({}): {}", def.mode.keyword(), params.join(", "), printer.show(result))
                }
                None => format!("{} {name}: {}", def.mode.keyword(), printer.show(ty)),
            },
            DeclKind::Param(_) | DeclKind::Constructor { .. } | DeclKind::Broken => {
                format!("{name}: {}", printer.show(ty))
            }
        }
    }

    /// The fields that could stand after each dot.
    pub fn fields(&self) -> Vec<Field> {
        let mut all = Vec::new();
        for (key, ty) in &self.accesses {
            let row = self.store.as_row(*ty).filter(|row| row.kind == store::RowKind::Record);
            for (name, ty) in row.iter().flat_map(|row| row.fields.iter()) {
                all.push(Field {
                    name: name.to_string(),
                    typed: Some((self.ast[*key].span, self.printer().show(*ty))),
                });
            }
        }
        all
    }

    fn printer(&self) -> Printer<'_> {
        Printer::new(&self.store, self.ast)
    }

    /// The type of one use of a declaration. After an error it may have none, and then any type will do.
    fn type_of(&mut self, decl: DeclId) -> Ty {
        match self.declared.get(&decl).copied() {
            Some(ty) if matches!(self.ast[decl].kind, DeclKind::Param(_)) => ty,
            Some(ty) => self.store.instantiate(ty, &mut FxHashMap::default()),
            None => self.store.fresh(),
        }
    }
}
