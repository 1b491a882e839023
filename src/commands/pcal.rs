//! `pcal`: stands in for the PlusCal translator, with its flags.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use primed_engine::{Report, Verdict};
use primed_model::Language;
use primed_pluscal::{Options, Rewrite};
use primed_text::{Diagnostic, FileId, LoadError, Sources, Span};
use serde_json::json;

use crate::cli::TraceArgs;
use crate::load::Context;
use crate::outcome::{Attempt, Outcome, WRONG, codes};
use crate::output::{self, Format, plain};

const USAGE: &str = "\
Translate a module's PlusCal algorithm in place

Usage: primed pcal [FLAGS] FILE

  -wf, -sf          Make every process weakly, or strongly, fair
  -wfNext           Make the whole next-state action weakly fair
  -nof              Make nothing fair
  -termination      Put `PROPERTY Termination` in the configuration; implies -wf
  -label            Add the labels that are missing
  -reportLabels     Add them, and list them
  -labelRoot NAME   Call them NAME1, NAME2 and so on [default: Lbl_]
  -noDoneDisjunct   Do not let a finished algorithm stutter
  -lineWidth N      Try to keep lines this short [default: 78]
  -version V        The version of PlusCal that the algorithm is in
  -nocfg            Leave FILE.cfg alone
  -noold            Keep no copy of the file as FILE.old
  -unixEOL          End the new lines with a line feed, whatever the file's lines end with
  --json            Print the result as one object
";

#[derive(Args)]
#[command(disable_help_flag = true)]
pub struct PcalArgs {
    /// The translator's flags, and then the file; `-help` lists them
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "ARGS")]
    words: Vec<OsString>,
}

/// A link named `pcal` runs this command.
pub fn expand_link(mut words: Vec<OsString>) -> Vec<OsString> {
    if words.first().and_then(|program| Path::new(program).file_stem()).is_some_and(|name| name == "pcal") {
        words.insert(1, "pcal".into());
    }
    words
}

pub fn pcal(args: &PcalArgs, context: Context) -> u8 {
    let has = |flags: &[&str]| args.words.iter().any(|word| flags.iter().any(|flag| word == flag));
    if has(&["-help", "--help", "-h"]) {
        return output::exit_after(output::deliver(USAGE), 0, WRONG);
    }
    let attempt = Flags::parse(&args.words).map_err(Outcome::refusal).and_then(|flags| translate(&flags));
    let format = if has(&["--json"]) { Format::Json } else { context.format };
    super::finish(attempt, &Context { format, ..context }, &TraceArgs::default())
}

#[derive(Default)]
struct Flags {
    spec: PathBuf,
    options: Options,
    lists_labels: bool,
    has_unix_lines: bool,
}

impl Flags {
    fn parse(words: &[OsString]) -> Result<Self, Diagnostic> {
        let usage = |message: String| Diagnostic::error(codes::USAGE, message);
        let (mut flags, mut files, mut rest) = (Self::default(), Vec::new(), words.iter());
        while let Some(word) = rest.next() {
            match word.to_str().and_then(|word| word.strip_prefix('-')) {
                None => files.push(PathBuf::from(word)),
                Some("-json" | "-strict" | "debug") => {}
                Some("unixEOL") => flags.has_unix_lines = true,
                Some("reportLabels") => (flags.lists_labels, flags.options.adds_labels) = (true, true),
                Some(flag @ ("writeAST" | "spec" | "spec2" | "myspec" | "myspec2")) => {
                    let error = usage(format!("`-{flag}` is not supported"));
                    return Err(error.help("it serves to test the standard translator against its specification"));
                }
                Some(flag) => flags.options.set(flag, &mut rest.by_ref().map_while(|word| word.to_str()))?,
            }
        }
        let Ok([file]) = <[PathBuf; 1]>::try_from(files) else {
            return Err(usage("`pcal` takes one file".to_owned()).help("write `primed pcal [FLAGS] Spec.tla`"));
        };
        flags.spec = match file.extension() {
            None => file.with_extension("tla"),
            Some(extension) if extension.eq_ignore_ascii_case("tla") => file,
            Some(_) => return Err(usage(format!("{} is not a .tla file", file.display()))),
        };
        Ok(flags)
    }
}

