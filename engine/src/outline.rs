//! The parts of a spec as `TLCGet("spec")` gives them.

use primed_explorer::{Parts, Property};
use primed_interp::Machine;
use primed_model::{Builtin, ExprKind, Formula};
use primed_text::Span;
use primed_value::Value;

use crate::report::ActionCoverage;
use crate::report::coverage::coverage;

/// `coverage` is that of the search, once there has been one.
pub fn outline(m: &Machine, parts: &Parts, coverage: &[ActionCoverage]) -> Value {
    let (world, model) = (&m.world, &m.world.model);
    let fields = |name: &str, span: Span| vec![("name", world.string(name)), ("location", world.location_record(span))];
    let named = |name: &str, span: Span| world.record(fields(name, span));
    let all = |mut items: Vec<Value>| {
        items.sort();
        items.dedup();
        Value::sorted_set(items)
    };
    let formulas = |formulas: &[Formula]| {
        all(formulas.iter().map(|formula| named(&formula.name, model.program[formula.expr].span)).collect())
    };
    let properties = |properties: &[Property]| {
        all(properties.iter().map(|property| named(&property.name, property.predicate.term.bare().span)).collect())
    };
    let action = |action: &ActionCoverage| {
        let counts = [("generated", action.fired), ("distinct", action.found)]
            .map(|(name, count)| (name, Value::Int(count as i64)));
        world.record([fields(&action.name, action.span), vec![("coverage", world.record(counts.into()))]].concat())
    };
    let variables = model.state.iter().map(|variable| &model.program[*variable]);
    world.record(vec![
        ("inits", all(parts.steps.iter().map(|steps| named(&steps.init_name, steps.init.bare().span)).collect())),
        ("actions", all(coverage.iter().map(action).collect())),
        ("temporals", all(parts.fairness.iter().map(|fairness| named("UnnamedAction", fairness.span)).collect())),
        ("invariants", properties(&parts.invariants)),
        ("impliedinits", properties(&parts.initially)),
        ("impliedactions", properties(&parts.on_steps)),
        ("impliedtemporals", all(parts.liveness.iter().map(|property| named(&property.name, property.span)).collect())),
        ("variables", all(variables.map(|variable| named(&variable.name, variable.span)).collect())),
        ("constraints", formulas(&model.constraints)),
        ("actionconstraints", formulas(&model.action_constraints)),
    ])
}

/// Lets a spec that asks for its own parts have them before any search.
pub fn offer_outline(m: &mut Machine) {
    let program = &m.world.model.program;
    let is_register = |expr: &primed_model::Expr| matches!(expr.kind, ExprKind::Builtin(Builtin::GetRegister, _));
    if program.symbols.find("spec").is_some()
        && program.exprs.iter().any(is_register)
        && let Some(parts) = m.quietly(Parts::of)
    {
        let coverage = parts.steps.as_ref().map(|steps| coverage(&m.world, steps, &[], &[]));
        m.run.outline = Some(outline(m, &parts, &coverage.unwrap_or_default()));
    }
}
