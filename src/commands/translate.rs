//! `translate`: a Quint spec as a TLA+ module and its configuration.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use primed_engine::{Report, Verdict};
use primed_model::Model;
use primed_text::{Diagnostic, Sources};
use primed_translate::Translation;

use crate::cli::ModelArgs;
use crate::outcome::{Attempt, Outcome, codes};
use crate::output::plain;

#[derive(Args)]
pub struct TranslateArgs {
    /// The folder to write the .tla and .cfg files to
    #[arg(long, short, value_name = "DIR", default_value = ".")]
    out_dir: PathBuf,
    /// Replace those files if they exist
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    model: ModelArgs,
}

pub fn translation(model: &Model, sources: &Arc<Sources>) -> Attempt<Translation> {
    primed_translate::translate(model, sources, &model.name).map_err(|error| {
        Box::new(Outcome::new(Report::new(Verdict::StaticError, vec![error]), sources.clone(), model.language))
    })
}

pub fn translate(args: &TranslateArgs) -> Attempt {
    let (model, sources) = args.model.load(Vec::new())?;
    let Translation { name, module, config } = translation(&model, &sources)?;
    let files = [("tla", module), ("cfg", config)]
        .map(|(extension, text)| (args.out_dir.join(format!("{name}.{extension}")), text));
    if let Some((path, _)) = files.iter().find(|(path, text)| !args.force && would_replace(path, text)) {
        let error = Diagnostic::error(codes::UNWRITABLE, format!("{} exists, with other text", path.display()));
        return Err(Outcome::refusal(
            error.help("pass `--force` to replace it, or name another folder with `--out-dir`"),
        ));
    }
    let [module, config] = files.each_ref().map(|(path, _)| path.to_string_lossy());
    let mut outcome = Outcome::new(Report::new(Verdict::Ok, model.warnings), sources, model.language);
    outcome.summary.details = plain(&format!("Wrote {module} and {config}.\n"));
    outcome.set("module", module);
    outcome.set("config", config);
    // If the folder cannot be made, writing to it says so.
    drop(std::fs::create_dir_all(&args.out_dir));
    files.iter().for_each(|(path, text)| outcome.write(path, text));
    Ok(outcome)
}

/// A spec written by hand may well have the name of its Quint twin.
fn would_replace(path: &Path, text: &str) -> bool {
    path.exists() && !std::fs::read(path).is_ok_and(|old| old == text.as_bytes())
}