fn translate(flags: &Flags) -> Attempt {
    let mut sources = Sources::default();
    let prepared = prepare(&mut sources, flags);
    let outcome = |verdict, errors| Outcome::new(Report::new(verdict, errors), Arc::new(sources), Language::Tla);
    let (rewrite, files) = match prepared {
        Ok(prepared) => prepared,
        Err(errors) => return Ok(outcome(Verdict::StaticError, errors)),
    };
    let mut outcome = outcome(Verdict::Ok, Vec::new());
    for (path, bytes) in &files {
        replace(path, bytes).map_err(|error| {
            Outcome::refusal(Diagnostic::error(
                codes::UNWRITABLE,
                format!("cannot write {}: {}", path.display(), error.kind()),
            ))
        })?;
    }
    let placed = |(name, span): &(String, Span)| (name.clone(), outcome.sources.location(*span));
    let labels: Vec<_> = rewrite.added_labels.iter().map(placed).collect();
    let mut lines: Vec<String> = match labels.len() {
        _ if flags.lists_labels => labels
            .iter()
            .map(|(name, at)| format!("Added the label {name} at line {}, column {}.", at.line, at.column))
            .collect(),
        0 => Vec::new(),
        count => vec![format!("Added {count} label{}; -reportLabels tells where.", if count == 1 { "" } else { "s" })],
    };
    lines.extend(files.iter().map(|(path, _)| format!("Wrote {}.", path.display())));
    if files.iter().all(|(path, _)| *path != flags.spec) {
        lines.push(format!("The translation in {} is up to date.", flags.spec.display()));
    }
    outcome.summary.details = plain(&(lines.join("\n") + "\n"));
    outcome.set("written", files.iter().map(|(path, _)| path.to_string_lossy()).collect::<Vec<_>>());
    let labels = labels.iter().map(|(name, at)| json!({ "name": name, "line": at.line, "column": at.column }));
    outcome.set("added_labels", labels.collect::<Vec<_>>());
    Ok(outcome)
}

/// The files that change, with their new bytes, in the order in which they are written.
type Files = Vec<(PathBuf, Vec<u8>)>;

fn prepare(sources: &mut Sources, flags: &Flags) -> Result<(Rewrite, Files), Vec<Diagnostic>> {
    let (file, old) = read(sources, &flags.spec).map_err(|error| vec![error])?;
    let mut rewrite = primed_pluscal::rewrite(&sources.file(file).text, file, &flags.options)?;
    if flags.has_unix_lines {
        rewrite.text = rewrite.text.replace("\r\n", "\n").replace('\r', "\n");
    }
    let (new, mut files) = (rewrite.apply(&old), Files::new());
    if new != old {
        files.extend(rewrite.options.keeps_old_file.then(|| (flags.spec.with_extension("old"), old)));
        files.push((flags.spec.clone(), new));
    }
    if rewrite.options.writes_config {
        let existing =
            ["cfg", "CFG"].map(|extension| flags.spec.with_extension(extension)).into_iter().find(|path| path.exists());
        let old = existing.as_ref().map(|path| read(sources, path)).transpose().map_err(|error| vec![error])?;
        let old = old.map(|(_, bytes)| bytes);
        let new = rewrite.configuration(old.as_deref());
        files.extend((Some(&new) != old.as_ref()).then(|| (existing.unwrap_or(flags.spec.with_extension("cfg")), new)));
    }
    Ok((rewrite, files))
}

/// A file as text, and as the bytes that it is saved in.
fn read(sources: &mut Sources, path: &Path) -> Result<(FileId, Vec<u8>), Diagnostic> {
    let file = sources.load(path).map_err(|error| error.diagnostic(path))?;
    let bytes = std::fs::read(path).map_err(|error| LoadError::Io(error).diagnostic(path))?;
    if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
        let error =
            Diagnostic::error(codes::UNWRITABLE, format!("{} is in UTF-16, which TLC cannot read", path.display()));
        return Err(error.help("save it as UTF-8"));
    }
    Ok((file, bytes))
}

/// Writes a new file and renames it, so that no reader and no crash sees half of it. A link stays a link.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let Ok(target) = path.canonicalize() else { return std::fs::write(path, bytes) };
    let permissions = target.metadata()?.permissions();
    if permissions.readonly() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(Path::new(".")))?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(permissions)?;
    file.as_file().sync_all()?;
    file.persist(target).map(drop).map_err(|failed| failed.error)
}
