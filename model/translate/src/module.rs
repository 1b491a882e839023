//! The module and its configuration.

use primed_model::{Behavior, ExprKind, Formula, Model};
use primed_text::{Diagnostic, Sources, Span};

use crate::expressions::{Position, Writer, Written};
use crate::facts::Facts;
use crate::layout::{Block, bullets, list, row};
use crate::names::Names;
use crate::plan::{Phase, Plan};
use crate::{Translation, codes};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Init,
    Next,
    Invariant,
    Property,
    Constraint,
}

impl Role {
    /// The keyword of the configuration, and the name for a formula that has none.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Role::Init => ("INIT", "Init"),
            Role::Next => ("NEXT", "Next"),
            Role::Invariant => ("INVARIANT", "Invariant"),
            Role::Property => ("PROPERTY", "Property"),
            Role::Constraint => ("CONSTRAINT", "Constraint"),
        }
    }

    fn phase(self) -> Phase {
        if self == Role::Init { Phase::Initial } else { Phase::Step }
    }
}

pub fn write(model: &Model, sources: &Sources, name: String) -> Written<Translation> {
    let (program, roots) = (&model.program, roots(model)?);
    let facts = Facts::of(program);
    let mut plan = Plan::new(program, &facts);
    model.assumptions.iter().for_each(|assumption| plan.include(assumption.expr, Phase::Step));
    roots.iter().for_each(|(role, formula)| plan.include(formula.expr, role.phase()));

    let mut names = Names::new();
    let state: Vec<String> = model.state.iter().map(|variable| names.take(&program[*variable].name)).collect();
    let variables = model.state.iter().copied().zip(state.clone()).collect();
    let definitions = plan.name(&mut names);
    // TLC needs a variable. One that never changes adds no states.
    let placeholder = state.is_empty().then(|| names.take("placeholder"));
    let (locals, helpers) = Default::default();
    let mut writer =
        Writer { program, sources, facts: &facts, phase: Phase::Step, names, variables, definitions, locals, helpers };

    let mut units =
        vec![list("VARIABLES ", state.iter().chain(&placeholder).map(Block::from).collect(), "").into_text()];
    for version in &plan.order {
        writer.phase = version.phase;
        let name = writer.definitions[version].clone();
        let definition = writer.definition(&name, version.definition)?.into_text();
        units.push(doc_comment(sources, program[version.definition].span) + &definition);
    }
    writer.phase = Phase::Step;
    for assumption in &model.assumptions {
        units.push(row!("ASSUME ", writer.value(assumption.expr)?).into_text());
    }
    let mut config = String::new();
    for (role, formula) in roots {
        let conjunct = placeholder.as_ref().and_then(|variable| match role {
            Role::Init => Some(row!(variable, " = 0")),
            Role::Next => Some(row!("UNCHANGED ", variable)),
            Role::Invariant | Role::Property | Role::Constraint => None,
        });
        config += &format!("{} {}\n", role.words().0, named(&mut writer, role, formula, conjunct, &mut units)?);
    }
    config += if model.check_deadlock { "CHECK_DEADLOCK TRUE\n" } else { "CHECK_DEADLOCK FALSE\n" };

    // Helpers come before the spec's names, so their own bound names cannot clash with those.
    let helpers: String = writer.helpers.iter().map(|helper| format!("{}\n\n", helper.text())).collect();
    let module = format!(
        "---- MODULE {name} ----\n\\* Translated by primed from the Quint module {}.\n\
         EXTENDS Integers, Sequences, FiniteSets, TLC\n\n{helpers}{}\n\n====\n",
        model.name,
        units.join("\n\n"),
    );
    Ok(Translation { name, module, config })
}

fn roots(model: &Model) -> Written<Vec<(Role, &Formula)>> {
    let Behavior::Steps { init, next } = &model.behavior else {
        return Err(Diagnostic::error(codes::UNTRANSLATABLE, "a translation needs an initial action and a step")
            .help("name them with `--init` and `--step`"));
    };
    let invariants = model.invariants.iter().map(|formula| (Role::Invariant, formula));
    let properties = model.properties.iter().map(|formula| (Role::Property, formula));
    let constraints = model.constraints.iter().map(|formula| (Role::Constraint, formula));
    Ok([(Role::Init, init), (Role::Next, next)]
        .into_iter()
        .chain(invariants)
        .chain(properties)
        .chain(constraints)
        .collect())
}

/// A configuration takes only names, so any other formula gets a definition.
fn named(
    writer: &mut Writer,
    role: Role,
    formula: &Formula,
    conjunct: Option<Block>,
    units: &mut Vec<String>,
) -> Written<String> {
    writer.phase = role.phase();
    if let ExprKind::Call(definition, args) = &writer.program[formula.expr].kind
        && let (true, Some(name)) = (args.is_empty() && conjunct.is_none(), writer.name_of(*definition))
    {
        return Ok(name.clone());
    }
    let name = writer.names.take(role.words().1);
    let position = if matches!(role, Role::Init | Role::Next) { Position::Action } else { Position::Value };
    let body = match (conjunct, writer.expr(formula.expr, position)?) {
        (Some(conjunct), body) => bullets(r"/\", vec![conjunct, body]),
        (None, body) => body,
    };
    units.push(row!(name.as_str(), " ==").hang(body).into_text());
    Ok(name)
}

/// The `///` lines directly above a definition's name, as TLA+ comments.
fn doc_comment(sources: &Sources, name: Span) -> String {
    let before = sources.file(name.file).text.get(..name.start as usize).unwrap_or_default();
    let lines: Vec<&str> = before.rsplit('\n').skip(1).map_while(|line| line.trim().strip_prefix("///")).collect();
    lines.iter().rev().map(|line| format!("\\*{}\n", line.replace(char::is_control, " "))).collect()
}
