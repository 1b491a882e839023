//! What is known of a definition before it is specialised, from everything that it can reach.

use primed_model::{Builtin, DefId, ExprId, ExprKind, Program};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Argument, Env, Info, LOOP_COST, Lifetime, Traits, Variables};

/// A definition that would inline to more expressions than this is called instead.
const LARGEST_INLINED: u32 = 300;

/// Visits each expression that `roots` contain or call, once.
pub(crate) fn visit_reachable(program: &Program, roots: Vec<ExprId>, mut visit: impl FnMut(ExprId)) {
    let mut seen = FxHashSet::default();
    let mut pending = roots;
    while let Some(expr) = pending.pop() {
        if seen.insert(expr) {
            visit(expr);
            pending.extend(program[expr].kind.children());
            if let ExprKind::Call(def, _) = program[expr].kind {
                pending.push(program[def].body);
            }
        }
    }
}

/// At least the traits and free slots that `expr` will have in `env`.
pub(super) fn estimate(program: &Program, expr: ExprId, env: &Env) -> Info {
    let mut info = Info::default();
    let mut traits = Traits::NONE;
    visit_reachable(program, vec![expr], |expr| match &program[expr].kind {
        ExprKind::Var(_) | ExprKind::Pick(..) => traits = traits | Traits::STATE,
        ExprKind::Assign(..) => traits = traits | Traits::NEXT,
        ExprKind::Builtin(Builtin::Enabled, _) => traits = traits | Traits::STATE | Traits::NEXT,
        ExprKind::Builtin(op, _) => traits = traits | Traits::of(*op),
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
    if traits.any(Traits::NEXT) {
        info.assigns = Variables::MAX;
    }
    info.traits = info.traits | traits;
    info.cost = 4 * LOOP_COST;
    info
}

/// How many expressions each definition inlines to.
#[derive(Default)]
pub(super) struct Sizes(FxHashMap<DefId, u32>);

impl Sizes {
    pub fn is_large(&mut self, program: &Program, def: DefId) -> bool {
        self.of(program, def) > LARGEST_INLINED
    }

    fn of(&mut self, program: &Program, def: DefId) -> u32 {
        if let Some(size) = self.0.get(&def) {
            return *size;
        }
        self.0.insert(def, 0);
        let mut size = 0u32;
        let mut pending = vec![program[def].body];
        while let Some(expr) = pending.pop().filter(|_| size <= LARGEST_INLINED) {
            size += 1;
            pending.extend(program[expr].kind.children());
            match &program[expr].kind {
                ExprKind::Call(callee, args) if !args.is_empty() && !program[*callee].recursive => {
                    let inner = crate::deep(|| self.of(program, *callee));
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
        self.0.insert(def, size);
        size
    }
}
