//! From a request to a model.

use primed_model::{
    Behavior, Builtin, ExprId, ExprKind, Failure, Formula, Goal, Language, Model, Program, Request, Stage,
    visit_reachable,
};
use primed_text::Sources;
use primed_tla_parser::config::{Config, Role};

use crate::configure::{self, Named};
use crate::lower::Lowering;
use crate::order;
use crate::resolve::Resolver;
use crate::tree::{Assumption, NodeId};

/// Reads a spec and its configuration, checks both, and lowers what the model uses.
pub fn load(sources: &mut Sources, request: &Request) -> Result<Model, Failure> {
    let mut resolver = Resolver::new(sources, &request.library);
    if let Some(path) = &request.spec {
        resolver.main_module(path, request.main.as_deref());
    }
    stop_at_errors(&mut resolver, Stage::Static)?;
    let config = configure::find(resolver.sources, request).map_err(|error| resolver.report(error)).ok().flatten();
    stop_at_errors(&mut resolver, Stage::Config)?;
    let (overrides, words) =
        configure::constants(&mut resolver, config.as_ref().unwrap_or(&Config::default()), request);
    // These may name the model values that the constants have made.
    let stage = if resolver.has_errors() { Stage::Config } else { Stage::Static };
    request.declarations.iter().for_each(|text| resolver.declaration(text));
    let expressions =
        request.expressions.iter().filter_map(|text| Some((text.clone(), resolver.argument("<input>", text, None)?)));
    let expressions: Vec<(String, NodeId)> = expressions.collect();
    let constant_init =
        request.constant_init.as_ref().and_then(|text| Some((text.clone(), resolver.argument("--cinit", text, None)?)));
    if stage == Stage::Static {
        stop_at_errors(&mut resolver, stage)?;
    }

    let formulas = match request.goal {
        Goal::Explore => configure::formulas(&mut resolver, config.as_ref(), request, &overrides),
        _ => Vec::new(),
    };
    let ctl: Vec<_> =
        request.ctl.iter().filter_map(|text| Some((text.trim().to_owned(), resolver.ctl(text)?))).collect();
    stop_at_errors(&mut resolver, Stage::Config)?;

    let warnings = resolver.take_diagnostics();
    let (spec, main) = (&resolver.spec, resolver.module());
    let program = Program { symbols: order::symbols(spec, main, &words), ..Program::default() };
    let mut lowering = Lowering::new(spec, main, &overrides, program);
    let parameters = if constant_init.is_some() { lowering.free_constants() } else { Vec::new() };
    let constant_init = constant_init.map(|(name, node)| Formula { name, expr: lowering.closed(node) });
    let assumption = |Assumption { name, body }: &Assumption| {
        let text = || resolver.sources.snippet(spec[*body].span).split_whitespace().collect::<Vec<_>>().join(" ");
        Formula { name: name.map_or_else(text, |name| spec[name].name.clone()), expr: lowering.closed(*body) }
    };
    let assumptions = spec[main].assumptions.iter().filter(|_| request.goal == Goal::Explore).map(assumption).collect();
    let expressions =
        expressions.into_iter().map(|(name, node)| Formula { name, expr: lowering.closed(node) }).collect();
    let ctl = ctl.into_iter().map(|(name, node)| Formula { name, expr: lowering.closed(node) }).collect();
    let formulas = formulas.into_iter().map(|formula| (lowering.closed(formula.node), formula)).collect();

    let check_deadlock = request.deadlock.or(config.and_then(|config| config.check_deadlock)).unwrap_or(true);
    let state = lowering.state();
    let model = Model::new(Language::Tla, spec[main].name.clone(), lowering.program);
    let mut model =
        Model { state, parameters, constant_init, assumptions, ctl, expressions, check_deadlock, warnings, ..model };
    restrict_constants(&mut model);
    Ok(with_formulas(model, formulas))
}

/// An assumption about constants that have no value says which values they can have.
fn restrict_constants(model: &mut Model) {
    let Some(init) = &mut model.constant_init else { return };
    let is_open = |assumption: &mut Formula| {
        let (program, mut reads) = (&model.program, false);
        visit_reachable(program, vec![assumption.expr], |expr| reads |= matches!(program[expr].kind, ExprKind::Var(_)));
        reads
    };
    let open = model.assumptions.extract_if(.., is_open).map(|assumption| assumption.expr);
    let parts = [init.expr].into_iter().chain(open).collect();
    init.expr = model.program.add(ExprKind::Builtin(Builtin::And, parts), model.program[init.expr].span);
}

fn stop_at_errors(resolver: &mut Resolver, stage: Stage) -> Result<(), Failure> {
    if resolver.has_errors() { Err(Failure { stage, diagnostics: resolver.take_diagnostics() }) } else { Ok(()) }
}

fn with_formulas(mut model: Model, formulas: Vec<(ExprId, Named)>) -> Model {
    let (mut init, mut next) = (None, None);
    for (expr, Named { role, name, .. }) in formulas {
        let formula = Formula { name, expr };
        match role {
            Role::Init => init = Some(formula),
            Role::Next => next = Some(formula),
            Role::Specification => model.behavior = Behavior::Specification(formula),
            Role::Invariant => model.invariants.push(formula),
            Role::Property => model.properties.push(formula),
            Role::Constraint => model.constraints.push(formula),
            Role::ActionConstraint => model.action_constraints.push(formula),
            Role::View => model.view = Some(formula),
            Role::Symmetry => model.symmetry = Some(formula),
            Role::Alias => model.alias = Some(formula),
            Role::Postcondition => model.postconditions.push(formula),
            // Replaced or rejected when the configuration was read.
            Role::Possible | Role::Experimental(_) => {}
        }
    }
    if let (Some(init), Some(next)) = (init, next) {
        model.behavior = Behavior::Steps { init, next };
    }
    model
}
