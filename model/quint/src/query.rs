//! The parts of a request that are Quint text, parsed and put into the scope of the main module.

use std::path::Path;

use primed_model::{Goal, Request};
use primed_quint_parser::ast::{DeclId, DeclKind, ExprId, ExprKind, Item, Mode, Module, Name, Text};
use primed_text::{Diagnostic, FileId, Sources};
use rustc_hash::FxHashMap;

use crate::codes;
use crate::effects::Role;
use crate::files::{Reader, Syntax, folder_of};
use crate::names::{Place, Resolver, Scope};
use crate::words::{did_you_mean, listed};

/// An expression with its text.
pub struct Written {
    pub text: String,
    pub expr: ExprId,
}

#[derive(Default)]
pub struct Query {
    pub spec: Option<FileId>,
    /// The texts of flags. An error in one is not the spec's fault.
    pub flags: Vec<FileId>,
    pub init: Option<Written>,
    pub step: Option<Written>,
    pub invariants: Vec<Written>,
    pub properties: Vec<Written>,
    pub ctl: Vec<Written>,
    pub expressions: Vec<Written>,
    /// Names and values.
    constants: Vec<(Written, Written)>,
    declarations: Vec<Vec<Item>>,
}

/// The main module, with all that the request adds to it.
pub struct Main {
    pub name: Text,
    pub scope: Scope,
    pub constants: FxHashMap<Place, ExprId>,
}

impl Query {
    pub fn read(sources: &mut Sources, request: &Request) -> (Self, Syntax) {
        let mut reader = Reader::new(sources, &request.library);
        let mut query = Self { spec: request.spec.as_deref().and_then(|path| reader.spec(path)), ..Self::default() };
        let mut flag = |label: &str, text: &str| {
            let (file, expr) = reader.expression(label, text);
            query.flags.push(file);
            Some(Written { text: text.trim().to_owned(), expr: expr? })
        };
        if request.goal == Goal::Explore {
            query.init = flag("--init", request.init.as_deref().unwrap_or("init"));
            query.step = flag("--step", request.step.as_deref().unwrap_or("step"));
        }
        query.invariants = request.invariants.iter().filter_map(|text| flag("--invariant", text)).collect();
        query.properties = request.properties.iter().filter_map(|text| flag("--temporal", text)).collect();
        query.ctl = request.ctl.iter().filter_map(|text| flag("--ctl", text)).collect();
        let constants = request.constants.iter();
        query.constants =
            constants.filter_map(|(name, value)| flag("--const", name).zip(flag("--const", value))).collect();

        let folder = request.spec.as_deref().map_or(Path::new(""), folder_of);
        query.declarations = request.declarations.iter().map(|text| reader.typed(text, folder)).collect();
        for text in &request.expressions {
            let (_, expr) = reader.expression("<input>", text);
            query.expressions.extend(expr.map(|expr| Written { text: text.trim().to_owned(), expr }));
        }
        (query, reader.finish())
    }

    /// Everything but the initial action, the step and the constants.
    pub fn formulas(&self) -> impl Iterator<Item = (ExprId, Role)> {
        let roles = [
            (&self.invariants, Role::Invariant),
            (&self.properties, Role::Property),
            (&self.ctl, Role::Property),
            (&self.expressions, Role::Anything),
        ];
        roles.into_iter().flat_map(|(all, role)| all.iter().map(move |written| (written.expr, role)))
    }

    pub fn actions(&self) -> impl Iterator<Item = ExprId> {
        self.init.iter().chain(&self.step).map(|written| written.expr)
    }

    pub fn main_module(&self, request: &Request, modules: &[Module]) -> Result<Text, Diagnostic> {
        let own: Vec<&Name> =
            modules.iter().map(|module| &module.name).filter(|name| Some(name.span.file) == self.spec).collect();
        let stem = request.spec.as_deref().and_then(Path::file_stem).and_then(|stem| stem.to_str());
        let wanted = match (request.main.as_deref(), own.as_slice(), stem) {
            (Some(given), ..) => given,
            (None, [only], _) => &only.text,
            (None, _, Some(stem)) => stem,
            (None, _, None) => return Ok("input".into()),
        };
        if wanted == crate::EMPTY_MODULE || modules.iter().any(|module| *module.name.text == *wanted) {
            return Ok(wanted.into());
        }
        let names = own.iter().map(|name| &*name.text);
        let message = match request.main {
            Some(_) => format!("there is no module named `{wanted}`"),
            None => "this file has several modules, and none is named after it".to_owned(),
        };
        let near = request.main.as_ref().and_then(|_| did_you_mean(wanted, names.clone()));
        let error = Diagnostic::error(codes::NO_MAIN_MODULE, message)
            .help(near.unwrap_or_else(|| format!("choose among {} with `--main`", listed(names))));
        Err(own.iter().rev().take(5).fold(error, |error, name| error.label(name.span, "this could be the main module")))
    }

    pub fn resolve(&self, name: Text, syntax: &Syntax, resolver: &mut Resolver) -> Main {
        let mut scope = resolver.scope(&name);
        self.declarations.iter().for_each(|items| resolver.extend(&name, items, &mut scope));
        let mut constants = FxHashMap::default();
        for (constant, value) in &self.constants {
            let written = Name { text: constant.text.as_str().into(), span: syntax.ast[constant.expr].span };
            let place = resolver.constant(&written, &scope).and(scope.bindings.get(&written.text));
            constants.extend(place.map(|binding| (binding.place.clone(), value.expr)));
            resolver.expression(value.expr, &scope);
        }
        for (action, flag) in [(&self.init, "init"), (&self.step, "step")] {
            let Some(Written { text, expr }) = action else { continue };
            if matches!(syntax.ast[*expr].kind, ExprKind::Name(_)) && !scope.bindings.contains_key(text.as_str()) {
                resolver.errors.push(missing_action(syntax, &name, &scope, text, flag));
            } else {
                resolver.expression(*expr, &scope);
            }
        }
        resolver.ctl = self.ctl.iter().map(|written| syntax.ast[written.expr].span.file).collect();
        self.formulas().for_each(|(expr, _)| resolver.expression(expr, &scope));
        Main { name, scope, constants }
    }
}

fn missing_action(syntax: &Syntax, module: &str, scope: &Scope, name: &str, flag: &str) -> Diagnostic {
    let is_action = |decl: DeclId| matches!(&syntax.ast[decl].kind, DeclKind::Def(def) if def.mode == Mode::Action && def.params.is_empty());
    let actions = scope.bindings.iter().filter(|(_, binding)| is_action(binding.place.decl));
    let actions: Vec<&str> = actions.map(|(name, _)| &**name).collect();
    let help = match primed_text::nearest(name, actions.iter().copied()) {
        Some(near) => format!("did you mean `--{flag}={near}`?"),
        None if actions.is_empty() => format!("define `action {name} = ...`, or choose another module with `--main`"),
        None => format!("choose among {} with `--{flag}`", listed(actions)),
    };
    let error =
        Diagnostic::error(codes::MISSING_ACTION, format!("the module `{module}` has no action `{name}`")).help(help);
    let declared = syntax.modules.iter().filter(|found| *found.name.text == *module).take(1);
    declared.fold(error, |error, found| error.label(found.name.span, "the main module"))
}
