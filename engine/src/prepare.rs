//! From a lowered model to a world that is ready to run.

use std::cell::RefCell;
use std::sync::Arc;

use primed_interp::{Signal, Traits, World};
use primed_model::{Builtin, ExprId, ExprKind, Model, visit_reachable};
use primed_text::Sources;
use rustc_hash::FxHashSet;

use crate::host::Settings;
use crate::limits::guarded;
use crate::report::reporter::machine;

fn world(model: Model, sources: Arc<Sources>, settings: Settings) -> Arc<World> {
    let (signal, room) = (Signal::new(settings.interrupt.clone()), settings.memory);
    let host = settings.host.clone().unwrap_or_else(|| Arc::new(settings));
    Arc::new(World::new(model, sources, host, signal, room))
}

/// The constant definitions that may compute strings, in the order in which TLC evaluates them.
fn string_makers(model: &Model, sources: &Sources) -> Vec<ExprId> {
    use Builtin::*;
    let program = &model.program;
    let is_maker = |expr: ExprId| match &program[expr].kind {
        ExprKind::Builtin(op, _) => matches!(op, ToString | Format | SplitString | FromJson | FromJsonLines),
        ExprKind::Call(def, args) => {
            let joins = matches!(program[program[*def].body].kind, ExprKind::Builtin(Concat, _));
            joins && args.iter().any(|arg| matches!(program[*arg].kind, ExprKind::Str(_)))
        }
        _ => false,
    };
    let mut local = FxHashSet::default();
    for expr in &program.exprs {
        if let ExprKind::Let(defs, _) = &expr.kind {
            local.extend(defs.iter().map(|def| def.0 as usize));
        }
    }
    let (mut makers, has_makers) = (Vec::new(), (0..program.exprs.len() as u32).map(ExprId).any(is_maker));
    for (at, definition) in program.definitions.iter().enumerate().filter(|_| has_makers) {
        if !definition.params.is_empty()
            || local.contains(&at)
            || sources.file(definition.span.file).origin == primed_text::Origin::Library
        {
            continue;
        }
        let (mut makes, mut is_constant) = (false, true);
        visit_reachable(program, vec![definition.body], |expr| {
            makes |= is_maker(expr);
            is_constant &= match &program[expr].kind {
                ExprKind::Var(_) => false,
                ExprKind::Builtin(op, _) => Traits::of(*op).is_empty() || matches!(op, ReadFile | FileExists),
                _ => true,
            };
        });
        if makes && is_constant {
            // A module that is extended is loaded later, and evaluated earlier.
            let file = sources.files().position(|(file, _)| file == definition.span.file);
            makers.push((std::cmp::Reverse(file), definition.span.start, definition.body));
        }
    }
    makers.sort();
    makers.into_iter().map(|(.., body)| body).collect()
}

/// TLC orders strings by when it first meets them, and `CHOOSE` follows that order. So the strings that constant
/// definitions compute become symbols of the model, after those of its text.
fn intern_made_strings(model: &mut Model, sources: &Arc<Sources>, settings: &Settings) {
    /// Past so many, which only a large data file has, the rest are ordered by their text.
    const MOST: usize = 1 << 16;
    let makers = string_makers(model, sources);
    if makers.is_empty() {
        return;
    }
    let world = world(model.clone(), sources.clone(), settings.clone());
    let made = guarded(&world, world.room, || {
        let mut m = machine(&world);
        m.run.made_strings = Some(RefCell::default());
        for maker in makers {
            let term = m.term(maker);
            // A definition that fails is an error only if it is used.
            m.compiler().peek(&term);
        }
        m.run.made_strings.take().unwrap_or_default().into_inner()
    });
    made.iter().take(MOST).for_each(|text| _ = model.program.symbols.intern(text));
}

pub fn prepare(mut model: Model, sources: Arc<Sources>, settings: Settings) -> Arc<World> {
    intern_made_strings(&mut model, &sources, &settings);
    world(model, sources, settings)
}
