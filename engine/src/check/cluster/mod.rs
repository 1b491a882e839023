//! A check whose states are spread over several processes.

pub mod agreement;

use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, PoisonError};

use primed_checker::{Company, Network, Refusal, Spread, Stop, gather};
use primed_cluster::{Alone, Checkpoints, Member, Membership, Peers, Resumption, Seat, Unusable};
use primed_explorer::{ModelSystem, Steering, Steps, machine_for, symbol_names, take_apart};
use primed_interp::World;
use primed_system::{Candidates, Counts, Courier, TransitionSystem};
use primed_text::Diagnostic;
use primed_value::order::mix;

use super::checkpoints::{adopt_inputs, unknown_inputs};
use super::options::{CheckOptions, Checkpointing};
use super::run::{EarlyEnd, Run};
use super::{Progress, run, stops};
use crate::report::reporter::EXPLAINER;
use crate::report::{Report, Verdict, codes};

fn refusal(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(codes::CLUSTER, message)
}

/// What this model asks for that takes one machine.
fn obstacle(world: &Arc<World>, options: &CheckOptions) -> Option<Diagnostic> {
    if world.uses.order {
        let message = "a spec that uses registers, randomness or output to files cannot be checked on several machines";
        return Some(refusal(message).help("what it does depends on the order of the search; leave out `--hosts`"));
    }
    let mut m = machine_for(world, EXPLAINER, &options.setup());
    m.run.quiet = true;
    // A model that cannot be taken apart is reported by the check itself.
    let (parts, goals) = take_apart(&mut m, &options.setup()).ok()?;
    if parts.liveness.is_empty() && parts.branching.is_empty() && goals.is_empty() {
        return None;
    }
    let diagnostic = refusal("liveness cannot be checked on several machines")
        .help("check the safety properties here, and this one without `--hosts`");
    let name = parts.liveness.first().map(|property| &property.name);
    let property = world.model.properties.iter().find(|property| Some(&property.name) == name);
    Some(property.iter().fold(diagnostic, |diagnostic, property| {
        diagnostic.label(world.model.program[property.expr].span, "this needs the whole graph of states")
    }))
}

/// The parts of a state that decide which process owns it. A system of its own takes the walks, so that they count for
/// nothing.
pub fn steering(world: &Arc<World>, options: &CheckOptions) -> Option<Steering> {
    let (processes, setup) = (options.cluster.as_ref()?.addresses.len(), options.setup());
    let mut m = machine_for(world, EXPLAINER, &setup);
    m.run.quiet = true;
    let (parts, _) = take_apart(&mut m, &setup).ok()?;
    ModelSystem::new(m, parts, setup).ok()?.1.steering(processes)
}

/// States travel with symbols by number, so the numbers are part of the model.
fn digest(world: &World, options: &CheckOptions) -> [u8; 32] {
    let (mut model, symbols) = (options.checkpointing.model, symbol_names(world));
    let sum = symbols.iter().flat_map(|name| name.bytes().chain([0xff])).fold(1, |sum, byte| mix(sum, byte.into()));
    model.iter_mut().zip(sum.to_le_bytes()).for_each(|(byte, other)| *byte ^= other);
    model
}

pub fn check(world: &Arc<World>, options: &CheckOptions, membership: &Membership, progress: Progress) -> Report {
    if let Some(obstacle) = obstacle(world, options) {
        return Report::new(Verdict::ConfigError, vec![obstacle]);
    }
    let mut peers = match Peers::join(membership, digest(world, options), world.signal.flag().clone()) {
        Ok(peers) => peers,
        Err(error) => return agreement::unjoined(&error, membership, world, options),
    };
    let report = run::search(world, options, progress, Some(&mut peers)).unwrap_or_else(|report| *report);
    Report { held: report.held.or(Some(0)), ..agreement::agree(peers, report, membership, world, options) }
}

fn differs(what: impl std::fmt::Display) -> EarlyEnd {
    let help = "files and environment variables that the spec reads must be the same on every machine";
    Report::new(Verdict::ConfigError, vec![refusal(format!("{what} not the same in every process")).help(help)]).into()
}

