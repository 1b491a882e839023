//! The transition system of a model.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use primed_interp::{Activity, Explainer, Machine, Res, World};
use primed_model::Symbol;
use primed_state::{Group, Legacy, StateSpace};
use primed_system::{Host, TransitionSystem};

use crate::common::{Caching, Common, Setup, take_apart};
use crate::explorer::Explorer;
use crate::flaw::{Flaw, Ruling};
use crate::parts::Parts;
use crate::premises::premises;

pub struct ModelSystem {
    pub world: Arc<World>,
    pub common: Arc<Common>,
    explainer: &'static dyn Explainer,
}

/// A machine for one thread of a search.
pub fn machine_for(world: &Arc<World>, explainer: &'static dyn Explainer, setup: &Setup) -> Machine {
    let mut m = Machine::new(world.clone(), explainer);
    (m.run.activity, m.run.started) = (Activity::Checking, world.host.now());
    m.run.workers = if world.uses.order { 1 } else { setup.workers };
    m
}

/// Stored states speak of symbols by number, so their names are part of the model.
pub fn symbol_names(world: &World) -> Vec<String> {
    let symbols = &world.model.program.symbols;
    let all = (0..).map(Symbol).take_while(|symbol| symbols.find(symbols.text(*symbol)) == Some(*symbol));
    all.map(|symbol| symbols.text(symbol).to_owned()).collect()
}

/// The group that the model declares.
pub fn symmetry(m: &mut Machine) -> Res<Group> {
    let Some(symmetry) = m.world.model.symmetry.as_ref().map(|symmetry| symmetry.expr) else {
        return Ok(Group::default());
    };
    let term = m.term(symmetry);
    let generators = m.compiler().evaluate(&term)?;
    m.locate(Group::generated_by(&generators), term.bare().span)
}

impl ModelSystem {
    /// The system, and its first worker, which runs on this machine. A search that needs the graph of states does
    /// without the symmetry, unless the setup says how to make sense of the quotient.
    pub fn new(mut m: Machine, parts: Parts, setup: Setup) -> Ruling<(Self, Explorer)> {
        let needs_graph = !parts.liveness.is_empty() || !parts.branching.is_empty() || !setup.goals.is_empty();
        let group = symmetry(&mut m).map_err(|_| Flaw::of(&mut m))?;
        let group = if needs_graph && !setup.has_quotient { Group::default() } else { group };
        let common = Arc::new(Common {
            has_keys: !group.is_trivial() || m.world.model.view.is_some(),
            space: Arc::new(StateSpace::new(group, setup.layout)),
            setup: Setup { caching: if m.world.uses.order { Caching::Off } else { setup.caching }, ..setup },
            needs_graph,
            filters_candidates: false.into(),
            fired: Mutex::default(),
            premises_held: premises(&parts).iter().map(|_| false.into()).collect(),
            has_dead_end: false.into(),
        });
        let system = Self { world: m.world.clone(), common: common.clone(), explainer: m.explainer };
        Ok((system, Explorer::new(m, parts, common)))
    }

    /// What comes after the names in a snapshot, if those are this model's.
    fn after_names<'a>(&self, snapshot: &'a [u8]) -> Option<&'a [u8]> {
        let (names, rest) = postcard::take_from_bytes::<Vec<String>>(snapshot).ok()?;
        symbol_names(&self.world).starts_with(&names).then_some(rest)
    }

    /// `None` unless the snapshot is whole, and of this model. Says whether it can make sense of any state.
    pub fn restore(&self, snapshot: &[u8]) -> Option<bool> {
        let variables = self.world.model.program.variables.len();
        Some(self.common.space.restore(self.after_names(snapshot)?, variables)? || variables == 0)
    }

    /// The layout in a snapshot of the first format.
    pub fn legacy(&self, snapshot: &[u8]) -> Option<Legacy> {
        postcard::from_bytes(self.after_names(snapshot)?).ok()
    }
}

impl TransitionSystem for ModelSystem {
    type Worker = Explorer;

    fn worker(&self) -> Explorer {
        let mut m = machine_for(&self.world, self.explainer, &self.common.setup);
        m.run.quiet = true;
        let parts = take_apart(&mut m, &self.common.setup).map_err(|_| Flaw::of(&mut m));
        m.run.quiet = false;
        match parts {
            Ok((parts, _)) => Explorer::new(m, parts, self.common.clone()),
            // The first worker has done this already, so only an interrupt should make it fail.
            Err(flaw) => Explorer::new(m, Parts::default(), self.common.clone()).failing_with(flaw),
        }
    }

    fn interrupt(&self) -> &AtomicBool {
        self.world.signal.flag()
    }

    fn bytes(&self) -> usize {
        const PROGRAM: usize = 32 << 20;
        const MOST_COPIED: usize = 96 << 20;
        let shared = self.common.space.bytes();
        let each = self.common.cache_budget() / 4 * 5 + shared.saturating_mul(4).min(MOST_COPIED) + (1 << 20);
        PROGRAM + shared + self.common.setup.workers * each
    }

    fn inputs(&self) -> io::Result<Vec<u8>> {
        postcard::to_stdvec(&self.world.host.inputs()).map_err(io::Error::other)
    }

    fn snapshot(&self) -> io::Result<Vec<u8>> {
        postcard::to_extend(&symbol_names(&self.world), Vec::new())
            .and_then(|names| Ok([names, self.common.space.snapshot()?].concat()))
            .map_err(io::Error::other)
    }
}
