//! The model that TLC would check, given these flags.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use primed_model::{Language, Model, Request};
use primed_text::{Origin, Sources};

use super::flags::{Flags, Switch};
use crate::library::expressions;
use crate::load;
use crate::outcome::Attempt;

/// Always named, because without one `check` would pass having checked no invariant, where TLC refuses.
fn configuration(flags: &Flags) -> PathBuf {
    let Some(given) = &flags.config else { return flags.spec.with_extension("cfg") };
    let (here, beside) = (Path::new(""), flags.spec.parent().unwrap_or(Path::new("")));
    // TLC looks first beside a spec whose path is absolute, and first in the current folder otherwise.
    let folders = if flags.spec.is_absolute() { [beside, here] } else { [here, beside] };
    let mut paths =
        folders.into_iter().chain(flags.library.iter().map(PathBuf::as_path)).map(|folder| folder.join(given));
    paths.find(|path| path.exists()).unwrap_or_else(|| given.clone())
}

pub fn request(flags: &Flags) -> Request {
    Request {
        spec: Some(flags.spec.clone()),
        config: Some(configuration(flags)),
        library: flags.library.clone(),
        deadlock: flags.has(Switch::NoDeadlock).then_some(false),
        ..Request::default()
    }
}

pub fn load(flags: &Flags) -> Attempt<(Model, Arc<Sources>)> {
    let mut request = Request { expressions: flags.invariants.clone(), ..request(flags) };
    let mut postconditions = Vec::new();
    for (module, operator) in &flags.postconditions {
        // An operator that the spec already has is used as the configuration left it.
        let is_module = |path: &Path| path.file_stem().is_some_and(|stem| stem == &**module);
        let own = load::load(Language::Tla, &Request { expressions: vec![operator.clone()], ..request.clone() });
        let is_own = own.is_ok_and(|(_, sources)| {
            sources.files().any(|(_, file)| file.origin == Origin::File && is_module(&file.path))
        });
        let imported = format!("LET _P == INSTANCE {module} IN _P!{operator}");
        postconditions.push(if is_own { operator.clone() } else { imported });
    }
    request.expressions.extend(postconditions.iter().cloned());
    let (mut model, sources) = load::load(Language::Tla, &request)?;
    model.invariants.extend(expressions(&model, &flags.invariants)?);
    for (mut formula, (_, operator)) in expressions(&model, &postconditions)?.into_iter().zip(&flags.postconditions) {
        formula.name.clone_from(operator);
        model.postconditions.push(formula);
    }
    model.expressions.clear();
    Ok((model, sources))
}
