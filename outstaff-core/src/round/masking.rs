//! Keeping a known secret out of text.

/// Masking anything shorter would garble ordinary text.
pub const SHORTEST_SECRET: usize = 6;

/// A shorter line of a secret, such as `apiVersion: v1`, is likely to be in what an agent writes by itself too.
pub(crate) const SHORTEST_LINE: usize = 32;

/// What gives these secrets away: each of them, and its lines of at least `shortest_line` bytes, since programs indent
/// or escape what they print. The longest comes first: once a secret inside it was masked, it would not be found.
pub fn giveaways<'a>(secrets: impl IntoIterator<Item = &'a str>, shortest_line: usize) -> Vec<&'a str> {
    let mut found = Vec::new();
    for whole in secrets.into_iter().map(str::trim).filter(|whole| !whole.is_empty()) {
        found.push(whole);
        found.extend(whole.lines().map(str::trim).filter(|&line| line != whole && line.len() >= shortest_line));
    }
    found.sort_by_key(|giveaway| std::cmp::Reverse(giveaway.len()));
    found
}

/// The text with `***` for each of the secrets, and for what is left of one where the text was cut, as a `…` at its
/// start or end shows.
pub fn mask<'a>(text: &str, secrets: impl IntoIterator<Item = &'a str>) -> String {
    giveaways(secrets, SHORTEST_LINE).into_iter().fold(text.to_owned(), |text, secret| mask_one(&text, secret))
}

fn mask_one(text: &str, secret: &str) -> String {
    let mut text = text.replace(secret, "***");
    let cuts = || secret.char_indices().map(|(at, _)| secret.split_at(at));
    let telling = |piece: &&str| piece.len() >= SHORTEST_SECRET;
    if let Some(cut) = text.strip_prefix('…')
        && let Some(rest) = cuts().map(|(_, end)| end).filter(telling).find_map(|end| cut.strip_prefix(end))
    {
        text = format!("…***{rest}");
    }
    if let Some(cut) = text.strip_suffix('…')
        && let Some(rest) =
            cuts().rev().map(|(start, _)| start).filter(telling).find_map(|start| cut.strip_suffix(start))
    {
        text = format!("{rest}***…");
    }
    text
}
