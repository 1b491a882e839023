//! The alternatives of `Next` that say nothing of a variable's next value.
//!
//! Whatever cannot be told from the text counts as giving every variable a value, so each warning is true.

use primed_model::Builtin;
use primed_text::{Code, Diagnostic, Origin};
use primed_tla_parser::ast::Binding;
use primed_tla_parser::with_stack;
use rustc_hash::FxHashSet;

use crate::resolve::Resolver;
use crate::tree::{EntityId, EntityKind, Level, NodeId, NodeKind, Spec};

/// A search reports the same mistake under this code.
const UNASSIGNED: Code = Code("variable-not-assigned");

pub fn variables(resolver: &Resolver) -> Vec<Diagnostic> {
    let (spec, main) = (&resolver.spec, resolver.module());
    let next = resolver.names().get("Next").filter(|next| next.via.is_empty() && spec[main].algorithm.is_none());
    let Some(next) = next.map(|next| next.entity).filter(|next| !is_conjoined(spec, *next)) else { return Vec::new() };
    let mut alternatives = Vec::new();
    spec[next].definition().and_then(|next| next.body).into_iter().for_each(|body| {
        split(spec, body, "Next", &mut FxHashSet::default(), &mut alternatives);
    });
    let warning = |(node, name): (NodeId, &str)| {
        let primed =
            primed(spec, node).filter(|_| resolver.sources.file(spec[node].span.file).origin == Origin::File)?;
        let variables = spec[main].parameters.iter().map(|parameter| &spec[*parameter]);
        // A module that extends the one with `Next` may add variables for a step of its own.
        let own = &spec[spec[next].module].parameters;
        let variables = variables.filter(|entity| own.iter().any(|own| spec[*own].name == entity.name));
        let variables = variables.filter(|entity| matches!(entity.kind, EntityKind::Variable));
        let missing: Vec<&str> = variables.map(|entity| &*entity.name).filter(|name| !primed.contains(name)).collect();
        let help = match &missing[..] {
            [] => return None,
            [only] => format!("to keep its value, add `UNCHANGED {only}`"),
            all => format!("to keep their values, add `UNCHANGED <<{}>>`", all.join(", ")),
        };
        let warning = Diagnostic::warning(UNASSIGNED, format!("`{name}` gives no value to `{}`", missing.join("`, `")));
        Some(warning.label(spec[node].span, "in this action").help(help))
    };
    alternatives.into_iter().filter_map(warning).collect()
}

/// Whether another action may give the values that this one leaves out.
fn is_conjoined(spec: &Spec, next: EntityId) -> bool {
    let is_next = |node: &NodeId| matches!(&spec[*node].kind, NodeKind::Reference(found) if found.entity == next);
    spec.nodes()
        .iter()
        .any(|node| matches!(&node.kind, NodeKind::Builtin(Builtin::And, parts) if parts.iter().any(is_next)))
}

fn split<'a>(
    spec: &'a Spec,
    node: NodeId,
    name: &'a str,
    seen: &mut FxHashSet<NodeId>,
    all: &mut Vec<(NodeId, &'a str)>,
) {
    if spec[node].levels.level != Level::Action || !seen.insert(node) {
        return;
    }
    let mut into = |part: NodeId, name| with_stack(|| split(spec, part, name, seen, all));
    match &spec[node].kind {
        NodeKind::Builtin(Builtin::Or, parts) => parts.iter().for_each(|part| into(*part, name)),
        NodeKind::Builtin(Builtin::And, parts) if parts.len() == 1 => into(parts[0], name),
        NodeKind::Bind(Binding::Exists, _, body) | NodeKind::Let(_, body) => into(*body, name),
        NodeKind::If([_, then, otherwise]) => [then, otherwise].into_iter().for_each(|part| into(*part, name)),
        NodeKind::Reference(call)
            if call.path.is_empty() && call.args.iter().all(|arg| spec[*arg].levels.level < Level::Action) =>
        {
            let entity = &spec[call.entity];
            entity.definition().and_then(|found| found.body).into_iter().for_each(|body| into(body, &entity.name));
        }
        _ => all.push((node, name)),
    }
}

/// The variables that an action may prime. `None` if they may be any.
fn primed(spec: &Spec, action: NodeId) -> Option<FxHashSet<&str>> {
    let (mut found, mut seen, mut pending) = (FxHashSet::default(), FxHashSet::default(), vec![(action, false)]);
    while let Some((node, mut is_primed)) = pending.pop() {
        if !seen.insert((node, is_primed)) {
            continue;
        }
        match &spec[node].kind {
            NodeKind::Select(_) => return None,
            NodeKind::Builtin(
                Builtin::Prime | Builtin::Unchanged | Builtin::StepOrStutter | Builtin::ChangingStep,
                _,
            ) => is_primed = true,
            NodeKind::Reference(reference) => {
                let entity = &spec[reference.entity];
                match &entity.kind {
                    _ if !reference.path.is_empty() && spec[node].levels.level > Level::Constant => return None,
                    EntityKind::Parameter if is_primed => return None,
                    EntityKind::Constant if entity.arity > 0 => return None,
                    EntityKind::Variable if is_primed => drop(found.insert(&*entity.name)),
                    _ => pending.extend(entity.definition().and_then(|found| found.body).map(|body| (body, is_primed))),
                }
            }
            _ => {}
        }
        pending.extend(spec[node].kind.children().into_iter().map(|child| (child, is_primed)));
    }
    Some(found)
}
