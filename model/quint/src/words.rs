//! Pieces of sentences that several messages share.

/// "`a`, `b` and `c`", cut short if there are many.
pub fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    const MOST: usize = 12;
    let mut names: Vec<String> = names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect();
    if names.len() > MOST {
        let more = format!("{} more", names.len() - (MOST - 1));
        names.truncate(MOST - 1);
        names.push(more);
    }
    match names.as_slice() {
        [] => "none".to_owned(),
        [only] => only.clone(),
        [most @ .., last] => format!("{} and {last}", most.join(", ")),
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn did_you_mean<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    primed_text::nearest(typed, candidates).map(|near| format!("did you mean `{near}`?"))
}
