//! From a request to a model: every static check, then lowering.

use primed_model::{
    Behavior, Builtin, ExprKind, Failure, Formula, Goal, Language, Model, Program, Request, Stage, VarId,
};
use primed_quint_parser::ast::{Ast, DeclKind, Mode};
use primed_text::{Diagnostic, Sources};
use rustc_hash::FxHashSet;

use crate::effects::{Effects, Role};
use crate::lower::{Completeness, Lowerer};
use crate::names::{Place, Resolver};
use crate::query::{Main, Query, Written};
use crate::types::Types;
use crate::{codes, in_source_order};

/// Collects the diagnostics of each pass, and stops after the first pass with an error.
struct Report<'a> {
    query: &'a Query,
    diagnostics: Vec<Diagnostic>,
}

impl Report<'_> {
    fn blames_flag(&self, error: &Diagnostic) -> bool {
        [codes::NO_MAIN_MODULE, codes::MISSING_ACTION, codes::UNUSED_CONFIG].contains(&error.code)
            || error.span().is_some_and(|span| self.query.flags.contains(&span.file))
    }

    fn pass(&mut self, found: &mut Vec<Diagnostic>) -> Result<(), Failure> {
        self.diagnostics.append(found);
        if !self.diagnostics.iter().any(Diagnostic::is_error) {
            return Ok(());
        }
        let mut diagnostics = std::mem::take(&mut self.diagnostics);
        let blames_flag = |error: &Diagnostic| self.blames_flag(error);
        diagnostics.sort_by_key(|found| (!found.is_error(), blames_flag(found)));
        let stage = if diagnostics.first().is_some_and(blames_flag) { Stage::Config } else { Stage::Static };
        Err(Failure { stage, diagnostics })
    }
}

/// Checks a spec, and lowers what the request needs of it.
pub fn load(sources: &mut Sources, request: &Request) -> Result<Model, Failure> {
    let (query, mut syntax) = Query::read(sources, request);
    let mut report = Report { query: &query, diagnostics: Vec::new() };
    report.pass(&mut syntax.errors)?;
    let ast = &syntax.ast;

    let mut resolver = Resolver::new(ast, &syntax.modules);
    report.pass(&mut resolver.errors).map_err(|mut failure| {
        failure.diagnostics.extend(in_source_order(Types::new(sources, ast, &resolver.names).errors));
        failure
    })?;
    // The spec's own errors come first, so those of the request wait until it is checked.
    let main = query.main_module(request, &syntax.modules).map(|name| query.resolve(name, &syntax, &mut resolver));
    let mut of_request: Vec<Diagnostic> = resolver.errors.extract_if(.., |error| report.blames_flag(error)).collect();
    report.pass(&mut resolver.errors)?;
    of_request.extend(request.config.is_some().then(|| {
        Diagnostic::error(codes::UNUSED_CONFIG, "a Quint spec takes no configuration file")
            .help("use `--main`, `--init`, `--step`, `--invariant`, `--temporal` and `--const`")
    }));
    of_request.extend(main.as_ref().err().cloned());
    let names = &resolver.names;

    let mut types = Types::new(sources, ast, names);
    if let (Ok(main), true) = (&main, of_request.is_empty()) {
        main.constants.iter().for_each(|(constant, value)| types.constant_value(constant.decl, *value));
        query.actions().for_each(|action| types.formula(action));
        for (expr, role) in query.formulas() {
            if role == Role::Anything { types.expression(expr) } else { types.formula(expr) }
        }
    }
    report.pass(&mut in_source_order(std::mem::take(&mut types.errors)))?;
    let mut effects = Effects::new(sources, ast, names, &types);
    report.pass(&mut in_source_order(std::mem::take(&mut effects.errors)))?;
    report.pass(&mut of_request)?;
    let main = main.map_err(|error| Failure { stage: Stage::Config, diagnostics: vec![error] })?;

    let state = check_request(&query, &main, &mut effects);
    report.pass(&mut effects.errors)?;
    let mut lowerer = Lowerer::new(ast, names, &types, main.constants.clone());
    let mut model = Model::new(Language::Quint, main.name.to_string(), Program::default());
    model.check_deadlock = request.deadlock.unwrap_or(false);
    lower_request(&query, &mut lowerer, &mut model);
    match request.goal {
        Goal::Explore => {
            if request.invariants.is_empty() && !request.no_invariants {
                model.invariants = declared_invariants(ast, &main, &mut lowerer, &mut report.diagnostics);
            }
            let observations = declared(ast, &main, Mode::Observation).filter(|(name, _)| !name.contains("::"));
            model.observations = observations.map(|(name, _)| name.to_owned()).collect();
            let mut missing = std::mem::take(&mut lowerer.missing);
            missing.sort();
            missing.dedup();
            report.diagnostics.extend(missing.into_iter().map(|decl| lowerer.missing_value(decl)));
            report.diagnostics.extend(random_choices(&lowerer.program));
            model.assumptions = assumptions(ast, &main, &effects, &mut lowerer, &mut report.diagnostics);
        }
        Goal::Test => model.tests = tests(ast, &main, &types, &mut lowerer),
        Goal::Evaluate => {}
    }
    report.pass(&mut lowerer.errors)?;

    model.state = match state {
        Some(assigned) => assigned.iter().map(|variable| lowerer.variable(variable)).collect(),
        None => every_variable(ast, &main, &mut lowerer),
    };
    // Checkpoints depend on this order, which is that of the long names.
    model.state.sort_by_key(|variable| &lowerer.program[*variable].name);
    // A short name depends on how its variable is first reached, and the REPL needs the same one for each input.
    if request.goal != Goal::Evaluate {
        model.synonyms = lowerer.shorten_variables();
    }
    model.program = lowerer.program;
    forbid_other_variables(&mut model);
    model.warnings = report.diagnostics;
    Ok(model)
}

