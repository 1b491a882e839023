//! What a checkpoint depends on beside the spec's text: the files and the variables that the spec has read.

use std::path::{Path, PathBuf};

use primed_checker::Refusal;
use primed_interp::World;
use primed_text::Diagnostic;
use sha2::Digest;

use super::options::Checkpointing;
use super::stops;
use crate::report::{Report, codes};

impl Checkpointing {
    /// A search for a scenario keeps its checkpoints in a folder of its own, inside the one that was named.
    pub(super) fn of_scenario(&self, number: usize, name: &str, is_first: bool) -> Self {
        let inside = |folder: &PathBuf| folder.join(format!("reachable-{}", number + 1));
        // The run that is resumed may have been stopped in an earlier search.
        let resume = self.resume.as_ref().map(inside).filter(|folder| is_first || folder.exists());
        let model = sha2::Sha256::new_with_prefix(self.model).chain_update(name).finalize().into();
        Self { save: self.save.as_ref().map(|(folder, interval)| (inside(folder), *interval)), resume, model }
    }
}

/// Takes the inputs from the front of what was stored, unless one of them has changed.
pub fn adopt_inputs<'a>(world: &World, stored: &'a [u8], folder: &Path) -> Result<&'a [u8], Box<Report>> {
    let (inputs, rest) = postcard::take_from_bytes(stored).map_err(|_| stops::refusal(&Refusal::Damaged, folder))?;
    world
        .host
        .adopt(inputs)
        .map_err(|input| stops::unusable(folder, &format!("{input} was different when its checkpoint was made")))?;
    Ok(rest)
}

/// For a checkpoint of the first format.
pub fn unknown_inputs(world: &World) -> Option<Diagnostic> {
    world.uses.inputs.then(|| {
        Diagnostic::warning(
            codes::CHECKPOINT,
            "the checkpoint does not say which files and environment variables the spec had read",
        )
        .help("it is from an earlier primed. The result holds only if those have not changed")
    })
}