impl Run<'_> {
    pub fn search_across(&mut self, steps: &Steps, peers: &mut Peers) -> Result<(), EarlyEnd> {
        let Checkpointing { save, resume, .. } = &self.options.checkpointing;
        let seat = Seat { model: digest(self.world, self.options), process: peers.seat().0, processes: peers.seat().1 };
        let open = |(folder, interval): &(std::path::PathBuf, _)| {
            Checkpoints::open(folder, seat, *interval)
                .map_err(|why| Box::new(stops::refusal(&why, &seat.folder(folder))))
        };
        let checkpoints = save.as_ref().map(open).transpose()?;
        // States mean the same to all only if they are laid out by the same first one.
        let ((seeds, failure), mut first, mut bytes) = (self.own.candidates(steps), Candidates::default(), Vec::new());
        seeds.list(0, seeds.count().min(1) as usize, &mut first);
        first.states().iter().try_for_each(|state| self.own.export(state, &mut bytes)).ok_or(Stop::Unportable)?;
        let own = (seeds.count(), bytes, failure.is_some(), self.common.setup.steering.clone());
        if gather(peers, &own)?.iter().any(|start| *start != own) {
            return Err(differs("the initial states are"));
        }
        self.search.start_from(seeds);
        self.search
            .share(peers, if self.common.setup.steering.is_some() { Spread::Balanced } else { Spread::Fixed })?;
        let levels = resume.as_ref().map_or(Ok(Vec::new()), |folder| self.restore(folder, peers))?;

        let inputs = || self.system.inputs();
        let mut member = Member::new(peers, levels, checkpoints, &inputs);
        let mut end = self.search.run(&self.system, &mut self.own, failure.is_none(), Company::Network(&mut member));
        if end.found.is_empty() && end.at_start.is_none() && !matches!(end.stop, Some(Stop::Disk(_))) {
            member.save(&mut self.search, &mut self.own);
        }
        end.unsaved = member.unsaved;
        // An interrupt can make any evaluation fail.
        end.stop = end.stop.map(|stop| if self.world.signal.is_raised() { Stop::Interrupted } else { stop });
        if matches!(end.stop, None | Some(Stop::Depth | Stop::States | Stop::Unconfirmed)) {
            self.pool_observations(peers)?;
        }
        self.judge_end(steps, end, failure)
    }

    /// Gives the levels that the checkpoints of several processes had. There need be none in the folder that is saved to.
    fn restore(&mut self, folder: &Path, network: &mut dyn Network) -> Result<Vec<Counts>, EarlyEnd> {
        let is_saved_to = self.options.checkpointing.save.as_ref().is_some_and(|(saved, _)| saved == folder);
        let mut found = match Resumption::find(folder, digest(self.world, self.options), network) {
            Ok(Some(found)) => found,
            Ok(None) if is_saved_to => return Ok(Vec::new()),
            Ok(None) => return Err(stops::refusal(&Refusal::Missing, folder).into()),
            Err(Unusable::Refused(why, folder)) => return Err(stops::refusal(&why, &folder).into()),
            Err(Unusable::Stopped(stop)) => return Err(stop.into()),
        };
        for (seat, inputs) in found.inputs() {
            inputs.map(|inputs| adopt_inputs(self.world, inputs, &seat.folder(folder))).transpose()?;
        }
        if gather(network, &found.inputs().any(|(_, inputs)| inputs.is_none()))?.contains(&true) {
            self.warnings.extend(unknown_inputs(self.world));
        }
        let levels = found.levels.clone();
        match self.search.restore((&self.system, &mut self.own), network, &levels, found.sources()) {
            Err(Stop::Garbled) => Err(stops::refusal(&Refusal::Damaged, folder).into()),
            result => Ok(result.map(|()| levels)?),
        }
    }

    /// Takes up on one machine what several processes have saved, and says whether there was anything.
    pub fn resume_alone(&mut self, steps: &Steps, folder: &Path) -> Result<bool, EarlyEnd> {
        // This lays out the states.
        self.own.candidates(steps);
        self.search.share(&mut Alone, Spread::Fixed)?;
        let levels = self.restore(folder, &mut Alone)?;
        self.search.stop_sharing();
        Ok(!levels.is_empty())
    }

    /// An action has fired, and a premise or a guard has held, if it has in any process.
    fn pool_observations(&mut self, peers: &mut Peers) -> Result<(), EarlyEnd> {
        self.own.hand_in_counts();
        let common = &self.common;
        let mut fired = common.fired.lock().unwrap_or_else(PoisonError::into_inner);
        let flags = || common.premises_held.iter().chain([&common.has_dead_end]);
        let held: Vec<bool> = flags().map(|held| held.load(Ordering::Relaxed)).collect();
        let hits = || self.world.hits.iter().flatten();
        let own_hits: Vec<u64> = hits().map(|count| count.swap(0, Ordering::Relaxed)).collect();
        let all = gather(peers, &(fired.clone(), held, own_hits, self.world.host.inputs()))?;
        let mut differing = None;
        fired.fill(0);
        for (counts, held, more_hits, inputs) in all {
            hits().zip(more_hits).for_each(|(total, count)| _ = total.fetch_add(count, Ordering::Relaxed));
            differing = differing.or(self.world.host.adopt(inputs).err());
            fired.iter_mut().zip(counts).for_each(|(total, count)| *total = total.saturating_add(count));
            flags().zip(held).for_each(|(any, held)| _ = any.fetch_or(held, Ordering::Relaxed));
        }
        // A process may have read something that only one of the others has differently.
        gather(peers, &differing)?
            .into_iter()
            .flatten()
            .next()
            .map_or(Ok(()), |input| Err(differs(format!("{input} is"))))
    }
}