/// Gives the variables that the initial action assigns, if there is one.
fn check_request(query: &Query, main: &Main, effects: &mut Effects) -> Option<Vec<Place>> {
    for (expr, role) in query.formulas().chain(main.constants.values().map(|value| (*value, Role::Constant))) {
        effects.formula(expr, role);
    }
    let (init, step) = (query.init.as_ref()?.expr, query.step.as_ref()?.expr);
    let (first, next) = (effects.formula(init, Role::Action), effects.formula(step, Role::Action));
    if effects.errors.is_empty() {
        effects.compare((init, &first), (step, &next));
    }
    Some(first.updates.into_iter().map(|update| update.variable).collect())
}

fn lower_request(query: &Query, lowerer: &mut Lowerer, model: &mut Model) {
    let mut formula = |written: &Written| Formula { name: written.text.clone(), expr: lowerer.expr(written.expr) };
    if let (Some(init), Some(step)) = (&query.init, &query.step) {
        model.behavior = Behavior::Steps { init: formula(init), next: formula(step) };
    }
    model.invariants = query.invariants.iter().map(&mut formula).collect();
    model.properties = query.properties.iter().map(&mut formula).collect();
    model.ctl = query.ctl.iter().map(&mut formula).collect();
    model.expressions = query.expressions.iter().map(&mut formula).collect();
}

/// The main module's own and imported definitions with this qualifier, as they stand in the text.
fn declared<'a>(ast: &Ast, main: &'a Main, mode: Mode) -> impl Iterator<Item = (&'a str, &'a Place)> {
    let has_mode = |place: &Place| matches!(&ast[place.decl].kind, DeclKind::Def(def) if def.mode == mode);
    let all = main.scope.bindings.iter().map(|(name, binding)| (&**name, &binding.place));
    let mut found: Vec<_> = all.filter(|(_, place)| has_mode(place)).collect();
    found.sort_by_key(|(_, place)| ast[place.decl].span);
    found.into_iter()
}

