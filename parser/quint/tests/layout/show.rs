//! A syntax tree as one line of nested calls, with nothing left to precedence.

use primed_quint_parser::ast::{Annotation, Ast, DeclId, DeclKind, ExprId, ExprKind, Item, Name, Selection};
use primed_quint_parser::ast::{TypeId, TypeKind};
use primed_quint_parser::{Input, parse_file};
use primed_text::{Diagnostic, Origin, Sources};

/// The declarations of all modules, or the first error.
pub fn declarations(text: &str) -> Result<Vec<String>, String> {
    let (mut ast, mut errors) = (Ast::default(), Vec::new());
    let file = Sources::default().add("", Origin::Argument, "");
    let modules = parse_file(&mut ast, Input { file, text }, &mut errors);
    match errors.into_iter().find(Diagnostic::is_error) {
        Some(error) => Err(error.message),
        None => Ok(modules.iter().flat_map(|module| &module.items).filter_map(|item| Show(&ast).item(item)).collect()),
    }
}

struct Show<'a>(&'a Ast);

fn name(name: &Name) -> &str {
    if name.is_anonymous() { "_" } else { &name.text }
}

fn list<T>(items: &[T], each: impl Fn(&T) -> String) -> String {
    items.iter().map(each).collect::<Vec<_>>().join(" ")
}

impl Show<'_> {
    fn item(&self, item: &Item) -> Option<String> {
        let (keyword, import) = match item {
            Item::Decl(decl) => return self.decl(*decl),
            Item::Import(import) => ("import", import),
            Item::Export(export) => ("export", export),
        };
        let selection = match &import.selection {
            Selection::All => ".*".to_owned(),
            Selection::One(one) => format!(".{}", one.text),
            Selection::Qualified(prefix) => format!("as {}", prefix.text),
        };
        let overrides = list(&import.overrides, |(constant, value)| format!("{}={}", constant.text, self.expr(*value)));
        let file = import.file.as_ref().map_or("", |file| &file.text);
        Some(format!("{keyword} {}({overrides}){selection}<{file}>", import.module.text))
    }

    fn decl(&self, id: DeclId) -> Option<String> {
        let own = name(&self.0[id].name);
        Some(match &self.0[id].kind {
            DeclKind::Const(written) => format!("const {own}: {}", self.type_(*written)),
            DeclKind::Var(written) => format!("var {own}: {}", self.type_(*written)),
            DeclKind::Assume(body) => format!("assume {own} = {}", self.expr(*body)),
            DeclKind::Type { body, .. } => format!("type {own} = {}", list(body.as_slice(), |body| self.type_(*body))),
            DeclKind::Def(def) => {
                let annotation = match def.annotation {
                    Some(Annotation::Whole(written)) if def.params.is_empty() => format!(": {}", self.type_(written)),
                    _ => String::new(),
                };
                let body = def.body.map_or("true".to_owned(), |body| self.expr(body));
                let body = if def.params.is_empty() { body } else { self.lambda(&def.params, &body) };
                format!("{} {own}{annotation} = {body}", def.mode.keyword())
            }
            DeclKind::Param(_) | DeclKind::Constructor { .. } | DeclKind::Broken => return None,
        })
    }

    fn lambda(&self, params: &[DeclId], body: &str) -> String {
        format!("({} => {body})", list(params, |param| name(&self.0[*param].name).to_owned()))
    }

    fn expr(&self, id: ExprId) -> String {
        match &self.0[id].kind {
            ExprKind::Bool(truth) => truth.to_string(),
            ExprKind::Int(number) => number.to_string(),
            ExprKind::Str(text) => format!("\"{text}\""),
            ExprKind::Name(own) => name(own).to_owned(),
            ExprKind::Call(called, args) => format!("{}({})", called.text, list(args, |arg| self.expr(*arg))),
            ExprKind::Lambda(params, body) => self.lambda(params, &self.expr(*body)),
            ExprKind::Let(decl, body) => format!("{{{}; {}}}", self.decl(*decl).unwrap_or_default(), self.expr(*body)),
            ExprKind::Match(subject, arms) => {
                let arms = list(arms, |arm| {
                    let payload = arm.payload.map_or("_", |payload| name(&self.0[payload].name));
                    format!("\"{}\" ({payload} => {})", arm.tag.text, self.expr(arm.body))
                });
                format!("matchVariant({} {arms})", self.expr(*subject))
            }
        }
    }

    fn type_(&self, id: TypeId) -> String {
        let kind = &self.0[id].kind;
        let parts = list(&kind.children(), |part| self.type_(*part));
        match kind {
            TypeKind::Int => "int".to_owned(),
            TypeKind::Bool => "bool".to_owned(),
            TypeKind::Str => "str".to_owned(),
            TypeKind::Variable(text) => text.to_string(),
            TypeKind::Named(own, args) if args.is_empty() => own.text.to_string(),
            TypeKind::Named(own, _) => format!("{}[{parts}]", own.text),
            TypeKind::Set(_) => format!("Set[{parts}]"),
            TypeKind::List(_) => format!("List[{parts}]"),
            TypeKind::Map(..) => format!("map[{parts}]"),
            TypeKind::Operator(..) => format!("operator[{parts}]"),
            TypeKind::Tuple(_) => format!("tuple[{parts}]"),
            TypeKind::Record(_, rest) => format!("record[{parts}|{}]", rest.as_ref().map_or("", name)),
            TypeKind::Sum(variants) => format!("sum[{}]", list(variants, |(tag, _)| tag.text.to_string())),
        }
    }
}
