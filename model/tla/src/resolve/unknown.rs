//! Looking a name up, and saying why it is not there.

use primed_text::{Diagnostic, Origin, Span, nearest};
use primed_tla_parser::ast::Name;

use super::Resolver;
use super::references::Step;
use crate::tree::{EntityKind, ModuleId, Target};
use crate::{codes, library};

/// Text from a flag or the REPL may use these modules without extending them.
const IMPLICIT_MODULES: [&str; 5] = ["Integers", "Sequences", "FiniteSets", "TLC", "Bags"];

impl Resolver<'_> {
    pub(super) fn lookup(&mut self, name: &str, span: Span) -> Option<Target> {
        let target = self.scope.names.get(name).cloned().or_else(|| self.implicit(name, span));
        match &target {
            Some(target) => self.index_reference(span, self.spec[target.entity].span),
            None if self.is_excused(name) => {}
            // The words after it are most likely a comment, and the parser may have said so already.
            None if name == "//" => {
                if !self.has_errors() {
                    self.report(self.unknown_name(name, span));
                }
                self.scope.is_partial = true;
            }
            None => {
                self.report(self.unknown_name(name, span));
                self.scope.excused.insert(name.to_owned());
            }
        }
        target
    }

    pub(super) fn is_excused(&self, name: &str) -> bool {
        (self.scope.is_partial || self.scope.excused.contains(name) || self.diagnostics.len() >= super::MAX_DIAGNOSTICS)
            && self.has_errors()
    }

    pub(super) fn implicit(&mut self, name: &str, span: Span) -> Option<Target> {
        if self.origin(span) != Origin::Argument {
            return None;
        }
        IMPLICIT_MODULES.iter().find_map(|module| {
            let module = self.load_module(&Name { text: (*module).to_owned(), span }, Origin::Library)?;
            self.spec[module].exports.get(name).cloned()
        })
    }

    fn unknown_name(&self, name: &str, span: Span) -> Diagnostic {
        // An operator is shown as it is spelled. A name from a PlusCal translation may stand for a whole statement.
        let is_symbol = !name.starts_with(|first: char| first.is_alphanumeric() || first == '_');
        let shown = Some(self.sources.snippet(span)).filter(|text| is_symbol && !text.is_empty()).unwrap_or(name);
        let algorithm = self.spec[self.scope.module].algorithm.as_ref();
        let is_in_algorithm = algorithm.is_some_and(|found| found.span.contains(span));
        if let Some(later) = self.scope.later.iter().rev().find(|later| later.text == name) {
            let (message, help) = if later.span.start < span.start && !is_in_algorithm {
                (
                    format!("`{shown}` is used in its own definition"),
                    format!("put `RECURSIVE {name}(_)` before it, with one `_` for each parameter"),
                )
            } else if is_in_algorithm && algorithm.is_some_and(|found| found.span.contains(later.span)) {
                (
                    format!("`{shown}` is used before it is defined"),
                    "`define` can use only global variables and its own earlier definitions".to_owned(),
                )
            } else {
                (
                    format!("`{shown}` is used before it is defined"),
                    "move the definition up: a name must come before its first use".to_owned(),
                )
            };
            return Diagnostic::error(codes::USED_BEFORE_DEFINED, message)
                .label(span, "used here")
                .label(later.span, "defined here")
                .help(help);
        }
        let error =
            Diagnostic::error(codes::UNKNOWN_NAME, format!("`{shown}` is not defined")).label(span, "unknown name");
        let in_scope = self.scope.names.keys().map(String::as_str).chain([
            "TRUE",
            "FALSE",
            "BOOLEAN",
            "STRING",
            "UNCHANGED",
            "DOMAIN",
        ]);
        let near = nearest(name, in_scope).filter(|_| !is_symbol);
        let hidden = self.spec[self.scope.module]
            .ancestors
            .iter()
            .find(|module| self.spec[**module].origin == Origin::File && self.spec[**module].scope.contains_key(name));
        error.help(match (name, library::module_defining(name, span.file), hidden, near) {
            ("&&", ..) => "write `/\\` for \"and\"".to_owned(),
            ("||", ..) => "write `\\/` for \"or\"".to_owned(),
            (":=", ..) => "an action gives a variable its next value with `x' = value`".to_owned(),
            ("//", ..) => "start a comment with `\\*`; to divide integers, write `\\div`".to_owned(),
            ("self", ..) if is_in_algorithm => {
                "`self` has a value in a set of processes, `process P \\in S`, and in the procedures of processes"
                    .to_owned()
            }
            ("/", ..) => "write `\\div` to divide integers".to_owned(),
            (_, Some(module), _, None) => format!("it is defined in `{module}`: add `EXTENDS {module}`"),
            (_, Some(module), _, Some(near)) => {
                format!("add `EXTENDS {module}`, which defines it; or did you mean `{near}`?")
            }
            (_, _, Some(module), _) => format!("module `{}` has it, but as `LOCAL`", self.spec[*module].name),
            (.., Some(near)) => format!("did you mean `{near}`?"),
            _ if is_symbol => format!("define it: `a {shown} b == ...`"),
            _ => format!("define it, declare it as a CONSTANT or VARIABLE, or write \"{name}\" for a string"),
        })
    }

    /// What follows `Instance!`.
    pub(super) fn member(&mut self, module: ModuleId, step: &Step) -> Option<Target> {
        let module = &self.spec[module];
        let name = step.name().unwrap_or(self.sources.snippet(step.span));
        let help = match module.exports.get(name).map(|target| (target.clone(), &self.spec[target.entity])) {
            Some((target, entity)) if !matches!(entity.kind, EntityKind::Constant | EntityKind::Variable) => {
                self.index_reference(step.span, entity.span);
                return Some(target);
            }
            _ if self.is_excused(name) => return None,
            Some(_) => "it is a parameter of the module: use what the instance substitutes for it".to_owned(),
            None if module.scope.contains_key(name) => "it is `LOCAL` to that module".to_owned(),
            None => match nearest(name, module.exports.keys().map(String::as_str)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("define it in `{}`", module.name),
            },
        };
        let message = format!("module `{}` has no definition `{name}`", module.name);
        self.report(Diagnostic::error(codes::UNKNOWN_NAME, message).label(step.span, "unknown name").help(help));
        None
    }
}