/// As in Quint, those behind a prefix are left out: they may be of an instance that `init` does not start.
fn declared_invariants(ast: &Ast, main: &Main, lowerer: &mut Lowerer, notes: &mut Vec<Diagnostic>) -> Vec<Formula> {
    let (prefixed, own): (Vec<_>, Vec<_>) =
        declared(ast, main, Mode::Invariant).partition(|(name, _)| name.contains("::"));
    for (name, place) in prefixed.into_iter().filter(|(_, place)| own.iter().all(|(_, checked)| checked != place)) {
        let note = Diagnostic::note(codes::UNCHECKED_INVARIANT, format!("the invariant `{name}` is not checked"))
            .label(ast[place.decl].name.span, "the main module has it only behind a prefix");
        notes.push(
            note.help(format!("declare `invariant ... = {name}` in the main module, or name it with `--invariant`")),
        );
    }
    own.into_iter().map(|(name, place)| Formula { name: name.to_owned(), expr: lowerer.named(place).0 }).collect()
}

fn random_choices(program: &Program) -> impl Iterator<Item = Diagnostic> {
    let random = program.exprs.iter().filter(|expr| matches!(expr.kind, ExprKind::Builtin(Builtin::RandomElement, _)));
    random.map(|expr| {
        Diagnostic::warning(codes::MISPLACED_CHOICE, "this choice is made at random, so a search cannot cover it")
            .label(expr.span, "a `oneOf` inside a larger expression")
            .help("give it a `nondet` of its own: `nondet x = set.oneOf()`")
    })
}

fn assumptions(
    ast: &Ast,
    main: &Main,
    effects: &Effects,
    lowerer: &mut Lowerer,
    warnings: &mut Vec<Diagnostic>,
) -> Vec<Formula> {
    let mut formulas = Vec::new();
    for place in &main.scope.assumptions {
        let name = &ast[place.decl].name;
        if effects.touches_state(place.decl) {
            let warning =
                Diagnostic::warning(codes::WRONG_MODE, "this assumption depends on the state, so it is not checked");
            warnings.push(
                warning
                    .label(name.span, "only constants can be assumed")
                    .help("make it a `val`, and pass it to `--invariant`"),
            );
        // One about a constant that has no value, and that nothing reads, cannot affect the result.
        } else if let (expr, Completeness::Complete) = lowerer.named(place) {
            formulas.push(Formula { name: lowerer.full_name(place).to_string(), expr });
        }
    }
    formulas
}

fn tests(ast: &Ast, main: &Main, types: &Types, lowerer: &mut Lowerer) -> Vec<Formula> {
    let (mut tests, mut seen) = (Vec::new(), FxHashSet::default());
    for binding in main.scope.bindings.values() {
        let decl = &ast[binding.place.decl];
        let is_test =
            matches!(decl.kind, DeclKind::Def(_)) && !decl.name.is_anonymous() && types.is_boolean(binding.place.decl);
        if is_test && seen.insert(&binding.full_name) {
            lowerer.namespace = binding.namespace.clone().unwrap_or_default();
            tests.push(Formula { name: binding.full_name.to_string(), expr: lowerer.named(&binding.place).0 });
        }
    }
    tests
}

fn every_variable(ast: &Ast, main: &Main, lowerer: &mut Lowerer) -> Vec<VarId> {
    for binding in
        main.scope.bindings.values().filter(|binding| matches!(ast[binding.place.decl].kind, DeclKind::Var(_)))
    {
        lowerer.namespace = binding.namespace.clone().unwrap_or_default();
        lowerer.variable(&binding.place);
    }
    lowerer.variables.values().copied().collect()
}

/// A variable outside the state never has a value, which is an error only where it is read.
fn forbid_other_variables(model: &mut Model) {
    let Program { exprs, variables, .. } = &mut model.program;
    if variables.len() == model.state.len() {
        return;
    }
    for expr in exprs {
        if let ExprKind::Var(variable) | ExprKind::Assign(variable, _) = expr.kind
            && !model.state.contains(&variable)
        {
            let name = &variables[variable.0 as usize].name;
            let message = format!("the variable `{name}` has no value, because the initial action does not assign it");
            expr.kind = ExprKind::Undefined {
                message,
                help: Some("assign it in the initial action and in the step".to_owned()),
            };
        }
    }
}
