//! What is known of a definition before it is specialised, from everything that it can reach.

use primed_model::{Builtin, DefId, ExprId, ExprKind, Program, visit_reachable};
use primed_value::deep;
use rustc_hash::FxHashMap;

use super::env::{Argument, Env};
use super::{Info, LOOP_COST, Lifetime, Traits, Variables};

/// A definition that would inline to more expressions than this is called instead.
const LARGEST_INLINED: u32 = 300;

/// At least the traits and free slots that `expr` will have in `env`.
pub fn estimate(program: &Program, expr: ExprId, env: &Env) -> Info {
    let mut info = Info::default();
    let mut traits = Traits::empty();
    visit_reachable(program, vec![expr], |expr| match &program[expr].kind {
        ExprKind::Var(_) | ExprKind::Pick(..) => traits |= Traits::STATE,
        ExprKind::Assign(..) => traits |= Traits::NEXT,
        ExprKind::Builtin(Builtin::Enabled, _) => traits |= Traits::STATE | Traits::NEXT,
        ExprKind::Builtin(op, _) => traits |= Traits::of(*op),
        ExprKind::Local(local, _) => match env.local(*local) {
            Some(Argument::Term(term)) => info.absorb(&term.info),
            Some(Argument::Operator(closure)) => info.absorb(&estimate(program, closure.body, &closure.env)),
            None => {}
        },
        ExprKind::Call(def, _) => {
            if let Some((group, _)) = env.group(*def)
                && let Lifetime::Sticky(scope) = group.lifetime
            {
                info.mention(scope);
            }
        }
        _ => {}
    });
    if traits.intersects(Traits::NEXT) {
        info.assigns = Variables::MAX;
    }
    info.traits |= traits;
    info.cost = 4 * LOOP_COST;
    info
}

/// How many expressions each definition inlines to.
#[derive(Default)]
pub struct Sizes {
    inlined: FxHashMap<DefId, u32>,
    /// For each action, its size with all the actions that it calls inlined. Zero for what is no action.
    unfolded: FxHashMap<DefId, u64>,
}

impl Sizes {
    pub fn is_large(&mut self, program: &Program, def: DefId) -> bool {
        self.of(program, def) > LARGEST_INLINED
    }

    /// Whether it is an action that inlines to far more than was written.
    pub fn explodes(&mut self, program: &Program, def: DefId) -> bool {
        const SMALL: u64 = 5000;
        const MOST_GROWTH: u64 = 50;
        let (unfolded, mut written) = (self.unfolded(program, def), 0);
        if unfolded > SMALL {
            visit_reachable(program, vec![program[def].body], |_| written += 1);
        }
        unfolded > SMALL.max(MOST_GROWTH * written)
    }

    fn unfolded(&mut self, program: &Program, def: DefId) -> u64 {
        if let Some(size) = self.unfolded.get(&def) {
            return *size;
        }
        self.unfolded.insert(def, 0);
        let (mut size, mut assigns, mut pending) = (0u64, false, vec![program[def].body]);
        while let Some(expr) = pending.pop() {
            pending.extend(program[expr].kind.children());
            let inner = match program[expr].kind {
                ExprKind::Call(callee, _) if !program[callee].recursive => deep(|| self.unfolded(program, callee)),
                _ => 0,
            };
            assigns |= inner > 0
                || matches!(
                    program[expr].kind,
                    ExprKind::Assign(..) | ExprKind::Builtin(Builtin::Prime | Builtin::Unchanged, _)
                );
            size = size.saturating_add(inner).saturating_add(1);
        }
        *self.unfolded.entry(def).insert_entry(if assigns { size } else { 0 }).get()
    }

    fn of(&mut self, program: &Program, def: DefId) -> u32 {
        if let Some(size) = self.inlined.get(&def) {
            return *size;
        }
        self.inlined.insert(def, 0);
        let mut size = 0u32;
        let mut pending = vec![program[def].body];
        while let Some(expr) = pending.pop().filter(|_| size <= LARGEST_INLINED) {
            size += 1;
            pending.extend(program[expr].kind.children());
            match &program[expr].kind {
                ExprKind::Call(callee, args) if !args.is_empty() && !program[*callee].recursive => {
                    let inner = deep(|| self.of(program, *callee));
                    size += if inner > LARGEST_INLINED { 0 } else { inner };
                }
                ExprKind::Let(defs, _) => {
                    pending.extend(
                        defs.iter().map(|def| &program[*def]).filter(|def| def.params.is_empty()).map(|def| def.body),
                    );
                }
                _ => {}
            }
        }
        self.inlined.insert(def, size);
        size
    }
}
